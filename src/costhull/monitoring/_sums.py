"""Exact sums over all the rows, by rule, decision or time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Array, Floats, Ints
from costhull.monitoring._chance import Estimate


@dataclass(frozen=True, eq=False)
class Sums:
    """Named arrays whose first axis is the part that was summed over, unless it is a `total`.

    `rows`, `weight`, `units` (weight times the weight of one case), and the `expected` cost and
    `expected_regret` are of all rows. Those that start with `known` are of the rows with an
    outcome, and so are `cost`, `regret`, their spreads, and `by_class`.
    """

    arrays: dict[str, Floats]

    @classmethod
    def of(cls, part: Ints, n_parts: int, columns: dict[str, Array]) -> Self:
        """Sum each row's values."""
        return cls({k: np.bincount(part, x, n_parts).astype(float) for k, x in columns.items()})

    @classmethod
    def added(cls, each: Sequence[Self]) -> Self:
        """Add sums of the same parts."""
        return cls({k: np.sum([x[k] for x in each], axis=0) for k in each[0].arrays})

    def __getitem__(self, name: str) -> Floats:
        return self.arrays[name]

    def regrouped(self, part: Ints, n_parts: int) -> Self:
        """Return the sums of larger parts, given that of each present one."""
        arrays = {k: np.zeros((n_parts, *x.shape[1:])) for k, x in self.arrays.items()}
        for name, values in self.arrays.items():
            np.add.at(arrays[name], part, values)
        return type(self)(arrays)

    def total(self, parts: Sequence[int] | slice = slice(None)) -> Self:
        """Return the sums of some parts together."""
        return type(self)({k: x[parts].sum(axis=0) for k, x in self.arrays.items()})

    def mean(self, name: str) -> float:
        """Return a total's mean over all the rows."""
        return float(self[name] / (self["weight"] or 1))

    def known_mean(self, name: str) -> float:
        """Return a total's mean over the rows with an outcome."""
        return float(self[name] / (self["known_weight"] or 1))

    def realised(self, clustering: float) -> Estimate:
        """Return a total's cost a row. Groups and copies multiply its variance by `clustering`.

        A few rows that happen to fare alike have no spread, so the model's own is the least.
        """
        mean = self.known_mean("cost")
        spread = self["squares"] - 2 * mean * self["unit_cost"] + mean**2 * self["known_units"]
        variance = max(spread, self["expected_spread"]) * clustering
        return Estimate(mean, float(np.sqrt(variance) / self["known_weight"]))
