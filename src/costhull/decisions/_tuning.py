"""Tuning the decision rule on out-of-fold rows: a threshold, for any number of classes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from costhull._types import Floats, Ints
from costhull.decisions._held_out import HeldOut
from costhull.decisions._least_cost import expected_costs
from costhull.decisions._policy import Policy
from costhull.decisions._priors import prior_weights

_SWEEPS = 4
# Factors by which to multiply or divide a class's weight. Later sweeps fill the gaps.
_FACTORS = np.exp(np.geomspace(np.log(1000), 0.02, 16))


def tune(policy: Policy, held_out: HeldOut, *, guarded: bool) -> Policy:
    """Return `policy` with the weight on each class's costs that is cheapest on `held_out`.

    With two classes, that moves the threshold. If `guarded`, a weight changes only where the
    saving exceeds the most that chance would give among all the changes tried.
    """
    proba, counts, cells = policy.weigh(held_out)
    c = len(policy.classes)
    cells = np.broadcast_to(cells, (len(proba), c, cells.shape[-1]))
    realised = expected_costs(counts, cells)
    noise = _Noise(policy, held_out, cells, np.sqrt(2 * np.log(20 * c)) if guarded else 0.0)
    scale = np.ones(c)
    choice = policy.decide(proba, cells)
    tolerance = 1e-12 * abs(realised[np.arange(len(choice)), choice]).sum()
    for _ in range(_SWEEPS):
        before = scale.copy()
        expected = expected_costs(proba * scale, cells)
        # Only the weights' ratios matter, so one of two is enough.
        for actual in range(c) if c > 2 else [1]:
            part = (proba[:, actual] * scale[actual])[:, None] * cells[:, actual]
            best, most = None, 2 * tolerance
            for factor, moved, new in _changes(expected, part, choice):
                old = choice[moved]
                saving = (realised[moved, old] - realised[moved, new]).sum()
                # Of equal savings, the later and so the smaller change wins.
                if saving > max(most - tolerance, tolerance) and saving > noise.of(moved, old, new):
                    best, most = (factor, moved, new), saving
            if best is not None:
                factor, moved, new = best
                choice[moved] = new
                scale[actual] *= factor
                expected += (factor - 1) * part
        if np.array_equal(scale, before):
            break
    if (scale == 1).all():
        return policy
    # A mean of 1 keeps the adjusted costs, and so constraints' prices, in the user's units.
    return replace(policy, scale=scale / np.average(scale, weights=counts.sum(axis=0)))


def _changes(expected: Floats, part: Floats, choice: Ints) -> Iterator[tuple[float, Ints, Ints]]:
    """Yield each factor on `part` of the costs, the groups that it moves, and their decisions."""
    for factors in (_FACTORS, 1 / _FACTORS):
        # A group that a large factor leaves alone is left alone by the smaller ones.
        groups = np.arange(len(choice))
        for factor in factors:
            new = (expected[groups] + (factor - 1) * part[groups]).argmin(axis=1)
            moved = new != choice[groups]
            groups = groups[moved]
            yield factor, groups, new[moved]


class _Noise:
    """The saving that a change of decisions could show by chance: `z` standard errors."""

    def __init__(self, policy: Policy, held_out: HeldOut, cells: Floats, z: float) -> None:
        self.held_out, self.cells, self.z = held_out, cells, z
        totals = held_out.counts.sum(axis=0)
        # Rows that are worth fewer independent cases than their weight are that much noisier.
        cases = held_out.cases
        self.weights = np.sqrt(np.divide(totals, cases, out=np.ones(len(cases)), where=cases > 0))
        if policy.priors is not None:
            self.weights *= prior_weights(totals, policy.priors)

    def of(self, groups: Ints, old: Ints, new: Ints) -> float:
        change = (self.cells[groups, :, old] - self.cells[groups, :, new]) * self.weights
        seen = self.held_out.counts[groups]
        # A rare, dear class may be absent from these rows by luck, so its predicted rows count.
        predicted = self.held_out.proba[groups] * seen.sum(axis=1, keepdims=True)
        return self.z * float(np.sqrt(max(np.vdot(x, change**2) for x in (seen, predicted))))
