"""Holding every contestant to the same capacity."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from costhull._errors import InputError, about, advice, quote
from costhull._inputs import count_rows, label_array
from costhull._types import Bools, ColumnLike, Floats, Ints, Label
from costhull.data.rows import Batch, Cut, Levels
from costhull.decisions import prior_weights
from costhull.evaluation._budget_text import budget_name
from costhull.evaluation._models import Answer
from costhull.evaluation._rationing import Rationing, Spent
from costhull.evaluation.comparison._contest import RANDOM
from costhull.evaluation.comparison._entries import Reader
from costhull.evaluation.comparison._folds import Folded
from costhull.evaluation.comparison._simulate import Entry, Resampled
from costhull.roc import Truth


@dataclass(frozen=True, eq=False)
class Capacity:
    """The caps, each row's period and cases, and the cases that each period's caps are for."""

    caps: Any
    period: Ints
    cases: Floats
    whole: Ints

    @classmethod
    def of(
        cls,
        caps: Any,
        table: Truth,
        counted: bool,
        time: ColumnLike | None,
        unit: str | None,
        folded: Folded | None,
    ) -> Self:
        """Find the periods of the rows that are tested."""
        weights = np.ones(len(table.codes)) if table.weights is None else table.weights
        cases = weights if counted else np.sign(weights)
        period: Ints = np.zeros(len(weights), np.intp)
        if time is None and unit is not None:
            raise InputError(advice("{period} cuts the rows by their times, so it needs {time}."))
        if time is not None and count_rows(time) != len(weights):
            raise InputError(f"time has {count_rows(time):,} rows, but y has {len(weights):,}.")
        if time is not None:
            period = Cut.periods(Levels.of(time), unit).assign(time)
        whole = np.bincount(period, cases)
        if folded is not None:
            cases = folded.weights if counted else np.sign(folded.weights)
            period = period[folded.rows]
            if folded.timed and unit is None:
                period, whole = folded.fold, np.bincount(folded.fold, cases)
        return cls(caps, period, cases, whole.round().astype(np.intp))


@dataclass(frozen=True, eq=False)
class Capped:
    """The rows in pieces, so that each contestant makes one decision for each piece.

    Attributes
    ----------
    rows, part : each piece's row, and its share of that row.
    entries, random : the contestants, and the same places given by lot.
    allowed : the single decisions that there is room for.
    """

    rows: Ints
    part: Floats
    entries: dict[Label, Entry]
    random: Entry
    allowed: Bools


def within(
    capacity: Capacity, entries: Mapping[Label, Entry], reader: Reader, sample: Resampled
) -> Capped:
    """Give each contestant's places as `evaluate` would. The policy in use stays as it is."""
    policy, terms, period = reader.policy, reader.terms, capacity.period
    costs, counts, weighty = policy.costs, policy.class_counts, sample.weights > 0
    by_class = (
        np.ones(len(counts)) if policy.priors is None else prior_weights(counts, policy.priors)
    )
    tested = sample.actual[weighty], sample.weights[weighty]
    plan = Rationing.of(capacity.caps, costs, *tested, capacity.whole, by_class)
    plan, spent = replace(plan, tries_others=False), list[Spent]()
    shares = {}
    for name, entry in entries.items():
        if name == terms.current:
            shares[name] = np.eye(len(costs.decisions))[entry.decided]
        else:
            with about(quote(name)):
                shares[name], spent = _decide(plan, entry, reader, sample, capacity)

    sizes, limits = sample.weights * by_class[sample.actual], plan.limits(spent)
    used = {name: _by_period(x, sizes, period) for name, x in shares.items()}
    capped = np.isin(np.arange(len(costs.decisions)), list(plan.caps))
    chances = np.max([x for name, x in used.items() if name != terms.current], axis=0) * capped
    chances /= chances.sum(axis=1, keepdims=True).clip(1)
    rest = reader.constant(~capped | capped.all()).decided[0]
    chances[:, rest] += 1 - chances.sum(axis=1)

    room = ", ".join(
        f"{quote(costs.decisions[at])} {budget_name(x)}" for at, x in plan.caps.items()
    )
    where = " in each period" * bool(period.any())
    terms.notes.append(
        f"The capacity ({room}) is kept{where}, by decisions that are never remade. "
        f"{quote(RANDOM)} gives by lot as many places as the model that used most."
    )
    allowed = np.ones(len(capped), dtype=bool)
    for at, limit in zip(plan.caps, limits, strict=True):
        allowed[at] = limit.holds(1.0)
        own = shares.get(terms.current)
        if own is not None and not limit.holds(np.average(own[:, at], weights=sizes)):
            terms.warn(f"{quote(terms.current)} breaks the capacity of {quote(limit.decision)}.")
    rows, part, (*decided, by_lot) = _pieces([*shares.values(), chances[period]])
    cut = {
        name: Entry(
            made,
            scores=None if entry.scores is None else entry.scores[rows],
            n_rules=entry.n_rules,
            constraints=entry.constraints,
            redone=None if name == terms.current else "would give its places anew",
        )
        for (name, entry), made in zip(entries.items(), decided, strict=True)
    }
    return Capped(rows, part, cut, Entry(by_lot, constant=True), allowed)


def _decide(
    plan: Rationing, entry: Entry, reader: Reader, sample: Resampled, capacity: Capacity
) -> tuple[Floats, list[Spent]]:
    """Return each row's share of each decision, and what the batches came to."""
    policy, n_rows = reader.policy, len(entry.decided)
    proba = entry.proba
    if proba is None:
        # Bare decisions do not rank their rows, so those that ask for a place are all alike.
        shares = policy.shift(policy.class_counts[None] / policy.class_counts.sum())
        proba = np.broadcast_to(shares, (n_rows, shares.shape[1]))
    y, answer = label_array(policy.classes)[sample.actual], Answer(entry.decided, None, proba)
    start, parts, spent = 0, [], list[Spent]()
    for model, X, size in entry.deciders or [(None, reader.X, n_rows)]:
        some, start = np.arange(start, start + size), start + size
        rows = Batch(np.empty((size, 0)) if X is None else X, y[some])
        sizes = sample.weights[some], capacity.cases[some]
        parts.append(
            plan.apply(model, rows, answer.take(some), *sizes, capacity.period[some], spent)
        )
    return np.concatenate(parts), spent


def _by_period(shares: Floats, sizes: Floats, period: Ints) -> Floats:
    sums = np.column_stack([np.bincount(period, sizes * column) for column in shares.T])
    return np.asarray(sums / sums.sum(axis=1, keepdims=True).clip(1e-300))


def _pieces(shares: list[Floats]) -> tuple[Ints, Floats, list[Ints]]:
    """Cut each row wherever a contestant's decision changes.

    Return each piece's row, its share of that row, and each contestant's decisions.
    """
    n_rows = len(shares[0])
    ends = [np.round(np.cumsum(x, axis=1), 12)[:, :-1] for x in shares]
    inner = [(x > 0) & (x < 1) for x in ends]
    rows = np.concatenate([np.arange(n_rows), *(np.nonzero(x)[0] for x in inner)])
    stops = np.concatenate([np.ones(n_rows), *(x[at] for x, at in zip(ends, inner, strict=True))])
    order = np.lexsort((stops, rows))
    rows, stops = rows[order], stops[order]
    starts = np.append(0.0, stops[:-1] % 1)
    rows, starts, stops = (x[stops > starts] for x in (rows, starts, stops))
    return rows, stops - starts, [(x[rows] <= starts[:, None]).sum(axis=1) for x in ends]
