"""How a tree's leaves decide when the costs are formulas in the table's columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._errors import InputError, quote
from costhull._types import Floats, Ints, TableLike
from costhull.costs import CostMatrix, read_amounts
from costhull.tree._binning import Bins
from costhull.tree._edges import sorted_profile
from costhull.tree._schema import Schema
from costhull.tree._structure import Tree


@dataclass(frozen=True, eq=False)
class Profile:
    """What training showed of a column: typical values, and whether any was below 0."""

    typical: Floats
    signed: bool

    def rounded(self) -> "Profile":
        """Keep two digits of each value, so that none is a row's own amount."""
        values = np.clip(self.typical, -1e300, 1e300)
        return Profile(np.array([float(f"{x:.2g}") for x in values]), self.signed)


def amount_profiles(
    bins: Bins, costs: CostMatrix | None, X: TableLike, weights: Floats
) -> dict[str, Profile]:
    """Describe the columns of numbers, which later costs may name, and those that these name."""
    lowest = dict(zip(bins.schema.kinds, bins.lows.min(axis=1).tolist(), strict=True))
    # Threads bin the columns in any order.
    typical = {name: bins.profiles[name] for name in lowest if name in bins.profiles}
    if costs is not None and costs.columns:
        for name, values in zip(costs.columns, read_amounts(costs, X).T, strict=True):
            if name not in typical:
                order = np.argsort(values)
                typical[name] = sorted_profile(values[order], weights[order])
            lowest[name] = values.min()
    return {
        name: Profile(values, bool(lowest[name] < 0)).rounded() for name, values in typical.items()
    }


@dataclass(frozen=True, eq=False)
class AmountRules:
    """Each node's decision as a function of the amounts.

    With one column, a node decides `choices[i]` for the first i with amount <= `cutoffs[i]`.
    With more, it takes the first decision with the least `lines[0] + sum(lines[j] * amount j)`.

    Attributes
    ----------
    floors : the least amount that the rules cover, by column: 0 or minus infinity.
    lines : (nodes, 1 + columns, decisions), the expected costs' constants and coefficients.
    constant : each node's decision if no amount that reaches it changes it, or -1.
    cutoffs, choices : (nodes, decisions); the last cut-off in use is infinity.
    """

    columns: tuple[str, ...]
    floors: Floats
    lines: Floats
    constant: Ints
    cutoffs: Floats
    choices: Ints

    @classmethod
    def of(
        cls,
        tree: Tree,
        schema: Schema,
        proba: Floats,
        costs: CostMatrix,
        profiles: dict[str, Profile],
        ranged_by: Ints,
    ) -> Self:
        """Solve every node, over the amounts that can reach the node `ranged_by` names for it."""
        names = costs.columns
        unsigned = [name in profiles and not profiles[name].signed for name in names]
        floors = np.where(unsigned, 0.0, -np.inf)
        lows, highs = (bound[ranged_by] for bound in _ranges(tree, schema, names, floors))
        lines = np.stack([proba @ part for part in (costs.values, *costs.slopes.values())], axis=1)
        if len(names) == 1:
            cutoffs, choices = _envelope(lines[:, 0], lines[:, 1], lows[:, 0], highs[:, 0])
            constant = np.where(cutoffs[:, 0] == np.inf, choices[:, 0], -1)
            return cls(names, floors, lines, constant, cutoffs, choices)
        unused = np.empty((len(lines), 0))
        return cls(names, floors, lines, _dominant(lines, lows, highs), unused, unused.astype(int))

    def decide(self, nodes: Ints, amounts: Floats) -> Ints:
        """Return the decision of each row, given its node and its amounts (rows, columns)."""
        for row, column in np.argwhere(amounts < self.floors)[:1]:
            raise InputError(
                f"The costs depend on {quote(self.columns[column])}, which is "
                f"{amounts[row, column]:g} in data row {row + 1:,}. It was never negative in "
                "training, so the rules do not cover that. Correct it, or refit with such rows."
            )
        if len(self.columns) == 1:
            return np.asarray(self.choices[nodes, (amounts > self.cutoffs[nodes]).sum(axis=1)])
        expected = self.lines[nodes, 0]
        for column, amount in enumerate(amounts.T, start=1):
            expected = expected + self.lines[nodes, column] * amount[:, None]
        return np.where(self.constant[nodes] >= 0, self.constant[nodes], expected.argmin(axis=1))


def _ranges(
    tree: Tree, schema: Schema, names: tuple[str, ...], floors: Floats
) -> tuple[Floats, Floats]:
    """Return the least and greatest amounts (nodes, columns) that the splits let through."""
    numbers = {f.name: index for index, f in enumerate(schema.features) if f.kind == "number"}
    features = np.array([numbers.get(name, -2) for name in names])
    lows = np.tile(floors, (tree.n_nodes, 1))
    highs = np.full_like(lows, np.inf)
    for parents, left, right in tree.levels():
        cut = tree.threshold[parents, None]
        tests = (tree.feature[parents, None] == features) & (cut < np.inf)
        lows[left], highs[right] = lows[parents], highs[parents]
        highs[left] = np.where(tests, np.minimum(highs[parents], cut), highs[parents])
        lows[right] = np.where(tests, np.maximum(lows[parents], cut), lows[parents])
    return lows, highs


def _envelope(base: Floats, slope: Floats, low: Floats, high: Floats) -> tuple[Floats, Ints]:
    """Follow the cheapest of each node's lines from `low` up to `high`."""
    n, k = base.shape
    nodes = np.arange(n)
    cutoffs, choices = np.full((n, k), np.inf), np.zeros((n, k), dtype=np.intp)
    # The steepest line is the cheapest far to the left.
    current = np.where(slope == slope.max(axis=1, keepdims=True), base, np.inf).argmin(axis=1)
    filled, position = np.zeros(n, dtype=np.intp), low.copy()
    for _ in range(k):
        choices[nodes, filled] = current
        flatter = slope[nodes, current, None] - slope
        with np.errstate(all="ignore"):
            crossing = np.where(flatter > 0, (base - base[nodes, current, None]) / flatter, np.inf)
        following = crossing.argmin(axis=1)
        at = crossing[nodes, following]
        moves = at < high
        ends_a_piece = moves & (at > position)
        cutoffs[nodes[ends_a_piece], filled[ends_a_piece]] = at[ends_a_piece]
        filled += ends_a_piece
        position = np.where(ends_a_piece, at, position)
        current = np.where(moves, following, current)
    return cutoffs, choices


def _dominant(lines: Floats, lows: Floats, highs: Floats) -> Ints:
    """Return the decision that no other undercuts anywhere in each node's box, or -1."""
    found = np.full(len(lines), -1)
    for decision in reversed(range(lines.shape[2])):
        excess = lines[:, :, decision, None] - lines
        slopes = excess[:, 1:]
        corner = np.where(slopes > 0, highs[:, :, None], lows[:, :, None])
        worst = excess[:, 0] + (slopes * np.where(slopes == 0, 0, corner)).sum(axis=1)
        found[(worst <= 0).all(axis=1)] = decision
    return found
