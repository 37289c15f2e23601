"""`costhull evaluate`: what a fitted model's decisions cost on other rows."""

from itertools import chain
from typing import TYPE_CHECKING

from costhull._errors import InputError
from costhull._progress import track
from costhull.cli._console import say, say_json
from costhull.cli._options import (
    AsJson,
    BaselineOption,
    Columns,
    Costs,
    CountOption,
    GroupOption,
    ModelArgument,
    Reading,
    RowsArgument,
    Scheduler,
    Shares,
    TargetOption,
    WeightOption,
)
from costhull.cli._reporting import ByOption, Report, ReportOption

if TYPE_CHECKING:
    from costhull.cli._loading import Rows
    from costhull.evaluation import Summary


def evaluate(
    model: ModelArgument,
    costs: Costs,
    shares: Shares,
    reading: Reading,
    table: RowsArgument = None,
    target: TargetOption = None,
    baseline: BaselineOption = None,
    weight: WeightOption = None,
    count: CountOption = None,
    group: GroupOption = None,
    report: ReportOption = None,
    by: ByOption = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model, or probabilities, on unseen rows."""
    from costhull.cli import _spread
    from costhull.cli._loading import join_rows, stream_rows
    from costhull.cli._models import features, naming, open_job
    from costhull.data.rows import Batch
    from costhull.evaluation import Measurement

    page = Report(report, by)
    page.check([], [model, table, costs.costs, shares.priors_from])
    _spread.check_table(scheduler, table, model, report)
    job = open_job(model, table, costs, shares, reading, target)
    columns = Columns(target=target, weight=weight, count=count, group=group)
    if scheduler is not None:
        with _spread.scheduling(scheduler):
            _show(*_spread.measure(job, columns, baseline), as_json)
        return
    batches = stream_rows(job.batches, columns, reading, baseline=baseline, types=job.types)
    first = next(batches, None)
    if first is None:
        raise InputError(f"{job.path} has no rows with a target.")
    split, folds = page.groups(first.table), []
    if report is not None:
        # The report looks at the rows again, so they are all kept.
        first = join_rows([first, *batches])
        split = page.groups(first.table)
    counted = first.counted or first.weights is None
    measurement = Measurement(job.model, counted=counted, leaves=report is not None)
    for rows in track(chain([first], batches), "Measuring", 0):
        with naming(rows.table, rows is first):
            X = features(job.model, rows.X)
            folds = [measurement.add(Batch(X, rows.y, rows.weights, rows.groups, rows.baseline))]
    with naming(first.table):
        summary = measurement.summary(() if report is None else folds)
    _show(first, summary, as_json)
    page.write(summary, X=X, by=split, title=f"Decisions on {first.y.name}")


def _show(rows: "Rows", summary: "Summary", as_json: bool) -> None:
    from costhull.evaluation import summary_text, table_text

    if as_json:
        say_json(summary.to_dict())
    else:
        say(table_text(rows.table.name, rows.y.name, summary, None) + "\n")
        say(summary_text(summary, most_rules=0))
