"""How the folds' models, and the one that is kept, differ on one and the same sample of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Array, Floats, Ints
from costhull.costs import CostMatrix, costs_for_rows, options_of
from costhull.data.rows import Batch
from costhull.evaluation._models import ask
from costhull.model import Classifier, find_fitted

_COMPARED_ROWS = 40_000


@dataclass(frozen=True, eq=False)
class Refits:
    """Each class's rate of each decision, and last its mean cost: (classes, decisions + 1).

    Attributes
    ----------
    folds : those of each fold's model.
    drift : those of the kept model less the folds' mean, or zeros if it was not compared.
    """

    folds: Floats
    drift: Floats

    @classmethod
    def of(cls, folds: Sequence[Floats], kept: Floats | None, costs: CostMatrix) -> Self:
        """Compare models by their `compared_sums`."""
        shape = (len(costs.classes), len(costs.decisions) + 1)
        rates = _means(np.reshape(folds, (-1, *shape)))
        if kept is None or not len(rates):
            return cls(rates, np.zeros(shape))
        return cls(rates, _means(kept) - rates.mean(axis=0))


def may_drift(model: Classifier) -> bool:
    """Tell whether the kept model must be compared too.

    Models that differ near the cheapest cut-off cost much the same. A constraint moves the
    cut-off to where each row counts, and every fit sets it anew.
    """
    return bool((fitted := find_fitted(model)) and fitted.policy.constraints)


def compared_sums(
    model: Classifier, rows: Batch, actual: Ints, costs: CostMatrix, sizes: Array, seed: int = 0
) -> Floats:
    """Sum a model's decisions and costs on a sample, given the whole table's rows in each class."""
    (c, d), weights = costs.values.shape, rows.weights()
    chance = _COMPARED_ROWS / c / sizes[actual].clip(1)
    some = np.flatnonzero(np.random.default_rng(seed).random(len(actual)) < chance)
    if not len(some):
        return np.zeros((c, d + 1))
    actual, weights = actual[some], weights[some]
    common = rows.take(some, weights)
    decided = ask(model, common, costs).decided
    options = options_of(costs_for_rows(costs, common.X, common.row_costs), actual)
    paid = np.bincount(actual, weights * options[np.arange(len(some)), decided], c)
    return np.column_stack([np.bincount(actual * d + decided, weights, c * d).reshape(c, d), paid])


def _means(sums: Floats) -> Floats:
    totals = sums[..., :-1].sum(axis=-1, keepdims=True)
    return np.asarray(sums / np.where(totals > 0, totals, 1))
