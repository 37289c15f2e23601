"""The results of an evaluation. Nothing that shows them needs the rows again."""

import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

from costhull._errors import InputError
from costhull._inputs import count_rows
from costhull._types import ColumnLike, Floats, Ints, Label
from costhull.costs import CostMatrix
from costhull.decisions import Constraint, HeldOut
from costhull.evaluation._budget import Budget
from costhull.evaluation._intervals import Interval
from costhull.evaluation._segment import Group, Period
from costhull.evaluation._sizes import Size
from costhull.evaluation._summary_text import summary_html, summary_text
from costhull.metrics import Confusion
from costhull.model import Blend, Classifier, find_grown, find_rules
from costhull.output import plural, without_nan
from costhull.tree import Rules


@dataclass(frozen=True)
class Baseline:
    """Another way to decide, and what the model saves against it on the same rows.

    Attributes
    ----------
    kind : "current" for the policy in use, "random" for the model's share of each capped
        decision given by lot, "constant" for the best single decision, and "likeliest" for the
        model's likeliest class, which ignores the costs.
    decision : the single decision; or if the kind is "random", that of all the other rows.
    mean_cost : its cost per row.
    saved, saved_interval : its cost per row less the model's.
    savings, savings_interval : that as a share of its avoidable cost.
    obeys_constraints : False if it breaks the capacity, or a constraint, on these rows.
    """

    kind: Literal["current", "random", "constant", "likeliest"]
    decision: Label | None
    mean_cost: float
    saved: float
    saved_interval: Interval
    savings: float
    savings_interval: Interval
    obeys_constraints: bool


@dataclass(frozen=True)
class ClassResult:
    """How one actual class fared.

    Attributes
    ----------
    label : the class.
    rows : its measured rows, or cases if the weights are counts.
    share : the share of all rows that it is assumed to have.
    recall, recall_interval : the share decided as this class; None if the class is no decision.
    cost_share : its share of the avoidable cost.
    too_few : True if its mistakes are dear and its rows are few.
    """

    label: Label
    rows: float
    share: float
    recall: float | None
    recall_interval: Interval | None
    cost_share: float
    too_few: bool


@dataclass(frozen=True)
class ConstraintCheck:
    """How well a constraint held on the measured rows.

    Attributes
    ----------
    constraint : the Constraint.
    share, share_interval : the bounded share, or total; NaN if no measured row counts towards it.
    price : what one more case of leeway would save the model.
    held : whether `share` is within the bound by more than luck: the constraint was set with a
        confidence of 0.9 or more, or else the whole interval is within it. And no period missed it.
    overall : what it would come to if every row got its decision.
    missed_in : the periods that missed it by more than chance.
    """

    constraint: Constraint
    share: float
    share_interval: Interval
    price: float
    held: bool
    overall: float
    missed_in: tuple[str, ...] = ()

    @property
    def missed(self) -> bool:
        """Whether it was missed by more than chance, on all the rows or in some period."""
        within = self.share != self.share or any(map(self.constraint.holds, self.share_interval))
        return bool(self.missed_in) or not within

    @property
    def verdict(self) -> str:
        """`held`, `met, within chance`, `missed, within chance`, `missed` or `no rows`.

        With periods, it may also be such as `missed in 2 periods`.
        """
        holds = self.constraint.holds
        if self.share != self.share:
            return "no rows"
        if self.missed_in:
            return f"missed in {plural(len(self.missed_in), 'period')}"
        if holds(self.share):
            return "held" if self.held else "met, within chance"
        return "missed" if self.missed else "missed, within chance"

    def to_dict(self) -> dict[str, Any]:
        """Return what every JSON result says of it."""
        figures = {name: getattr(self, name) for name in ("share", "share_interval", "held")}
        return {"constraint": str(self.constraint), **figures}


@dataclass(frozen=True)
class Leak:
    """Columns that each all but give the class away, and the figures without them.

    In cross-validation the model is fitted again without them. On test rows it gets their commonest
    values, as it would if they were not yet filled in. The figures are NaN if they cannot be had.

    Attributes
    ----------
    columns : their names.
    mean_cost, savings, savings_interval : as the summary's own.
    """

    columns: tuple[str, ...]
    mean_cost: float = math.nan
    savings: float = math.nan
    savings_interval: Interval = (math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class FoldResult:
    """One model's answers for the rows that it was tested on.

    Attributes
    ----------
    model : the fitted model; None if its training rows were all of one class.
    rows : the positions of the tested rows.
    weights : their weights.
    actual, decided : their positions among the classes and the decisions of `Summary.costs`.
    current : likewise, the decisions of the policy in use, or None.
    proba : (rows, classes) under the training rows' class shares, or None if the model has none.
    class_counts : the training rows' weight in each class, or None if that is unknown.
    amounts, row_costs : what the rows' costs and any totals depend on, as in `HeldOut`.
    sizes : the people that each row stands for: 1, or its count, shared among its copies and the
        times that it is tested.
    likeliest : like `decided`, for the baseline that ignores the costs, or None.
    leaves : the node at which each row ended, if the model is a tree.
    measured : the rows, or cases, that each counts for.
    groups, period : each row's value of `groups`, and its period's number, if there are any.
    uncapped : under a capacity, the decisions without it. A row that shares its decisions is
        listed once for each.
    """

    model: Classifier | None
    rows: Ints
    weights: Floats
    actual: Ints
    decided: Ints
    current: Ints | None
    proba: Floats | None
    class_counts: Floats | None
    amounts: dict[str, Floats]
    row_costs: Floats | None
    sizes: Floats
    likeliest: Ints | None
    leaves: Ints | None = None
    measured: Floats | None = None
    groups: ColumnLike | None = None
    period: Ints | None = None
    uncapped: Ints | None = None

    @property
    def first_choice(self) -> Ints:
        """The model's own decisions, before any capacity."""
        return self.decided if self.uncapped is None else self.uncapped

    @cached_property
    def held_out(self) -> HeldOut | None:
        """The probabilities and classes with alike rows merged: all that other costs need."""
        if self.proba is None:
            return None
        return HeldOut.from_rows(
            self.proba, self.actual, self.weights, self.amounts, self.row_costs
        )


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """What `evaluate` found. Print it, or call `to_dict`. Every interval is a 95% one.

    Attributes
    ----------
    mean_cost, mean_cost_interval : the cost per row on rows that the model had not seen.
    baselines : the policy in use if one was named; under a cap, the same budget spent at random;
        the best single decision that obeys the constraints; and the likeliest class. The first is
        the one behind `baseline_cost`, `savings` and `savings_interval`.
    class_results : a ClassResult for each class that has measured rows.
    confusion : the measured rows, by class and decision, whatever the priors.
    decision_shares : `{decision: share of rows}`, under the assumed class shares.
    priors : the class shares assumed, or None if they are those of the measured rows.
    constraints : a ConstraintCheck for each of the model's constraints.
    constraint_gap : the most that a rule which draws lots could save a row, within them.
    n_rows, classes : the table's rows, and `{class: rows}`, or cases if the weights are counts.
    method : "folds", "groups" or "time" for cross-validation; "test" for a fitted model.
    costs : the costs that priced the decisions.
    model : the model, fitted on all rows.
    folds : a FoldResult for each fold; none if the rows came in batches, or stayed on a cluster.
    n_folds : the number of folds, or None if the method is "test".
    leak : a Leak, if any column all but gives the class away.
    warnings : what was doubtful, in words.
    periods : a Period for each stretch of time, oldest first, if the rows' times were given.
    groups, by : a Group for each value of the column `by`, if one was given.
    capacity : a Budget for each decision that was capped.
    volume : the number of rows that `totals` are for, if one was given.
    sizes : if the rules were searched for, a Size for some other numbers of rules, and for none.
    """

    mean_cost: float
    mean_cost_interval: Interval
    baselines: tuple[Baseline, ...]
    class_results: tuple[ClassResult, ...]
    confusion: Confusion
    decision_shares: dict[Label, float]
    priors: dict[Label, float] | None
    constraints: tuple[ConstraintCheck, ...]
    constraint_gap: float
    n_rows: int
    classes: dict[Label, int]
    method: Literal["folds", "groups", "time", "test"]
    costs: CostMatrix
    model: Classifier
    folds: tuple[FoldResult, ...] = field(default=())
    n_folds: int | None = None
    leak: Leak | None = None
    warnings: tuple[str, ...] = ()
    periods: tuple[Period, ...] = ()
    groups: tuple[Group, ...] = ()
    by: str | None = None
    capacity: tuple[Budget, ...] = ()
    volume: int | None = None
    sizes: tuple[Size, ...] = ()

    @property
    def baseline_cost(self) -> float:
        """The cost per row of the first baseline."""
        return self.baselines[0].mean_cost

    @property
    def savings(self) -> float:
        """The share of that baseline's avoidable cost that the model saves."""
        return self.baselines[0].savings

    @property
    def savings_interval(self) -> Interval:
        """The paired interval of `savings`."""
        return self.baselines[0].savings_interval

    @property
    def totals(self) -> dict[str, Any] | None:
        """What `volume` rows are expected to cost, to save, and to get of each decision."""
        if (volume := self.volume) is None:
            return None
        first = self.baselines[0]
        return {
            "volume": volume,
            "cost": volume * self.mean_cost,
            "cost_interval": tuple(volume * x for x in self.mean_cost_interval),
            "saved": volume * first.saved,
            "saved_interval": tuple(volume * x for x in first.saved_interval),
            "decisions": {label: volume * x for label, x in self.decision_shares.items()},
        }

    @property
    def rules(self) -> Rules | None:
        """The model's rules, or None if it has none."""
        return None if (found := find_rules(self.model)) is None else found.rules

    @property
    def n_rules(self) -> int | None:
        """The number of rules, or None if the model has none."""
        return None if (found := find_rules(self.model)) is None else found.n_rules

    @property
    def members(self) -> dict[str, float] | None:
        """The share of each member that a blend kept, or None for another model."""
        return x.stack.shares if isinstance(x := find_grown(self.model), Blend) else None

    def check_length(self, values: Any, name: str) -> None:
        """Refuse a table or a column that cannot be of the summary's rows."""
        needed = max(int(fold.rows.max(initial=-1)) for fold in self.folds) + 1
        if count_rows(values) not in (needed, max(needed, self.n_rows)):
            raise InputError(
                f"{name} has {count_rows(values):,} rows, but {needed:,} were measured. Give the "
                "rows that were passed to evaluate, in the same order."
            )

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints. The keys are public: add to them, and never change one."""
        rules = self.rules
        document = {
            "n_rows": self.n_rows,
            "n_rules": self.n_rules,
            "members": self.members,
            "sizes": [{"max_rules": x.max_rules, "mean_cost": x.mean_cost} for x in self.sizes],
            "classes": self.classes,
            "mean_cost": self.mean_cost,
            "mean_cost_interval": self.mean_cost_interval,
            "baseline_cost": self.baseline_cost,
            "savings": self.savings,
            "savings_interval": self.savings_interval,
            "method": self.method,
            "n_folds": self.n_folds,
            "n_measured": round(self.confusion.total),
            "priors": self.priors,
            "baselines": [asdict(baseline) for baseline in self.baselines],
            "class_results": [
                {"class": x.pop("label"), **x} for x in map(asdict, self.class_results)
            ],
            "decision_shares": self.decision_shares,
            "confusion": self.confusion.to_dict(),
            "constraints": [
                check.to_dict() | {"missed_in": check.missed_in, "price": check.price}
                for check in self.constraints
            ],
            "constraint_gap": self.constraint_gap if self.constraints else None,
            "periods": [period.to_dict() for period in self.periods] or None,
            "by": self.by,
            "groups": [group.to_dict() for group in self.groups] or None,
            "capacity": [budget.to_dict() for budget in self.capacity] or None,
            "totals": self.totals,
            "costs": self.costs.to_dict(),
            "dearest": self.costs.dearest(as_cost=True),
            "rules": None if rules is None else rules.to_dicts(),
            "leak": self.leak and asdict(self.leak),
            "warnings": self.warnings,
        }
        return dict(without_nan(document))

    def __repr__(self) -> str:
        return summary_text(self)

    def _repr_html_(self) -> str:
        return summary_html(self)
