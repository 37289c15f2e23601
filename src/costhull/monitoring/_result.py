"""What `monitor` found. Nothing that shows it needs the rows again."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from costhull._types import Label
from costhull.costs import CostMatrix
from costhull.evaluation import Interval
from costhull.evaluation.diagnostics import Reliability
from costhull.monitoring._limits import Limit
from costhull.monitoring._outcomes import Ranking
from costhull.monitoring._shifts import ColumnShift, Shift
from costhull.monitoring._text import checkup_text


@dataclass(frozen=True)
class Portion:
    """The rows of one rule or decision. A figure of under five rows is None.

    Attributes
    ----------
    name : the rule's number, or the decision.
    when, decision : a rule's conditions and its decision, in words.
    was, share : its share of the training rows, and of these.
    effect : that change times its expected cost: what it adds to the whole table's cost a row.
    promised_cost : for one of its rows, of those with an outcome if it has any.
    mean_cost, mean_cost_interval : what such a row did cost.
    """

    name: Label
    when: str | None
    decision: str | None
    was: float | None
    share: float | None
    effect: float | None
    n_rows: int | None
    n_outcomes: int | None
    promised_cost: float | None
    mean_cost: float | None
    mean_cost_interval: Interval | None


@dataclass(frozen=True)
class PeriodCheckup:
    """One period's rows. `psi` is that of its decisions."""

    period: str
    start: Any
    end: Any
    n_rows: int
    n_outcomes: int
    expected_cost: float
    mean_cost: float | None
    mean_cost_interval: Interval | None
    decision_shares: dict[Label, float]
    psi: float | None
    constraints: tuple[Limit, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Checkup:
    """What `monitor` found. Print it, or call `to_dict`. Costs are for one row.

    Attributes
    ----------
    verdict, reasons : "keep", "adjust" or "refit", and why, in words.
    priors, training_priors, capacity, command : what to adjust, and the call that does it.
    saving, saving_interval : what adjusting saves, or what a refit saves on top of that.
    excess_cost : for "refit", what a row costs beyond what it should, if that is the cause.
    n_rows, n_outcomes : the rows, and those of them with an outcome.
    promised_cost, promise : the cost that was promised, and where it comes from: "folds",
        "groups", "time" or "test" as `evaluate` measured it, the model's own "held_out" rows, or
        an "estimate" from a tree's probabilities.
    expected_cost : what the probabilities expect of these rows; of those with an outcome, if any.
    mean_cost, mean_cost_interval : what the rows with an outcome did cost.
    class_shares, assumed_shares : `{class: share}` of those rows, and as the model has it.
    ranking, calibration : how well the probabilities order those rows, and whether they come true.
    columns, rules, decisions : each from the largest effect on the cost.
    rule_shift, decision_shift : the Shift of all rules, and of all decisions.
    constraints, periods : a Limit for each constraint, and a PeriodCheckup for each period.
    lacks, warnings : what could not be checked, and what was doubtful, in words.
    """

    verdict: Literal["keep", "adjust", "refit"]
    reasons: tuple[str, ...]
    priors: dict[Label, float] | None
    training_priors: dict[Label, float] | None
    capacity: dict[Label, Any] | None
    command: str | None
    saving: float | None
    saving_interval: Interval | None
    excess_cost: float | None
    n_rows: int
    n_outcomes: int
    promised_cost: float | None
    promise: str | None
    expected_cost: float
    mean_cost: float | None
    mean_cost_interval: Interval | None
    class_shares: dict[Label, float] | None
    assumed_shares: dict[Label, float] | None
    decision_shares: dict[Label, float]
    ranking: Ranking | None
    calibration: tuple[Reliability, ...]
    columns: tuple[ColumnShift, ...]
    rules: tuple[Portion, ...]
    decisions: tuple[Portion, ...]
    rule_shift: Shift | None
    decision_shift: Shift | None
    constraints: tuple[Limit, ...]
    periods: tuple[PeriodCheckup, ...]
    costs: CostMatrix
    lacks: tuple[str, ...]
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints. The keys are public: add to them, and never change one."""
        document = {x.name: _plain(getattr(self, x.name)) for x in fields(self)}
        return document | {"benefits": self.costs.benefits, "periods": document["periods"] or None}

    def __repr__(self) -> str:
        return checkup_text(self)


def _plain(value: Any) -> Any:
    if isinstance(value, CostMatrix):
        return value.to_dict()
    if isinstance(value, Limit):
        return vars(value) | {"constraint": str(value.constraint)}
    if isinstance(value, Reliability):
        bands = {k: x.tolist() for k, x in asdict(value).items() if k != "label"}
        return {"class": value.label, "gap": value.gap, **bands}
    if isinstance(value, Portion | PeriodCheckup | Ranking | Shift | ColumnShift):
        return {name: _plain(item) for name, item in vars(value).items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, str) else value
