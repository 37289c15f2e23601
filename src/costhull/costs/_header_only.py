"""A grid that was saved without its row labels, so that its first column holds costs."""

import re
from collections.abc import Sequence

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._types import Floats, Label
from costhull.costs._labels import loose_form, match_labels

_CORNER = re.compile(
    r"|unnamed: 0|actual.*|class(es)?|costs?( matrix)?|labels?|target|outcome|index"
)


def is_heading(corner: Label) -> bool:
    """Tell whether a grid's first cell is empty, or a word that heads the classes."""
    return bool(_CORNER.fullmatch(loose_form(corner)))


def header_classes(
    header: Sequence[Label],
    first: Sequence[Label],
    numbers: Floats,
    classes: Sequence[Label] | None = None,
) -> list[Label] | None:
    """Return the rows' classes if only the header names them, or None if `first` does.

    `first` is the first column below the header. `numbers` is all that is below the header, with
    0 for an empty cell and NaN for text. `classes` are those that are known to be meant.
    """
    corner, n_rows = header[0], len(first)
    if is_heading(corner) or np.isnan(numbers[:, 0]).all():
        return None
    known = list(header[1:] if classes is None else classes)
    if match_labels([corner], known) == [None] and None not in match_labels(first, known):
        return None
    if classes is not None:
        found = zip(header, match_labels(header, classes), strict=True)
        if len(named := [label for label, at in found if at is not None]) == n_rows:
            return named
    elif own := _own_columns(numbers):
        return [header[at] for at in own]
    raise InputError(
        f"The first column, {quote(corner)}, has {listing(first)}, which may be classes or costs. "
        "If they are classes, name that column actual. If they are costs, put a column named "
        "actual before it, with the class of each row."
    )


def _own_columns(numbers: Floats) -> list[int]:
    """Return each row's own column, which is where it is free; none if that is in doubt."""
    first, (n_rows, width) = numbers[:, 0], numbers.shape
    free = numbers == 0
    # Classes in the first column would be such as 0, 1, 2, and would not repeat.
    counting = bool((np.diff(np.sort(first)) == 1).all()) and first.min() in (0, 1)
    square, diagonal = n_rows == width, n_rows <= width and bool(free.diagonal().all())
    if (square and diagonal) or ((square or diagonal) and not counting):
        return list(range(n_rows))
    own = np.nonzero(free)[1].tolist()
    repeats = len(set(first)) < n_rows
    return own if repeats and free.any(axis=1).all() and len(own) == len({*own}) == n_rows else []
