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
    elif n_rows == len(header) or (n_rows < len(header) and _starts_with_classes(numbers)):
        return list(header[:n_rows])
    raise InputError(
        f"The first column, {quote(corner)}, has {listing(first)}, which may be classes or costs. "
        "If they are classes, name that column actual. If they are costs, put a column named "
        "actual before it, with the class of each row."
    )


def _starts_with_classes(numbers: Floats) -> bool:
    """Tell by the free diagonal, unless the first column may be the classes 0, 1 and so on."""
    counting = np.array_equal(np.sort(numbers[:, 0]), np.arange(len(numbers)))
    return not counting and bool((np.diag(numbers) == 0).all())
