"""Lazy predictions, partition by partition."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from costhull._errors import InputError
from costhull._types import Array, TableLike
from costhull.cluster._parts import check_frame, refuse_row_costs
from costhull.cluster._tasks import shared
from costhull.model import Fitted, watched
from costhull.tree import Source

Method = Callable[[Fitted, TableLike], Array]


def predict_lazily(model: Fitted, X: TableLike, row_costs: Any = None) -> Any:
    """Return a Dask Series of decisions, with the index and the partitions of X."""
    refuse_row_costs(row_costs)
    # A column of Parquet has one type, so classes such as 0 and 1 beside "review" become text.
    texts = any(isinstance(label, str) for label in model.decisions)
    dtype = "string" if texts else pd.Series(model.decisions).infer_objects().dtype
    return _map(model, Fitted.predict, X, pd.Series([], dtype=dtype, name="decision"))


def predict_proba_lazily(model: Fitted, X: TableLike) -> Any:
    """Return a Dask DataFrame with a column of probabilities for each class.

    The columns' names are text, as Parquet needs.
    """
    names = [str(label) for label in model.classes]
    return _map(model, Fitted.predict_proba, X, pd.DataFrame(columns=names, dtype=float))


def _map(model: Fitted, method: Method, X: TableLike, like: Any) -> Any:
    check_frame(X)
    # A column that is lacking should not wait for compute() to be missed.
    if (grown := model.grown) is not None:
        grown.schema.locate(Source(pd.DataFrame(columns=X.columns)), grown.owner)
    meta = like.set_axis(X.index._meta)  # noqa: SLF001
    # Dask hands a delayed argument to the function as its value.
    return X.map_partitions(partial(_answer, method, like), shared(model), meta=meta)


def _answer(method: Method, like: Any, X: Any, model: Fitted, partition_info: Any = None) -> Any:
    if not len(X):
        return like.set_axis(X.index)
    try:
        values = watched(model, X, partial(method, model))
    except InputError as error:
        if partition_info is None:
            raise
        raise InputError(error.notice, source=f"Partition {partition_info['number']}") from None
    if like.ndim == 1:
        return pd.Series(values, index=X.index, dtype=like.dtype, name=like.name)
    return pd.DataFrame(values, index=X.index, columns=like.columns)
