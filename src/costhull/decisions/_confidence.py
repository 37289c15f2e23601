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
from costhull.decisions._programme import Allowance

# The confidence at which a constraint holds just on average, and so gets no margin.
ON_AVERAGE = 0.5
# The allowance of rows that cannot show a precision: even no exception is too many.
_NONE = -1e-6


def exception_share(constraint: Constraint) -> float:
    """Return the share of a constraint's rows that may be exceptions; for a total, a row's part."""
    return constraint.bound / constraint.per if constraint.is_cap else 1 - constraint.bound


class Margins:
    """How far within its bound each constraint must be on the rows of `held_out`.

    A total is as noisy as the share of rows that would fill it if each were of one typical size:
    the mean amount, weighted by itself, of the rows that it sums.
    """

    def __init__(self, policy: Policy, held_out: HeldOut) -> None:
        self.policy, self.held_out = policy, held_out
        self.proba, self.counts, _ = policy.weigh(held_out)
        self.weights = self.counts.sum(axis=0)
        self.sizes: dict[str, float] = {}

    def observe(self, total: Constraint, summed: Bools) -> None:
        """Take a total's typical size from the groups that it sums, and one more of the largest."""
        weights = self.counts.sum(axis=1)[summed] / self.weights.sum()
        amounts = total.amounts(self.held_out.amounts)[summed]
        if weights @ amounts > 0:
            weights[amounts.argmax()] += 1 / self.held_out.cases.sum()
            self.sizes[total.name] = float(weights @ amounts**2 / (weights @ amounts))

    def limit(self, constraint: Constraint) -> float:
        """Return how much of its leeway the rows may show; -inf if they are too few."""
        allowed, size = self._allowed(constraint), self.sizes.get(constraint.name, 1.0)
        if self.policy.confidence <= ON_AVERAGE or allowed in (0, 1):
            return exception_share(constraint)
        n = self._cases(constraint)
        if n < self._needed(constraint) - 1e-6:
            return -math.inf
        # This inverts the binomial distribution, and so Clopper and Pearson's limit.
        return size * float(special.bdtrik(self._risk(constraint), n, allowed)) / n

    def allowance(self, precision: Constraint) -> Allowance:
        """Return how the exceptions that the rows may show grow with the decision's rows."""
        allowed, risk = exception_share(precision), self._risk(precision)
        if self.policy.confidence <= ON_AVERAGE or allowed == 1:
            return lambda made: np.where(made > 0, allowed * made, _NONE)
        wrong, cases = exceptions(precision, self.policy), self._cases(precision)
        needed = math.log(risk) / math.log1p(-allowed) if allowed else math.inf
        if cases <= needed:
            return lambda made: np.full(np.shape(made), _NONE)
        # Of many cut-offs, some pass by luck even if none is truly precise enough. So first the
        # surest rows must pass at a risk that allows for that search.
        surest = self.counts[np.argsort(self.proba @ wrong)].cumsum(axis=0)
        surest *= cases / self.weights.sum()
        seen, right = surest @ wrong, surest @ ~wrong
        luck = special.betaincc(seen + 1, right.clip(1e-9), allowed).min()
        if luck > risk / (1 + math.log(cases / needed)):
            return lambda made: np.full(np.shape(made), _NONE)
        n = np.geomspace(needed, cases, 100)
        most = special.bdtrik(risk, n, allowed)
        return lambda made: np.interp(made, n / cases, most / cases, left=_NONE)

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

    def _allowed(self, constraint: Constraint) -> float:
        """Return the share of rows that may be exceptions; all, for a total of no known size."""
        size = self.sizes.get(constraint.name, 1.0 if constraint.total is None else 0.0)
        return min(exception_share(constraint) / size, 1.0) if size else 1.0

    def _risk(self, constraint: Constraint) -> float:
        # A model's own rows show how many rows its leaves take, but flatter their classes. So
        # where classes matter, the sample and the leaves each get half of the risk.
        by_class = constraint.actual is not None or self.policy.priors is not None
        # A sample that lacks the largest amounts understates both a total and its noise.
        halved = constraint.total is not None or (self.held_out.trained is not None and by_class)
        return (1 - self.policy.confidence) / (2 if halved else 1)

    def _needed(self, constraint: Constraint) -> int:
        risk = self._risk(constraint) if constraint.total else 1 - self.policy.confidence
        rows = math.log(risk) / math.log1p(-self._allowed(constraint))
        return max(math.ceil(rows - 1e-9), 1)

    def _counted(self, constraint: Constraint) -> Bools:
        among, _ = constraint.cells(self.policy.classes, self.policy.costs.decisions)
        return np.asarray(among & (self.weights > 0))

    def _cases(self, constraint: Constraint) -> float:
        """Return the equal cases that its rows are worth, if the heaviest are the exceptions."""
        allowed = self._allowed(constraint)
        among = self.weights > 0 if constraint.precision else self._counted(constraint)
        shares = self.weights[among] / self.weights[among].sum()
        each = shares / self.held_out.cases[among].clip(1e-300)
        if constraint.precision:
            wrong = exceptions(constraint, self.policy)[among]
            heaviest = [each[side].max(initial=each.min()) for side in (wrong, ~wrong)]
            return float(1 / (heaviest[0] * (1 - allowed) + heaviest[1] * allowed))
        order = np.argsort(-each)
        shares, each = shares[order], each[order]
        taken = np.clip(allowed - (shares.cumsum() - shares), 0, shares)
        variance = each @ (taken * (1 - allowed) ** 2 + (shares - taken) * allowed**2)
        return float(allowed * (1 - allowed) / variance)


def exceptions(precision: Constraint, policy: Policy) -> Bools:
    """Mark the classes whose rows count against a precision."""
    among, _ = precision.cells(policy.classes, policy.costs.decisions)
    return np.asarray(among == precision.is_cap)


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
