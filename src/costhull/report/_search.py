"""The page of a search over training costs."""

from typing import Any

import numpy as np

from costhull.estimators.search import (
    TrainingCostSearchCV,
    candidate_marks,
    cost_writer,
    naming_notes,
    search_verdict,
)
from costhull.metrics import Confusion
from costhull.output import quoted
from costhull.plots import ECRCurveDisplay, TrainingCostTableDisplay
from costhull.report._editor import ranking_editor
from costhull.report._render import View

_MOST_ROWS = 12
_MEANING = (
    "Change a cost or a share to see which way of training would then have been cheapest. Each "
    "keeps the decisions that it made on the held-out rows."
)


def search_page(search: TrainingCostSearchCV) -> dict[str, Any]:
    """Gather what a search's page shows."""
    table, results, write = search.table_, search.cv_results_, cost_writer(search)
    like, labels, costs = table.costs[0], table.labels, search.costs_
    confusions = [Confusion(x, like.classes, like.decisions) for x in table.confusions]
    sizes = dict(zip(like.classes, confusions[0].class_counts, strict=True))
    shares = np.array([sizes.get(label, 0.0) for label in costs.classes]) / confusions[0].total
    order = np.argsort(results["mean_cost"], kind="stable").tolist()
    entries = {labels[at]: (confusions[at], float(results["mean_cost"][at])) for at in order}
    method = [
        "A model is usually trained with the true costs, but others sometimes give cheaper "
        f"decisions. Here {len(labels):,} were tried, and each was priced by the true costs on "
        f"{confusions[0].total:,.0f} rows that it had not seen.",
        *naming_notes(table, table.names, quoted),
    ]
    if len(set(table.weights)) > 1:
        method.append("Weights make a class count for more while the model learns.")
    marks = candidate_marks(search)
    shown = [at for rank, at in enumerate(order) if rank < _MOST_ROWS or at in marks]
    return {
        "title": "Which costs to train with",
        "search": search,
        "write": write,
        "opening": [search_verdict(search), " ".join(method)],
        "warnings": [],
        "editor": ranking_editor(costs, shares, entries, _MEANING, write),
        "shown": shown,
        "marks": marks,
        "more": len(labels) - len(shown),
        "views": _views(search),
    }


def _views(search: TrainingCostSearchCV) -> list[View]:
    curve = (
        "What each way of training cost, by the true costs. If the lowest point is near the ring, "
        "training with the true costs was as good as any."
    )
    table = (
        "What if the true costs were otherwise? Each column takes other costs as true, and shows "
        "how much dearer each way of training would be than the best. Paler is better."
    )
    return [
        View(ECRCurveDisplay(search), "Cost against training costs", curve),
        View(TrainingCostTableDisplay(search), "Training against true costs", table),
    ]
