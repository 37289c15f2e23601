"""The results of a comparison. `report` renders them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, Self

import numpy as np

from costhull._types import Bools, Floats, Label
from costhull.costs import CostMatrix
from costhull.metrics import Confusion, HandTill
from costhull.roc import ROCHull

# A leader is clear if it is cheaper than each rival in this share of the draws, which is when the
# two-sided 95% interval of their difference lies above 0.
CLEAR = 0.975


def interval_of(draws: Floats) -> tuple[float, float]:
    """Return the 95% interval that leaves out, at each end, the draws that `CLEAR` forgives."""
    ordered, beyond = np.sort(draws), int((1 - CLEAR + 1e-12) * len(draws))
    return float(ordered[beyond]), float(ordered[-1 - beyond])


@dataclass(frozen=True)
class Result:
    """One contestant under today's costs and class shares.

    Attributes
    ----------
    kind : "model", "current" for the policy in use, or "constant" for the best single decision.
    decision : the single decision, if the kind is "constant".
    mean_cost : its cost a row.
    savings : the share of the avoidable cost of the comparison's `baseline` that it saves.
    extra_cost, extra_cost_interval : its cost a row above the cheapest, with a paired 95% interval.
    confusion : its decisions today, at the rows' own class shares.
    hand_till : how well it ranks the classes, if it gives scores.
    n_rules : its rules, if it is a tree.
    same_as : an earlier model with the same probabilities and decisions on every row, if any.
    """

    name: Label
    kind: Literal["model", "current", "constant"]
    decision: Label | None
    mean_cost: float
    savings: float
    extra_cost: float
    extra_cost_interval: tuple[float, float]
    confusion: Confusion
    hand_till: HandTill | None
    n_rules: int | None
    same_as: Label | None


@dataclass(frozen=True)
class Standing:
    """One contestant over all the draws. Its regret is its cost a row above the draw's cheapest.

    Attributes
    ----------
    wins : the share of the draws in which it is the cheapest; a tie is shared.
    mean_cost, mean_regret, high_regret : the means, and the regret's 95th percentile.
    beats_leader : the share of the draws in which it is cheaper than the leader; a tie is half.
    """

    name: Label
    wins: float
    mean_cost: float
    mean_regret: float
    high_regret: float
    beats_leader: float


@dataclass(frozen=True, eq=False)
class Contest:
    """Who wins over the draws.

    Attributes
    ----------
    standings : by name, from the lowest mean cost up. The first is the leader.
    rivals : those that the leader does not clearly beat. If there are any, it is too close to call.
    doubt : the larger part of the doubt, and so what may settle it: more "rows", or surer "costs".
    draws : (draws, contestants), the costs a row, in the order of `standings`.
    """

    standings: dict[Label, Standing]
    rivals: tuple[Label, ...]
    doubt: Literal["rows", "costs"] | None
    draws: Floats = field(repr=False)

    @classmethod
    def of(
        cls,
        names: Sequence[Label],
        fixed: Floats,
        resampled: Floats,
        *,
        barred: Bools,
        same_as: Mapping[Label, Label],
    ) -> Self:
        """Judge costs (draws, contestants) on the rows as they are, and on resampled rows.

        Those that are `barred` are listed last, and never win. A copy of the leader is no rival.
        """
        tie = 1e-12 * np.abs(resampled).max()
        means = fixed.mean(axis=0)
        order = np.lexsort((np.round(means / (np.abs(means).max() or 1), 12), barred))
        fixed, resampled, competes = fixed[:, order], resampled[:, order], ~barred[order]
        regret = resampled - resampled[:, competes].min(axis=1, keepdims=True)
        cheapest = (regret <= tie) & competes
        wins = (cheapest / cheapest.sum(axis=1, keepdims=True)).mean(axis=0)
        behind = resampled - resampled[:, :1]
        beats = ((behind < -tie) + (np.abs(behind) <= tie) / 2).mean(axis=0)
        originals = [same_as.get(names[at], names[at]) for at in order]
        beats[[name == originals[0] for name in originals]] = 0
        figures = wins, means[order], regret.mean(axis=0), np.quantile(regret, 0.95, axis=0), beats
        standings = {
            names[at]: Standing(names[at], *values)
            for at, values in zip(order, np.transpose(figures).tolist(), strict=True)
        }
        close = competes & (beats > 1 - CLEAR + 1e-12)
        by_draw = (fixed - fixed[:, :1])[:, close]
        by_costs = by_draw.var(axis=0) > (behind[:, close] - by_draw).var(axis=0) + tie**2
        doubt: Any = None if not close.any() else "costs" if by_costs.any() else "rows"
        return cls(standings, tuple(names[at] for at in order[close]), doubt, resampled)

    @property
    def leader(self) -> Label:
        """The contestant with the lowest mean cost."""
        return next(iter(self.standings))

    @property
    def winner(self) -> Label | None:
        """The leader, or None if it is too close to call."""
        return None if self.rivals else self.leader


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Which model to use. It prints as `costhull compare` does.

    Attributes
    ----------
    results : by name, from the cheapest today. They include the best single decision.
    baseline : the name of the policy in use, or else of that decision. Savings are against it.
    frozen : the contest if each model keeps the decisions that it makes under today's costs.
    remade : the contest if each decides again once the costs and shares are known; None if those
        are certain, or no model has probabilities.
    hull : the models' `ROCHull`, or None if there are too many classes.
    costs, priors : today's costs and class shares; a range stands at its middle.
    cost_ranges, prior_ranges, cost_factor, prior_factor : how uncertain they are.
    n_rows, classes : the rows, and `{class: rows}`, or cases if the weights are counts. Each count
        is None for confusion matrices that differ in their rows, or hold rates.
    resampling : "paired", "unpaired" for confusion matrices, or None if they hold no counts.
    notes : how the models were treated, in words.
    warnings : what was doubtful, in words.
    constrained : whether some model has constraints, which the single decision must then keep.
    """

    results: dict[Label, Result]
    baseline: Label
    frozen: Contest
    remade: Contest | None
    hull: ROCHull | None
    costs: CostMatrix
    priors: dict[Label, float]
    cost_ranges: dict[tuple[Label, Label], tuple[float, float]]
    prior_ranges: dict[Label, tuple[float, float]]
    cost_factor: float
    prior_factor: float
    n_rows: int | None
    classes: dict[Label, int | None]
    resampling: Literal["paired", "unpaired"] | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    constrained: bool = False

    @property
    def best(self) -> Label:
        """The contestant with the lowest mean cost, if its decisions are frozen today."""
        return self.frozen.leader

    @property
    def winner(self) -> Label | None:
        """`best`, or None if it is too close to call."""
        return self.frozen.winner

    def to_dict(self) -> dict[str, Any]:
        """Return what `costhull compare --json` prints."""
        return dict(rendering().comparison_dict(self))

    def __repr__(self) -> str:
        return str(rendering().comparison_text(self))

    def _repr_html_(self) -> str:
        return str(import_module("costhull.report._html").notebook_html(self))


def rendering() -> Any:
    # `report` is built on this package, so it can be imported only once a result is shown.
    return import_module("costhull.report._comparison")
