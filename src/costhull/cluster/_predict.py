"""Lazy predictions, partition by partition."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from costhull._errors import InputError, advice, warn
from costhull._types import TableLike
from costhull.cluster._parts import check_frame, refuse_row_costs
from costhull.cluster._tasks import shared
from costhull.data.rows import refuse_capacity
from costhull.explanations import Explainer, decision_frame, frame_like
from costhull.model import Fitted, cadence_of, in_text, room_words, unkept_capacity, watched
from costhull.tree import Source

_Method = Callable[[Fitted, TableLike], Any]


def predict_lazily(model: Fitted, X: TableLike, row_costs: Any = None) -> Any:
    """Return a Dask Series of decisions, with the index and the partitions of X."""
    refuse_row_costs(row_costs)
    _warn_of_capacity(model)
    return _map(model, Fitted.predict, X, pd.Series([], dtype=_label_type(model), name="decision"))


def predict_proba_lazily(model: Fitted, X: TableLike) -> Any:
    """Return a Dask DataFrame with a column of probabilities for each class.

    The columns' names are text, as Parquet needs.
    """
    names = [str(label) for label in model.classes]
    return _map(model, Fitted.predict_proba, X, pd.DataFrame(columns=names, dtype=float))


def decide_lazily(model: Fitted, X: TableLike, row_costs: Any, capacity: Any) -> Any:
    """Return a Dask DataFrame with the columns that `decide` gives."""
    refuse_row_costs(row_costs)
    refuse_capacity(capacity)
    _warn_of_capacity(model)
    types = {"decision": _label_type(model), "expected_cost": float}
    types |= model.policy.costs.wording({}, {"expected_profit": float})
    types |= {} if model.rules is None else {"rule": "int64"}
    return _map(model, _decided, X, _empty(types | {f"p_{x}": float for x in model.classes}))


def explain_lazily(explainer: Explainer, X: TableLike, row_costs: Any, capacity: Any) -> Any:
    """Return a Dask DataFrame with the columns that `explain` gives."""
    refuse_row_costs(row_costs)
    refuse_capacity(capacity)
    check_frame(X)
    _warn_of_capacity(model := explainer.fitted)
    # Unlike the decision itself, the other labels may be missing.
    label = pd.array(model.decisions.tolist()).dtype if _label_type(model) != "string" else "string"
    kinds = {"text": "string", "label": label, "number": float}
    types = {name: kinds[kind] for name, kind in explainer.kinds(X._meta).items()}  # noqa: SLF001
    return _map(model, partial(_explained, explainer.options), X, _empty(types))


def _warn_of_capacity(model: Fitted) -> None:
    if caps := unkept_capacity(model):
        warn(
            f"The model was measured with {room_words(caps, cadence_of(model))}, which lazy "
            "decisions do not keep. ",
            advice("Compute X, and give decide {capacity=}.", capacity=in_text(caps)),
        )


def _label_type(model: Fitted) -> Any:
    # A column of Parquet has one type, so classes such as 0 and 1 beside "review" become text.
    texts = any(isinstance(label, str) for label in model.decisions)
    return "string" if texts else pd.Series(model.decisions).infer_objects().dtype


def _empty(types: dict[str, Any]) -> Any:
    return pd.DataFrame({name: pd.Series([], dtype=kind) for name, kind in types.items()})


def _decided(model: Fitted, X: TableLike) -> Any:
    return frame_like(X, decision_frame(model, X)[0])


def _explained(options: dict[str, Any], model: Fitted, X: TableLike) -> Any:
    return frame_like(X, Explainer(model, **options)(X))


def _map(model: Fitted, method: _Method, X: TableLike, like: Any) -> Any:
    check_frame(X)
    # A column that is lacking should not wait for compute() to be missed.
    if (grown := model.grown) is not None:
        grown.schema.locate(Source(pd.DataFrame(columns=X.columns)), grown.owner)
    meta = like.set_axis(X.index._meta)  # noqa: SLF001
    # Dask hands a delayed argument to the function as its value.
    return X.map_partitions(partial(_answer, method, like), shared(model), meta=meta)


def _answer(method: _Method, like: Any, X: Any, model: Fitted, partition_info: Any = None) -> Any:
    if not len(X):
        return like.set_axis(X.index)
    try:
        values = watched(model, X, partial(method, model))
    except InputError as error:
        if partition_info is None:
            raise
        raise InputError(error.notice, source=f"Partition {partition_info['number']}") from None
    if isinstance(values, pd.DataFrame):
        return values.astype(like.dtypes.to_dict())
    if like.ndim == 1:
        return pd.Series(values, index=X.index, dtype=like.dtype, name=like.name)
    return pd.DataFrame(values, index=X.index, columns=like.columns)
