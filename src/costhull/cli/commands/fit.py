"""`costhull fit`: learn the cheapest decisions, and say what they save."""

from dataclasses import replace
from typing import Annotated, Any, cast

import costhull
from costhull._errors import InputError, listing, warn
from costhull.cli._console import note, say, say_json
from costhull.cli._flags import flags
from costhull.cli._learning import Learning
from costhull.cli._options import (
    AsJson,
    BaselineOption,
    Columns,
    Costs,
    Jobs,
    PriorsFrom,
    PriorsOption,
    Reading,
    Scheduler,
    Seed,
    TableArgument,
    Text,
    option,
)
from costhull.cli._reporting import ByOption, Report, ReportOption


def fit(
    table: TableArgument,
    columns: Columns,
    costs: Costs,
    learning: Learning,
    reading: Reading,
    out: Annotated[Text, option("--out", "FILE", "Save the model, as JSON.")] = None,
    report: ReportOption = None,
    by: ByOption = None,
    baseline: BaselineOption = None,
    priors: PriorsOption = None,
    priors_from: PriorsFrom = None,
    test: Annotated[
        Text, option("--test", "TABLE", "Measure on these rows, and not by cross-validation.")
    ] = None,
    test_sheet: Annotated[
        Text, option("--test-sheet", "NAME", "The sheet of --test; by default that of --sheet.")
    ] = None,
    folds: Annotated[int, option("--folds", "N", "Folds for the measuring.", min=2, max=100)] = 5,
    show_rules: Annotated[
        int, option("--show-rules", "N", "Print at most this many rules.", min=0)
    ] = 20,
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Learn the cheapest decisions, and say what they save."""
    from sklearn.base import clone

    from costhull.cli import _drift, _loading, _models, _sheets, _spread
    from costhull.evaluation import evaluate, summary_text, table_text
    from costhull.model import Trees, find_grown

    if out == "-":
        raise InputError("--out needs a file's name; the summary goes to standard output.")
    page = Report(report, by)
    page.check([out], [table, costs.costs, test, priors_from])
    _models.check_model_name(out)
    model = learning.estimator(
        priors=_models.given_priors(priors, priors_from),
        n_jobs=_loading.n_jobs(jobs),
        random_state=seed,
    )
    _loading.require_files(test, priors_from)
    reading, for_shares, for_test = _sheets.fit_readings(
        reading, table, priors_from, test, test_sheet
    )
    if scheduler is not None and learning.model != "tree":
        raise InputError(f"--model {learning.model} needs all rows in memory. Drop --scheduler.")
    _spread.check_table(scheduler, table, report=report)
    load = _loading.load_rows if scheduler is None else _spread.load_rows
    with _spread.scheduling(scheduler, jobs):
        rows = load(table, columns, reading, baseline=baseline)
        split = page.groups(rows.table) if test is None else None
        matrix = _loading.require_costs(_loading.load_costs(costs, table=rows.table))
        if left_out := [x for x in matrix.columns if x in rows.table.frame and x not in rows.X]:
            raise InputError(
                f"The costs depend on {listing(left_out)}, which another option leaves out. Let "
                "the model have that column, or copy it under another name."
            )
        declared = [x for x, kind in reading.types().items() if kind == "category" and x in rows.X]
        model.set_params(costs=matrix, categorical_features=declared or None, counts=rows.counted)
        if rows.timed and "cv" in model.get_params():
            model.set_params(cv=rows.folds())

        def fitted(estimator: Any) -> Any:
            with _models.naming(rows.table):
                estimator.fit(rows.X, rows.y, rows.weights, groups=rows.groups)
            return _drift.with_units(estimator, rows.table)

        if priors_from is not None:
            plain = fitted(clone(model).set_params(constraints=None))
            shares = _models.priors_from(plain, priors_from, _models.model_types(plain), for_shares)
            model.set_params(priors=shares)
        model = fitted(model)
        types = _models.model_types(model)
        kinds = cast(Trees, find_grown(model)).schema.kinds
        if set(kinds.values()) == {"ignored"}:
            warn(f"{rows.table.name}: no column is left to learn from, so no rule tests any.")

        tested = rows
        if test is not None:
            measuring = replace(columns, target=rows.table.target, ignore=None, time=None)
            with flags(sheet="--test-sheet"):
                known: Any = {"types": types} | ({} if scheduler is None else {"model": model})
                tested = load(test, measuring, for_test, baseline=baseline, **known)
            if scheduler is None:
                _drift.check_drift(model, tested.table)
            split = page.groups(tested.table)
        with _models.naming(tested.table):
            summary = evaluate(
                model,
                tested.X,
                tested.y,
                cv=rows.folds(folds) if test is None else "prefit",
                baseline=tested.baseline,
                sample_weight=tested.weights,
                groups=tested.groups,
                random_state=seed,
            )
    summary = replace(summary, n_rows=rows.n_rows, classes=rows.class_sizes())
    if out is not None:
        costhull.save(model, out)
    if as_json:
        say_json(summary.to_dict())
    else:
        kinds = kinds | dict.fromkeys(rows.table.ignored, "ignored")
        kinds = {name: kind for name, kind in kinds.items() if name != columns.group}
        say(table_text(rows.table.name, rows.y.name, summary, kinds) + "\n")
        more = "--show-rules prints more; --min-saving 0.003 or --max-rules keeps fewer."
        say(summary_text(summary, most_rules=show_rules, more=more))
    if out is not None:
        note(f"Saved the model as {out}.")
    page.write(summary, X=tested.X, by=split, title=f"Decisions on {rows.y.name}")
