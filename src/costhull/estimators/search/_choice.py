"""Choosing among the training costs that were tried. It reads no rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from costhull._errors import unwarned, warn
from costhull._types import Floats, Label
from costhull.costs import CostMatrix
from costhull.decisions import Policy
from costhull.estimators._base import CostClassifier
from costhull.estimators.search._learner import Briefing, Trainee
from costhull.estimators.search._plan import Agenda, Candidate
from costhull.estimators.search._table import TrainingCostTable
from costhull.estimators.search._trial import HeldOutRows, Trial
from costhull.model import Classifier, holding

# A nearest candidate whose ratio is off by more than a factor of 2 is no stand-in for the default.
_FAR = np.log(2) / 2 + 1e-6


@dataclass(frozen=True, eq=False)
class Tried:
    """All that was fitted, and what it said about held-out rows.

    Attributes
    ----------
    fixed : the candidates, unless they are made anew around whatever the true costs are.
    models : for each lesson, its model, and that as a costhull one that prices its probabilities.
    decisions : those that the models were trained to make.
    """

    learner: Trainee
    lessons: list[Briefing]
    fixed: list[Candidate]
    models: list[Any]
    held_out: HeldOutRows
    decisions: tuple[Label, ...]
    n_splits: int


@dataclass(frozen=True, eq=False)
class Outcome:
    """A search's results under the true `policy`, as its attributes name them.

    `pricing` is the chosen model as one that prices its probabilities, if it has any.
    """

    tried: Tried
    policy: Policy
    results: dict[str, Any]
    table: TrainingCostTable
    default_index: int
    best_index: int
    best_costs: CostMatrix
    best_weights: dict[Label, float] | None
    best_estimator: Classifier
    pricing: Classifier | None


def choose(tried: Tried, plan: Agenda, margin: float, priors: Any) -> Outcome:
    """Leave the true costs only for a saving of more than `margin` standard errors."""
    policy, lessons = plan.policy, tried.lessons
    for problem in policy.costs.problems():
        warn(problem)
    # A learner's own decisions know nothing of a row's costs, or of new decisions.
    own = tried.held_out.row_costs is None and policy.costs.decisions == tried.decisions
    candidates = tried.fixed or plan.tilted(lessons, own)
    distances = [plan.distances(x, lessons[x.lesson]) for x in candidates]
    nearest = sorted(range(len(candidates)), key=distances.__getitem__)
    if distances[nearest[0]][0] > _FAR:
        warn("No candidate was trained near these costs. Fit the search again with them.")

    trial = Trial(tried.held_out, policy)
    default = trial.spent(trial.decide(candidates[nearest[0]]))
    confusions, figures = [], []
    for candidate in candidates:
        decided = trial.decide(candidate)
        saved = default - (spent := trial.spent(decided))
        confusions.append(trial.confusion(decided))
        figures.append((trial.mean(spent), trial.mean(saved), trial.standard_error(saved)))
    mean_cost, saved, error = np.array(figures).T
    error[nearest[0]] = 0.0
    sure = saved - margin * error
    index = next(at for at in nearest if sure[at] >= sure.max() - 1e-12 * np.abs(mean_cost).max())

    costs, best = policy.true_costs, candidates[index]
    table = TrainingCostTable(
        tuple(x.name for x in candidates),
        tuple(lessons[x.lesson].name for x in candidates),
        tuple(CostMatrix(x.typical, costs.classes, costs.decisions) for x in candidates),
        np.array(confusions),
        plan.pair,
    )
    results: dict[str, Any] = {"training_costs": list(table.names), "weights": list(table.weights)}
    results |= {"mean_cost": mean_cost, "saved": saved, "standard_error": error}
    model, pricing = tried.models[best.lesson]
    if pricing is not None:
        with unwarned():
            pricing = pricing.with_costs(best.costs, priors=priors)
        pricing = _priced_truly(pricing, policy.costs, best.scale)
    model = _priced_truly(model, policy.costs, best.scale) if best.own else pricing
    weights = lessons[best.lesson].by_class(policy.classes)
    return Outcome(
        tried, policy, results, table, nearest[0], index, best.costs, weights, model, pricing
    )


def _priced_truly(model: Classifier, costs: CostMatrix, scale: Floats | None) -> Classifier:
    """Return a model that decides by `scale` times the true `costs` as one that reports the true.

    Its decisions stay the same. Other models are returned as they are.
    """
    if scale is None or not isinstance(model, CostClassifier):
        return model
    policy = model._fitted.policy
    if policy.costs.decisions != costs.decisions:
        return model
    scale = scale if policy.scale is None else scale * policy.scale
    policy = replace(policy, costs=costs, scale=None if (scale == 1).all() else scale)
    return holding(model, model._fitted.with_policy(policy), costs=costs)
