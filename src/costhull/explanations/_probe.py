"""Asking a model what it would decide if some rows had other values."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from costhull._inputs import Encoded, as_frame, count_rows, take_rows
from costhull._types import Array, Bools, Floats, Ints, Label, TableLike
from costhull.costs import RowCosts, RowCostsLike
from costhull.decisions import Decisions, expected_costs
from costhull.explanations._axes import Axis, axis_at, score_names
from costhull.explanations._places import Places
from costhull.model import Fitted, Layout
from costhull.tree import Source

_EPOCH = datetime.datetime(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class Reply:
    """What a model says of some rows.

    Attributes
    ----------
    made : each row's decision, or -1 if that hangs on which others fill a capacity.
    proba : (rows, classes), under the class shares in use.
    cells : the costs by which it decides, (classes, decisions) or with a first axis for the rows.
    """

    made: Ints
    proba: Floats
    cells: Floats

    def __getitem__(self, rows: Any) -> "Reply":
        cells = self.cells if self.cells.ndim == 2 else self.cells[rows]
        return Reply(self.made[rows], self.proba[rows], cells)

    @cached_property
    def expected(self) -> Floats:
        """(rows, decisions), by those costs."""
        return expected_costs(self.proba, self.cells)

    def stakes(self, holder: Ints, rival: Ints) -> Floats:
        """Return what each row's `holder` saves on its `rival`, if it is of each class."""
        if self.cells.ndim == 2:
            return np.asarray(self.cells.T.take(rival, axis=0) - self.cells.T.take(holder, axis=0))
        rows = np.arange(len(holder))
        return np.asarray(self.cells[rows, :, rival] - self.cells[rows, :, holder])

    def pairs(self, holder: Ints, rival: Ints) -> Ints:
        """Return (rows, 2): the class that speaks most for the holder, and most for the rival."""
        weights = (self.proba + 1e-12) * self.stakes(holder, rival)
        first = weights.argmax(axis=1)
        weights[np.arange(len(first)), first] = np.inf
        return np.column_stack([first, weights.argmin(axis=1)]).astype(np.int32)

    def lead(self, holder: Ints, rival: Ints) -> Floats:
        """Return the log of how far the case for the holder outweighs that for the rival."""
        weights, ones = self.proba * self.stakes(holder, rival), np.ones(self.proba.shape[1])
        sides = [np.maximum(x, 0) @ ones for x in (weights, -weights)]
        least = 1e-12 * (sides[0] + sides[1]) + 1e-300
        return np.asarray(np.log((sides[0] + least) / (sides[1] + least)))

    def cheapest_but(self, barred: Ints) -> Ints:
        """Return each row's cheapest decision other than one."""
        others = self.expected.copy()
        others[np.arange(len(barred)), barred] = np.inf
        return np.asarray(others.argmin(axis=1))


class Probe:
    """A batch of rows, with the model that decides them."""

    def __init__(
        self, fitted: Fitted, axes: Sequence[Axis], X: TableLike, row_costs: RowCostsLike
    ) -> None:
        self.fitted, self.axes, self.places = fitted, axes, Places(fitted.policy)
        self._bare, self._grown = replace(fitted, steps=()), fitted.grown
        plain = row_costs is None or isinstance(row_costs, RowCosts)
        self.row_costs: Any = row_costs if plain else np.asarray(row_costs)
        self.X = X if self._grown is None else fitted.prepare(X)

    @cached_property
    def _source(self) -> Source:
        return Source(self.X)

    @cached_property
    def _where(self) -> list[int]:
        """Each axis' position in X, which is checked as it is for a prediction."""
        grown, source = self._grown, self._source
        named = {name: at for at, name in enumerate(source.keys or ())}
        if grown is None:
            return [named.get(axis.name, axis.place) for axis in self.axes]
        own = grown.schema.locate(source, grown.owner)
        grown.schema.check(source, own, grown.used_features)
        return [named[x.name] if x.place < 0 else own[x.place] for x in self.axes]

    @cached_property
    def values(self) -> Floats:
        """The rows (rows, axes), in the numbers that trees see."""
        if self._grown is None and not self.axes:
            return np.empty((count_rows(self.X), 0))
        values = np.empty((len(self._where), self._source.n_rows))
        for axis, where, out in zip(self.axes, self._where, values, strict=True):
            out[:] = axis.feature.encode(self._source.column(where))
        return values.T.copy()

    @cached_property
    def batch(self) -> TableLike:
        """The rows for the model itself, which need not read them again if the axes have it all."""
        if self._grown is None or {*self.fitted.policy.columns} - {x.name for x in self.axes}:
            return self.X
        return self.table(np.arange(len(self.values)), self.values)

    def labels(self, at: int) -> tuple[list[Label], Ints]:
        """Return the batch's own categories on an axis, and each row's index among them, or -1."""
        return self._source.column(self._where[at]).coded()

    def answer(self, X: TableLike, made: Decisions, row_costs: RowCostsLike) -> Reply:
        """Return the answer for prepared rows, given their decisions before any capacity."""
        policy = self.places.policy
        cells = policy.cells(X, row_costs)
        index = made.index if policy is self.fitted.policy else policy.decide(made.proba, cells, X)
        cells = policy.adjusted(cells, X)
        return Reply(
            self.places.given(index, made.proba, cells), made.proba, cells + self.places.tolls
        )

    def ask(self, rows: Ints, values: Floats) -> Reply:
        """Decide some rows of the batch, each as if it alone had these values."""
        row_costs = None if self.row_costs is None else self.row_costs[rows]
        X = self.table(rows, values)
        return self.answer(X, self._bare.decide(X, row_costs), row_costs)

    def proba(self, rows: Ints, values: Floats) -> Floats:
        """Return just the probabilities of `ask`."""
        return self._bare.predict_proba(self.table(rows, values))

    def table(self, rows: Ints, values: Floats) -> TableLike:
        """Return some rows with other values, as they are after the model's steps."""
        if self._grown is None:
            return self.fitted.prepare(self._rewritten(rows, values))
        axes, width = self.axes, len(self._grown.schema.features)
        amounts = {x.name: values[:, at] for at, x in enumerate(axes) if not x.is_category}
        if [axis.place for axis in axes] == [*range(width)]:
            return Encoded(values, amounts)
        # No tree reads the other columns, so any values serve there.
        block = values.take(axis_at(axes, width), axis=1) if axes else np.zeros((len(rows), width))
        return Encoded(block, amounts)

    def _rewritten(self, rows: Ints, values: Floats) -> TableLike:
        table, changed = take_rows(self.X, rows), differ(self.values[rows], values)
        layout, frame = self._layout, as_frame(self.X)
        if layout is None:
            table = np.array(table, float if self._source.matrix is not None else object)
        for at in np.flatnonzero(changed.any(axis=0)).tolist():
            cells, index = self._cells(at, rows, values[:, at], changed[:, at])
            if layout is None or frame is None:
                table[:, self._where[at]] = cells if index is None else cells[index]
                continue
            name = frame.columns[self._where[at]]
            column = layout.column(name, cells)
            table = layout.with_column(
                table, name, column if index is None else take_rows(column, index)
            )
            if (other := self._complements.get(name)) is not None:
                table = layout.with_column(table, other, layout.column(other, 1 - cells))
        return table

    @cached_property
    def _layout(self) -> Layout | None:
        return Layout.of(self.X)

    @cached_property
    def _complements(self) -> Mapping[Any, Any]:
        """Of two classes' given probabilities, one follows from the other."""
        names = score_names(self.fitted, self.X)
        return {names[0]: names[1]} if len(names) == 2 else {}

    def _cells(self, at: int, rows: Ints, values: Floats, new: Bools) -> tuple[Array, Ints | None]:
        """Return a column's values as users have them; or the distinct ones, and each row's."""
        feature = self.axes[at].feature
        if feature.kind in ("number", "boolean"):
            return values, None
        if feature.kind == "category":
            labels, codes = self.labels(at)
            pool = [None, *labels, *feature.categories]
            index = np.where(new, np.nan_to_num(values) + len(labels), codes[rows]) + 1
            used, index = np.unique(index.astype(np.intp), return_inverse=True)
            return np.array(pool, dtype=object)[used], index
        seconds, index = np.unique(values, return_inverse=True)
        times = [None if x != x else _EPOCH + datetime.timedelta(seconds=x) for x in seconds]
        return np.array(times, dtype=object), index


def differ(old: Floats, new: Floats) -> Bools:
    """Tell which cells differ. Two missing values do not."""
    return np.asarray((old != new) & ((old == old) | (new == new)))
