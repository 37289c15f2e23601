"""From the shared options to rows, costs and class shares. Import it inside a command."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import CostHullWarning, InputError, listing, quote, warn
from costhull._inputs import encode_labels
from costhull._types import Floats, Label
from costhull.cli._flags import cost_file_flags, remedies
from costhull.cli._options import Columns, Costs, Reading, Texts, comma_list, in_tuples
from costhull.costs import CostMatrix
from costhull.data.cells import Options
from costhull.data.cost_files import inline_costs, read_cost_file
from costhull.data.formats import Table, read_table
from costhull.data.rows import TimeFolds
from costhull.decisions import read_share

_SHARE = re.compile(r"\s*(.+?)\s*=([-+.%e0-9 ]+)(?:,|$)")

# Formats, and endings, of the files that list their classes.
_DECLARING = ("arff", "keel", "c50", "dat", "data", "test", "names")


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's labelled rows, ready for `model.fit(X, y, weights, groups=groups)`.

    `weights` are numbers of cases if `counted`. `groups` holds the times if `timed`.
    """

    table: Table
    X: pl.DataFrame
    y: pl.Series
    weights: Floats | None
    counted: bool
    groups: pl.Series | None
    timed: bool
    baseline: pl.Series | None

    @property
    def n_rows(self) -> int:
        """The number of labelled rows."""
        return len(self.y)

    @property
    def classes(self) -> list[Label]:
        """The classes that occur, sorted."""
        return sorted(self.y.unique().to_list())

    def class_sizes(self) -> dict[Label, int]:
        """Return each class's rows, or cases if the weights are counts."""
        labels, codes = encode_labels(self.y)
        sizes = np.bincount(codes, self.weights if self.counted else None)
        return dict(zip(labels, map(round, sizes), strict=True))

    def folds(self, count: int = 5) -> Any:
        """Return the `cv` for these rows."""
        return TimeFolds(count) if self.timed else count


def load_rows(
    path: str,
    columns: Columns,
    reading: Reading,
    *,
    baseline: str | None = None,
    types: Mapping[str, Any] | None = None,
) -> Rows:
    """Read a labelled table. Given a model's `types`, its other columns are left as written."""
    table = read_table(
        path,
        target=columns.target,
        types=wanted_types(columns, reading, baseline, types),
        infer=types is None,
        **reading.keywords(),
    )
    rows = to_rows(table.labelled(), columns, baseline, types)
    empty = [x.name for x in rows.X if x.null_count() == len(x)] if types is None else []
    if len(empty) == rows.X.width:
        remedy = (
            f"There is no value in {listing(empty)}." if empty else "Ignore fewer, or add some."
        )
        raise InputError(f"{table.name}: no column is left to learn from. {remedy}")
    if empty:
        warn(f"{table.name}: left out the column {listing(empty)}, which is empty in every row.")
    return rows


def stream_rows(
    read: Callable[[dict[str, Any], str | None], Iterator[Table]],
    columns: Columns,
    reading: Reading,
    *,
    baseline: str | None = None,
    types: Mapping[str, Any],
) -> Iterator[Rows]:
    """Read as `load_rows` does, but in batches.

    `read` yields the batches, given their types and the target.
    """
    wanted = wanted_types(columns, reading, baseline, types)
    total, unlabelled, first = 0, 0, ""
    for table in read(wanted, columns.target):
        total += len(table.frame)
        if table.target is not None and (empty := table.frame[table.target].is_null()).any():
            first = first or table.where(int(empty.arg_true()[0]))
            unlabelled += int(empty.sum())
            if empty.all():
                continue
        with warnings.catch_warnings(action="ignore", category=CostHullWarning):
            labelled = table.labelled()
        yield to_rows(labelled, columns, baseline, types, whole=False)
    if unlabelled:
        warn(
            f"{table.name}: left out {unlabelled:,} of {total:,} rows, in which "
            f"{quote(table.target)} is missing. The first is {first}."
        )


def join_rows(batches: Sequence[Rows]) -> Rows:
    """Return the batches of `stream_rows` as one."""
    first = batches[0]

    def joined(parts: list[Any]) -> Any:
        if parts[0] is None:
            return None
        if isinstance(parts[0], np.ndarray):
            return np.concatenate(parts)
        if isinstance(parts[0], pl.Series):
            return joined([part.to_frame() for part in parts]).to_series()
        return pl.concat(parts, how="vertical_relaxed")

    def fields(things: Sequence[Any], *names: str) -> dict[str, Any]:
        return {name: joined([getattr(thing, name) for thing in things]) for name in names}

    table = replace(first.table, **fields([x.table for x in batches], "frame", "weights", "lines"))
    return replace(first, table=table, **fields(batches, "X", "y", "weights", "groups", "baseline"))


def load_costs(
    options: Costs,
    *,
    table: Table | None = None,
    classes: Sequence[Label] | None = None,
    base: CostMatrix | None = None,
    ranges: bool = False,
) -> CostMatrix | None:
    """Return the costs that the options give, or None if they give none.

    `table` or `classes` name the classes for the formats that do not. Without `--costs`,
    `--cost` changes the cells of `base`, such as a saved model's costs.
    """
    ordered = comma_list(options.classes) or (table.classes if table is not None else None)
    if classes is None and table is not None and table.target is not None:
        classes = sorted(table.frame[table.target].drop_nulls().unique().to_list())
    if options.costs is None and not options.cost:
        if options.benefits:
            raise InputError("--benefits says how to read --costs or --cost. Give one of them.")
        return None
    remedies["benefits"] = (
        "--benefits took the cells for gains. If they are costs, leave it out."
        if options.benefits
        else "If the cells are gains, give --benefits."
    )
    if options.costs is not None:
        # C5.0's files need only the names; Weka's need an order, which must never be guessed.
        c50 = options.costs_format == "c50" or options.costs.lower().endswith(".costs")
        with cost_file_flags():
            saved = Options(
                options.costs_format,
                options.costs_sheet,
                options.costs_delimiter,
                options.costs_decimal,
                options.costs_encoding,
                ranges=ranges,
            )
            named = ordered or (classes if c50 else None)
            columns = None if table is None else table.frame.columns
            base = read_cost_file(options.costs, saved, named, columns)
        base = base.adjust(-1 if options.benefits else 1)
    if not options.cost:
        return base
    cells = in_tuples(options.cost, 3)
    return inline_costs(
        cells, classes=ordered or classes, base=base, benefits=options.benefits, ranges=ranges
    )


def declaring_table(path: str, target: str | None, costs: Costs, reading: Reading) -> Table | None:
    """Read a table early if the costs may need the order in which it declares its classes."""
    declares = (reading.format or Path(path).suffix[1:].lower()) in _DECLARING
    if costs.costs is None or costs.classes or not declares or not Path(path).is_file():
        return None
    return read_table(path, target=target, infer=False, **reading.keywords())


def require_costs(costs: CostMatrix | None) -> CostMatrix:
    """Refuse to guess the costs."""
    if costs is None:
        raise InputError(
            "The costs are needed. Give --costs FILE (`costhull costs template` starts one), or "
            "--cost ACTUAL DECISION VALUE for each mistake."
        )
    return costs


def require_files(*paths: str | None) -> None:
    """Miss a file that is read only after long work, before that work."""
    for path in paths:
        if path not in (None, "-"):
            Path(str(path)).stat()


def parse_priors(values: Texts, flag: str = "--priors") -> dict[str, float] | None:
    """Return `{class: share}` from values such as `bad=5%` and `a=0.2,b=0.3`."""
    shares: dict[str, float] = {}
    for text in values or ():
        position = 0
        while position < len(text) or not text:
            found = _SHARE.match(text, position)
            if found is None:
                raise InputError(f"{flag} is {quote(text)}. Write CLASS=SHARE, such as bad=5%.")
            if found[1] in shares:
                raise InputError(f"{flag} gives {quote(found[1])} twice. Keep one.")
            shares[found[1]] = read_share(found[2], f"In {flag}, the share of {quote(found[1])}")
            position = found.end()
    return shares or None


def n_jobs(jobs: int) -> int:
    """Check `--jobs`."""
    if jobs == 0:
        raise InputError("--jobs is 0. Give a number of threads, or -1 for one a core.")
    return jobs


def _roles(columns: Columns, baseline: str | None) -> dict[str, str]:
    """Return the flag that names each column with a part other than as a feature."""
    for one, other in (("weight", "count"), ("group", "time")):
        if getattr(columns, one) is not None and getattr(columns, other) is not None:
            raise InputError(f"--{one} and --{other} cannot be used together. Choose one.")
    named = {role: name for role, name in vars(columns).items() if isinstance(name, str)}
    roles: dict[str, str] = {}
    for role, name in (named | ({} if baseline is None else {"baseline": baseline})).items():
        if roles.setdefault(name, role) != role:
            raise InputError(
                f"{quote(name)} is named by --{roles[name]} and by --{role}. Keep one."
            )
    if columns.target in (columns.ignore or ()):
        raise InputError(f"{quote(columns.target)} is named by --target and by --ignore. Keep one.")
    return roles


def wanted_types(
    columns: Columns, reading: Reading, baseline: str | None, known: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Return the types to read a table with: the options', and those `known` to a model."""
    kinds = {"weight": "number", "count": "number", "group": "ignored", "baseline": "category"}
    roles = _roles(columns, baseline)
    ignored = {name: "ignored" for name in columns.ignore or () if name not in roles}
    by_role = {name: kinds[role] for name, role in roles.items() if role in kinds}
    return reading.beside(ignored | by_role | dict(known or {}))


def to_rows(
    table: Table,
    columns: Columns,
    baseline: str | None,
    types: Mapping[str, Any] | None,
    whole: bool = True,
) -> Rows:
    """Give a labelled table's columns their parts. It may be only a part of the `whole`."""
    roles = _roles(columns, baseline)
    filled = {role: _filled(table, name, role) for name, role in roles.items()}
    if whole and not len(table.frame):
        raise InputError(f"{table.name} has no rows.")
    time = filled.get("time")
    if (
        time is not None
        and types is None
        and not (time.dtype.is_numeric() or time.dtype.is_temporal())
    ):
        raise InputError(
            f"--time needs numbers or dates, but {quote(time.name)} holds text such "
            f"as {quote(time[0])}. Name another column, or say --type {time.name} date.",
            source=table.name,
        )
    weights, counted = table.weights, False
    given = filled.get("weight", filled.get("count"))
    if given is not None:
        if weights is not None:
            warn(
                f"its own weights are replaced by the column {quote(given.name)}.",
                source=table.name,
            )
        counted = "count" in filled
        weights = _weights(table, given, counted)
    if whole and weights is not None and not weights.any():
        raise InputError(f"{table.name}: the weight is 0 in every row. Some must be positive.")
    assert table.target is not None
    left_out = {table.target, *table.ignored, *roles}
    learnt = pl.DataFrame([column for column in table.frame if column.name not in left_out])
    return Rows(
        table,
        table.frame if types is not None else learnt,
        table.frame[table.target],
        weights,
        counted,
        filled.get("group", time),
        time is not None,
        filled.get("baseline"),
    )


def _filled(table: Table, name: str, role: str) -> pl.Series:
    if role == "target" and table.target is not None:
        name = table.target
    if name not in table.frame.columns:
        raise InputError(
            f"--{role} is {quote(name)}, but {table.name} has no such column. Its columns are "
            f"{listing(table.frame.columns, 30)}."
        )
    column = table.frame[name]
    empty = (column.fill_nan(None) if column.dtype.is_float() else column).is_null()
    if empty.any():
        raise table.error(
            f"{quote(name)} is missing, but --{role} needs it in every row. Fill it in, or drop "
            "those rows.",
            row=int(empty.arg_true()[0]),
        )
    return column


def _weights(table: Table, column: pl.Series, counted: bool) -> Floats:
    weights = np.asarray(column.cast(pl.Float64).to_numpy(), dtype=np.float64)
    bad, remedy = ~np.isfinite(weights) | (weights < 0), "It must be finite and not negative."
    if counted and not bad.any():
        bad = weights != np.floor(weights)
        remedy = "--count needs whole numbers; use --weight for others."
    if bad.any():
        row = int(bad.argmax())
        raise table.error(f"{quote(column.name)} is {weights[row]:g}. {remedy}", row=row)
    return weights
