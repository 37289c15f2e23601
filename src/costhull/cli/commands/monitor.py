"""`costhull monitor`: whether a model still holds on new rows."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from costhull._errors import Keyword, about
from costhull.cli import _options as shared
from costhull.cli._console import end_with, say, say_json
from costhull.cli._flags import flag
from costhull.cli._options import Text, option
from costhull.cli._reporting import Report

if TYPE_CHECKING:
    from costhull.monitoring import Checkup

# 1 is a crash, and 2 is bad input.
STATUS = {"keep": 0, "adjust": 3, "refit": 4}


def monitor(
    model: shared.ModelArgument,
    costs: shared.Costs,
    shares: shared.Shares,
    reading: shared.Reading,
    columns: shared.Evidence,
    table: shared.RowsArgument = None,
    time: Annotated[
        Text,
        option("--time", "COLUMN", "Show each period, and judge the latest alone too.", "Columns"),
    ] = None,
    period: Annotated[
        Text, option("--period", "UNIT", "day, week, month, quarter, year or each.", "Columns")
    ] = None,
    capacity: Annotated[
        shared.Texts,
        option("--capacity", "DECISION=CAP", "The cap in use, as for predict; in each period."),
    ] = None,
    report: Annotated[Text, option("--report", "FILE", "Write an HTML page.")] = None,
    exit_status: Annotated[
        bool, option("--exit-status", None, "Exit with 0 for keep, 3 for adjust and 4 for refit.")
    ] = False,
    scheduler: shared.Scheduler = None,
    as_json: shared.AsJson = False,
) -> None:
    """Check a model on new rows: keep it, adjust it, or refit it.

    It shows how the rows have shifted since training. With --target, it also holds their outcomes
    against what was promised; an empty cell is an outcome that is not known yet.
    """
    from costhull import monitoring
    from costhull.cli._loading import check_scheduler, scheduling
    from costhull.cli._models import open_job
    from costhull.jobs import Roles, watched_rows

    page, caps = Report(report), shared.capacities(capacity)
    page.check([model, table, costs.costs, shares.priors_from])
    check_scheduler(scheduler, table, model)
    roles = Roles(**vars(columns), time=time)
    with scheduling(scheduler):
        job = open_job(model, table, costs, shares, reading, scheduler, roles.target, caps)
        rows = watched_rows(job, roles, whole=caps is not None)
        with about(rows.name):
            counts = roles.count is not None
            checkup = monitoring.monitor(
                job.model, rows, period=period, capacity=caps, counts=counts
            )
    if checkup.command is not None:
        given = vars(costs) | vars(reading) | vars(shares) | {"scheduler": scheduler}
        given |= {"time": time, "period": period} if caps or checkup.capacity else {}
        checkup = replace(checkup, command=_command(checkup, [model, table], given, caps))
    if roles.target is None and not checkup.n_outcomes:
        *lacks, last = checkup.lacks
        checkup = replace(checkup, lacks=(*lacks, f"{last} Name their column with --target."))
    if as_json:
        say_json(checkup.to_dict())
    else:
        say(f"{rows.name}: {checkup}")
    page.write(checkup)
    end_with(STATUS[checkup.verdict] if exit_status else 0)


def _command(checkup: "Checkup", files: list[Text], given: dict[str, Any], caps: Any) -> str:
    """Write the `predict` that makes the adjusted decisions, with the options that were given."""
    from costhull.model import in_text

    def pairs(values: dict[Any, Any]) -> list[str]:
        return [f"{label}={share}" for label, share in in_text(values).items()]

    if checkup.priors:
        given |= {"priors": pairs(checkup.priors), "priors_from": None}
    if checkup.training_priors:
        given["training_priors"] = pairs(checkup.training_priors)
    if caps := (caps or {}) | (checkup.capacity or {}):
        given |= {"capacity": in_text(caps), "scheduler": None}
    words = ["costhull predict", *(shlex.quote(x) for x in files if x is not None)]
    for name, value in given.items():
        if name in ("cost", "type") and value:
            each = shared.in_tuples(value, 3 if name == "cost" else 2)
            words += [f"--{name} {shlex.join(x)}" for x in each]
        elif value is not None and value is not False and value != []:
            words.append(flag(Keyword(name, value)))
    return " ".join(words)
