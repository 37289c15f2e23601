"""The ROC view that suits a summary's classes."""

from typing import Any

import numpy as np

from costhull._types import Floats
from costhull.decisions import HeldOut
from costhull.evaluation.diagnostics import Outcomes
from costhull.metrics import Confusion
from costhull.model import find_fitted
from costhull.output import percent, quoted
from costhull.plots import CobwebDisplay, DecisionRegionDisplay, MatrixDisplay, ROCHullDisplay
from costhull.report._render import View
from costhull.roc import ROCHull

_MOST_WEB_CLASSES = 6


def roc_views(outcomes: Outcomes) -> list[View]:
    """Draw a curve for two classes, regions for three, a cobweb for a few, and else a matrix."""
    summary, proba = outcomes.summary, outcomes.proba(of_rules=True)
    whole, say = summary.confusion, summary.costs.wording
    present = np.flatnonzero(whole.class_counts)
    if len(present) < 2:
        return []
    confusion = Confusion(
        whole.counts[present], [whole.classes[at] for at in present], whole.decisions
    )
    if len(present) == 2 and proba is not None:
        return [_curve(outcomes, proba)]
    if len(present) > _MOST_WEB_CLASSES:
        text = (
            "Each row of the grid is an actual class, and shows where its rows went. A dark cell "
            "off the diagonal is a mistake that is often made."
        )
        display = MatrixDisplay.of(confusion, "rates")
        return [View(display, "The share of each class that got each decision", text)]
    views = []
    fitted = find_fitted(summary.model)
    if len(whole.classes) == 3 and proba is not None and fitted and not outcomes.by_row:
        costs = fitted.policy.deciding_costs
        if costs.classes == whole.classes and not costs.columns:
            text = (
                "Each point of the triangle is a set of chances for the three classes, and the "
                f"{say.cells} divide it among the decisions. Rows near a border are close calls."
            )
            dots = _pooled(outcomes, proba, outcomes.shares)
            regions = DecisionRegionDisplay(
                costs, dots.proba, sample_weight=dots.counts.sum(axis=1)
            )
            views.append(View(regions, "The decision for each mix of chances", text))
    contestants = {"These decisions": confusion}
    parts = [fold.likeliest for fold in summary.folds if fold.likeliest is not None]
    if len(parts) == len(summary.folds):
        likeliest = np.concatenate(parts)
        cells = outcomes.actual * len(whole.decisions) + likeliest
        counts = np.bincount(cells, outcomes.cases, whole.counts.size).reshape(whole.counts.shape)
        contestants[f"Ignoring the {say.cells}"] = Confusion(
            counts[present], confusion.classes, whole.decisions
        )
    text = (
        "Each spoke is one kind of mistake, and the further out, the more often it is made. "
        f"Deciding by {say.noun} accepts more of the small mistakes, to make fewer large ones."
    )
    web = CobwebDisplay(ROCHull.from_confusions(contestants))
    return [*views, View(web, "How often each kind of mistake is made", text)]


def _pooled(outcomes: Outcomes, proba: Floats, weights: Floats) -> HeldOut:
    """Group the rows, so that no dot and no step of a curve is of a few."""
    return HeldOut.from_rows(proba, outcomes.actual, weights, rows=outcomes.sizes).pooled(None)


def _curve(outcomes: Outcomes, proba: Floats) -> View:
    summary, positive = outcomes.summary, outcomes.dearer
    costs, rates = summary.costs, summary.confusion.rates
    (negative,) = set(np.flatnonzero(summary.confusion.class_counts).tolist()) - {positive}
    label, other = costs.classes[positive], costs.classes[negative]
    steps = _pooled(outcomes, proba, outcomes.cases)
    step, actual = np.nonzero(steps.counts)
    hull = ROCHull.from_scores(
        np.array(costs.classes, dtype=object)[actual],
        {"Every cut-off": steps.proba[step, positive]},
        sample_weight=steps.counts[step, actual],
        positive=label,
    )
    text = (
        f"Catching more of {quoted(label)} means flagging more of {quoted(other)} too. The curve "
        "shows every such trade that the model offers; nearer the top left is better."
    )
    marks, pair = {}, rates[[negative, positive]]
    if label in costs.decisions and other in costs.decisions:
        false, true = pair[:, costs.decisions.index(label)]
        marks["These decisions"] = (false, true)
        text += f" These decisions catch {percent(true)} and wrongly flag {percent(false)}."
        wider = 1 - pair[:, costs.decisions.index(other)]
        if not np.allclose(wider, (false, true)):
            extra = " or ".join(map(quoted, costs.extra_decisions)) or "other decisions"
            marks[f"Counting {extra} as flagged"] = (wider[0], wider[1])
            text += (
                f" Counting {extra}, they catch {percent(wider[1])} and flag {percent(wider[0])}."
            )
    shares, today = outcomes.class_shares, dict[str, Any]()
    one_line = costs.values.shape == (2, 2) and not outcomes.by_row
    if one_line and marks and costs.is_reasonable() and shares.all():
        today = {"costs": costs, "priors": shares}
        text += f" Every point on the dashed line would {costs.wording('cost', 'earn')} the same."
    return View(ROCHullDisplay(hull, marks=marks, **today), f"The ROC curve for {label}", text)
