"""Finding the estimator that decides, inside pipelines, searches and frozen models."""

from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from costhull._errors import InputError, quote
from costhull._inputs import count_rows, take_rows
from costhull._types import TableLike
from costhull.costs import CostMatrix, read_amounts

_COMPARED_ROWS = 100


def decider(model: Any) -> Any:
    """Return the estimator inside a pipeline or a fitted search that makes the decisions."""
    while (inner := _inside(model)) is not None:
        model = inner
    return model


def reach(model: Any, X: TableLike) -> tuple[Any, TableLike]:
    """Return a fitted model's `decider`, and X as that receives it."""
    while (inner := _inside(model)) is not None:
        for _, step in () if isinstance(model, FrozenEstimator) else _steps(model)[:-1]:
            # "passthrough" and samplers leave new rows as they are.
            X = step.transform(X) if hasattr(step, "transform") else X
        model = inner
    return model, X


def _inside(model: Any) -> Any:
    if isinstance(model, FrozenEstimator):
        return model.estimator
    if hasattr(model, "costs"):
        return None
    return _steps(model)[-1][1] if _steps(model) else getattr(model, "best_estimator_", None)


def _steps(model: Any) -> Any:
    return getattr(model, "steps", ())


def check_amounts_arrive(model: Any, X: TableLike, costs: CostMatrix | None = None) -> None:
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
