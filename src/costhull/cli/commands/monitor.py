"""`costhull monitor`: whether a model still holds on new rows."""

import shlex
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from costhull._errors import Keyword, about
from costhull.cli import _options as shared
from costhull.cli._console import end_with
from costhull.cli._flags import flag
from costhull.cli._options import COLUMNS, Text, Texts, option, switch
from costhull.cli._reporting import Output

if TYPE_CHECKING:
    from costhull.monitoring import Checkup

# 1 is a crash, and 2 is bad input.
STATUS = {"keep": 0, "adjust": 3, "refit": 4}


@dataclass(frozen=True)
class _Output(Output):
    report: Text = option("FILE", "Write an HTML page.")


def monitor(
    *,
    columns: shared.Evidence,
    time: Text = option("COLUMN", "Show each period, and judge the latest alone too.", COLUMNS),
    period: Text = option("UNIT", shared.PERIOD_HELP, COLUMNS),
    capacity: Texts = option("DECISION=CAP", "The cap in use, as for predict; in each period."),
    exit_status: bool = switch("Exit with 0 for keep, 3 for adjust and 4 for refit."),
    using: shared.Using,
    output: _Output,
) -> None:
    """Check a model on new rows: keep it, adjust it, or refit it.

    It shows how the rows have shifted since training. With --target, it also holds their outcomes
    against what was promised; an empty cell is an outcome that is not known yet.
    """
    from costhull import monitoring
    from costhull.cli._models import open_job
    from costhull.jobs import Roles, watched_rows

    output.check(using.files)
    roles, caps = Roles(**vars(columns), time=time), shared.capacities(capacity)
    with open_job(using, caps, roles.target) as job:
        rows = watched_rows(job, roles, whole=caps is not None)
        with about(rows.name):
            counts = roles.count is not None
            checkup = monitoring.monitor(
                job.model, rows, period=period, capacity=caps, counts=counts
            )
    if checkup.command is not None:
        command = _command(checkup, using, caps, {"time": time, "period": period})
        checkup = replace(checkup, command=command)
    if roles.target is None and not checkup.n_outcomes:
        *lacks, last = checkup.lacks
        checkup = replace(checkup, lacks=(*lacks, f"{last} Name their column with --target."))
    output.show(checkup, f"{rows.name}: {checkup}")
    output.write(checkup)
    end_with(STATUS[checkup.verdict] if exit_status else 0)


def _command(checkup: "Checkup", using: shared.Using, caps: Any, timing: dict[str, Text]) -> str:
    """Write the `predict` that makes the adjusted decisions, with the options that were given."""
    from costhull.model import in_text

    given = vars(using.costs) | vars(using.reading) | vars(using.shares)
    given |= {"scheduler": using.scheduler} | ({"priors_from": None} if checkup.priors else {})
    for name in ("priors", "training_priors"):
        if shares := getattr(checkup, name):
            given[name] = [*map("=".join, in_text(shares).items())]
    if caps := (caps or {}) | (checkup.capacity or {}):
        given |= {"capacity": in_text(caps), "scheduler": None, **timing}
    words = ["costhull predict", shlex.join(filter(None, [using.model, using.table]))]
    for name, value in given.items():
        if name in ("cost", "type") and value:
            each = shared.in_tuples(value, 3 if name == "cost" else 2)
            words += [f"--{name} {shlex.join(x)}" for x in each]
        elif value is not None and value is not False and value != []:
            words.append(flag(Keyword(name, value)))
    return " ".join(words)
