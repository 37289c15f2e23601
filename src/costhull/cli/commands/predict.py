"""`costhull predict`: add the cheapest decision to each row of a table."""

from costhull._errors import InputError
from costhull.cli import _options as shared
from costhull.cli._console import note
from costhull.cli._options import Text, Texts, in_tuples, option, switch

_WHY = "Reasons"


def predict(
    *,
    out: Text = option("FILE", "Write here: .csv, .tsv, .jsonl or .parquet."),
    prefix: str = option("TEXT", "Start the added columns' names with this.", default=""),
    capacity: Texts = option(
        "DECISION=CAP",
        "Give a decision to at most this share or number of the rows, those that gain most: "
        "review=10% or review=50. Repeatable.",
    ),
    time: Text = option("COLUMN", "Keep the capacity in each period."),
    period: Text = option("UNIT", shared.PERIOD_HELP),
    explain: bool = switch("Add four reasons, and what would change the decision.", _WHY),
    toward: Text = option("DECISION", "Suggest only changes that reach this.", _WHY),
    fixed: Texts = option("COLUMN", "A column that cannot change. Repeatable.", _WHY),
    wording: Texts = option(
        "NAME WORDS",
        "Words for a column, for COLUMN=VALUE, or for decision=LABEL. Repeatable.",
        _WHY,
    ),
    effort: Text = option("LEVEL", "high: a forest or a blend finds smaller changes.", _WHY),
    using: shared.Using,
) -> None:
    """Add the cheapest decision to each row of a table.

    The rows and columns stay as they are. After them come decision, expected_cost, rule and
    each class's probability. Other costs need no new fit.
    """
    from costhull.cli._models import open_job
    from costhull.jobs import write_decisions
    from costhull.output import refuse_overwrite, table_ending

    refuse_overwrite([out], using.files)
    table_ending(out)
    caps = shared.capacities(capacity)
    words = wording and dict(in_tuples(wording, 2))
    given = {"toward": toward, "fixed": fixed, "wording": words, "effort": effort}
    given = {name: value for name, value in given.items() if value is not None}
    if given and not explain:
        raise InputError(f"--{next(iter(given))} is for the reasons, so give --explain too.")
    with open_job(using, caps) as job:
        reasons = given if explain else None
        for text in write_decisions(
            job, out, prefix=prefix, capacity=caps, time=time, period=period, explain=reasons
        ):
            note(text)
