"""The results of a comparison."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from costhull._types import Floats, Ints, Label
from costhull.costs import CostMatrix
from costhull.evaluation._summary import ConstraintCheck, Summary
from costhull.evaluation.comparison._contest import Contest
from costhull.evaluation.comparison._simulate import Entry
from costhull.evaluation.comparison._text import comparison_html, comparison_text, hull_priors
from costhull.metrics import Confusion, HandTill
from costhull.output import without_nan
from costhull.roc import Certificate, OperatingPoint, ROCHull


@dataclass(frozen=True)
class Result:
    """One contestant under today's costs and class shares.

    Attributes
    ----------
    kind : "model", "current" for the policy in use, "random" for a cap's places given by lot, or
        "constant" for the best single decision.
    decision : the single decision, if the kind is "constant".
    mean_cost : its cost a row.
    savings : the share of the avoidable cost of the comparison's `baseline` that it saves.
    extra_cost, extra_cost_interval : its cost a row above the cheapest, with a paired 95% interval.
    confusion : its decisions today, at the rows' own class shares.
    hand_till : how well it ranks the classes, if it gives scores.
    n_rules : its rules, if it is a tree.
    same_as : an earlier model with the same probabilities and decisions on every row, if any.
    constraints : what its decisions come to for each constraint that any of the models has.
    """

    name: Label
    kind: Literal["model", "current", "random", "constant"]
    decision: Label | None
    mean_cost: float
    savings: float
    extra_cost: float
    extra_cost_interval: tuple[float, float]
    confusion: Confusion
    hand_till: HandTill | None
    n_rules: int | None
    same_as: Label | None
    constraints: tuple[ConstraintCheck, ...]


@dataclass(frozen=True, eq=False)
class Answers:
    """Each measured row's class, weight and cases, and what each contestant said of it."""

    actual: Ints
    weights: Floats
    cases: Floats
    entries: dict[Label, Entry]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Which model to use. It prints as `costhull compare` does.

    Attributes
    ----------
    results : by name, from the cheapest today. They include the best single decision.
    baseline : the name of the policy in use, or else of the random baseline under a cap, or
        else of that decision. Savings are against it.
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
    priors_given : whether `priors` were given, and so are not just the rows' own.
    summaries : for each model that was cross-validated, what `evaluate` found. Its `model` is
        fitted on all rows. It is measured without any capacity.
    answers : what the report prices other costs from; None for confusion matrices.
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
    constrained: bool
    priors_given: bool = False
    summaries: dict[Label, Summary] = field(default_factory=dict)
    answers: Answers | None = None

    @property
    def best(self) -> Label:
        """The contestant with the lowest mean cost, if its decisions are frozen today."""
        return self.frozen.leader

    @property
    def winner(self) -> Label | None:
        """`best`, or None if it is too close to call."""
        return self.frozen.winner

    def to_dict(self) -> dict[str, Any]:
        """Return what `costhull compare --json` prints. Add to its keys, and never change one."""
        ranges, folded = self.cost_ranges.items(), next(iter(self.summaries.values()), None)
        document = {
            "best": self.best,
            "winner": self.winner,
            "baseline": self.baseline,
            "n_rows": self.n_rows,
            "classes": self.classes,
            "method": "test" if folded is None else folded.method,
            "n_folds": None if folded is None else folded.n_folds,
            "costs": self.costs.to_dict(),
            "dearest": self.costs.dearest(as_cost=True),
            "priors": self.priors,
            "uncertainty": {
                "cost_ranges": [
                    {"actual": a, "decision": d, "range": ends} for (a, d), ends in ranges
                ],
                "prior_ranges": self.prior_ranges,
                "cost_factor": self.cost_factor,
                "prior_factor": self.prior_factor,
                "n_draws": len(self.frozen.draws),
                "resampling": self.resampling,
            },
            "models": [_result(result) for result in self.results.values()],
            "frozen": _contest(self.frozen),
            "remade": self.remade and _contest(self.remade),
            "hull": self.hull and _hull(self.hull, self),
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return dict(without_nan(document))

    def __repr__(self) -> str:
        return comparison_text(self)

    def _repr_html_(self) -> str:
        return comparison_html(self)


def _result(result: Result) -> dict[str, Any]:
    ranking = result.hand_till
    return vars(result) | {
        "confusion": result.confusion.to_dict(),
        "constraints": [check.to_dict() for check in result.constraints],
        "hand_till": None if ranking is None else ranking.value,
        "hand_till_pairs": None
        if ranking is None
        else [{"class": i, "against": j, "auc": auc} for (i, j), auc in ranking.pairs.items()],
    }


def _contest(contest: Contest) -> dict[str, Any]:
    return {
        "leader": contest.leader,
        "winner": contest.winner,
        "rivals": contest.rivals,
        "doubt": contest.doubt,
        "standings": [asdict(standing) for standing in contest.standings.values()],
    }


def _hull(hull: ROCHull, comparison: Comparison) -> dict[str, Any]:
    vertices = None
    if len(hull.decisions) == 2:
        vertices = [
            _point(point) | {"cost_ratios": (low, high)}
            for point, low, high in hull.cost_ratios(hull_priors(hull, comparison))
        ]
    return {
        "kept": hull.kept,
        "discarded": hull.discarded,
        "same": [{"name": name, "same_as": kept} for name, kept in hull.same.items()],
        "approximate": hull.approximate,
        "priors": dict(zip(hull.classes, hull.priors.tolist(), strict=True)),
        "positive": hull.classes[1] if vertices else None,
        "auc": hull.auc if vertices else None,
        "vertices": vertices,
        "certificates": [_certificate(hull.certificate(name)) for name in hull.names],
    }


def _point(point: OperatingPoint) -> dict[str, Any]:
    return {
        "name": point.name,
        "threshold": point.threshold,
        "confusion": point.confusion.to_dict(),
    }


def _certificate(proof: Certificate) -> dict[str, Any]:
    return _point(proof.point) | {
        "kept": proof.kept,
        "costs": None if proof.costs is None else proof.costs.to_dict(),
        "mixture": [_point(point) | {"share": share} for point, share in proof.mixture],
    }
