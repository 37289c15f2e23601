"""Limits on a decision: how often it is made, how often it is right, and what it adds up to."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Self

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._inputs import as_frame, numeric_column
from costhull._types import Bools, Floats, Label, TableLike
from costhull.costs import CostMatrix, format_number, match_labels

MAX_CONSTRAINTS = 50
# Rates are sums of weights, so one that is exactly on its bound can be off by rounding.
SLACK = 1e-10

_FORM = re.compile(
    r"\s*(recall|precision|share|rate|total)\s*\((.*)\)\s*(<=|>=|≤|≥)(.*)", re.I | re.S
)
_LABEL = r"\s*+(`(?:[^`]|``)*`|(?:(?!->)[^`])++)\s*+"
_SHARE = re.compile(r"\s*([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,3})?\s*(%?)\s*", re.I)
_NUMBER = r"((?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]*)?(?:e[-+]?[0-9]{1,3})?|\.[0-9]+)"
_POWERS = {"": 0, "thousand": 3, "million": 6, "billion": 9}
_AMOUNT = rf"{_NUMBER}(?:\s*(thousand|million|billion))?"
_ROWS = "(?:row|case|applicant|customer)"
_TOTAL = re.compile(rf"\s*{_AMOUNT}\s+per\s+(?:{_AMOUNT}(?:\s+{_ROWS}s?)?|{_ROWS})\s*", re.I)
_A_TOTAL = "'total(amount -> approve) <= 2,000,000 per 1,000'"
_EXAMPLES = (
    "'recall(fraud) >= 95%', 'precision(fraud) >= 80%', 'share(review) <= 5%', "
    f"'rate(good -> bad) <= 2%' or {_A_TOTAL}"
)


@dataclass(frozen=True, init=False, repr=False)
class Constraint:
    """A bound on one decision: on its share of some rows, its precision, or a total over its rows.

    Write it as text: `"recall(fraud) >= 95%"`, `"share(review) <= 5%"`, or for any class and
    decision `"rate(ok -> fraud) <= 2%"`. Or give its parts:
    `Constraint(actual="ok", decision="fraud", at_most=0.02)`.

    `"precision(fraud) >= 80%"` bounds a class's share of the rows that get the decision, as
    `"precision(bad -> approve) <= 3%"` does for any pair; in parts, add `precision=True`.
    `"total(amount -> approve) <= 2,000,000 per 1,000"` caps a column's sum over the rows that get
    it; in parts, `Constraint(total="amount", decision="approve", at_most=2e6, per=1000)`.

    In text, a label that holds `->` or a backtick, or has spaces at its ends, goes in backticks.

    Attributes
    ----------
    actual : the class whose rows are counted, or None for all rows.
    decision : the decision that is bounded.
    bound : a share from 0 to 1, or for a total an amount.
    is_cap : True if the figure must be at most `bound`, False if at least.
    precision : whether the share is of the decision's rows, and not of the class's.
    total, per : the column that is summed, if any, and the number of rows that the bound is for.
    """

    actual: Label | None
    decision: Label
    bound: float
    is_cap: bool
    precision: bool = False
    total: str | None = None
    per: float = 1.0

    def __init__(
        self,
        text: str | None = None,
        *,
        actual: Label | None = None,
        decision: Label | None = None,
        at_least: float | None = None,
        at_most: float | None = None,
        precision: bool = False,
        total: str | None = None,
        per: float | None = None,
    ) -> None:
        parts = (actual, decision, at_least, at_most, precision or None, total, per)
        if text is not None and all(part is None for part in parts):
            self.__dict__.update(vars(Constraint(**_parse(text))))
            return
        if text is not None or decision is None or (at_least is None) == (at_most is None):
            raise InputError(
                f"Give a Constraint either text, such as {_EXAMPLES}, or a decision with one of "
                "at_least and at_most."
            )
        is_cap = at_least is None
        if total is None and per is None:
            bound = read_share(at_most if is_cap else at_least, "A constraint's bound")
            actual = decision if precision and actual is None else actual
        elif not isinstance(total, str) or actual is not None or precision or not is_cap:
            raise InputError(f"A total is a cap on one column's sum, such as {_A_TOTAL}.")
        else:
            bound, per = _positive(at_most, "bound"), _positive(per, "number of rows (per)")
        self.__dict__.update(actual=actual, decision=decision, bound=bound, is_cap=is_cap)
        self.__dict__.update(precision=bool(precision), total=total, per=per or 1.0)

    @property
    def name(self) -> str:
        """The bounded quantity, such as `recall(fraud)`."""
        decision = _write(self.decision)
        if self.total is not None:
            return f"total({_write(self.total)} -> {decision})"
        if self.actual is None:
            return f"share({decision})"
        if self.actual == self.decision:
            return f"{'precision' if self.precision else 'recall'}({decision})"
        return f"{'precision' if self.precision else 'rate'}({_write(self.actual)} -> {decision})"

    def __str__(self) -> str:
        bound, per = (Decimal(repr(x)).normalize() for x in (self.bound, self.per))
        if self.total is not None:
            return f"{self.name} <= {bound:,f} per {'row' if per == 1 else format(per, ',f')}"
        return f"{self.name} {'<=' if self.is_cap else '>='} {bound.scaleb(2):f}%"

    def show(self, figure: float) -> str:
        """Write a measured figure as the bound is written: a percentage, or an amount."""
        # `output` loads polars, which a constraint needs for nothing else.
        from costhull.output import percent

        is_amount = self.total is not None and math.isfinite(figure)
        return format_number(figure) if is_amount else percent(figure, 1)

    def __repr__(self) -> str:
        return f"Constraint({str(self)!r})"

    def cells(self, classes: Sequence[Label], decisions: Sequence[Label]) -> tuple[Bools, int]:
        """Return which of `classes` are counted, and the decision's position in `decisions`."""
        rows = np.ones(len(classes), dtype=bool)
        if self.actual is not None:
            rows = np.arange(len(classes)) == self._find(self.actual, classes, "class", "classes")
        return rows, self._find(self.decision, decisions, "decision", "decisions")

    def _find(self, label: Label, among: Sequence[Label], one: str, many: str) -> int:
        (at,) = match_labels([label], list(among))
        if at is None:
            other = "add it to the costs."
            if one == "class" and self.precision and self.actual == self.decision:
                other = f"say which class is right for it: precision(CLASS -> {_write(label)})."
            raise InputError(
                f"The constraint {quote(str(self))} names the {one} {quote(label)}, but the "
                f"{many} are {listing(among)}. Correct the spelling, or {other}"
            )
        return at

    def amounts(self, table: TableLike) -> Floats:
        """Return the column of a table that a total sums."""
        name, frame = self.total, None if isinstance(table, Mapping) else as_frame(table)
        names = [*table] if isinstance(table, Mapping) else [] if frame is None else frame.columns
        about = f"The constraint {quote(str(self))} sums {quote(name)}"
        if name is None or name not in names:
            has = f"its columns are {listing(names)}" if names else "its columns have no names"
            raise InputError(
                f"{about}, but the table has no such column: {has}. Correct the spelling, or "
                "give a table with that column."
            )
        values = np.asarray(table[name], float) if frame is None else numeric_column(frame, name)
        if len(bad := np.flatnonzero(~np.isfinite(values) | (values < 0))):
            raise InputError(
                f"{about}, which is missing, negative or infinite in {len(bad):,} of "
                f"{len(values):,} rows, first in data row {bad[0] + 1}. Correct it, or drop "
                "those rows."
            )
        return values

    def measure(
        self, counts: Floats, classes: Sequence[Label], decisions: Sequence[Label]
    ) -> float:
        """Return the share in a confusion matrix (classes, decisions); NaN if no row counts."""
        if self.total is not None:
            raise InputError(
                f"A confusion matrix holds no amounts, so it cannot show {quote(self.name)}. "
                "Use costhull.evaluate."
            )
        rows, column = self.cells(classes, decisions)
        counts = np.asarray(counts, dtype=np.float64)
        whole = (counts[:, column] if self.precision else counts[rows]).sum()
        return float(counts[rows, column].sum() / whole) if whole else float("nan")

    def holds(self, share: float) -> bool:
        """Tell whether a measured share, or total, is within the bound."""
        slack = SLACK * max(self.bound, 1.0)
        return bool(share <= self.bound + slack if self.is_cap else share >= self.bound - slack)

    def with_bound(self, bound: float) -> Self:
        """Return the same constraint with another bound."""
        side: dict[str, Any] = {"at_most" if self.is_cap else "at_least": bound}
        side |= {"total": self.total, "per": self.per} if self.total else {}
        return type(self)(
            actual=self.actual, decision=self.decision, precision=self.precision, **side
        )


@dataclass(frozen=True)
class ConstraintResult:
    """How a fitted model meets one constraint.

    Attributes
    ----------
    constraint : the Constraint.
    share : its value on the out-of-fold rows on which it was set; for a total, an amount.
    price : the cost that one more case of leeway (a review, a miss, one unit of an amount) would
        save; 0 if it is slack.
    surcharge : what the model adds to the cost of each such case: the price, rounded up.
    """

    constraint: Constraint
    share: float
    price: float
    surcharge: float


def as_constraints(constraints: Any) -> tuple[Constraint, ...]:
    """Return None, one constraint or a list of them, as objects or text, as a tuple."""
    if constraints is None:
        return ()
    several = isinstance(constraints, Iterable) and not isinstance(constraints, str | dict)
    given = list(constraints) if several else [constraints]
    if len(given) > MAX_CONSTRAINTS:
        raise InputError(
            f"There are {len(given):,} constraints, and the limit is {MAX_CONSTRAINTS}. "
            "Express some of them as costs."
        )
    return tuple(x if isinstance(x, Constraint) else Constraint(x) for x in given)


def is_capacity(limit: Constraint) -> bool:
    """Tell whether `capacity` can keep a constraint, which is so for a cap on a plain share."""
    return limit.is_cap and limit.actual is None and limit.total is None


def single_decisions_within(
    constraints: Sequence[Constraint], costs: CostMatrix, overall: Sequence[float]
) -> Bools:
    """Tell of each decision whether making it for every row keeps all the constraints.

    `overall` is what each would come to if every row got its decision.
    """
    positions = np.arange(len(costs.decisions))
    allowed = np.ones(len(positions), dtype=bool)
    for constraint, figure in zip(constraints, overall, strict=True):
        _, column = constraint.cells(costs.classes, costs.decisions)
        never = constraint.precision or constraint.holds(0.0)
        allowed &= np.where(positions == column, constraint.holds(figure), never)
    return allowed


def read_share(value: Any, what: str) -> float:
    """Return a share from 0 to 1, given as a number or as text such as `0.05` or `5%`."""
    share = float("nan")
    if isinstance(value, str) and (match := _SHARE.fullmatch(value)):
        share = float(Decimal(match[1] + (match[2] or "")).scaleb(-2 if match[3] else 0))
    elif isinstance(value, Real) and not isinstance(value, bool):
        share = float(value)
    if not 0 <= share <= 1:
        shown = value.strip() if isinstance(value, str) else value
        raise InputError(f"{what} is {quote(shown)}. Give a share from 0 to 1, such as 0.05 or 5%.")
    return share


def _positive(value: Any, what: str) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 < float(value) < 1e100:
        raise InputError(
            f"A total's {what} is {quote(value)}. Give a number above 0, as in {_A_TOTAL}. To "
            "rule a decision out, cap its share at 0%."
        )
    return float(value)


def _parse(text: Any) -> dict[str, Any]:
    """Return the parts of a constraint, as `Constraint` takes them."""
    form = _FORM.fullmatch(text) if isinstance(text, str) and len(text) <= 1000 else None
    kind, pair = form[1].lower() if form else "", f"{_LABEL}->{_LABEL}"
    labelled = {"rate": pair, "total": pair, "precision": f"{_LABEL}(?:->{_LABEL})?"}
    inside = form and re.fullmatch(labelled.get(kind, _LABEL), form[2])
    labels = [label for label in inside.groups() if label is not None] if inside else []
    if not form or not labels or not all(label.strip() for label in labels):
        raise InputError(
            f"{quote(text)} is not a constraint. Write it like {_EXAMPLES}; at a shell, in quotes."
        )
    labels = [x[1:-1].replace("``", "`") if x.startswith("`") else x.strip() for x in labels]
    side = "at_most" if form[3] in ("<=", "≤") else "at_least"
    parts = {"decision": labels[-1], "precision": kind == "precision"}
    if kind != "total":
        bound = read_share(form[4], f"The bound in {quote(text)}")
        return parts | {"actual": None if kind == "share" else labels[0], side: bound}
    if not (found := _TOTAL.fullmatch(form[4])):
        raise InputError(
            f"The bound in {quote(text)} must be an amount for a number of rows, as in {_A_TOTAL}."
        )
    bound, per = (
        float(Decimal(digits.replace(",", "") or 1).scaleb(_POWERS[power.lower()]))
        for digits, power in (found.groups("")[:2], found.groups("")[2:])
    )
    return parts | {"total": labels[0], side: bound, "per": per}


def _write(label: Label) -> str:
    text = str(label)
    plain = text and text == text.strip() and "->" not in text and "`" not in text
    return text if plain else "`" + text.replace("`", "``") + "`"
