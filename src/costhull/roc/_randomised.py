"""Linear programmes over randomised labellings.

The variables are each leaf's share of each label, then the c × c rates that those give, then any
that a question adds. `leaf_rates[l, a]` is the share of class a that falls in leaf l. A basic
solution randomises no more leaves than the question has conditions.
"""

import numpy as np
from scipy import sparse

from costhull._errors import InputError
from costhull._types import Floats
from costhull.roc._solver import INF, Programme

MAX_COEFFICIENTS = 5_000_000


class _Labels:
    """Conditions `lower <= on_rates @ rates + (added columns) <= upper` on a labelling."""

    def __init__(self, leaf_rates: Floats, on_rates: Floats, lower: Floats, upper: Floats) -> None:
        n, c = self.shape = leaf_rates.shape
        if np.count_nonzero(leaf_rates) * c > MAX_COEFFICIENTS:
            raise InputError(
                f"{n:,} leaves of {c} classes are too many to solve for: leaves × classes² may be "
                f"at most {MAX_COEFFICIENTS:,}. Grow a smaller tree, with min_samples_leaf."
            )
        fixed = np.concatenate([np.ones(n), np.zeros(c * c)])
        self.n_fixed = len(fixed)
        self.programme = Programme([*fixed, *lower], [*fixed, *upper], large=n * c > 3000)
        # Rates are scaled by the number of leaves, to keep the coefficients near 1.
        blocks = [
            [sparse.kron(sparse.eye_array(n), np.ones((1, c))), None],
            [
                sparse.kron(sparse.csr_array(n * leaf_rates.T), sparse.eye_array(c)),
                -n * sparse.eye_array(c * c),
            ],
            [None, sparse.csr_array(on_rates)],
        ]
        self.programme.add_columns(sparse.block_array(blocks))

    def add_columns(self, block: Floats, lower: float) -> None:
        """Add columns to the conditions, and minimise their sum."""
        padded = sparse.vstack([sparse.csr_array((self.n_fixed, block.shape[1])), block])
        self.programme.add_columns(padded, cost=1, lower=lower)

    def shares(self, values: Floats) -> Floats:
        shares = values[: self.shape[0] * self.shape[1]].reshape(self.shape)
        shares = np.where(shares > 1e-11, shares, 0)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def then_minimise(self, values: Floats, prices: Floats) -> Floats:
        """Keep the added columns at their optimum, and break ties by `prices` on the rates."""
        highs, (n, c) = self.programme.highs, self.shape
        added = np.arange(n * c + c * c, len(values), dtype=np.int32)
        highs.addRow(-INF, values[added].sum() + 1e-11, len(added), added, np.ones(len(added)))
        changed = np.arange(n * c, len(values), dtype=np.int32)
        scaled = prices.ravel() / (np.abs(prices).max() or 1)
        highs.changeColsCost(len(changed), changed, np.append(scaled, np.zeros(len(added))))
        highs.setOptionValue("solver", "simplex")
        highs.setOptionValue("simplex_strategy", 4)  # Primal, since the basis is still feasible.
        solution = self.programme.solve()
        return self.shares(values if solution is None else solution[0])


def _mistakes(c: int) -> Floats:
    """Return the rows that pick each kind of mistake from the flattened rates."""
    return np.eye(c * c)[~np.eye(c, dtype=bool).ravel()]


def nearest(leaf_rates: Floats, point: Floats) -> tuple[float, Floats, Floats]:
    """Minimise the largest excess over `point`. Return it, the shares, and the axes' weights."""
    pick = _mistakes(leaf_rates.shape[1])
    labels = _Labels(leaf_rates, pick, np.full(len(point), -INF), point)
    labels.add_columns(-np.ones((len(point), 1)), lower=-INF)
    values, multipliers = labels.programme.optimum()
    shares = labels.shares(values)
    gap = float((pick @ (leaf_rates.T @ shares).ravel() - point).max())
    return gap, shares, np.maximum(-multipliers[labels.n_fixed :], 0)


def along(leaf_rates: Floats, ray: Floats) -> Floats | None:
    """Minimise t such that the rates of mistakes are at most t × `ray`, if any t will do."""
    c = leaf_rates.shape[1]
    labels = _Labels(leaf_rates, _mistakes(c), np.full(len(ray), -INF), np.zeros(len(ray)))
    labels.add_columns(-ray[:, None] / ray.max(), lower=0)
    solution = labels.programme.solve()
    return None if solution is None else labels.then_minimise(solution[0], 1 - np.eye(c))


def to_profile(leaf_rates: Floats, profile: Floats, prices: Floats) -> Floats:
    """Come as near as can be to dividing each class's mistakes as `profile`, then cheaply."""
    c = leaf_rates.shape[1]
    pick = _mistakes(c)
    same_class = np.kron(np.eye(c), np.ones((c - 1, c - 1)))
    excess = pick - (pick @ profile.ravel())[:, None] * (same_class @ pick)
    labels = _Labels(leaf_rates, excess, np.full(len(pick), -INF), np.zeros(len(pick)))
    labels.add_columns(-np.eye(len(pick)), lower=0)
    return labels.then_minimise(labels.programme.optimum()[0], prices)
