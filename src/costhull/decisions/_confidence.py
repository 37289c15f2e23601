"""What held-out rows must show for a constraint to hold on new rows with some confidence.

Two things can mislead. The rows are a sample, so the bound is moved in until Clopper and Pearson's
one-sided limit is within it. And a model with leaves is not the folds' models that those rows
measured, so its own leaves must meet the bound too, with their classes as the folds predict.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import optimize, special

from costhull._errors import InputError, advice, quote
from costhull._types import Bools
from costhull.decisions._constraint import Constraint
from costhull.decisions._held_out import HeldOut
from costhull.decisions._policy import Policy

# The confidence at which a constraint holds just on average, and so gets no margin.
ON_AVERAGE = 0.5


def leeway(constraint: Constraint) -> float:
    """Return the share of a constraint's rows that may be exceptions."""
    return constraint.bound if constraint.is_cap else 1 - constraint.bound


class Margins:
    """How far within its bound each constraint must be on the rows of `held_out`."""

    def __init__(self, policy: Policy, held_out: HeldOut) -> None:
        self.policy, self.held_out = policy, held_out
        self.weights = policy.weigh(held_out)[1].sum(axis=0)

    def limit(self, constraint: Constraint) -> float:
        """Return the share of exceptions that the rows may show; -inf if they are too few."""
        allowed, risk = leeway(constraint), 1 - self.policy.confidence
        if self.policy.confidence <= ON_AVERAGE or allowed in (0, 1):
            return allowed
        n = self._cases(constraint)
        if n < self._needed(constraint) - 1e-6:
            return -math.inf
        # A model's own rows show how many rows its leaves take, but flatter their classes. So
        # where classes matter, the sample and the leaves each get half of the risk.
        by_class = constraint.actual is not None or self.policy.priors is not None
        if self.held_out.trained is not None and by_class:
            risk /= 2

        def excess(exceptions: float) -> float:
            return float(special.betaincc(exceptions + 1, n - exceptions, allowed)) - risk

        return 0.0 if excess(0) >= 0 else float(optimize.brentq(excess, 0, allowed * n)) / n

    def too_few(self, constraint: Constraint) -> InputError:
        """Return the refusal of a constraint that even rows with no exception would not show."""
        needed, cases = self._needed(constraint), math.floor(self._cases(constraint) + 1e-6)
        of = "" if constraint.actual is None else f" of the class {quote(constraint.actual)}"
        counts = self.held_out.counts[:, self._counted(constraint)]
        found = f"there {'is' if cases == 1 else 'are'} only {cases:,}"
        if abs(counts.sum() - cases) > 1e-6 * cases:
            found = (
                f"these are worth only {cases:,} equal, independent rows, given their weights, "
                "groups, copies and class shares"
            )
        return InputError(
            f"To hold with {100 * self.policy.confidence:g}% confidence, {quote(str(constraint))} "
            f"needs at least {needed:,} held-out rows{of}, but {found}. Add rows, loosen it, or ",
            advice("lower {confidence}; at 0.5 it holds just on average."),
        )

    def _needed(self, constraint: Constraint) -> int:
        rows = math.log1p(-self.policy.confidence) / math.log1p(-leeway(constraint))
        return max(math.ceil(rows - 1e-9), 1)

    def _counted(self, constraint: Constraint) -> Bools:
        among, _ = constraint.cells(self.policy.classes, self.policy.costs.decisions)
        return np.asarray(among & (self.weights > 0))

    def _cases(self, constraint: Constraint) -> float:
        """Return the equal cases that its rows are worth, if the heaviest are the exceptions."""
        among, allowed = self._counted(constraint), leeway(constraint)
        shares = self.weights[among] / self.weights[among].sum()
        each = shares / self.held_out.cases[among].clip(1e-300)
        order = np.argsort(-each)
        shares, each = shares[order], each[order]
        taken = np.clip(allowed - (shares.cumsum() - shares), 0, shares)
        variance = each @ (taken * (1 - allowed) ** 2 + (shares - taken) * allowed**2)
        return float(allowed * (1 - allowed) / variance)


def as_folds_predict(trained: HeldOut, held_out: HeldOut) -> HeldOut:
    """Give a model's own rows the classes that held-out rows of like probabilities had."""
    sizes = held_out.counts.sum(axis=1)
    used = sizes > 0
    # A trace of their own classes keeps every class, and every group, in the sample.
    counts, own = 1e-12 * trained.counts, trained.counts.sum(axis=1)
    for at in range(counts.shape[1]):
        levels, level = np.unique(held_out.proba[used, at], return_inverse=True)
        weights = np.bincount(level, sizes[used])
        seen = np.bincount(level, held_out.counts[used, at]) / weights
        rising = optimize.isotonic_regression(seen, weights=weights).x
        counts[:, at] += np.interp(trained.proba[:, at], levels, rising) * own
    scale = own / counts.sum(axis=1).clip(1e-300)
    return replace(trained, counts=counts * scale[:, None])
