"""Finding the columns that a model may lean on, and replacing one of them."""

import numpy as np

from costhull._errors import unwarned
from costhull._inputs import as_frame
from costhull._types import TableLike
from costhull.model import find_grown, reads_probabilities
from costhull.tree import Source

_MOST_COLUMNS = 30
# A model whose use of its columns cannot be seen has all of them tried, up to this many.
_MOST_UNSEEN = 100


def used_columns(model: object, X: TableLike) -> tuple[TableLike, dict[int, str]]:
    """Return X as `swap_column` takes it, and the positions and names of the columns to try.

    Of trees these are the columns that split the most rows, in that order.
    """
    X = np.asarray(X, dtype=object) if isinstance(X, list | tuple) else X
    columns = learnt_columns(model, X)
    if (grown := find_grown(model)) is None:
        return X, columns if len(columns) <= _MOST_UNSEEN else {}
    features, use = grown.schema.features, grown.usage
    learnt = [at for at, feature in enumerate(features) if feature.kind != "ignored"]
    uses = dict(zip(columns, use[learnt], strict=False))
    ranked = sorted(uses, key=lambda at: -uses[at])[:_MOST_COLUMNS]
    return X, {at: columns[at] for at in ranked if uses[at] > 0}


def learnt_columns(model: object, X: TableLike) -> dict[int, str]:
    """Return the positions and names of all X's columns that a model may have learnt from."""
    frame = as_frame(X)
    if reads_probabilities(model) or (
        frame is None and not (isinstance(X, np.ndarray) and X.ndim == 2)
    ):
        return {}
    names = [f"x{at}" for at in range(X.shape[1])] if frame is None else [*map(str, frame.columns)]
    if (grown := find_grown(model)) is None:
        return dict(enumerate(names))
    with unwarned():
        where = grown.schema.locate(Source(X), grown.owner)
    pairs = zip(where, grown.schema.features, strict=True)
    return {at: names[at] for at, feature in pairs if feature.kind != "ignored"}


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


def learnt_part(model: object, X: TableLike) -> TableLike:
    """Return the columns in which copies are alike; None if the model's X cannot show them."""
    if reads_probabilities(model):
        return None
    frame, columns = as_frame(X), learnt_columns(model, X)
    return X if frame is None or not columns else frame[:, list(columns)].to_native()
