"""A fitted search over training costs, as text, as JSON and as a table."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import quote
from costhull.estimators.search._search import TrainingCostSearchCV, taught_weights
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


def search_verdict(search: TrainingCostSearchCV, *, how: bool = True) -> str:
    """Say in a few sentences what was chosen, why, and `how` to use it."""
    results, labels, write = (
        search.cv_results_,
        candidate_labels(search),
        search_cost_writer(search),
    )
    saved, error, say = results["saved"], results["standard_error"], search.costs_.wording
    best, cheapest, added = search.best_index_, int(saved.argmax()), say("saved", "added")
    default = results["mean_cost"][search.default_index_]
    if best == search.default_index_:
        text = f"Keep the true {say.cells}, at {say('', 'a profit of ')}"
        text += f"{write(say.amount(default))} a row."
        if len(labels) == 1:
            return f"{text} There were no others to try."
        if saved[cheapest] <= 0:
            return f"{text} No other training {say.cells} were {say.better}."
        return (
            f"{text} The {say.best} others, {labels[cheapest]}, {added} {write(saved[cheapest])} "
            f"with a standard error of {write(error[cheapest])}, which could be chance."
        )
    share = f" ({percent(saved[best] / default, 1)})" if default > 0 and not say.benefits else ""
    ahead = np.count_nonzero(saved > saved[best] + 1e-12 * np.abs(saved).max())
    why = f"It is the best of {len(labels):,} on these rows"
    if ahead:
        why = (
            f"Of the {len(labels):,} tried, {ahead:,} {added} more on these rows, but less surely. "
            "It was chosen on the same rows"
        )
    use = " A plain fit cannot repeat this training, so keep the search's own model."
    return (
        f"Train with {labels[best]}. That {added} {write(saved[best])} a row{share} "
        f"{say('on', 'to')} the true {say.cells}, with a standard error of {write(error[best])}. "
        f"{why}, so expect less on new rows.{use * how}"
    )


def candidate_labels(search: TrainingCostSearchCV, *, weights: bool = True) -> list[str]:
    """Name the candidates for a reader, with or without the weights that they learnt with."""
    table, true = search.table_, f"true {search.costs_.wording.cells}"
    return [re.sub("^true costs", true, x) for x in (table.labels if weights else table.names)]


def candidate_marks(search: TrainingCostSearchCV) -> dict[int, str]:
    """Return what is written beside the default candidate and the chosen one."""
    default, best = search.default_index_, search.best_index_
    true = f"true {search.costs_.wording.cells}"
    return {default: true, best: f"{true}, chosen" if best == default else "chosen"}


def naming_notes(
    search: TrainingCostSearchCV, names: Sequence[str], cite: Callable[[object], str]
) -> list[str]:
    """Say how to read these of the candidates' names, if that needs saying."""
    say = search.costs_.wording
    if (pair := search.table_.pair) is not None and any(":" in name for name in names):
        negative, positive = map(cite, pair)
        wrong = f"deciding {positive} when it is {negative}"
        return [f"In x:y, {wrong} {say('costs', 'forgoes')} x, and the reverse y."]
    scaled = any("×" in name for name in names)
    return [f"{cite('class × 2')} doubles the {say.cells} of that class's rows."] * scaled


def search_cost_writer(search: TrainingCostSearchCV) -> Callable[[float], str]:
    """Return a way to write costs that suits the least standard error."""
    errors = search.cv_results_["standard_error"]
    error = errors[errors > 0].min() if errors.any() else 0.0
    return amounts_like((-error, error))


def _candidates(search: TrainingCostSearchCV, most: int) -> str:
    results, table, write = search.cv_results_, search.table_, search_cost_writer(search)
    marks, names = candidate_marks(search), candidate_labels(search, weights=False)
    say = search.costs_.wording
    cheapest = np.argsort(results["mean_cost"], kind="stable").tolist()
    shown = sorted([*marks, *(at for at in cheapest if at not in marks)][: max(most, len(marks))])
    weighted = len(set(table.weights)) > 1
    rows = [[f"training {say.cells}", *["growth"] * weighted, say.noun]]
    rows[0] += [say("saves", "adds"), "std. error", ""]
    for at in shown:
        row = [label_text(names[at]), *[table.weights[at]] * weighted]
        cost, *gaps = (results[key][at] for key in ("mean_cost", "saved", "standard_error"))
        rows.append([*row, *map(write, [say.amount(cost), *gaps]), marks.get(at, "")])
        if at == search.default_index_:
            rows[-1][-3:-1] = ["", ""]
    held_out = "one hold-out" if search.n_splits_ == 1 else plural(search.n_splits_, "fold")
    lines = [f"{say.noun.capitalize()} per row under the true {say.cells}, on {held_out}"]
    lines.append(grid(rows, (0, int(weighted), len(rows[0]) - 1)))
    notes = naming_notes(search, [names[at] for at in shown], quote)
    if any("^" in label for label in table.labels):
        notes.append(f"'weights' are those of the true {say.cells}, here raised to a power.")
    if len(shown) < len(cheapest):
        hidden = len(cheapest) - len(shown)
        notes.append(f"The {hidden:,} {say('dearest', 'worst')} candidates are not shown.")
    return "\n".join([*lines, *([paragraph(" ".join(notes), "  ")] if notes else [])])
