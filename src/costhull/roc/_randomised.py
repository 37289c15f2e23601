"""Linear programmes over randomised labellings.

`leaf_rates[l, a]` is the share of class a that falls in leaf l. Every leaf starts with one label,
and a variable moves a share of it to another. A large tree starts with the moves that a smoothed
dual finds close, and another enters only when the prices favour it (column generation).
A basic solution randomises no more leaves than the question has conditions.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from costhull._errors import InputError
from costhull._types import Bools, Floats
from costhull.roc._solver import INF, LinearProgramme

MAX_SIZE = 5_000_000
# A tree with no more leaves than this has every move from the start.
_SMALL = 200
# Each smoothing of the dual, as a share of the spread of a leaf's costs.
_BLURS = (0.1, 0.02, 4e-3, 1e-3, 2e-4, 5e-5)


@dataclass(frozen=True, eq=False)
class _Question:
    """Minimise sum(t), such that `on_rates @ rates - relief @ t <= upper` and `t >= least`.

    Ties go to the lowest `prices` on the rates. The first guess charges `penalty` for t instead.
    """

    on_rates: Floats
    relief: Floats
    upper: Floats
    least: float
    prices: Floats
    penalty: float = 1000.0


class _Labels:
    """The columns are the c × c rates, t, and the moves. The first rows define the rates."""

    def __init__(self, leaf_rates: Floats, question: _Question) -> None:
        n, c = leaf_rates.shape
        if n * c * c > MAX_SIZE:
            raise InputError(
                f"{n:,} leaves of {c} classes are too many to solve for: leaves × classes² may be "
                f"at most {MAX_SIZE:,}. Grow a smaller tree, with min_samples_leaf."
            )
        # Scaling by the number of leaves keeps the coefficients near 1.
        self.mass, self.c = n * leaf_rates, c
        guess = (
            np.eye(c)[leaf_rates.argmax(axis=1)] + 1
            if n <= _SMALL
            else _guess(leaf_rates, question)
        )
        self.start, self.question = guess.argmax(axis=1), question
        self.allowed: Bools = np.eye(c, dtype=bool)[self.start]
        given = (self.mass.T @ self.allowed).ravel()
        floor = np.full(len(question.upper), -INF)
        self.programme = LinearProgramme([*given, *floor], [*given, *question.upper])
        # The primal simplex, since new moves and new objectives leave the basis feasible.
        self.programme.highs.setOptionValue("simplex_strategy", 4)
        self.programme.add_columns(np.vstack([n * np.eye(c * c), question.on_rates]), lower=-INF)
        relief = np.vstack([np.zeros((c * c, question.relief.shape[1])), -question.relief])
        self.programme.add_columns(relief, cost=1, lower=question.least)
        self.t = np.arange(c * c, c * c + relief.shape[1], dtype=np.int32)
        self.row_of, self.moves = np.full(n, -1), np.zeros((0, 2), dtype=int)
        self._allow(guess > 1e-3)

    def _allow(self, wanted: Bools) -> None:
        highs, c = self.programme.highs, self.c
        leaves, labels = np.nonzero(wanted & ~self.allowed)
        self.allowed |= wanted
        self.moves = np.vstack([self.moves, np.column_stack([leaves, labels])])
        fresh = np.unique(leaves[self.row_of[leaves] < 0])
        self.row_of[fresh] = highs.getNumRow() + np.arange(len(fresh))
        self.programme.add_rows(np.full(len(fresh), -INF), np.ones(len(fresh)))
        cells = np.arange(c) * c
        rows = [
            cells + labels[:, None],
            cells + self.start[leaves, None],
            self.row_of[leaves, None],
        ]
        values = [-self.mass[leaves], self.mass[leaves], np.ones((len(leaves), 1))]
        places = np.hstack(rows).ravel(), np.repeat(np.arange(len(leaves)), 2 * c + 1)
        shape = highs.getNumRow(), len(leaves)
        self.programme.add_columns(
            sparse.csc_array((np.hstack(values).ravel(), places), shape), upper=1
        )

    def solve(self) -> bool:
        """Add moves until the prices favour no other. Tell whether anything is feasible."""
        while True:
            solution = self.programme.solve()
            if solution is None:
                if self.allowed.all():
                    return False
                self._allow(~self.allowed)
                continue
            self.values, self.multipliers = solution
            merit = self.mass @ self.prices
            gain = np.where(self.allowed, merit, np.inf).min(axis=1) - merit.min(axis=1)
            leaves = np.argsort(-gain)[: max(_SMALL, len(gain) // 20)]
            leaves = leaves[gain[leaves] > 1e-10 * np.abs(merit).max()]
            if not len(leaves):
                return True
            wanted = np.zeros_like(self.allowed)
            wanted[leaves, merit[leaves].argmin(axis=1)] = True
            self._allow(wanted)

    @property
    def prices(self) -> Floats:
        """The costs (classes, labels) under which the solution is a least-cost labelling."""
        return self.multipliers[: self.c**2].reshape(self.c, self.c)

    def shares(self) -> Floats:
        moved = self.values[self.t[-1] + 1 :]
        shares = np.zeros(self.mass.shape)
        shares[tuple(self.moves[: len(moved)].T)] = moved
        shares[np.arange(len(shares)), self.start] = 1 - shares.sum(axis=1)
        shares = np.where(shares > 1e-11, shares, 0)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def break_ties(self) -> Floats:
        """Keep t at its optimum, and return the shares of the lowest price."""
        highs, t = self.programme.highs, self.t
        highs.addRow(-INF, self.values[t].sum() + 1e-11, len(t), t, np.ones(len(t)))
        costs = np.append(self.question.prices, np.zeros(len(t)))
        highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
        self.solve()
        return self.shares()


def _guess(leaf_rates: Floats, question: _Question) -> Floats:
    """Return nearly optimal shares, from the dual with each leaf's minimum made soft."""
    c, sizes = leaf_rates.shape[1], leaf_rates.sum(axis=1)
    mix, relief = (leaf_rates / sizes[:, None].clip(1e-300)).T.copy(), question.relief

    def merits(multipliers: Floats) -> Floats:
        prices = question.prices + (multipliers @ question.on_rates).reshape(c, c)
        return np.asarray(prices.T @ mix)

    def soften(multipliers: Floats, blur: float) -> tuple[Floats, Floats]:
        merit = merits(multipliers)
        lowest = merit.min(axis=0)
        shares = np.exp(np.maximum((lowest - merit) / blur, -40))
        total = shares.sum(axis=0)
        return shares / total, lowest - blur * np.log(total)

    def loss(multipliers: Floats, blur: float) -> tuple[float, Floats]:
        shares, lowest = soften(multipliers, blur)
        excess = question.on_rates @ (shares @ leaf_rates).T.ravel() - question.upper
        return float(multipliers @ question.upper - lowest @ sizes), -excess

    budget = {
        "type": "eq" if question.least < 0 else "ineq",
        "fun": lambda multipliers: question.penalty - multipliers @ relief,
        "jac": lambda _: -relief.T,
    }
    multipliers = np.full(len(relief), min(1.0, question.penalty / relief.sum(axis=0).max()))
    for share in _BLURS:
        blur = share * (float(np.ptp(merits(multipliers), axis=0) @ sizes) / c or 1)
        multipliers = minimize(
            loss,
            multipliers,
            (blur,),
            method="SLSQP",
            jac=True,
            bounds=[(0, question.penalty)] * len(relief),
            constraints=budget,
            options={"maxiter": 100, "ftol": 1e-8},
        ).x
    return np.asarray(soften(multipliers, blur)[0].T)


def _mistakes(c: int) -> Floats:
    """Return the rows that pick each kind of mistake from the flattened rates."""
    return np.eye(c * c)[~np.eye(c, dtype=bool).ravel()]


def nearest(leaf_rates: Floats, point: Floats) -> tuple[float, Floats, Floats]:
    """Minimise the largest excess over `point`. Return it, the shares, and the axes' weights."""
    c, d = leaf_rates.shape[1], len(point)
    question = _Question(_mistakes(c), np.ones((d, 1)), point, -INF, np.zeros((c, c)), d)
    labels = _Labels(leaf_rates, question)
    labels.solve()
    shares = labels.shares()
    gap = float((_mistakes(c) @ (leaf_rates.T @ shares).ravel() - point).max())
    return gap, shares, np.maximum(-labels.multipliers[c * c :][:d], 0)


def along(leaf_rates: Floats, ray: Floats) -> Floats | None:
    """Minimise t such that the rates of mistakes are at most t × `ray`, if any t will do."""
    c, unit = leaf_rates.shape[1], ray[:, None] / ray.max()
    question = _Question(_mistakes(c), unit, 0 * ray, 0, (1 - np.eye(c)) / 100, unit.sum())
    labels = _Labels(leaf_rates, question)
    return labels.break_ties() if labels.solve() else None


def in_proportion(leaf_rates: Floats, parts: Floats, wholes: Floats, prices: Floats) -> Floats:
    """Come as near as can be to making each kind of mistake its part of a whole, then cheaply.

    `parts` has a share for each axis, and `wholes` (axes, axes) marks the axes of its whole.
    """
    pick, d = _mistakes(leaf_rates.shape[1]), len(parts)
    excess, scaled = pick - parts[:, None] * (wholes @ pick), prices / (np.abs(prices).max() or 1)
    labels = _Labels(leaf_rates, _Question(excess, np.eye(d), np.zeros(d), 0, scaled))
    labels.solve()
    return labels.break_ties()
