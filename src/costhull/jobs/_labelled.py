"""A file's labelled rows: the part that each column has, and the checks on all rows together."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import (
    InputError,
    Keyword,
    about,
    advice,
    listing,
    quote,
    unwarned,
    warn,
)
from costhull._types import Floats, Label
from costhull.data.cells import first_true
from costhull.data.formats import Table, note_unlabelled
from costhull.data.rows import Batch, InMemory, RowSource, TimeFolds
from costhull.estimators import CostClassifier
from costhull.jobs._files import TableFile, without_cells
from costhull.jobs._models import features

_KINDS = {"weight": "number", "count": "number", "group": "ignored", "baseline": "category"}


@dataclass(frozen=True)
class Roles:
    """The columns that are not learnt from, by what they are for; and `by`, which may be any."""

    target: str | None = None
    weight: str | None = None
    count: str | None = None
    group: str | None = None
    time: str | None = None
    baseline: str | None = None
    ignore: list[str] | None = None
    by: str | None = None

    def named(self) -> dict[str, str]:
        """Return each column's role, but for those to ignore or to split by."""
        given = {role: name for role, name in vars(self).items() if isinstance(name, str)}
        given.pop("by", None)
        self._refuse_both("weight", "count")
        if self.target is not None and self.target in (self.ignore or ()):
            given["ignore"] = self.target
        roles: dict[str, str] = {}
        for role, name in given.items():
            if roles.setdefault(name, role) != role:
                both = Keyword(roles[name]), " and by ", Keyword(role)
                raise InputError(f"{quote(name)} is named by ", *both, ". Keep one.")
        return roles

    def _refuse_both(self, one: str, other: str) -> None:
        if getattr(self, one) is not None and getattr(self, other) is not None:
            both = Keyword(one), " and ", Keyword(other)
            raise InputError(*both, " cannot be used together. Choose one.")

    def types(self) -> dict[str, str]:
        """Return the types with which the columns are read."""
        roles = self.named()
        ignored = {name: "ignored" for name in self.ignore or () if name not in (*roles, self.by)}
        return ignored | {name: _KINDS[role] for name, role in roles.items() if role in _KINDS}

    def folds(self, count: int = 5) -> Any:
        """Return the `cv` for rows with these roles."""
        self._refuse_both("group", "time")
        return count if self.time is None else TimeFolds(count)


@dataclass(frozen=True, eq=False)
class _Outline:
    """What some batches hold. `table` is the first, without its cells.

    `filled` are the columns of X that have a value. `unlabelled` counts the rows that have no
    target, and `first` is the file and the place of the first.
    """

    table: Table
    columns: list[str]
    filled: set[str]
    sizes: Counter[Label]
    n_rows: int
    weighty: bool
    unlabelled: int
    first: tuple[str, str] | None

    @classmethod
    def of(cls, counted: bool, labelled: tuple[Table, Batch]) -> "_Outline":
        table, rows = labelled
        absent = table.frame[rows.y.name].is_null()
        cases = pl.DataFrame({"y": rows.y}).with_columns(
            n=pl.Series(rows.weights()) if counted else 1
        )
        return cls(
            replace(without_cells(table), lines=table.lines[:0]),
            rows.X.columns,
            {x.name for x in rows.X if x.null_count() < len(x)},
            Counter({label: round(n) for label, n in cases.group_by("y").sum().rows()}),
            len(rows.y),
            bool(rows.weights().any()),
            int(absent.sum()),
            (table.name, table.where(first_true(absent))) if absent.any() else None,
        )

    @classmethod
    def join(cls, outlines: Iterable["_Outline"]) -> "_Outline":
        parts, sizes = list(outlines), Counter[Label]()
        for part in parts:
            sizes.update(part.sizes)
        units = {name: unit for x in parts[::-1] for name, unit in x.table.units.items()}
        return cls(
            replace(parts[0].table, units=units),
            parts[0].columns,
            {name for x in parts for name in x.filled},
            sizes,
            sum(x.n_rows for x in parts),
            any(x.weighty for x in parts),
            sum(x.unlabelled for x in parts),
            next((x.first for x in parts if x.first), None),
        )


class Labelled:
    """A file's rows that have a target, as the row source `rows`.

    They are to learn from, unless a model's `types` are given: other columns are then left as
    written. If they are neither `whole` nor on a cluster, the attributes are set once they have
    gone by.

    Attributes
    ----------
    table : the rows in memory; or else only their columns, and what the file says of them.
    columns : those of X.
    n_rows, sizes : the rows, and each class's rows, or cases if the weights are counts.
    """

    def __init__(
        self,
        file: TableFile,
        roles: Roles,
        types: Mapping[str, Any] | None = None,
        model: CostClassifier | None = None,
        *,
        whole: bool = True,
    ) -> None:
        self.name, self.roles, self._learns = file.name, roles, types is None
        known: dict[str, Any] = {**roles.types(), **(types or {})}
        if not self._learns:
            splits = [x for x in (roles.time, roles.by) if x not in (None, *known, *file.types)]
            # The parts are found in a pass of their own, which a pipe does not allow.
            whole = whole or (file.pipe and (roles.time or roles.by) is not None)
            known |= guessed_types(file, splits, whole)
        tables = file.open(known, roles.target, infer=self._learns, whole=whole)
        both = tables.then(partial(_label, roles, self._learns, model))
        outline = partial(_Outline.of, roles.count is not None)
        self.rows: RowSource[Batch] = both.checked(outline, _Outline.join, self._review).then(
            itemgetter(1)
        )
        if isinstance(tables, InMemory):
            self.table = _with_target(tables.batch)

    @property
    def batch(self) -> Batch:
        """The rows, if they are in memory."""
        assert isinstance(self.rows, InMemory)
        rows: Batch = self.rows.batch
        return rows

    def fit(self, model: CostClassifier) -> CostClassifier:
        """Fit a model on the rows, and return it."""
        rows = self.rows
        with about(self.name):
            if isinstance(rows, InMemory):
                X, y, weights = self.batch.X, self.batch.y, self.batch.sample_weight
                model.fit(X, y, weights, groups=self.batch.groups)
            else:
                model.fit(rows, None)
        return model

    def _review(self, found: _Outline) -> None:
        self.table, self.columns = replace(found.table, name=self.name), found.columns
        self.n_rows, self.sizes = found.n_rows, dict(sorted(found.sizes.items()))
        if not found.n_rows + found.unlabelled:
            raise InputError(f"{self.name} has no rows.")
        if found.first is not None:
            first = ", ".join(x for x in found.first if x != self.name)
            note_unlabelled(self.table, found.unlabelled, found.n_rows + found.unlabelled, first)
        if not found.weighty:
            raise self.table.error("the weight is 0 in every row. Some must be positive.")
        empty = listing(name for name in found.columns if name not in found.filled)
        if self._learns and not found.filled:
            raise self.table.error(
                f"no column is left to learn from. There is no value in {empty}."
            )
        if self._learns and empty:
            warn(f"left out the column {empty}, which is empty in every row.", source=self.name)


def guessed_types(file: TableFile, names: list[Any], whole: bool) -> dict[str, Any]:
    """Have columns typed by their cells. The first batch settles it for all the others."""
    guess = dict.fromkeys(names)
    if not names or (whole and not file.on_cluster):
        return guess
    with unwarned():
        schema = next(file.open(guess, whole=False).map(_filled_schema))
    return guess | {name: _kind(schema[name]) for name in names if name in schema}


def _filled_schema(table: Table) -> dict[str, pl.DataType]:
    return {x.name: x.dtype for x in table.frame if x.null_count() < len(x)}


def _kind(dtype: pl.DataType) -> str:
    named = {pl.Date: "date", pl.Datetime: "datetime", pl.Boolean: "boolean"}
    return "number" if dtype.is_numeric() else named.get(dtype.base_type(), "category")


def _with_target(table: Table) -> Table:
    if table.target is None:
        # It says how to name one.
        return table.labelled()
    return table.filter(table.frame[table.target].is_not_null())


def _label(
    roles: Roles, learns: bool, model: CostClassifier | None, read: Table
) -> tuple[Table, Batch]:
    return read, as_batch(roles, learns, model, _with_target(read))


def as_batch(roles: Roles, learns: bool, model: CostClassifier | None, table: Table) -> Batch:
    """Give a batch's columns their parts. Without a target, no row has a class."""
    named = roles.named()
    filled = {role: _filled(table, name, role) for name, role in named.items() if role != "target"}
    time = None if roles.time is None else times_of(table, roles.time)
    weights = table.weights
    if (given := filled.get("weight", filled.get("count"))) is not None:
        if weights is not None:
            warn(
                f"its own weights are replaced by the column {quote(given.name)}.",
                source=table.name,
            )
        weights = _weights(table, given, "count" in filled)
    X = table.frame if model is None else features(model, table.frame)
    if learns:
        left_out = {table.target, *table.ignored, *named, *(roles.ignore or ())}
        X = pl.DataFrame([column for column in X if column.name not in left_out])
    y = (
        table.frame[table.target]
        if table.target is not None
        else pl.repeat(None, len(X), dtype=pl.String, eager=True)
    )
    groups = filled.get("group", time if learns else None)
    if not X.width:
        raise table.error("no column is left to learn from. Ignore fewer, or add some.")
    by = None if roles.by is None else _column(table, roles.by, "by")
    baseline = filled.get("baseline")
    return Batch(X, y, weights, groups, baseline, units=table.units, time=time, by=by)


def times_of(table: Table, name: str) -> pl.Series:
    """Return the column of times, which must be numbers or dates in every row."""
    time = _filled(table, name, "time")
    if len(time) and not (time.dtype.is_numeric() or time.dtype.is_temporal()):
        raise table.error(
            advice("{time} needs numbers or dates, but "),
            f"{quote(name)} holds text such as {quote(time[0])}. ",
            advice("Name another column, or say {types=}.", types={name: "date"}),
        )
    return time


def _column(table: Table, name: str, role: str) -> pl.Series:
    if name not in table.frame.columns:
        raise table.error(
            Keyword(role),
            f" is {quote(name)}, but it has no such column. Its columns are "
            f"{listing(table.frame.columns, 30)}.",
        )
    return table.frame[name]


def _filled(table: Table, name: str, role: str) -> pl.Series:
    column = _column(table, name, role)
    empty = (column.fill_nan(None) if column.dtype.is_float() else column).is_null()
    if empty.any():
        remedy = " needs it in every row. Fill it in, or drop those rows."
        raise table.error(
            f"{quote(name)} is missing, but ", Keyword(role), remedy, row=first_true(empty)
        )
    return column


def _weights(table: Table, column: pl.Series, counted: bool) -> Floats:
    weights = np.asarray(column.cast(pl.Float64).to_numpy(), dtype=np.float64)
    bad, remedy = ~np.isfinite(weights) | (weights < 0), "It must be finite and not negative."
    if counted and not bad.any():
        bad = weights != np.floor(weights)
        remedy = advice("{count} needs whole numbers; use {weight} for others.")
    if bad.any():
        row = int(bad.argmax())
        raise table.error(f"{quote(column.name)} is {weights[row]:g}. ", remedy, row=row)
    return weights
