"""`costhull fit`: learn the cheapest decisions, and say what they save."""

from dataclasses import replace
from typing import Any

import costhull
from costhull._errors import InputError, Keyword, about, listing, warn
from costhull.cli import _options as shared
from costhull.cli._console import note
from costhull.cli._flags import flag, flags
from costhull.cli._learning import Learning, table_settings
from costhull.cli._options import MEASURING, Text, Texts, named_values, option, switch
from costhull.cli._reporting import Output

_MORE = "--show-rules prints more; --min-saving 0.003 or --max-rules keeps fewer."


def fit(
    *,
    table: str = shared.TABLE,
    columns: shared.SetApart,
    costs: shared.Costs,
    learning: Learning,
    reading: shared.Reading,
    measuring: shared.Measuring,
    out: Text = option("FILE", "Save the model, as JSON."),
    baseline: Text = shared.TODAY,
    shares: shared.Shares,
    relabelling: shared.Relabelling,
    score: Texts = option(
        "CLASS=COLUMN",
        "For --model policy: where a class's probability is, if not in a column such as p_bad. Of "
        "two classes, one is enough. Repeatable.",
        shared.THE_MODEL,
    ),
    test: Text = option("TABLE", "Measure on these rows, and not by cross-validation.", MEASURING),
    test_sheet: Text = option(
        "NAME", "The sheet of --test; by default that of --sheet.", MEASURING
    ),
    folds: int = option("N", "The folds of the cross-validation.", MEASURING, 5, min=2, max=100),
    show_rules: int = option("N", "Print at most this many rules.", default=30, min=0),
    nested: bool = switch("Print the rules as a tree of tests."),
    details: bool = shared.DETAILS,
    running: shared.Running,
    scheduler: Text = shared.SCHEDULER,
    output: Output,
) -> None:
    """Learn the cheapest decisions, and say what they save."""
    from sklearn.base import clone

    from costhull.cli import _loading, _models
    from costhull.costs import as_costs
    from costhull.data.formats import is_workbook
    from costhull.decisions import read_capacity
    from costhull.estimators import with_rivals
    from costhull.evaluation import evaluate, lasting_capacity, summary_text, table_text
    from costhull.jobs import Labelled, Roles, as_in_training, model_types
    from costhull.model import find_grown, in_text
    from costhull.monitoring import with_promise

    output.check([table, costs.costs, relabelling.new_costs, test, shares.priors_from], out)
    options = measuring.arguments((time := columns.time) is not None)
    roles = Roles(**vars(columns), baseline=baseline, by=measuring.by if test is None else None)
    priors = _loading.parse_priors(shares.priors)
    model = learning.estimator(cv=roles.folds(), priors=priors, **vars(running))
    model.set_params(**_policy_settings(learning.model, score, shares.training_priors, scheduler))
    _loading.require_files(test, shares.priors_from)
    paths = table, shares.priors_from, None if test_sheet else test
    file, unlabelled, held_out = _loading.table_files(reading, *paths, scheduler=scheduler)
    if test_sheet:
        if test is None or is_workbook(test) is False:
            raise InputError(
                "--test-sheet needs a workbook after --test. It may be the same as TABLE."
            )
        held_out = _loading.table_file(test, replace(reading, sheet=test_sheet), scheduler)
    with _loading.scheduling(scheduler, table, output.report, measuring.capacity, running.n_jobs):
        tested = rows = Labelled(file, roles)
        matrix = _loading.needed_costs(costs, rows)
        new = _loading.new_terms(relabelling, costs)
        deciding = as_costs(new.get("costs", matrix), list(rows.sizes))
        settings, known = table_settings(rows, file, matrix), model.get_params()
        model.set_params(costs=matrix, **{k: v for k, v in settings.items() if k in known})
        if options["capacity"] is not None:
            read_capacity(options["capacity"], deciding.decisions)
        if unlabelled is not None:
            plain = rows.fit(clone(model).set_params(constraints=None))
            plain = plain.with_notation(rows.table)
            model.set_params(priors=_models.priors_from(plain, unlabelled))
        model = rows.fit(model if test is None else with_rivals(model))
        model = model.with_notation(rows.table)
        with flags(priors="--new-priors"):
            model = model.with_costs(**new) if new else model
        kinds = grown.schema.kinds if (grown := find_grown(model)) else {}
        if set(kinds.values()) == {"ignored"}:
            warn("no column is left to learn from, so no rule tests any.", source=rows.name)
        if held_out is not None:
            with flags(sheet="--test-sheet"):
                # Test rows need no times, but are cut into periods if they have them.
                time = time if measuring.period or (time and held_out.has(time)) else None
                own = {"target": rows.table.target, "time": time, "by": measuring.by}
                tested = Labelled(
                    as_in_training(held_out, model),
                    replace(roles, ignore=None, **own),
                    model_types(model),
                )
        with about(tested.name):
            cv = roles.folds(folds) if test is None else "prefit"
            options |= {"time": time, "random_state": running.random_state}
            summary = evaluate(model, tested.rows, None, cv=cv, **options)
    summary = replace(summary, n_rows=rows.n_rows, classes=rows.sizes)
    if out is not None:
        costhull.save(with_promise(model, summary), out)
    kinds = kinds | dict.fromkeys([*rows.table.ignored, *(columns.ignore or ())], "ignored")
    kinds = {name: kind for name, kind in kinds.items() if name != columns.group}
    read = table_text(rows.name, str(rows.table.target), summary, kinds if grown else None)
    read += ("" if grown else f"\n{_policy_text(model)}") + "\n" * details
    shown: dict[str, Any] = {"most_rules": show_rules, "nested": nested, "details": details}
    text = summary_text(summary, more=_MORE, blend="--model blend", **shown)
    output.show(summary, f"{read}\n{text}")
    if out is not None:
        caps = flag(Keyword("capacity", in_text(lasting_capacity(summary)[0])))
        again = f" It does not keep the capacity by itself, so give predict {caps}."
        note(f"Saved the model as {out}." + again * bool(caps))
    output.write(summary, tested)


def _policy_settings(kind: str, scores: Texts, training: Texts, scheduler: Text) -> dict[str, Any]:
    """Return the parameters that only a policy has, having checked that it is one."""
    from costhull.cli._loading import parse_priors

    given = {
        "scores": named_values(scores, "--score", "CLASS=COLUMN, such as bad=score"),
        "training_priors": parse_priors(training, "--training-priors"),
    }
    given = {name: value for name, value in given.items() if value is not None}
    for name in given if kind != "policy" else ():
        raise InputError(Keyword(name), " is for another model's scores. Add --model policy.")
    if kind == "policy" and scheduler is not None:
        raise InputError(
            "--model policy sets a few numbers, on rows in memory. Leave out --scheduler, and give "
            "it a sample if the table is too long."
        )
    return given


def _policy_text(model: Any) -> str:
    """Say what a fitted policy reads, and what it does to that."""
    from costhull.model import require_fitted
    from costhull.output import paragraph

    columns = filter(None, require_fitted(model, "This").score_columns or ())
    text = f"The policy reads the scores in {listing(columns)}. "
    if model.calibration_ is None:
        text += "They needed no calibration."
    else:
        text += "It calibrates them, as they were off by more than chance."
    if model.tuned_weights_ is not None:
        text += " It also moves the cut-offs, which saved more than chance explains."
    return paragraph(f"{text} The figures are fair only if the scores are for unseen rows.")
