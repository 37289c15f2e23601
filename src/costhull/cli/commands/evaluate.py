"""`costhull evaluate`: what a fitted model's decisions cost on other rows."""

from costhull._errors import about
from costhull.cli import _options as shared
from costhull.cli._options import COLUMNS, Text, option
from costhull.cli._reporting import Output


def evaluate(
    *,
    using: shared.Using,
    columns: shared.Evidence,
    measuring: shared.Measuring,
    baseline: Text = shared.TODAY,
    time: Text = option("COLUMN", "Give the results of each period too.", COLUMNS),
    details: bool = shared.DETAILS,
    output: Output,
) -> None:
    """Measure a model, or probabilities, on unseen rows."""
    from costhull.cli._models import open_job
    from costhull.evaluation import evaluate, summary_text, table_text
    from costhull.jobs import Labelled, Roles

    output.check(using.files)
    options = measuring.arguments(bool(time or measuring.capacity))
    roles = Roles(**vars(columns), time=time, baseline=baseline, by=measuring.by)
    with open_job(using, measuring.capacity, roles.target, output.report) as job:
        # The report looks at the rows again, and a capacity ranks them, so they are all kept.
        whole = bool(output.report or measuring.capacity)
        test = Labelled(job.file, roles, job.types, job.model, whole=whole)
        with about(test.name):
            options |= {"time": time, "counts": roles.count is not None}
            summary = evaluate(job.model, test.rows, None, cv="prefit", **options)
    read = table_text(test.name, str(test.table.target), summary, None) + "\n" * details
    output.show(summary, f"{read}\n{summary_text(summary, most_rules=0, details=details)}")
    output.write(summary, test)
