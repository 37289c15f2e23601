"""`costhull fit`: learn the cheapest decisions, and say what they save."""

from dataclasses import replace
from typing import Annotated, Any

import costhull
from costhull._errors import InputError, Keyword, about, warn
from costhull.cli import _options as shared
from costhull.cli._console import note, say, say_json
from costhull.cli._flags import flag, flags
from costhull.cli._learning import Learning, table_settings
from costhull.cli._measuring import Measuring
from costhull.cli._options import Text, Texts, option
from costhull.cli._reporting import Report


def fit(
    table: shared.TableArgument,
    columns: shared.Columns,
    costs: shared.Costs,
    learning: Learning,
    reading: shared.Reading,
    measuring: Measuring,
    out: Annotated[Text, option("--out", "FILE", "Save the model, as JSON.")] = None,
    report: shared.ReportOption = None,
    baseline: shared.BaselineOption = None,
    priors: shared.PriorsOption = None,
    priors_from: shared.PriorsFrom = None,
    score: Annotated[
        Texts,
        option(
            "--score",
            "CLASS=COLUMN",
            "For --model policy: where a class's probability is, if not in a column such as "
            "p_bad. Of two classes, one is enough. Repeatable.",
            "The model",
        ),
    ] = None,
    training_priors: shared.TrainingPriors = None,
    test: Annotated[
        Text,
        option(
            "--test", "TABLE", "Measure on these rows, and not by cross-validation.", "Measuring"
        ),
    ] = None,
    test_sheet: Annotated[
        Text,
        option(
            "--test-sheet", "NAME", "The sheet of --test; by default that of --sheet.", "Measuring"
        ),
    ] = None,
    folds: Annotated[
        int,
        option("--folds", "N", "The folds of the cross-validation.", "Measuring", min=2, max=100),
    ] = 5,
    show_rules: Annotated[
        int, option("--show-rules", "N", "Print at most this many rules.", min=0)
    ] = 30,
    nested: Annotated[
        bool, option("--nested", None, "Print the rules as a tree of tests.")
    ] = False,
    details: shared.Details = False,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    scheduler: shared.Scheduler = None,
    as_json: shared.AsJson = False,
) -> None:
    """Learn the cheapest decisions, and say what they save."""
    from sklearn.base import clone

    from costhull.cli import _loading, _models
    from costhull.cli._policy import policy_settings, policy_text
    from costhull.costs import as_costs
    from costhull.decisions import read_capacity
    from costhull.estimators import with_rivals
    from costhull.evaluation import evaluate, lasting_capacity, summary_text, table_text
    from costhull.jobs import Labelled, Roles, model_types, with_units
    from costhull.model import find_grown, in_text
    from costhull.monitoring import with_promise

    if out == "-":
        raise InputError("--out needs a file's name; the summary goes to standard output.")
    page = Report(report)
    page.check([table, costs.costs, test, priors_from], out)
    measuring.check(time := columns.time, scheduler)
    roles = Roles(**vars(columns), baseline=baseline, by=measuring.by if test is None else None)
    model = learning.estimator(
        cv=roles.folds(),
        priors=_models.given_priors(priors, priors_from),
        n_jobs=_loading.n_jobs(jobs),
        random_state=seed,
    )
    model.set_params(**policy_settings(learning.model, score, training_priors, scheduler))
    _loading.require_files(test, priors_from)
    file, unlabelled, held_out = _files(reading, scheduler, table, priors_from, test, test_sheet)
    _loading.check_scheduler(scheduler, table, report=report)
    with _loading.scheduling(scheduler, jobs):
        tested = rows = Labelled(file, roles)
        drawn = page.rows(rows) if test is None else {}
        matrix = _loading.costs_for(costs, rows)
        settings, known = table_settings(rows, file, matrix), model.get_params()
        model.set_params(costs=matrix, **{k: v for k, v in settings.items() if k in known})
        if (caps := shared.capacities(measuring.capacity)) is not None:
            read_capacity(caps, as_costs(matrix, list(rows.sizes)).decisions)
        if unlabelled is not None:
            plain = with_units(
                rows.fit(clone(model).set_params(constraints=None)), rows.table, reading.missing
            )
            model.set_params(priors=_models.priors_from(plain, unlabelled))
        model = with_units(
            rows.fit(model if test is None else with_rivals(model)), rows.table, reading.missing
        )
        kinds = grown.schema.kinds if (grown := find_grown(model)) else {}
        if set(kinds.values()) == {"ignored"}:
            warn("no column is left to learn from, so no rule tests any.", source=rows.name)
        if held_out is not None:
            with flags(sheet="--test-sheet"):
                # Test rows need no times, but are cut into periods if they have them.
                time = time if measuring.period or (time and held_out.has(time)) else None
                own = {"target": rows.table.target, "time": time, "by": measuring.by}
                tested = Labelled(held_out, replace(roles, ignore=None, **own), model_types(model))
            drawn = page.rows(tested)
        with about(tested.name):
            cv = roles.folds(folds) if test is None else "prefit"
            summary = evaluate(
                model, tested.rows, None, cv=cv, random_state=seed, **measuring.arguments(time)
            )
    summary = replace(summary, n_rows=rows.n_rows, classes=rows.sizes)
    if out is not None:
        costhull.save(with_promise(model, summary), out)
    if as_json:
        say_json(summary.to_dict())
    else:
        kinds = kinds | dict.fromkeys([*rows.table.ignored, *(columns.ignore or ())], "ignored")
        kinds = {name: kind for name, kind in kinds.items() if name != columns.group}
        read = table_text(rows.name, str(rows.table.target), summary, kinds if grown else None)
        say((read if grown else f"{read}\n{policy_text(model)}") + "\n" * details)
        more = "--show-rules prints more; --min-saving 0.003 or --max-rules keeps fewer."
        say(
            summary_text(
                summary,
                most_rules=show_rules,
                more=more,
                nested=nested,
                blend="--model blend",
                details=details,
            )
        )
    if out is not None:
        caps = flag(Keyword("capacity", in_text(lasting_capacity(summary)[0])))
        again = f" It does not keep the capacity by itself, so give predict {caps}."
        note(f"Saved the model as {out}." + again * bool(caps))
    page.write(summary, **drawn)


def _files(
    reading: shared.Reading,
    scheduler: Text,
    table: str,
    priors_from: Text,
    test: Text,
    test_sheet: Text,
) -> list[Any]:
    from costhull.cli._loading import table_file, table_files
    from costhull.data.formats import is_workbook

    if test_sheet is None:
        return table_files(reading, table, priors_from, test, scheduler=scheduler)
    if test is None or is_workbook(test) is False:
        raise InputError("--test-sheet needs a workbook after --test. It may be the same as TABLE.")
    own = table_file(test, replace(reading, sheet=test_sheet), scheduler)
    return [*table_files(reading, table, priors_from, scheduler=scheduler), own]
