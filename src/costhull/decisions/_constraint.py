"""Limits on how often a decision is made."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Self

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._types import Bools, Floats, Label
from costhull.costs import CostMatrix, match_labels

MAX_CONSTRAINTS = 50
# Rates are sums of weights, so one that is exactly on its bound can be off by rounding.
SLACK = 1e-10

_FORM = re.compile(r"\s*(recall|share|rate)\s*\((.*)\)\s*(<=|>=|≤|≥)(.*)", re.I | re.S)
_LABEL = r"\s*+(`(?:[^`]|``)*`|(?:(?!->)[^`])++)\s*+"
_SHARE = re.compile(r"\s*([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,3})?\s*(%?)\s*", re.I)
_EXAMPLES = "'recall(fraud) >= 95%', 'share(review) <= 5%' or 'rate(good -> bad) <= 2%'"


@dataclass(frozen=True, init=False, repr=False)
class Constraint:
    """A bound on the share of rows, or of one class's rows, that get one decision.

    Write it as text: `"recall(fraud) >= 95%"`, `"share(review) <= 5%"`, or for any class and
    decision `"rate(ok -> fraud) <= 2%"`. Or give its parts:
    `Constraint(actual="ok", decision="fraud", at_most=0.02)`.

    In text, a label that holds `->` or a backtick, or has spaces at its ends, goes in backticks.

    Attributes
    ----------
    actual : the class whose rows are counted, or None for all rows.
    decision : the decision whose share of those rows is bounded.
    bound : a share from 0 to 1.
    is_cap : True if the share must be at most `bound`, False if at least.
    """

    actual: Label | None
    decision: Label
    bound: float
    is_cap: bool

    def __init__(
        self,
        text: str | None = None,
        *,
        actual: Label | None = None,
        decision: Label | None = None,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        parts = (actual, decision, at_least, at_most)
        if text is not None and all(part is None for part in parts):
            actual, decision, bound, is_cap = _parse(text)
        elif text is None and decision is not None and (at_least is None) != (at_most is None):
            is_cap = at_least is None
            bound = read_share(at_most if is_cap else at_least, "A constraint's bound")
        else:
            raise InputError(
                f"Give a Constraint either text, such as {_EXAMPLES}, or a decision with one of "
                "at_least and at_most."
            )
        self.__dict__.update(actual=actual, decision=decision, bound=bound, is_cap=is_cap)

    @property
    def name(self) -> str:
        """The bounded quantity, such as `recall(fraud)`."""
        if self.actual is None:
            return f"share({_write(self.decision)})"
        if self.actual == self.decision:
            return f"recall({_write(self.actual)})"
        return f"rate({_write(self.actual)} -> {_write(self.decision)})"

    def __str__(self) -> str:
        percent = Decimal(repr(self.bound)).scaleb(2).normalize()
        return f"{self.name} {'<=' if self.is_cap else '>='} {percent:f}%"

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
            raise InputError(
                f"The constraint {quote(str(self))} names the {one} {quote(label)}, but the "
                f"{many} are {listing(among)}. Correct the spelling, or add it to the costs."
            )
        return at

    def measure(
        self, counts: Floats, classes: Sequence[Label], decisions: Sequence[Label]
    ) -> float:
        """Return the share in a confusion matrix (classes, decisions); NaN if no row counts."""
        rows, column = self.cells(classes, decisions)
        counted = np.asarray(counts, dtype=np.float64)[rows]
        return float(counted[:, column].sum() / counted.sum()) if counted.any() else float("nan")

    def holds(self, share: float) -> bool:
        """Tell whether a measured share is within the bound."""
        return bool(share <= self.bound + SLACK if self.is_cap else share >= self.bound - SLACK)

    def with_bound(self, bound: float) -> Self:
        """Return the same constraint with another bound."""
        side: dict[str, Any] = {"at_most" if self.is_cap else "at_least": bound}
        return type(self)(actual=self.actual, decision=self.decision, **side)


@dataclass(frozen=True)
class ConstraintResult:
    """How a fitted model meets one constraint.

    Attributes
    ----------
    constraint : the Constraint.
    share : its value on the out-of-fold rows on which it was set.
    price : the cost that one more case of leeway (a review, a miss) would save; 0 if it is slack.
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


def single_decisions_within(constraints: Sequence[Constraint], costs: CostMatrix) -> Bools:
    """Tell of each decision whether making it for every row keeps all the constraints."""
    positions = np.arange(len(costs.decisions))
    allowed = np.ones(len(positions), dtype=bool)
    for constraint in constraints:
        _, column = constraint.cells(costs.classes, costs.decisions)
        allowed &= np.where(positions == column, constraint.holds(1.0), constraint.holds(0.0))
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


def _parse(text: Any) -> tuple[Label | None, Label, float, bool]:
    form = _FORM.fullmatch(text) if isinstance(text, str) and len(text) <= 1000 else None
    kind = form[1].lower() if form else ""
    inside = form and re.fullmatch(f"{_LABEL}->{_LABEL}" if kind == "rate" else _LABEL, form[2])
    if not form or not inside or not all(label.strip() for label in inside.groups()):
        raise InputError(
            f"{quote(text)} is not a constraint. Write it like {_EXAMPLES}; at a shell, in quotes."
        )
    labels = [
        label[1:-1].replace("``", "`") if label.startswith("`") else label.strip()
        for label in inside.groups()
    ]
    bound = read_share(form[4], f"The bound in {quote(text)}")
    return None if kind == "share" else labels[0], labels[-1], bound, form[3] in ("<=", "≤")


def _write(label: Label) -> str:
    text = str(label)
    plain = text and text == text.strip() and "->" not in text and "`" not in text
    return text if plain else "`" + text.replace("`", "``") + "`"
