"""Finding the columns that a model may lean on, and replacing one of them."""

from typing import Any

import numpy as np

from costhull._inputs import as_frame
from costhull._types import TableLike
from costhull.estimators._grown import GrownClassifier

_MOST_COLUMNS = 30
# A model whose use of its columns cannot be seen has all of them tried, up to this many.
_MOST_UNSEEN = 100


def used_columns(model: Any, X: TableLike) -> tuple[TableLike, dict[int, str]]:
    """Return X as `swap_column` takes it, and the positions and names of the columns to try.

    Of trees these are the columns that split the most rows, in that order.
    """
    frame = as_frame(X)
    X = np.asarray(X, dtype=object) if isinstance(X, list | tuple) else X
    if hasattr(X, "tocsr") or (frame is None and not (isinstance(X, np.ndarray) and X.ndim == 2)):
        return X, {}
    names = [f"x{at}" for at in range(X.shape[1])] if frame is None else frame.columns
    return X, {at: str(names[at]) for at in _positions(model, names)}


def _positions(model: Any, names: list[Any]) -> list[int]:
    if not isinstance(model, GrownClassifier):
        return list(range(len(names))) if len(names) <= _MOST_UNSEEN else []
    features = model._schema.features
    use = np.zeros(len(features))
    for tree in model._trees():
        use += np.bincount(tree.feature[tree.splits], tree.counts[tree.splits].sum(1), len(use))
    used = [int(at) for at in np.argsort(-use, kind="stable")[:_MOST_COLUMNS] if use[at] > 0]
    by_name = model._schema.named and all(features[at].name in names for at in used)
    return [names.index(features[at].name) for at in used] if by_name else used


def swap_column(rows: TableLike, donors: TableLike, column: int) -> TableLike:
    """Return the rows with one column taken from the donors."""
    if hasattr(rows, "iloc"):
        swapped = rows.copy()
        swapped.isetitem(column, donors.iloc[:, column].array)
        return swapped
    frame, other = as_frame(rows), as_frame(donors)
    if frame is not None and other is not None:
        return frame.with_columns(other.get_column(other.columns[column])).to_native()
    swapped = rows.copy()
    swapped[:, column] = donors[:, column]
    return swapped
