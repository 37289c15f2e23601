"""`costhull predict`: add the cheapest decision to each row of a table."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from costhull._errors import InputError, listing, quote
from costhull._progress import track
from costhull.cli._options import (
    Costs,
    ModelArgument,
    Reading,
    RowsArgument,
    Scheduler,
    Shares,
    Text,
    Texts,
    option,
)

if TYPE_CHECKING:
    import polars as pl

    from costhull.cli._models import Job
    from costhull.data.formats import Table


def predict(
    model: ModelArgument,
    costs: Costs,
    shares: Shares,
    reading: Reading,
    table: RowsArgument = None,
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
    explain: Annotated[
        bool, option("--explain", None, "Add why, runner_up and runner_up_cost.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Add the cheapest decision to each row of a table.

    The rows and columns stay as they are. After them come decision, expected_cost, rule and
    each class's probability. Other costs need no new fit.
    """
    from costhull.cli import _spread
    from costhull.cli._echo import Blanks, empty_headers
    from costhull.cli._models import naming, open_job
    from costhull.explanations import Explainer
    from costhull.output import keeps_types, refuse_overwrite, table_writer

    refuse_overwrite([out], [model, table, costs.costs, shares.priors_from])
    caps, typed = _capacities(capacity), keeps_types(out)
    _spread.check_table(scheduler, table, model)
    job = open_job(model, table, costs, shares, reading)
    explainer = Explainer(job.model) if explain else None
    decided = partial(_decided, prefix=prefix, caps=caps, explainer=explainer, typed=typed)
    if scheduler is not None:
        if caps is not None:
            raise InputError(
                "--capacity ranks all rows in memory, so it cannot be used with --scheduler. Fit "
                "with a constraint instead, such as --constraint 'share(review) <= 10%'."
            )
        with _spread.scheduling(scheduler):
            _spread.predict(job, decided, out)
        return
    blanks = Blanks()
    unnamed: list[str] = []
    with table_writer(out, unnamed) as append:
        # A cap is on all rows together, so then they cannot be taken bit by bit.
        batches = job.batches(job.types) if caps is None else iter([job.whole()])
        if out not in (None, "-") or not sys.stdout.isatty():
            batches = track(batches, "Deciding", 0)
        for number, batch in enumerate(batches):
            if number == 0:
                unnamed += empty_headers(batch, typed)
            with naming(batch, first=number == 0):
                append(blanks.restore(batch, decided(job, batch)))
    blanks.report()


def _capacities(values: Texts) -> dict[str, str] | None:
    caps: dict[str, str] = {}
    for text in values or ():
        decision, _, cap = (part.strip() for part in text.rpartition("="))
        if not decision or decision in caps:
            raise InputError(
                f"--capacity is {quote(text)}. Write DECISION=CAP, such as review=10% or "
                "review=50, once for each decision."
            )
        caps[decision] = cap
    return caps or None


def _decided(
    job: "Job", table: "Table", prefix: str, caps: Any, explainer: Any, typed: bool
) -> "pl.DataFrame":
    import numpy as np
    import polars as pl

    from costhull.cli._echo import with_types
    from costhull.cli._models import features
    from costhull.model import find_rules, reads_probabilities

    model, X = job.model, features(job.model, table.frame)
    decisions = model.decide(X, capacity=caps)
    labels = pl.Series([str(label) for label in model.decisions_], dtype=pl.String)
    added: dict[str, Any] = {
        "decision": labels.gather(decisions.index),
        "expected_cost": decisions.expected_costs[np.arange(len(table.frame)), decisions.index],
    }
    if (rules := find_rules(model)) is not None:
        added["rule"] = rules.rule_indices(X) + 1
    in_table = reads_probabilities(model) and job.beside is None
    if not in_table or model.priors is not None:
        added |= {f"p_{x}": p for x, p in zip(model.classes_, decisions.proba.T, strict=True)}
    if explainer is not None:
        added |= explainer(X, decisions, caps).to_dict()
    written = with_types(table) if typed else table.written()
    # Spreadsheets and databases do not tell names apart by their case.
    taken = {name.casefold() for name in written.columns}
    if clashes := [prefix + name for name in added if (prefix + name).casefold() in taken]:
        raise InputError(
            f"the table has a column {listing(clashes)} already, and predict would add another. "
            "Rename the added columns with --prefix, such as --prefix new_."
        )
    return written.hstack([pl.Series(prefix + name, values) for name, values in added.items()])
