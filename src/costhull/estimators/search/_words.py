"""A fitted search over training costs, as text, as JSON and as a table."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import quote
from costhull.estimators.search._search import TrainingCostSearchCV, taught_weights
from costhull.estimators.search._table import TrainingCostTable
from costhull.explanations import costs_text
from costhull.output import amounts_like, grid, label_text, paragraph, percent, plural

MOST_CANDIDATES = 20


def search_dict(search: TrainingCostSearchCV) -> dict[str, Any]:
    """Return what `tune-costs --json` prints."""
    results, table, taught = search.cv_results_, search.table_.to_dict(), taught_weights(search)
    candidates = [
        {key: np.asarray(column)[at].item() for key, column in results.items()}
        for at in range(len(results["mean_cost"]))
    ]
    for row in (*candidates, *table["rows"]):
        row["weights"] = taught[row["weights"]]
    return {
        "costs": search.costs_.to_dict(),
        "n_folds": search.n_splits_ if search.n_splits_ > 1 else None,
        "margin": search.margin,
        "changed": search.best_index_ != search.default_index_,
        "chosen": candidates[search.best_index_],
        "default": candidates[search.default_index_],
        "chosen_costs": search.best_costs_.to_dict(),
        "candidates": candidates,
        "table": table,
    }


def search_frame(search: TrainingCostSearchCV) -> pl.DataFrame:
    """Return the cost per row of each training costs (rows) under each evaluation costs."""
    table = search.table_
    columns = {name: table.mean_costs(costs) for name, costs in table.evaluations().items()}
    # A spreadsheet would take a bare "1:5" for a time of day.
    names = {"training costs": [f"trained {label}" for label in table.labels]}
    return pl.DataFrame(names | {f"evaluated {name}": x for name, x in columns.items()})


def search_text(search: TrainingCostSearchCV, *, most: int = MOST_CANDIDATES) -> str:
    """Show the true costs, the candidates and the verdict."""
    return "\n\n".join(
        [costs_text(search.costs_), _candidates(search, most), paragraph(search_verdict(search))]
    )


def search_verdict(search: TrainingCostSearchCV) -> str:
    """Say in a few sentences what was chosen, and why."""
    results, labels, write = search.cv_results_, search.table_.labels, cost_writer(search)
    saved, error = results["saved"], results["standard_error"]
    best, cheapest = search.best_index_, int(saved.argmax())
    default = results["mean_cost"][search.default_index_]
    if best == search.default_index_:
        text = f"Keep the true costs, at {write(default)} a row."
        if saved[cheapest] <= 0:
            return f"{text} No other training costs were cheaper."
        return (
            f"{text} The cheapest others, {labels[cheapest]}, saved {write(saved[cheapest])} with "
            f"a standard error of {write(error[cheapest])}, which could be chance."
        )
    share = f" ({percent(saved[best] / default, 1)})" if default > 0 else ""
    return (
        f"Train with {labels[best]}. That saved {write(saved[best])} a row{share} on the true "
        f"costs, with a standard error of {write(error[best])}. It is the best of "
        f"{len(labels):,} on these rows, so expect a smaller saving on new ones."
    )


def candidate_marks(search: TrainingCostSearchCV) -> dict[int, str]:
    """Return what is written beside the default candidate and the chosen one."""
    default, best = search.default_index_, search.best_index_
    return {default: "true costs", best: "true costs, chosen" if best == default else "chosen"}


def naming_notes(
    table: TrainingCostTable, names: Sequence[str], cite: Callable[[object], str]
) -> list[str]:
    """Say how to read these of the candidates' names, if that needs saying."""
    if table.pair is not None:
        negative, positive = map(cite, table.pair)
        return [f"In x:y, deciding {positive} when it is {negative} costs x, and the reverse y."]
    scaled = any("×" in name for name in names)
    return [f"{cite('class × 2')} doubles the costs of that class's rows."] * scaled


def cost_writer(search: TrainingCostSearchCV) -> Callable[[float], str]:
    """Return a way to write costs that suits the least standard error."""
    errors = search.cv_results_["standard_error"]
    error = errors[errors > 0].min() if errors.any() else 0.0
    return amounts_like((-error, error))


def _candidates(search: TrainingCostSearchCV, most: int) -> str:
    results, table, write = search.cv_results_, search.table_, cost_writer(search)
    marks = candidate_marks(search)
    cheapest = np.argsort(results["mean_cost"], kind="stable").tolist()
    shown = sorted([*marks, *(at for at in cheapest if at not in marks)][: max(most, len(marks))])
    weighted = len(set(table.weights)) > 1
    rows = [["training costs", *["growth"] * weighted, "cost", "saves", "std. error", ""]]
    for at in shown:
        row = [label_text(table.names[at]), *[table.weights[at]] * weighted]
        figures = [write(results[key][at]) for key in ("mean_cost", "saved", "standard_error")]
        rows.append([*row, *figures, marks.get(at, "")])
        if at == search.default_index_:
            rows[-1][-3:-1] = ["", ""]
    held_out = "one hold-out" if search.n_splits_ == 1 else plural(search.n_splits_, "fold")
    lines = [f"Cost per row under the true costs, on {held_out}"]
    lines.append(grid(rows, (0, int(weighted), len(rows[0]) - 1)))
    notes = naming_notes(table, [table.names[at] for at in shown], quote)
    if any("^" in label for label in table.labels):
        notes.append("'weights' are those of the true costs, here raised to a power.")
    if len(shown) < len(cheapest):
        notes.append(f"The {len(cheapest) - len(shown):,} dearest candidates are not shown.")
    return "\n".join([*lines, *([paragraph(" ".join(notes), "  ")] if notes else [])])
