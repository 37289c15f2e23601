"""Sharing out the log-odds of two classes among a row's columns, so that the parts add up.

Every function here gives the parts (rows, axes) for each row's pair of classes, and a baseline,
which is the log-odds before any column is known.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Array, Floats, Ints
from costhull.explanations._axes import Axis, axis_at, made_up_rows
from costhull.explanations._probe import Probe
from costhull.model import (
    BLOCK_ROWS,
    LEAST_LOG,
    Blend,
    Fitted,
    Forest,
    OneTree,
    Smooth,
    Wrapped,
    floored_logs,
    lifted,
    soft_logs,
    spread_over,
)
from costhull.tree import bin_block, expected_rows, scores_as_logs

_LEAST = 1e-12
# Made-up rows that weigh the boosted trees' leaves, and that stand in for a foreign model's.
_WEIGHING_ROWS, _STAND_INS = 1024, 8
# Rows whose boosted credits stay in cache. At a power of two, their columns would collide there.
_BOOSTED_ROWS = 6272
_ASKED_CELLS = 1 << 21


def log_odds(proba: Floats, pairs: Ints) -> Floats:
    """Return those of each row's first class against its second. One row may serve for all."""
    both = proba[0, pairs] if len(proba) == 1 else np.take_along_axis(proba, pairs, axis=1)
    both = np.maximum(both, _LEAST)
    return np.asarray(np.log(both[:, 0] / both[:, 1]))


def carried_out(fitted: Fitted, proba: Floats) -> Floats:
    """Turn the probabilities of the trees inside a model into the model's own."""
    return fitted.shift(_unwrapped(fitted, proba))


def _unwrapped(fitted: Fitted, proba: Floats) -> Floats:
    if (inner := fitted.inner) is None or not isinstance(wrapped := fitted.forecaster, Wrapped):
        return proba
    proba = spread_over(_unwrapped(inner, proba), inner.classes.tolist(), wrapped.classes)
    return wrapped.corrected(proba)


@dataclass(frozen=True, eq=False)
class TreeCredits:
    """Each split on a row's path is credited with what it does to the log-odds."""

    grown: OneTree
    places: Ints
    n_axes: int
    proba: Floats

    @classmethod
    def of(cls, fitted: Fitted, grown: OneTree, axes: Sequence[Axis]) -> Self:
        """Give each node the mean of its leaves."""
        mass = expected_rows(grown.tree, grown.node_proba)
        sizes = mass.sum(axis=1, keepdims=True)
        means = np.divide(mass, sizes, out=grown.node_proba.copy(), where=sizes > 0)
        places = axis_at(axes, len(grown.schema.features))
        return cls(grown, places, len(axes), carried_out(fitted, means))

    def __call__(self, nodes: Ints, pairs: Ints) -> tuple[Floats, Floats]:
        total = np.zeros((len(nodes), self.n_axes, 2))
        if len(self.grown.tree.splits):
            logs = np.log(np.maximum(self.proba, _LEAST))
            self.grown.tree.credit(nodes, logs, pairs, self.places, total)
        return total[..., 0] - total[..., 1], log_odds(self.proba[:1], pairs)


@dataclass(frozen=True, eq=False)
class ForestCredits:
    """The parts of each member of a forest or a blend, each times its weight.

    Calibration and the like bend their sum a little. The parts share that by their sizes.

    Attributes
    ----------
    classes : each of the model's classes among the forest's.
    votes : the trees' mean probabilities at their roots.
    steps : for each sum of boosted trees.
    usual : the model's probabilities (1, classes) before any column is known.
    """

    forest: Forest
    places: Ints
    n_axes: int
    classes: Ints
    votes: Floats
    steps: list[Array]
    usual: Floats

    @classmethod
    def of(cls, probe: Probe, forest: Forest, inner: Fitted) -> Self:
        """Find what each member says before any column is known."""
        axes, labels, steps, logs = probe.axes, inner.classes.tolist(), [], {}
        votes = usual = np.empty(0)
        if forest.trees:
            votes = np.mean([proba[:1] for proba in forest.node_probas], axis=0)
            usual = forest.calibrated(votes)
            logs["forest"] = floored_logs(usual)
        if isinstance(forest, Blend):
            rows = made_up_rows(axes, _WEIGHING_ROWS)
            codes = bin_block(probe.table(np.zeros(len(rows), np.intp), rows).block, forest.edges)
            if found := [boosted.steps(codes) for boosted in forest.boosted]:
                steps, scores = [x for x, _ in found], np.mean([x for _, x in found], axis=0)
                logs["boosting"] = scores_as_logs(scores[None], len(labels)).clip(LEAST_LOG)
            if (smooth := forest.smooth) is not None:
                logs["smooth"] = soft_logs(_at_centre(smooth) @ smooth.sizes, smooth.shares)
            usual = forest.stack.proba(logs)
        own = np.arange(len(labels), dtype=np.float64)[None]
        classes = spread_over(own, labels, probe.fitted.classes.tolist())[0].astype(np.int32)
        usual = carried_out(probe.fitted, lifted(usual, forest.lift))
        places = axis_at(axes, len(forest.schema.features))
        return cls(forest, places, len(axes), classes, votes, steps, usual)

    def __call__(self, block: Floats, proba: Floats, pairs: Ints) -> tuple[Floats, Floats]:
        forest, own = self.forest, self.classes[pairs]
        if not isinstance(forest, Blend):
            parts = self._voted(block, own)
        else:
            hedges = forest.stack.hedges
            weights = {
                name: x * (1 - sum(hedges.values())) + hedges.get(name, 0)
                for name, x in forest.stack.weights.items()
            }
            parts, codes = np.zeros((len(block), self.n_axes)), bin_block(block, forest.edges)
            if forest.trees:
                parts += weights["forest"] * self._voted(block, own)
            if forest.boosted:
                parts += weights["boosting"] / len(self.steps) * self._boosted(forest, codes, own)
            if forest.smooth is not None:
                parts += weights["smooth"] * self._bumped(forest.smooth, codes, own)
        baseline, ones, sizes = log_odds(self.usual, pairs), np.ones(self.n_axes), np.abs(parts)
        rest = log_odds(proba, pairs) - baseline - parts @ ones
        total = sizes @ ones
        sizes *= np.divide(rest, total, out=np.zeros(len(rest)), where=total > 0)[:, None]
        return parts + sizes, baseline + rest * (total == 0)

    def _voted(self, block: Floats, pairs: Ints) -> Floats:
        forest, total = self.forest, np.zeros((len(block), self.n_axes, 2))
        for tree, proba in zip(forest.trees, forest.node_probas, strict=True):
            tree.credit(tree.apply(block), proba, pairs, self.places, total)
        total /= len(forest.trees)
        calibration = forest.calibration
        floor, power = (0, 1) if calibration is None else (calibration.floor, calibration.power)
        start = self.votes[0, pairs] + floor + np.exp(LEAST_LOG)
        moves = np.einsum("rap->rp", total)
        slopes = power * _secant(np.log1p(np.maximum(moves / start, _LEAST - 1)), moves, 1 / start)
        return np.asarray(total[..., 0] * slopes[:, :1] - total[..., 1] * slopes[:, 1:])

    def _boosted(self, blend: Blend, codes: Array, pairs: Ints) -> Array:
        total = np.zeros((len(pairs), self.n_axes), np.float32)
        for start in range(0, len(pairs), _BOOSTED_ROWS):
            rows = slice(start, start + _BOOSTED_ROWS)
            for boosted, steps in zip(blend.boosted, self.steps, strict=True):
                every = len(boosted.columns) == self.n_axes
                columns = slice(None) if every else self.places[boosted.columns]
                total[rows, columns] += boosted.credits(codes[:, rows], steps, pairs[rows])
        if len(blend.stack.bias) == 2:
            total *= (pairs[:, :1] - pairs[:, 1:]).astype(np.float32)
        return total

    def _bumped(self, smooth: Smooth, codes: Array, pairs: Ints) -> Floats:
        """A bump's fall from the middle of the rows is shared as the squared distance's rise is."""
        bumps, total = smooth.bumps, np.empty((len(pairs), self.n_axes))
        centres, sizes = bumps.centres.astype(np.float32), smooth.sizes.T.astype(np.float32)
        heights, lengths = _at_centre(smooth), np.sum(centres**2, axis=1)
        gather = np.eye(self.n_axes)[self.places[bumps.columns]]
        right = np.vstack([-2 * centres.T, np.ones_like(lengths)])
        start = (smooth.shares + heights @ smooth.sizes)[0]
        for first in range(0, len(pairs), BLOCK_ROWS // 4):
            rows = slice(first, first + BLOCK_ROWS // 4)
            points = bumps.locate(codes[:, rows]).astype(np.float32)
            left = np.hstack([points, np.sum(points**2, axis=1, keepdims=True)])
            slopes = _bump_slopes(left @ right, lengths)
            parts = []
            for classes in pairs[rows].T[: 1 if len(sizes) == 2 else 2]:
                pull = (slopes * sizes[classes]) @ right.T
                parts.append((points * pull[:, :-1] + points**2 * pull[:, -1:]) @ gather)
            # Two classes' shares add up to 1, so what one gains the other loses.
            parts = [*parts, -parts[0]][:2]
            moves = np.column_stack([part.sum(axis=1) for part in parts])
            shares, before = smooth.shares[pairs[rows]], (start - smooth.shares)[pairs[rows]]
            logs = [soft_logs(before + x, shares) for x in (0, moves, 1e-6)]
            slope = _secant(logs[1] - logs[0], moves, (logs[2] - logs[0]) / 1e-6)
            total[rows] = parts[0] * slope[:, :1] - parts[1] * slope[:, 1:]
        return total


def _at_centre(smooth: Smooth) -> Floats:
    return smooth.bumps.heights(np.zeros((1, len(smooth.bumps.columns))))


def _bump_slopes(rises: Array, lengths: Array) -> Array:
    """Return how each bump falls for a unit of squared distance, as that `rises` from `lengths`.

    With a and b the two distances, it is (h(b) - h(a)) / (b² - a²), for h(d) = (1 + d) exp(-d).
    """
    # So small a rise would leave nothing but rounding, and a slightly larger one has its slope.
    rises[np.abs(rises) < 1e-3] = 1e-3
    near = np.sqrt(lengths)
    far = np.sqrt(np.abs(rises + lengths))
    heights = np.exp(-far)
    far += 1
    heights *= far
    heights -= (1 + near) * np.exp(-near)
    heights /= rises
    return np.asarray(heights)


def _secant(rise: Floats, run: Floats, tangent: Floats) -> Floats:
    return np.asarray(np.divide(rise, run, out=tangent.copy(), where=np.abs(run) > 1e-9))


def swapped_credits(probe: Probe, rows: Ints, proba: Floats, pairs: Ints) -> tuple[Floats, Floats]:
    """Credit each column of any model with what is lost when a usual value takes its place.

    The columns go one after another, in several orders, so the parts estimate Shapley's values.
    """
    n_axes, rng = len(probe.axes), np.random.default_rng(0)
    parts, own = np.zeros((len(rows), n_axes)), log_odds(proba, pairs)
    # Each column's turn to go, for each stand-in. Half of the orders are the others reversed.
    turns = np.array([rng.permutation(n_axes) for _ in range(_STAND_INS // 2)])
    turns, usual = np.vstack([turns, n_axes - 1 - turns]), made_up_rows(probe.axes, _STAND_INS)
    gone = turns[:, None, :] <= np.arange(n_axes)[:, None]
    step = max(_ASKED_CELLS // gone.size, 1)
    for some in (np.arange(at, min(at + step, len(rows))) for at in range(0, len(rows), step)):
        values = np.where(gone, usual[:, None], probe.values[rows[some], None, None])
        each = np.repeat(some, _STAND_INS * n_axes)
        found = log_odds(probe.proba(rows[each], values.reshape(-1, n_axes)), pairs[each])
        found = found.reshape(len(some), _STAND_INS, n_axes)
        steps = -np.diff(found, prepend=np.tile(own[some, None, None], (1, _STAND_INS, 1)))
        parts[some] = np.take_along_axis(steps, turns[None], 2).mean(axis=1)
    return parts, own - parts.sum(axis=1)
