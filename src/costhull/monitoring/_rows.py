"""Sampled rows, weighed so that they stand for a table or one of its periods."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from costhull._errors import InputError
from costhull._inputs import as_frame
from costhull._types import Bools, Floats, Ints, TableLike
from costhull.costs import regrets_of
from costhull.data.rows import Units
from costhull.model import Fitted, Histogram
from costhull.monitoring._chance import Estimate, equal_cases
from costhull.monitoring._pass import paid
from costhull.monitoring._promise import Promise
from costhull.monitoring._sample import Reservoir
from costhull.monitoring._sums import Sums
from costhull.tree import Source


@dataclass(frozen=True, eq=False)
class Binning:
    """A training column, whether the decisions depend on it, and each sampled row's bin."""

    histogram: Histogram
    used: bool
    bins: Ints


@dataclass(frozen=True, eq=False)
class Rows:
    """A sample, with the exact `sums` of the rows that it stands for.

    `worth` is the independent, equal cases that a unit of weight is worth in each stratum, and
    `clustering` how many rows say as much as one, given their groups and copies.
    """

    model: Fitted
    sample: Reservoir
    sums: Sums
    columns: list[Binning]
    worth: Floats
    clustering: float
    counts: bool

    @classmethod
    def of(
        cls, model: Fitted, sample: Reservoir, sums: Sums, promise: Promise, counts: bool
    ) -> Self:
        """Look for copies among the rows, and bin their columns."""
        strata, weights = np.asarray(sample.rows.y), sample.rows.weights()
        size, X = sample.proba.shape[1] + 1, learnt_table(model, sample.rows.X)
        units = Units.of(X, strata, weights, counts, sample.rows.groups)
        proba = np.column_stack([sample.proba, sample.proba[:, 0]])
        cases = units.evidence(np.arange(len(sample)), strata, weights, proba)
        alone = Units.of(None, strata, weights, counts, None)
        most = alone.evidence(np.arange(len(sample)), strata, weights, proba)
        worth = cases / np.bincount(strata, weights, size).clip(1e-300)
        columns = [*_binnings(model, promise, sample)]
        return cls(model, sample, sums, columns, worth, float(most.sum() / cases.sum()), counts)

    def some(self, kept: Bools, sums: Sums | None = None) -> Self:
        """Return some of the rows, which stand for those of other `sums` if any are given."""
        columns = (
            self.columns if kept.all() else [replace(x, bins=x.bins[kept]) for x in self.columns]
        )
        return replace(self, sample=self.sample.take(kept), sums=sums or self.sums, columns=columns)

    @cached_property
    def known(self) -> "Rows":
        """Those with an outcome."""
        return self.some(self.actual < self.n_classes)

    @property
    def n_classes(self) -> int:
        """The number of classes, which is also the stratum of rows without an outcome."""
        return int(self.sample.proba.shape[1])

    @property
    def actual(self) -> Ints:
        """Each row's stratum."""
        return np.asarray(self.sample.rows.y)

    @cached_property
    def _sampled(self) -> Floats:
        own = self.sample.rows.sample_weight
        return np.bincount(self.actual, own, self.n_classes + 1).astype(np.float64)

    @cached_property
    def shares(self) -> Floats:
        """Each stratum's share of the table's rows, of those strata that are here."""
        totals = self.sums["by_class"] * (self._sampled > 0)
        return np.asarray(totals / totals.sum())

    @cached_property
    def weights(self) -> Floats:
        """The share of those rows that each stands for."""
        each = (self.shares / self._sampled.clip(1e-300))[self.actual]
        return np.asarray(self.sample.rows.sample_weight * each)

    @property
    def cases(self) -> Floats:
        """The sampled cases of each stratum."""
        return self._sampled * self.worth

    @property
    def all_cases(self) -> Floats:
        """The same for the rows that they stand for."""
        return self.sums["by_class"] * self.worth

    @property
    def size(self) -> float:
        """The plain rows that would say as much as the sample."""
        return equal_cases(self.shares, self.cases)

    @property
    def all_size(self) -> float:
        """The same for the rows that it stands for."""
        return equal_cases(self.shares, self.all_cases)

    @cached_property
    def cells(self) -> Floats:
        """The rows' costs."""
        return self.model.policy.cells(self.sample.rows.X, self.sample.rows.row_costs)

    @cached_property
    def costs(self) -> Floats:
        """What each row's decision costs under each class."""
        return paid(self.cells, self.sample.decided)

    @cached_property
    def regrets(self) -> Floats:
        """The same, less the cost of the cheapest decision for that class."""
        return paid(regrets_of(self.cells), self.sample.decided)

    def own(self, by_class: Floats) -> Floats:
        """Pick from (rows, classes) each row's value for its outcome."""
        return np.asarray(by_class[np.arange(len(by_class)), self.actual])

    def moments(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the variance of some values in each stratum."""
        within, size = self.weights / self.shares[self.actual], self.n_classes + 1
        means = np.bincount(self.actual, within * values, size).astype(np.float64)
        spread = np.bincount(self.actual, within * (values - means[self.actual]) ** 2, size)
        return means, spread.astype(np.float64)

    def mean(self, values: Floats) -> Estimate:
        """Estimate the mean of some values in rows like these."""
        means, variances = self.moments(values)
        mean = float(self.shares @ means)
        within = self.shares**2 @ (variances / np.maximum(self.cases, 1))
        between = self.shares @ (means - mean) ** 2 / self.all_size
        return Estimate(mean, float(np.sqrt(within + between)))


def deciding_columns(model: Fitted) -> set[str] | None:
    """Return the columns on which the decisions depend; None if any may."""
    if (grown := model.grown) is None:
        return None
    tested = {grown.schema.features[at].name for at in grown.used_features}
    if model.rules is not None:
        tested = {*model.rules.tests, *model.rules.floors}
    return tested | {*model.policy.columns}


def learnt_table(model: Fitted, X: TableLike) -> TableLike:
    """Return the columns that a costhull model learnt from. Others may hold the outcome."""
    if (grown := model.grown) is None:
        return None
    if not grown.schema.named or (frame := as_frame(X)) is None:
        return X
    wanted = {name for name, kind in grown.schema.kinds.items() if kind != "ignored"}
    wanted |= {
        *model.policy.costs.columns,
        *(x.constraint.total or "" for x in model.policy.constraints),
    }
    return frame[
        :, [at for at, name in enumerate(frame.columns) if str(name) in wanted]
    ].to_native()


def _binnings(model: Fitted, promise: Promise, sample: Reservoir) -> Iterator[Binning]:
    """Leave out a column that is absent or retyped. If the model needed it, it has refused."""
    if (reference := promise.reference) is None:
        return
    for column in reference.columns:
        if (at := promise.scores.get(column.name)) is not None:
            yield Binning(column, True, np.searchsorted(column.edges, sample.proba[:, at]))
    if len(reference.columns) == len(promise.scores) or getattr(sample.rows.X, "ndim", 2) == 1:
        return
    source, used = Source(model.prepare(sample.rows.X)), deciding_columns(model)
    places: dict[Any, int] = {name: at for at, name in enumerate(source.keys or ())}
    if reference.positions is not None:
        places = {
            x.name: places.get(str(at), at)
            for x, at in zip(reference.columns, reference.positions, strict=True)
        }
    elif source.keys is None and model.grown is not None:
        places = {name: at for at, name in enumerate(model.grown.schema.kinds)}
    for column in reference.columns:
        if places.get(column.name, source.n_columns) < source.n_columns:
            with suppress(InputError):
                bins = column.assign(source, places[column.name]).astype(np.uint8)
                yield Binning(column, used is None or column.name in used, bins)
