"""What each contestant would cost, over draws of the costs, the class shares and the rows.

Rows are resampled by the Bayesian bootstrap (Rubin, 1981), alike for every contestant. A sum of
its weights is one gamma variable, so rows that behave alike in every draw can be merged exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from costhull._progress import track
from costhull._types import Array, Bools, Floats, Ints
from costhull.decisions import Constraint
from costhull.evaluation.comparison._uncertainty import Scenarios

# A bootstrap never shows a mistake that the rows lack, so one lucky row would decide a contest.
# Each contestant is therefore given half a row of each class on which it alone makes the worst one.
# As in `evaluate`, that is among the decisions that it has made, or any if it has made only one;
# and the single decision, which is known for every row, gets none.
_UNSEEN_ROWS = 0.5


@dataclass(frozen=True, eq=False)
class Entry:
    """One contestant, in the positions of the costs' classes and decisions.

    Attributes
    ----------
    decided : each row's decision today.
    proba : (rows, classes) under today's shares, if it can decide again under other costs.
    scores : (rows, classes) by which it ranks the rows, if it does.
    constant : whether it makes one decision by design.
    even : `proba` as it would be if the classes were equally common.
    redone : what a capacity would change in it under other costs.
    learnt_on : for probabilities that were given as such, the class shares that they assume.
    deciders : for each run of rows, its costhull model or None, that model's X, and its size.
    """

    decided: Ints
    proba: Floats | None = None
    scores: Floats | None = None
    n_rules: int | None = None
    constraints: tuple[Constraint, ...] = ()
    constant: bool = False
    even: Floats | None = None
    redone: str | None = None
    learnt_on: Floats | None = None
    deciders: tuple[tuple[Any, Any, int], ...] = ()

    def take(self, rows: Ints) -> "Entry":
        """Return what `simulate` needs of some rows."""
        proba = None if self.proba is None else self.proba[rows]
        return Entry(self.decided[rows], proba, constant=self.constant)

    def joined(self, parts: Sequence["Entry"]) -> "Entry":
        """Return this entry with the rows of the `parts`, end to end."""
        columns: dict[str, Any] = {}
        for name in ("decided", "proba", "scores", "even"):
            arrays = [vars(part)[name] for part in parts]
            whole = vars(self)[name] is not None and all(x is not None for x in arrays)
            columns[name] = np.concatenate(arrays) if whole else None
        return replace(self, **columns, deciders=sum((part.deciders for part in parts), ()))


@dataclass(frozen=True, eq=False)
class Resampled:
    """Rows: each one's class, weight, and the number of independent cases that it stands for.

    `cases` is None if the rows cannot be resampled. Rows of one `cluster` are resampled together.
    `cells` is (classes, decisions), or has a first axis if the costs differ by row.
    """

    actual: Ints
    weights: Floats
    cases: Floats | None
    cells: Floats
    cluster: Ints | None = None

    def pieces(self, rows: Ints, part: Floats) -> "Resampled":
        """Return these parts of these rows."""
        return Resampled(
            self.actual[rows],
            self.weights[rows] * part,
            None if self.cases is None else self.cases[rows] * part,
            self.cells if self.cells.ndim == 2 else self.cells[rows],
            None if self.cluster is None else self.cluster[rows],
        )


@dataclass(frozen=True, eq=False)
class Draws:
    """Costs per row. `frozen` and `remade` are (2, draws, entries): rows as they are, resampled."""

    today: Floats
    today_resampled: Floats
    frozen: Floats
    remade: Floats

    @classmethod
    def join(cls, parts: Sequence["Draws"]) -> "Draws":
        """Put side by side the outcomes of contestants that were measured on different rows."""
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(values, axis=-1) for values in fields))

    def take(self, entries: Sequence[int]) -> "Draws":
        """Return the outcomes of the entries at these positions."""
        return Draws(*(values[..., entries] for values in vars(self).values()))


def simulate(
    sample: Resampled, entries: Sequence[Entry], scenarios: Scenarios, rng: np.random.Generator
) -> Draws:
    n_draws, c, n_decisions = scenarios.scale.shape
    ratios = scenarios.ratios
    movable = np.array([_may_change(entry, sample.cells, scenarios) for entry in entries])
    first, group = _merge(sample, entries, np.logical_or.reduce(movable))
    actual, rows = sample.actual[first], np.arange(len(first))
    mass = np.bincount(group, sample.weights).astype(np.float64)
    cases = None if sample.cases is None else np.bincount(group, sample.cases).astype(np.float64)
    cluster = None if sample.cluster is None else sample.cluster[first]
    by_row = sample.cells.ndim == 3
    options = sample.cells[first, actual] if by_row else sample.cells[actual]
    decided = np.array([entry.decided[first] for entry in entries])
    paid_today, cell_today = options[rows, decided], actual * n_decisions + decided
    moves = []
    for at, entry in enumerate(entries):
        loose = np.flatnonzero(movable[at, first])
        if entry.proba is not None and len(loose):
            cells = sample.cells[first[loose]] if by_row else sample.cells
            moves.append((at, loose, entry.proba[first[loose]], cells))

    class_mass = np.bincount(actual, mass, c)
    typical = np.zeros((c, n_decisions))
    np.add.at(typical, actual, options * mass[:, None])
    typical /= np.maximum(class_mass, 1e-300)[:, None]
    class_cases = np.bincount(actual, cases, c).clip(1)
    possible = np.array([_possible(entry, n_decisions) for entry in entries])[:, None]

    def weigh(values: Floats, shares: Floats | None) -> Floats:
        if shares is None:
            return np.asarray(values / values.sum())
        return np.asarray(values * (shares / np.bincount(actual, values, c).clip(1e-300))[actual])

    def unseen(luck: Floats, cells: Floats, shares: Floats | None) -> Floats:
        shares = class_mass / class_mass.sum() if shares is None else shares
        least = np.where(possible, cells, np.inf).min(axis=2)
        most = np.where(possible, cells, -np.inf).max(axis=2)
        return np.asarray((luck * (most - least)) @ (shares / class_cases))

    today = np.empty((n_draws, len(entries)))
    frozen, remade = np.empty((2, 2, n_draws, len(entries)))
    for draw in track(range(n_draws), "Drawing costs and rows", n_draws):
        scale, shift = scenarios.scale[draw], scenarios.shift[draw]
        shares = None if scenarios.drawn_shares is None else scenarios.drawn_shares[draw]
        resampled, luck = mass, np.zeros((len(entries), c))
        if cases is not None:
            resampled = mass * _bootstrap(cases, cluster, rng)
            luck = rng.standard_gamma(_UNSEEN_ROWS, luck.shape) - _UNSEEN_ROWS
        today[draw] = paid_today @ weigh(resampled, scenarios.shares)
        today[draw] += unseen(luck, typical, scenarios.shares)
        weights = np.array([weigh(mass, shares), weigh(resampled, shares)])
        paid = paid_today * scale.take(cell_today) + shift.take(cell_today)
        frozen[:, draw] = weights @ paid.T
        for at, loose, proba, cells in moves:
            true = (cells * scale + shift) * ratios[draw, :, None]
            chosen = (np.einsum("ra,rad->rd", proba, true) if by_row else proba @ true).argmin(
                axis=1
            )
            cell = actual[loose] * n_decisions + chosen
            paid[at, loose] = options[loose, chosen] * scale.take(cell) + shift.take(cell)
        remade[:, draw] = weights @ paid.T
        extra = unseen(luck, typical * scale + shift, shares)
        frozen[1, draw] += extra
        remade[1, draw] += extra
    return Draws(paid_today @ weigh(mass, scenarios.shares), today, frozen, remade)


def _possible(entry: Entry, n_decisions: int) -> Bools:
    """Return the decisions that an unseen row might get."""
    made = np.bincount(entry.decided, minlength=n_decisions) > 0
    return np.asarray(made | (made.sum() == 1 and not entry.constant))


def _bootstrap(cases: Floats, cluster: Ints | None, rng: np.random.Generator) -> Floats:
    if cluster is not None:
        return np.asarray(rng.standard_exponential(int(cluster.max()) + 1)[cluster])
    return np.asarray(rng.standard_gamma(cases) / np.maximum(cases, 1e-300))


def _may_change(entry: Entry, cells: Floats, scenarios: Scenarios) -> Bools:
    """Find the rows whose decision some draw might change, by a bound over all the draws."""
    movable = np.full(len(entry.decided), entry.proba is not None and scenarios.vary)
    if entry.proba is None or not scenarios.vary or cells.ndim == 3:
        return movable
    drawn = (cells * scenarios.scale + scenarios.shift) * scenarios.ratios[:, :, None]
    for decision in np.unique(entry.decided):
        rows = np.flatnonzero(entry.decided == decision)
        least_extra = (drawn - drawn[:, :, [decision]]).min(axis=0)
        movable[rows] = (entry.proba[rows] @ least_extra < 0).any(axis=1)
    return movable


def _merge(sample: Resampled, entries: Sequence[Entry], movable: Bools) -> tuple[Ints, Ints]:
    """Return a first row for each group of rows that behave alike, and each row's group."""
    if sample.cells.ndim == 3:
        return np.arange(len(movable)), np.arange(len(movable))
    keys: list[Array] = [sample.actual, *(entry.decided for entry in entries)]
    if sample.cluster is not None:
        keys.append(sample.cluster)
    elif sample.cases is not None:
        keys.append(sample.weights / np.maximum(sample.cases, 1e-300))
    # Rows that may move are alike only if every contestant gives them the same probabilities.
    keys += [entry.proba * movable[:, None] for entry in entries if entry.proba is not None]
    table = np.ascontiguousarray(np.column_stack(keys), dtype=np.float64)
    packed = table.view(np.dtype((np.void, table.shape[1] * table.itemsize)))[:, 0]
    _, first, group = np.unique(packed, return_index=True, return_inverse=True)
    return first, group
