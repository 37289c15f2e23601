"""Finding the estimator that decides, inside pipelines, searches and frozen models."""

from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from costhull._errors import InputError, quote
from costhull._inputs import count_rows, take_rows
from costhull._types import TableLike
from costhull.costs import CostMatrix, read_amounts

_COMPARED_ROWS = 100


def unwrap(model: object) -> tuple[Any, list[Any]]:
    """Return the estimator that decides inside pipelines and searches, and the steps before it."""
    inner: Any = model
    steps = []
    while True:
        if isinstance(inner, FrozenEstimator):
            inner = inner.estimator
        elif hasattr(inner, "steps"):
            # "passthrough" and samplers leave new rows as they are.
            steps += [step for _, step in inner.steps[:-1] if hasattr(step, "transform")]
            inner = inner.steps[-1][1]
        elif not hasattr(inner, "costs") and hasattr(inner, "best_estimator_"):
            inner = inner.best_estimator_
        else:
            return inner, steps


def reach(model: object, X: TableLike) -> tuple[Any, TableLike]:
    """Return the estimator that decides for a fitted model, and X as that receives it."""
    inner, steps = unwrap(model)
    for step in steps:
        X = step.transform(X)
    return inner, X


def decider(model: object) -> Any:
    """Return the estimator that decides, of a model that need not be fitted."""
    return unwrap(model)[0]


def check_amounts_arrive(model: object, X: TableLike, costs: CostMatrix | None = None) -> None:
    """Refuse a fitted pipeline that changes a column before its last step's `costs` read it."""
    inner = decider(model)
    costs = getattr(inner, "costs_", None) if costs is None else costs
    if inner is model or costs is None or not costs.columns or not count_rows(X):
        return
    some = take_rows(X, np.arange(min(count_rows(X), _COMPARED_ROWS)))
    try:
        given = read_amounts(costs, some)
    except InputError:
        # The pipeline makes the column itself.
        return
    same = np.isclose(given, read_amounts(costs, reach(model, some)[1]), rtol=1e-5).all(axis=0)
    if not same.all():
        raise InputError(
            f"The pipeline changes {quote(costs.columns[same.argmin()])} before its last step's "
            "costs read it, so it decides by other amounts than X's. Pass that column through "
            "unchanged, or wrap the whole pipeline in MinimumCostClassifier."
        )
