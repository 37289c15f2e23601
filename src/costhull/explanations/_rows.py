"""Why each row got its decision, and a small change that would alter it."""

import weakref
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from costhull._errors import InputError, Keyword, listing, quote
from costhull._inputs import as_frame, take_rows
from costhull._threads import count_threads, map_threads
from costhull._types import Bools, Floats, Ints, Label, TableLike
from costhull.costs import RowCostsLike, match_labels, spelling
from costhull.data.rows import take_costs
from costhull.decisions import Decisions, beside_capacity, period_rows
from costhull.explanations._axes import Axis, find_axes, score_names
from costhull.explanations._changes import Changes
from costhull.explanations._frames import NamedColumns, label_column
from costhull.explanations._methods import Method, choose_method
from costhull.explanations._notes import Notes
from costhull.explanations._places import Places
from costhull.explanations._probe import Probe, Reply
from costhull.explanations._rules import figures, texts
from costhull.explanations._words import Vocabulary, Writer
from costhull.model import Fitted, Forest, find_fitted
from costhull.output import printable
from costhull.tree import Feature

N_REASONS = 4
EFFORTS = ("normal", "high")
_BLOCK_ROWS, _BLOCK_CELLS = 16_384, 1 << 21

# Getting to know a model takes longer than explaining a row, so it is done once.
_known: "weakref.WeakKeyDictionary[Fitted, dict[tuple[str, ...], Method]]" = (
    weakref.WeakKeyDictionary()
)


class _Found(NamedTuple):
    """For each row: its reasons' axes and bounds, its change, and its contributions."""

    ranked: Ints
    low: Floats | None
    high: Floats | None
    values: Floats
    would: Ints
    pairs: Ints
    baseline: Floats
    parts: Floats | None


class Explainer:
    """Explains a fitted model's decisions, one batch of rows after another.

    The options are those of the estimators' `explain`.
    """

    def __init__(
        self,
        fitted: Fitted,
        toward: Label | None = None,
        fixed: Iterable[Any] | str | None = None,
        wording: Any = None,
        effort: str = "normal",
        contributions: bool = False,
    ) -> None:
        self.fitted, decisions = fitted, fitted.policy.costs.decisions
        if effort not in EFFORTS:
            raise InputError(Keyword("effort"), f" is {quote(effort)}. Use {listing(EFFORTS)}.")
        (wanted,) = [-1] if toward is None else match_labels([toward], decisions)
        if wanted is None:
            raise InputError(
                Keyword("toward"),
                f" is {quote(toward)}, but the decisions are {listing(decisions)}.",
            )
        one = isinstance(fixed, str) or not isinstance(fixed, Iterable | None)
        self._fixed = [
            spelling(name) for name in ([fixed] if one else [] if fixed is None else fixed)
        ]
        self._wanted, self._wording, self._thorough = wanted, wording, effort == "high"
        self._contributions = contributions
        self.options = {
            "toward": toward,
            "fixed": self._fixed,
            "wording": wording,
            "effort": effort,
            "contributions": contributions,
        }

    def kinds(self, X: TableLike) -> dict[str, str]:
        """Check the options, and say if each column for X's rows is text, a label or a number."""
        fitted = _deciding(self.fitted)
        axes = _axes(fitted, X, _amounts(fitted, X, None))
        self._settle(fitted, X, axes)
        kinds = {"decision": "label"} | {f"reason_{at + 1}": "text" for at in range(N_REASONS)}
        kinds |= {"would_change": "text", "would_decide": "label", "changes": "text"}
        kinds |= {"why": "text", "runner_up": "label", "runner_up_cost": "number"}
        if self._contributions:
            kinds |= {"for_class": "label", "against_class": "label", "baseline": "number"}
            kinds |= {f"from_{axes[at].name}": "number" for at in _credited(axes)}
        return kinds

    def __call__(
        self,
        X: TableLike,
        row_costs: RowCostsLike = None,
        capacity: Any = None,
        periods: Ints | None = None,
        made: Decisions | None = None,
    ) -> NamedColumns:
        """Return the columns that `explain` describes. A caller may have `made` the decisions."""
        fitted = self.fitted
        if periods is not None:
            made = made or fitted.decide(X, row_costs, capacity, periods=periods)
            groups = period_rows(periods)
            each = [
                self(take_rows(X, x), take_costs(row_costs, x), capacity, made=made.take(x))
                for x in groups
            ]
            order = np.concatenate(groups).argsort()
            return {name: _stacked([x[name] for x in each])[order] for name in each[0]}
        deciding = _deciding(fitted) if row_costs is None else fitted
        amounts = _amounts(deciding, X, row_costs)
        known = _known.setdefault(fitted, {})
        key = (*amounts, "", *map(str, score_names(deciding, X)))
        axes = known[key].axes if key in known else _axes(deciding, X, amounts)
        wording, movable = self._settle(deciding, X, axes)
        probe = Probe(deciding, axes, X, row_costs)
        made = made or fitted.decide(probe.batch, row_costs, capacity)
        free = replace(made, labels=fitted.decisions[made.wanted], index=made.wanted)
        method = known[key] if key in known else known.setdefault(key, choose_method(probe))
        unlimited = free if deciding is fitted else deciding.decide(probe.batch)
        now = _answer(probe, made.index, unlimited, capacity)
        found = self._study(method, probe, now, movable)
        writer, decisions = Writer(probe, wording), fitted.policy.costs.decisions
        names = texts([*(wording.value("decision", x) for x in decisions), None])
        reasons = writer.reasons(found.ranked, found.low, found.high)
        reasons = _with_first(reasons, _general(probe, now, found, reasons[0]))
        if (displaced := made.index != free.index).any():
            full = "there was no place left for " + names
            reasons = _with_first(reasons, full.gather(np.where(displaced, free.index, -1)))
        condition, as_json = writer.changes(found.values)
        start = "the decision would be " + names + " if "
        columns: NamedColumns = {
            "decision": label_column(fitted.decisions, made.index),
            **{f"reason_{at + 1}": reason for at, reason in enumerate(reasons)},
            "would_change": start.gather(found.would) + condition,
            "would_decide": label_column(fitted.decisions, found.would),
            "changes": as_json,
            **Notes(fitted, row_costs)(X, made, free.index, capacity),
        }
        if found.parts is not None:
            columns |= {
                "for_class": label_column(fitted.classes, found.pairs[:, 0]),
                "against_class": label_column(fitted.classes, found.pairs[:, 1]),
                "baseline": found.baseline,
            }
            columns |= {f"from_{axes[at].name}": found.parts[:, at] for at in _credited(axes)}
        return columns

    def _study(self, method: Method, probe: Probe, now: Reply, movable: Bools) -> _Found:
        """Find every row's reasons and change, in blocks that stay in cache."""

        def study(rows: Ints) -> _Found:
            changes = Changes(probe, rows, now[rows], self._wanted, movable)
            found = method.study(changes, self._thorough, self._contributions)
            low, high = found.bounds or (None, None)
            return _Found(
                found.ranked(N_REASONS),
                low,
                high,
                changes.values,
                changes.made,
                found.pairs,
                found.baseline,
                found.parts if self._contributions else None,
            )

        (n, n_classes), grown = now.proba.shape, probe.fitted.grown
        size = min(_BLOCK_ROWS, _BLOCK_CELLS // max(len(probe.axes), n_classes**2 // 8, 1))
        blocks = np.array_split(np.arange(n), n // max(size, 256) + 1)
        threads = count_threads(grown.n_jobs) if isinstance(grown, Forest) else 1
        each = zip(*map_threads(study, blocks, threads), strict=True)
        joined: list[Any] = [None if x[0] is None else np.concatenate(x) for x in each]
        return _Found(*joined)

    def _settle(
        self, fitted: Fitted, X: TableLike, axes: Sequence[Axis]
    ) -> tuple[Vocabulary, Bools]:
        """Hold the options against the columns, and return the words and the axes that may move."""
        columns = _columns(fitted, X, axes)
        if unknown := [name for name in self._fixed if name not in columns]:
            raise InputError(
                Keyword("fixed"),
                f" names {listing(unknown)}, but the columns are {listing(columns)}.",
            )
        # A column that is both a category and an amount could not change as one.
        counts = Counter(names := [axis.name for axis in axes])
        movable = np.array([x not in self._fixed and counts[x] == 1 for x in names], dtype=bool)
        return Vocabulary(self._wording, columns, fitted.policy.costs.decisions), movable


def _stacked(parts: list[Any]) -> Any:
    return pl.concat(parts) if isinstance(parts[0], pl.Series) else np.concatenate(parts)


def _general(probe: Probe, now: Reply, found: _Found, first: pl.Series) -> pl.Series | None:
    """Return a reason that names no column, for the rows that need one."""
    fitted = probe.fitted
    if fitted.grown is not None or _credited(probe.axes):
        words = texts([None, "nothing in this case speaks enough for another decision"])
        return words.gather(first.is_null().cast(pl.UInt32)) if first.has_nulls() else None
    named = found.pairs[:, 0]
    starts = [f"the probability of {printable(spelling(x))} is " for x in fitted.classes.tolist()]
    return texts(starts).gather(named) + figures(100 * now.proba[range(len(named)), named], 3) + "%"


def _credited(axes: Sequence[Axis]) -> list[int]:
    """List the axes that the probabilities were learnt from."""
    return [at for at, axis in enumerate(axes) if axis.place >= 0]


def _deciding(fitted: Fitted) -> Fitted:
    """Return the costhull model that makes the decisions in another's place, or else that one."""
    if (own := find_fitted(fitted.proxy)) is None:
        return fitted
    same = own.policy.costs.decisions == fitted.policy.costs.decisions
    same &= own.policy.classes == fitted.policy.classes
    return replace(own, steps=fitted.steps, reference=fitted.reference) if same else fitted


def _amounts(fitted: Fitted, X: TableLike, row_costs: RowCostsLike) -> tuple[str, ...]:
    """Name the columns of X that the decisions depend on, beside the probabilities."""
    policy, frame = fitted.policy, as_frame(X)
    totals = {result.constraint.total for result in policy.constraints}
    names = [x for x in policy.columns if row_costs is None or x in totals]
    return tuple(x for x in names if frame is not None and x in frame.columns)


def _axes(fitted: Fitted, X: TableLike, amounts: Sequence[str]) -> list[Axis]:
    if fitted.grown is None and hasattr(X, "tocsr"):
        return []
    axes = find_axes(fitted, amounts)
    if scores := score_names(fitted, X):
        axes.append(Axis(Feature(scores[0], "number"), -1, np.linspace(1e-4, 1 - 11e-4, 21), None))
    return axes


def _columns(fitted: Fitted, X: TableLike, axes: Sequence[Axis]) -> dict[str, Sequence[Label]]:
    """Return every column that the user might name, with its known values."""
    frame, grown = as_frame(X), fitted.grown
    features = [*(() if grown is None else grown.schema.features), *(x.feature for x in axes)]
    known = {x.name: (False, True) if x.kind == "boolean" else x.categories for x in features}
    return known | {
        x: () for x in map(spelling, [] if frame is None else frame.columns) if x not in known
    }


def _answer(probe: Probe, made: Ints, free: Decisions, capacity: Any) -> Reply:
    """Return the answer for the batch as it is, and tell the probe of any capacity."""
    X = probe.fitted.prepare(probe.batch)
    if capacity is not None:
        policy, places = beside_capacity(probe.fitted.policy, capacity, len(free.index))
        probe.places = Places(policy)
        alone = probe.answer(X, free, probe.row_costs)
        probe.places = Places.of(policy, places, made, alone.made, alone.expected)
    return replace(probe.answer(X, free, probe.row_costs), made=made)


def _with_first(reasons: list[pl.Series], first: pl.Series | None) -> list[pl.Series]:
    """Put a reason before the others, in the rows that have one."""
    if first is None:
        return reasons
    moved = first.is_not_null()
    return [new.zip_with(moved, old) for new, old in zip([first, *reasons], reasons, strict=False)]
