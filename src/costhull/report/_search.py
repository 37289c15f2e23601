"""The page of a search over training costs."""

from typing import Any

import numpy as np
from markupsafe import Markup

from costhull.estimators.search import (
    TrainingCostSearchCV,
    candidate_labels,
    candidate_marks,
    naming_notes,
    search_cost_writer,
    search_verdict,
)
from costhull.model import require_fitted
from costhull.output import plural, quoted
from costhull.plots import ECRCurveDisplay, TrainingCostTableDisplay
from costhull.report._editor import Editor, why_off
from costhull.report._render import View

_MOST_ROWS = 12


def search_page(search: TrainingCostSearchCV) -> dict[str, Any]:
    """Gather what a search's page shows."""
    table, labels, say = search.table_, candidate_labels(search), search.costs_.wording
    method = (
        f"A model is usually trained with the true {say.cells}, but others sometimes give "
        f"{say.better} decisions. This search tried {plural(len(labels), 'way')} of training, "
        f"measured by the true {say.cells} on {table.confusions[0].sum():,.0f} held-out rows."
    )
    notes = naming_notes(search, table.names, quoted)
    if len(set(table.weights)) > 1:
        notes.append("Weights make a class count for more while the model learns.")
    step = Markup("Fit as usual, with <code>costhull fit</code>.")
    if search.best_index_ != search.default_index_:
        step = Markup(
            "Use the search’s own model, which <code>--out</code> writes. "
            "<code>costhull fit</code> cannot repeat this training."
        )
    marks = candidate_marks(search)
    order = np.argsort(search.cv_results_["mean_cost"], kind="stable").tolist()
    shown = [at for rank, at in enumerate(order) if rank < _MOST_ROWS or at in marks]
    return {
        "title": f"Which {say.cells} to train with",
        "search": search,
        "say": say,
        "write": search_cost_writer(search),
        "opening": [search_verdict(search, how=False), *[" ".join(notes)] * bool(notes)],
        "leading": 2,
        "steps": [step],
        "method": method,
        "warnings": [],
        "editor": _editor(search),
        "labels": labels,
        "shown": shown,
        "marks": marks,
        "more": len(labels) - len(shown),
        "views": _views(search) if len(labels) > 1 else [],
    }


def _editor(search: TrainingCostSearchCV) -> Editor:
    """Hand an edit to the command, whose candidates move with the true costs."""
    costs, table, say = search.costs_, search.table_, search.costs_.wording
    sizes = dict(zip(table.costs[0].classes, table.confusions[0].sum(axis=1), strict=True))
    shares = np.array([sizes.get(label, 0.0) for label in costs.classes]) / sum(sizes.values())
    if reason := why_off(costs, require_fitted(search, "A report").on_row_costs):
        return Editor(costs, shares, reason)
    why = f"the search would try other ways of training for other {say.cells}"
    data = {
        "assumed": search.priors is not None,
        "sentence": "This page cannot rank your edits. Download them and run the search again.",
    }
    meaning = (
        f"Change a {say('cost', 'gain')} or a share, and take it back to the command. This page "
        f"cannot rank an edit, as {why}."
    )
    present = [costs.classes.index(label) for label in sizes]
    return Editor(costs, shares, meaning, data, ("rerun",), present)


def _views(search: TrainingCostSearchCV) -> list[View]:
    say = search.costs_.wording
    curve = (
        f"What each way of training {say('cost', 'earned')}, by the true {say.cells}. If the "
        f"{say('lowest', 'highest')} point is near the ring, training with the true {say.cells} "
        "was as good as any."
    )
    table = (
        f"What if the true {say.cells} were otherwise? Each column takes other {say.cells} as "
        "true, and shows how much worse each of these ways of training would be than the best of "
        "them. Paler is better."
    )
    against = f"against training {say.cells}"
    views = [View(ECRCurveDisplay(search), f"{say.noun.capitalize()} {against}", curve)]
    # The table prices each class's average row, which is not how a formula was judged.
    if not search.costs_.columns:
        views.append(View(TrainingCostTableDisplay(search), f"True {say.cells} {against}", table))
    return views
