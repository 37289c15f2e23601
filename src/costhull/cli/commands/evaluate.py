"""`costhull evaluate`: what a fitted model's decisions cost on other rows."""

from typing import Annotated

from costhull._errors import about
from costhull.cli import _options as shared
from costhull.cli._console import say, say_json
from costhull.cli._measuring import Measuring
from costhull.cli._reporting import Report


def evaluate(
    model: shared.ModelArgument,
    costs: shared.Costs,
    shares: shared.Shares,
    reading: shared.Reading,
    columns: shared.Evidence,
    measuring: Measuring,
    table: shared.RowsArgument = None,
    baseline: shared.BaselineOption = None,
    report: shared.ReportOption = None,
    time: Annotated[
        shared.Text,
        shared.option("--time", "COLUMN", "Give the results of each period too.", "Columns"),
    ] = None,
    details: shared.Details = False,
    scheduler: shared.Scheduler = None,
    as_json: shared.AsJson = False,
) -> None:
    """Measure a model, or probabilities, on unseen rows."""
    from costhull import evaluation
    from costhull.cli._loading import check_scheduler, scheduling
    from costhull.cli._models import open_job
    from costhull.jobs import Labelled, Roles

    page = Report(report)
    page.check([model, table, costs.costs, shares.priors_from])
    measuring.check(time, scheduler)
    check_scheduler(scheduler, table, model, report)
    roles = Roles(**vars(columns), time=time, baseline=baseline, by=measuring.by)
    with scheduling(scheduler):
        job = open_job(
            model, table, costs, shares, reading, scheduler, roles.target, measuring.capacity
        )
        # The report looks at the rows again, and a capacity ranks them, so they are all kept.
        whole = report is not None or bool(measuring.capacity)
        test = Labelled(job.file, roles, job.types, job.model, whole=whole)
        drawn = page.rows(test)
        with about(test.name):
            options = measuring.arguments(time)
            options["counts"] = roles.count is not None
            summary = evaluation.evaluate(job.model, test.rows, None, cv="prefit", **options)
    if as_json:
        say_json(summary.to_dict())
    else:
        say(
            evaluation.table_text(test.name, str(test.table.target), summary, None) + "\n" * details
        )
        say(evaluation.summary_text(summary, most_rules=0, details=details))
    page.write(summary, **drawn)
