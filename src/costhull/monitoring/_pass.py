"""The one pass over the rows. All that it keeps is of a bounded size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import InputError, listing
from costhull._inputs import as_vector, count_rows, factorize, is_missing
from costhull._progress import track
from costhull._types import Array, ColumnLike, Floats, Ints, Label, TableLike
from costhull.costs import match_labels, regrets_of
from costhull.data.rows import Batch, Cut, Levels, RowSource, is_lazy, number_periods, scale_weights
from costhull.decisions import (
    Constraint,
    Decisions,
    Policy,
    bids,
    losses,
    period_rows,
    share_places,
)
from costhull.model import Drift, Fitted
from costhull.monitoring._sample import Reservoir
from costhull.monitoring._sums import Sums


@dataclass(frozen=True, eq=False)
class Seen:
    """What some batches hold. `by_time` has a part for each of `times`, or else one."""

    n_rows: int
    n_outcomes: int
    drift: Drift
    sample: Reservoir
    by_rule: Sums | None
    by_decision: Sums
    times: Levels
    by_time: Sums


@dataclass(frozen=True, eq=False)
class Watch:
    """How rows are looked at. A `capacity` holds in each `period`, and needs them in one batch."""

    model: Fitted
    counts: bool
    constraints: tuple[Constraint, ...]
    capacity: Any = None
    period: str | None = None

    def over(self, rows: RowSource[Batch]) -> Seen | None:
        """Go through the rows. Return None if there are none."""
        if is_lazy(rows):
            return rows.numbered().reduce(self._in_partition, _join)  # type: ignore[attr-defined, no-any-return]
        start = 0

        def in_turn(batch: Batch) -> Seen | None:
            nonlocal start
            start += (n_rows := len(batch.y))
            return self._look(batch, start - n_rows)

        return _join(track(rows.map(in_turn), "Monitoring", 0))

    def _in_partition(self, numbered: tuple[int, Batch]) -> Seen | None:
        return self._look(numbered[1], numbered[0] * 1_000_000_007)

    def _look(self, batch: Batch, start: int) -> Seen | None:
        model, policy, X = self.model, self.model.policy, batch.X
        if not (n := len(batch.y)):
            return None
        c, k = policy.true_costs.values.shape
        actual, weights = _outcomes(batch.y, policy.classes), batch.weights()
        if self.counts:
            scale_weights(weights, counts=True)
        drift, leaves = Drift.of(model, X, batch.units), model.leaves(X)
        counted_rows = n, int(np.count_nonzero(actual < c))
        periods = None if self.capacity is None else number_periods(batch.time, self.period, n)
        equal = periods is None or (weights == (1 if self.counts else weights[0])).all()
        answer = model.decide(X, batch.row_costs, self.capacity if equal else None, leaves, periods)
        if periods is not None and not equal:
            at, weights, made = self._by_weight(batch, answer, periods)
            batch, actual, answer = (
                batch.take(at, weights),
                actual[at],
                replace(answer.take(at), index=made),
            )
            X, n, leaves = batch.X, len(at), None if leaves is None else leaves[at]
        times = Levels()
        moment: Ints = np.zeros(n, dtype=np.intp)
        if batch.time is not None:
            moment = _stretches(times := Levels.of(batch.time), batch.time)
        cells, decided = policy.cells(X, batch.row_costs), answer.index
        columns = _priced(answer.proba, cells, decided, actual, weights, self.counts)
        n_times = max(len(times.rows), 1)

        def crossed(key: Ints, size: int, values: Floats) -> Floats:
            found = np.bincount(moment * size + key, values, n_times * size)
            return found.reshape(n_times, size).astype(np.float64)

        by_decision = Sums.of(decided, k, columns)
        by_time = (
            Sums.of(moment, n_times, columns)
            if n_times > 1
            else by_decision.regrouped(np.zeros(k, np.intp), 1)
        )
        parts = [counted(x, policy, X, actual, decided) for x in self.constraints]
        by_time.arrays.update(
            by_decision=crossed(decided, k, weights),
            by_class=crossed(actual, c + 1, weights),
            class_regret=crossed(actual, c + 1, columns["regret"]),
            limited=np.reshape(
                [np.bincount(moment, weights * x, n_times) for three in parts for x in three],
                (-1, 3, n_times),
            )
            .transpose(2, 0, 1)
            .astype(np.float64),
        )
        by_rule = None
        if model.rules is not None and leaves is not None:
            by_rule = Sums.of(model.rules.labelling.rule_of[leaves], model.rules.n_rules, columns)
        kept = replace(batch, y=actual, sample_weight=weights, units=None)
        leaves = np.zeros(n, dtype=np.int32) if leaves is None else leaves
        sample = Reservoir.of(kept, answer.proba, decided, leaves, start)
        return Seen(*counted_rows, drift, sample, by_rule, by_decision, times, by_time)

    def _by_weight(
        self, batch: Batch, answer: Decisions, periods: Ints
    ) -> tuple[Ints, Floats, Ints]:
        """Give places by weight, as `evaluate` does. Return each piece's row, weight and decision.

        Only a row that counts several cases is cut, where the places end.
        """
        policy, weights = self.model.policy, batch.weights()
        shares = np.eye(len(policy.costs.decisions))[answer.index]
        for rows in period_rows(periods):
            # Of rows that lose equally, the last moves first.
            if not len(rows := rows[weights[rows] > 0][::-1]):
                continue
            own, made, sizes = batch.take(rows, weights[rows]), answer.take(rows), weights[rows]
            n_cases = round(sizes.sum()) if self.counts else len(rows)
            offer = made.proba, policy.cells(own.X, own.row_costs), made.index
            expected, choice, places = bids(policy, *offer, self.capacity, n_cases, own.X)
            sizes = sizes * (n_cases / sizes.sum())
            shares[rows] = share_places(losses(expected, choice), choice, sizes, places)
        if not self.counts:
            return np.arange(len(weights)), weights, shares.argmax(axis=1)
        at, decided = np.nonzero(shares)
        return at, np.round(weights[at] * shares[at, decided]), decided


def no_outcomes(X: TableLike) -> Floats:
    """Return the y of rows whose outcomes are not known."""
    return np.full(count_rows(X), np.nan)


def paid(cells: Floats, decided: Ints) -> Floats:
    """Return what each row's decision costs under each class (rows, classes)."""
    if cells.ndim == 2:
        return np.ascontiguousarray(cells.T).take(decided, axis=0)
    return np.asarray(cells[np.arange(len(decided)), :, decided])


def _outcomes(y: ColumnLike, classes: tuple[Label, ...]) -> Ints:
    """Return each row's position among the classes, or their number if it has no outcome."""
    if isinstance(y, pl.Series) and y.dtype == pl.String:
        # A file's text is numbered without making a Python object of every cell.
        distinct = y.unique().drop_nulls()
        labels = [*distinct, None]
        codes = y.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    else:
        labels, codes = factorize(as_vector(y, "y"))
    given = [at for at, label in enumerate(labels) if not is_missing(label)]
    found = match_labels([labels[at] for at in given], classes)
    if unknown := [labels[at] for at, place in zip(given, found, strict=True) if place is None]:
        raise InputError(
            f"The outcomes hold the class {listing(sorted(unknown, key=str))}, which the model "
            f"does not know; its classes are {listing(classes)}. Correct the spelling, leave the "
            "cell empty if the outcome is not known yet, or fit again with rows of that class."
        )
    table = np.full(len(labels), len(classes), dtype=np.intp)
    table[given] = np.array(found, dtype=np.intp)
    return np.asarray(table[codes])


def _stretches(levels: Levels, times: ColumnLike) -> Ints:
    return Cut(levels.name, (), levels.low, levels.high, True).assign(times)


def _priced(
    proba: Floats, cells: Floats, decided: Ints, actual: Ints, weights: Floats, counts: bool
) -> dict[str, Array]:
    """Return each row's part in the `Sums`."""
    costs, regrets = paid(cells, decided), paid(regrets_of(cells), decided)
    known, c = actual < proba.shape[1], proba.shape[1]
    own = np.arange(len(actual)) * c + actual * known
    cost, expected = costs.take(own), np.einsum("rc,rc->r", proba, costs)
    expected_regret = np.einsum("rc,rc->r", proba, regrets)
    spread = np.einsum("rc,rc,rc->r", proba, costs, costs) - expected**2
    rows, units = (weights, weights) if counts else (np.sign(weights), weights**2)
    known_weight, known_units = weights * known, units * known
    return {
        "rows": rows,
        "weight": weights,
        "units": units,
        "expected": weights * expected,
        "expected_regret": weights * expected_regret,
        "known_rows": rows * known,
        "known_weight": known_weight,
        "known_units": known_units,
        "known_expected": known_weight * expected,
        "known_expected_regret": known_weight * expected_regret,
        "cost": known_weight * cost,
        "regret": known_weight * regrets.take(own),
        "unit_cost": known_units * cost,
        "squares": known_units * cost**2,
        "expected_spread": known_units * spread.clip(0),
    }


def counted(
    limit: Constraint, policy: Policy, X: TableLike, actual: Ints, decided: Ints
) -> tuple[Array, Array, Array]:
    """Return each row's part in a constraint's figure, its square, and whether it counts."""
    classes, decision = limit.cells(policy.classes, policy.costs.decisions)
    of_class, made = np.append(classes, limit.actual is None)[actual], decided == decision
    if limit.total is not None:
        values = limit.amounts(X) * limit.per * made
        return values, values**2, of_class
    among = made & (actual < len(classes)) if limit.precision else of_class
    return of_class & made, of_class & made, among


def _join(parts: Iterable[Seen | None]) -> Seen | None:
    total = None
    for part in parts:
        if total is None or part is None:
            total = total or part
            continue
        pair, times = (total, part), Levels.join([total.times, part.times])
        by_time = [x.by_time for x in pair]
        if n_times := len(times.rows):
            by_time = [x.by_time.regrouped(_stretches(times, x.times.low), n_times) for x in pair]
        total = Seen(
            total.n_rows + part.n_rows,
            total.n_outcomes + part.n_outcomes,
            Drift.join(x.drift for x in pair),
            Reservoir.join([x.sample for x in pair]),
            total.by_rule and part.by_rule and Sums.added([total.by_rule, part.by_rule]),
            Sums.added([x.by_decision for x in pair]),
            times,
            Sums.added(by_time),
        )
    return total
