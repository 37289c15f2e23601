"""Holding every contestant to the same capacity."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from costhull._errors import InputError, about, quote
from costhull._inputs import count_rows, label_array
from costhull._types import ColumnLike, Floats, Ints, Label
from costhull.data.rows import Batch
from costhull.decisions import Constraint, period_rows, prior_weights
from costhull.evaluation._budget_text import budget_name
from costhull.evaluation._cutting import find_periods
from costhull.evaluation._models import Answer
from costhull.evaluation._rationing import Rationing, Spent, period_cases
from costhull.evaluation.comparison._entries import Reader
from costhull.evaluation.comparison._folds import Folded
from costhull.evaluation.comparison._simulate import Entry, Resampled
from costhull.roc import Truth


@dataclass(frozen=True, eq=False)
class Capacity:
    """Any caps, each tested row's period and cases, and the cases that a period's caps are for."""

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
        """Find the periods as `evaluate` does."""
        weights = np.ones(len(table.codes)) if table.weights is None else table.weights
        if time is not None and count_rows(time) != len(weights):
            raise InputError(f"time has {count_rows(time):,} rows, but y has {len(weights):,}.")
        tested = (
            [folded.rows[x] for x in period_rows(folded.fold)] if folded and folded.timed else []
        )
        cases = weights if counted else np.sign(weights)
        period, whole = period_cases(find_periods(time, unit, tested), time, cases)
        if folded is not None:
            period, cases = (
                period[folded.rows],
                folded.weights if counted else np.sign(folded.weights),
            )
        return cls(caps, period, cases, whole)


@dataclass(frozen=True, eq=False)
class Capped:
    """The rows in pieces, so that each contestant makes one decision for each piece.

    Attributes
    ----------
    rows, part : each piece's row, and its share of that row.
    entries : the contestants.
    limits : the bounds that the places set on all the rows together.
    """

    rows: Ints
    part: Floats
    entries: dict[Label, Entry]
    limits: list[Constraint]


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

    room = ", ".join(
        f"{quote(costs.decisions[at])} {budget_name(x)}" for at, x in plan.caps.items()
    )
    where = " in each period" * bool(period.any())
    terms.notes.append(f"The capacity ({room}) is kept{where}, by decisions that are never remade.")
    for at, limit in zip(plan.caps, limits, strict=True):
        own = shares.get(terms.current)
        if own is not None and not limit.holds(np.average(own[:, at], weights=sizes)):
            terms.warn(f"{quote(terms.current)} breaks the capacity of {quote(limit.decision)}.")
    rows, part, decided = pieces([*shares.values()])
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
    return Capped(rows, part, cut, limits)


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


def pieces(shares: list[Floats]) -> tuple[Ints, Floats, list[Ints]]:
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
