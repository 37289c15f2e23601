"""How the columns, the rules and the decisions have shifted, and what that does to the cost."""

from dataclasses import dataclass

import numpy as np

from costhull._types import Floats
from costhull.costs import format_number
from costhull.decisions import are_few
from costhull.model import Histogram
from costhull.monitoring._chance import Psi, equal_cases
from costhull.monitoring._promise import Promise
from costhull.monitoring._rows import Binning, Rows
from costhull.tree import in_use

# The usual marks on the population stability index.
MODERATE, LARGE = 0.1, 0.25
# A bin's mean cost leans on the training rows as much as on this many new ones.
_LEAN = 10


@dataclass(frozen=True)
class Shift:
    """How far some shares have moved since training.

    Attributes
    ----------
    psi : the population stability index.
    size : "large" from 0.25 and "moderate" from 0.1, beyond what chance adds; or else "small".
    """

    psi: float
    size: str

    @classmethod
    def of(cls, old: Floats, new: Floats, n_old: float, n_new: float) -> "Shift":
        """Compare the shares of two samples of these sizes."""
        found = Psi.of(old, new, n_old, n_new)
        size = (
            "large" if found.exceeds(LARGE) else "moderate" if found.exceeds(MODERATE) else "small"
        )
        return cls(found.psi, size)


@dataclass(frozen=True)
class ColumnShift:
    """One column against the training rows.

    Attributes
    ----------
    psi, size : as in a Shift.
    used : whether any decision depends on it.
    effect : how much more a row is expected to cost than if the column were spread as in
        training. Columns that move together share one effect, so they do not add up.
    values, was, now : the values whose share moved most, and that share. It is None now if it
        is of under five rows.
    """

    column: str
    psi: float
    size: str
    used: bool
    effect: float
    values: str
    was: float
    now: float | None


def by_class(histogram: Histogram) -> Floats:
    """Return each class's training rows as shares of the bins (bins, classes)."""
    return np.asarray(histogram.counts / histogram.counts.sum(axis=0).clip(1e-300))


def spread(column: Binning, rows: Rows) -> Floats:
    """Return the rows' share in each of a column's bins."""
    return np.bincount(column.bins, rows.weights, len(column.histogram.counts)).astype(np.float64)


def column_shifts(rows: Rows, promise: Promise) -> list[ColumnShift]:
    """Compare each column, and put first those whose shift moves the cost most."""
    if promise.reference is None or (shares := promise.shares) is None:
        return []
    n_old, n_new = equal_cases(shares, promise.reference.cases), rows.size
    mass = rows.sample.proba * rows.weights[:, None]
    expected = (mass * rows.costs).sum(axis=1)
    class_costs = (mass * rows.costs).sum(axis=0) / mass.sum(axis=0).clip(1e-300)
    shifts = []
    for column in rows.columns:
        if not (joint := by_class(column.histogram) * shares).any():
            continue
        old, new, effect = joint.sum(axis=1), spread(column, rows), 0.0
        if column.used:
            # Where new rows are few, the training rows' classes say how dear a bin is.
            guess = np.where(old > 0, joint @ class_costs / old.clip(1e-300), shares @ class_costs)
            guess += expected.sum() - new @ guess
            sums, lean = np.bincount(column.bins, expected, len(old)), _LEAN / n_new
            effect = float((new - old) @ ((sums + lean * guess) / (new + lean)))
        # Of two bins that trade rows, the one that gained is named.
        at = int((np.abs(new - old) + 1e-3 * (new - old)).argmax())
        now = None if new[at] and are_few(new[at] * rows.sums["rows"]) else float(new[at])
        shift, values = Shift.of(old, new, n_old, n_new), _bin_name(column.histogram, at)
        own = column.used, effect, values, float(old[at]), now
        shifts.append(ColumnShift(column.histogram.name, shift.psi, shift.size, *own))
    return sorted(shifts, key=lambda x: (-abs(x.effect), -x.psi))


def rule_shares(rows: Rows) -> Floats | None:
    """Return the training rows' share in each rule, under the class shares in use."""
    if (rules := rows.model.rules) is None:
        return None
    sizes = in_use(rules.tree.counts[rules.labelling.rule_nodes], rules.policy).sum(axis=1)
    return np.asarray(sizes / sizes.sum())


def decision_shares(promise: Promise) -> Floats | None:
    """Return the share that each decision was to have."""
    return None if promise.figures is None else promise.figures.shares @ promise.figures.decided


def shift_since(promise: Promise, old: Floats | None, sizes: Floats, n_new: float) -> Shift | None:
    """Compare the new rows' `sizes` with the `old` shares of rules or decisions, if known."""
    if old is None or promise.shares is None:
        return None
    return Shift.of(old, sizes / sizes.sum(), equal_cases(promise.shares, promise.cases), n_new)


def _bin_name(histogram: Histogram, at: int) -> str:
    if at == len(histogram.counts) - 1:
        return "missing"
    if histogram.kind == "category":
        return str(histogram.categories[at]) if at < len(histogram.categories) else "rare or new"
    if not len(histogram.edges):
        return "any value"
    if histogram.kind == "boolean":
        return str(bool(at)).lower()
    ends = [_value(histogram.kind, x) for x in histogram.edges[max(at - 1, 0) : at + 1]]
    if len(ends) == 2:
        return f"over {ends[0]}, up to {ends[1]}"
    return f"over {ends[0]}" if at else f"up to {ends[0]}"


def _value(kind: str, edge: float) -> str:
    if kind == "number":
        return format_number(float(edge), 4)
    return str(np.datetime64(int(np.floor(edge)), "D" if kind == "date" else "s"))
