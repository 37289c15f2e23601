"""A model's answers as frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from costhull._inputs import as_frame
from costhull._types import Array, Ints, TableLike
from costhull.costs import RowCostsLike
from costhull.decisions import Decisions
from costhull.model import Fitted

# By name: polars' series, or arrays. An array of objects holds labels of several types.
NamedColumns = dict[str, pl.Series | Array]


def label_column(labels: Array, index: Ints) -> pl.Series | Array:
    """Return some labels, in their own type; none where the index is -1."""
    items = [*labels.tolist(), None]
    if len({type(x) for x in items}) > 2:
        return np.array(items, dtype=object)[index]
    return pl.Series(items).gather(index % len(items))


def decision_columns(fitted: Fitted, made: Decisions, leaves: Ints | None) -> NamedColumns:
    """Return each row's decision, its expected cost, any rule, and the classes' probabilities."""
    cost = made.expected_costs[np.arange(len(made.index)), made.index]
    columns: NamedColumns = {
        "decision": label_column(fitted.decisions, made.index),
        "expected_cost": cost,
    }
    if fitted.policy.costs.benefits:
        columns["expected_profit"] = 0.0 - cost
    if fitted.rules is not None and leaves is not None:
        columns["rule"] = fitted.rules.labelling.rule_of[leaves] + 1
    return columns | {f"p_{x}": p for x, p in zip(fitted.classes, made.proba.T, strict=True)}


def decision_frame(
    fitted: Fitted,
    X: TableLike,
    row_costs: RowCostsLike = None,
    capacity: Any = None,
    periods: Ints | None = None,
) -> tuple[NamedColumns, Decisions]:
    """Decide some rows. Their own costs overrule any rules, so then none is named."""
    leaves = fitted.leaves(X)
    made = fitted.decide(X, row_costs, capacity, leaves, periods)
    return decision_columns(fitted, made, leaves if row_costs is None else None), made


def in_polars(columns: Mapping[str, pl.Series | Array]) -> pl.DataFrame:
    """Return a frame, in which labels of several types are text."""
    return pl.DataFrame([_series(values).alias(name) for name, values in columns.items()])


def _series(values: pl.Series | Array) -> pl.Series:
    if isinstance(values, np.ndarray) and values.dtype == object:
        return pl.Series([None if x is None else str(x) for x in values], dtype=pl.String)
    return pl.Series(values)


def frame_like(X: TableLike, columns: NamedColumns) -> Any:
    """Return a pandas frame with X's index if X is one, and else a polars frame."""
    if (frame := as_frame(X)) is None or not frame.implementation.is_pandas():
        return in_polars(columns)
    import pandas as pd

    def converted(values: pl.Series | Array) -> Any:
        if isinstance(values, np.ndarray):
            return values
        if values.dtype == pl.String:
            try:
                return values.to_pandas().array
            except ImportError:
                return values.to_numpy()
        return pd.array(values.to_list()) if values.has_nulls() else values.to_numpy(writable=True)

    return pd.DataFrame({name: converted(x) for name, x in columns.items()}, X.index)
