"""`costhull tune-costs`: train with other costs than the true ones, and keep the cheapest."""

from typing import Any

from costhull._errors import InputError
from costhull.cli import _options as shared
from costhull.cli._console import note
from costhull.cli._learning import Learning
from costhull.cli._options import PAPERS, Text, Texts, comma_list, option, switch
from costhull.cli._reporting import Output

_SEARCH = "The search"


def tune_costs(
    *,
    table: str = shared.TABLE,
    columns: shared.SetApart,
    costs: shared.Costs,
    learning: Learning,
    reading: shared.Reading,
    out: Text = option("FILE", "Save the chosen model, as JSON."),
    table_out: Text = option("FILE", "Write the table of training against evaluation costs."),
    priors: Texts = shared.PRIORS,
    paper: bool = switch(
        "As Ciraco, Rogalewski and Weiss did: 19 ratios, one hold-out, no margin, no refit.", PAPERS
    ),
    ratios: Texts = option(
        "X:Y,...",
        "Try these, for two classes: a false alarm's cost to that of missing the rarer class.",
        _SEARCH,
    ),
    margin: float | None = option(
        "X",
        "Leave the true costs only for a saving of X standard errors; by default 1.",
        _SEARCH,
        min=0,
    ),
    folds: int | None = option("N", "The folds; by default 5.", _SEARCH, min=2, max=100),
    running: shared.Running,
    output: Output,
) -> None:
    """Try training with other costs than the true ones."""
    from costhull.cli import _loading
    from costhull.estimators import search as searching
    from costhull.jobs import Labelled, Roles
    from costhull.output import write_table
    from costhull.persist import save

    if paper and (folds is not None or columns.time is not None):
        raise InputError("--paper holds out one random share, so it takes no --folds or --time.")
    output.check([table, costs.costs], out, table_out)
    roles = Roles(**vars(columns))
    model = learning.estimator(cv=roles.folds(), random_state=running.random_state)
    settings: dict[str, Any] = {
        "priors": _loading.parse_priors(priors),
        "training_costs": comma_list(ratios),
        "margin": margin,
        **vars(running),
        "counts": roles.count is not None,
        "cv": None if paper else roles.folds(folds or 5),
    }
    rows = Labelled(_loading.table_file(table, reading), roles)
    matrix = _loading.needed_costs(costs, rows)
    make = searching.TrainingCostSearchCV.paper if paper else searching.TrainingCostSearchCV
    search = make(model, matrix, **{k: v for k, v in settings.items() if v is not None})
    rows.fit(search)

    if table_out is not None:
        write_table(searching.search_frame(search), table_out)
    if out is not None:
        save(search.best_estimator_.with_notation(rows.table), out)
    document = {"n_rows": rows.n_rows, "classes": rows.sizes, **searching.search_dict(search)}
    output.show(document, searching.search_text(search))
    if out is not None:
        note(f"Saved the chosen model as {out}.")
    output.write(search, title=f"Training {matrix.wording.cells} for {rows.table.target}")
