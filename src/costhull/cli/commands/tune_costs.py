"""`costhull tune-costs`: train with other costs than the true ones, and keep the cheapest."""

from typing import Annotated, Any

from costhull._errors import InputError
from costhull.cli import _options as shared
from costhull.cli._console import note, say, say_json
from costhull.cli._learning import Learning
from costhull.cli._options import PAPERS, Text, Texts, comma_list, option
from costhull.cli._reporting import Report

_SEARCH = "The search"


def tune_costs(
    table: shared.TableArgument,
    columns: shared.Columns,
    costs: shared.Costs,
    learning: Learning,
    reading: shared.Reading,
    out: Annotated[Text, option("--out", "FILE", "Save the chosen model, as JSON.")] = None,
    table_out: Annotated[
        Text, option("--table-out", "FILE", "Write the table of training against evaluation costs.")
    ] = None,
    report: shared.ReportOption = None,
    priors: shared.PriorsOption = None,
    paper: Annotated[
        bool,
        option(
            "--paper",
            None,
            "As Ciraco, Rogalewski and Weiss did: 19 ratios, one hold-out, no margin, no refit.",
            PAPERS,
        ),
    ] = False,
    ratios: Annotated[
        Texts,
        option(
            "--ratios",
            "X:Y,...",
            "Try these, for two classes: a false alarm's cost to that of missing the rarer class.",
            _SEARCH,
        ),
    ] = None,
    margin: Annotated[
        float | None,
        option(
            "--margin",
            "X",
            "Leave the true costs only for a saving of X standard errors; by default 1.",
            _SEARCH,
            min=0,
        ),
    ] = None,
    folds: Annotated[
        int | None, option("--folds", "N", "The folds; by default 5.", _SEARCH, min=2, max=100)
    ] = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    as_json: shared.AsJson = False,
) -> None:
    """Try training with other costs than the true ones."""
    from costhull.cli import _loading
    from costhull.estimators.search import (
        TrainingCostSearchCV,
        search_dict,
        search_frame,
        search_text,
    )
    from costhull.jobs import Labelled, Roles, with_units
    from costhull.output import table_ending, write_table
    from costhull.persist import save

    if "-" in (out, table_out):
        raise InputError("--out and --table-out need a file's name. The summary is printed.")
    if paper and (folds is not None or columns.time is not None):
        raise InputError("--paper holds out one random share, so it takes no --folds or --time.")
    page = Report(report)
    page.check([table, costs.costs], out, table_out)
    table_ending(table_out)
    roles = Roles(**vars(columns))
    model = learning.estimator(cv=roles.folds(), random_state=seed)
    settings: dict[str, Any] = {
        "priors": _loading.parse_priors(priors),
        "training_costs": comma_list(ratios),
        "margin": margin,
        "n_jobs": _loading.n_jobs(jobs),
        "random_state": seed,
        "counts": roles.count is not None,
        "cv": None if paper else roles.folds(folds or 5),
    }
    rows = Labelled(_loading.table_file(table, reading), roles)
    matrix = _loading.costs_for(costs, rows)
    make = TrainingCostSearchCV.paper if paper else TrainingCostSearchCV
    search = make(model, matrix, **{k: v for k, v in settings.items() if v is not None})
    rows.fit(search)

    if table_out is not None:
        write_table(search_frame(search), table_out)
    if out is not None:
        save(with_units(search.best_estimator_, rows.table, reading.missing), out)
    if as_json:
        say_json({"n_rows": rows.n_rows, "classes": rows.sizes, **search_dict(search)})
    else:
        say(search_text(search))
    if out is not None:
        note(f"Saved the chosen model as {out}.")
    page.write(search, title=f"Training {matrix.wording.cells} for {rows.table.target}")
