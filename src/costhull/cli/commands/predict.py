"""`costhull predict`: add the cheapest decision to each row of a table."""

from typing import Annotated

from costhull._errors import InputError
from costhull.cli import _options as shared
from costhull.cli._console import note
from costhull.cli._options import Text, Texts, in_tuples, option

_WHY = "Reasons"


def predict(
    model: shared.ModelArgument,
    costs: shared.Costs,
    shares: shared.Shares,
    reading: shared.Reading,
    table: shared.RowsArgument = None,
    out: Annotated[
        Text, option("--out", "FILE", "Write here: .csv, .tsv, .jsonl or .parquet.")
    ] = None,
    prefix: Annotated[
        str, option("--prefix", "TEXT", "Start the added columns' names with this.")
    ] = "",
    capacity: Annotated[
        Texts,
        option(
            "--capacity",
            "DECISION=CAP",
            "Give a decision to at most this share or number of the rows, those that gain most: "
            "review=10% or review=50. Repeatable.",
        ),
    ] = None,
    time: Annotated[Text, option("--time", "COLUMN", "Keep the capacity in each period.")] = None,
    period: Annotated[
        Text, option("--period", "UNIT", "day, week, month, quarter, year or each.")
    ] = None,
    explain: Annotated[
        bool,
        option("--explain", None, "Add four reasons, and what would change the decision.", _WHY),
    ] = False,
    toward: Annotated[
        Text, option("--toward", "DECISION", "Suggest only changes that reach this.", _WHY)
    ] = None,
    fixed: Annotated[
        Texts, option("--fixed", "COLUMN", "A column that cannot change. Repeatable.", _WHY)
    ] = None,
    wording: Annotated[
        Texts,
        option(
            "--wording",
            "NAME WORDS",
            "Words for a column, for COLUMN=VALUE, or for decision=LABEL. Repeatable.",
            _WHY,
        ),
    ] = None,
    effort: Annotated[
        Text,
        option("--effort", "LEVEL", "high: a forest or a blend finds smaller changes.", _WHY),
    ] = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Add the cheapest decision to each row of a table.

    The rows and columns stay as they are. After them come decision, expected_cost, rule and
    each class's probability. Other costs need no new fit.
    """
    from costhull.cli._loading import check_scheduler, scheduling
    from costhull.cli._models import open_job
    from costhull.jobs import write_decisions
    from costhull.output import refuse_overwrite, table_ending

    refuse_overwrite([out], [model, table, costs.costs, shares.priors_from])
    table_ending(out)
    caps = shared.capacities(capacity)
    words = wording and dict(in_tuples(wording, 2))
    given = {"toward": toward, "fixed": fixed, "wording": words, "effort": effort}
    given = {name: value for name, value in given.items() if value is not None}
    if given and not explain:
        raise InputError(f"--{next(iter(given))} is for the reasons, so give --explain too.")
    check_scheduler(scheduler, table, model)
    with scheduling(scheduler):
        job = open_job(model, table, costs, shares, reading, scheduler, capacity=caps)
        reasons = given if explain else None
        for text in write_decisions(
            job, out, prefix=prefix, capacity=caps, time=time, period=period, explain=reasons
        ):
            note(text)
