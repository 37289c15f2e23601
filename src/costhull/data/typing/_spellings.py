"""The different cells of some columns, parsed together.

A call to polars costs as much as parsing a few hundred cells. So short columns pool their cells,
polars is asked each question once, and each column takes its share of the answer as an array.
"""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl

from costhull._types import Ints

T = TypeVar("T")


class Parsed:
    """What a parser found in some cells: arrays, or dicts of them, with an item for each cell."""

    def __getitem__(self, at: Ints) -> Self:
        part = copy(self)
        for name, x in vars(self).items():
            share = {key: y[at] for key, y in x.items()} if isinstance(x, dict) else x[at]
            setattr(part, name, share)
        return part


class Spellings:
    """Each different cell of `columns`, an empty one too: as `written`, and as tidy `text`."""

    def __init__(self, columns: Sequence[pl.Series], tidy: Callable[[pl.Series], pl.Series]):
        self._cells = pl.concat(columns) if len(columns) > 1 else columns[0]
        self._rows = {x.name: slice(at * len(x), (at + 1) * len(x)) for at, x in enumerate(columns)}
        self._tidy = tidy
        self._answers: dict[object, Any] = {}
        self.shared = len(columns) > 1

    @cached_property
    def written(self) -> pl.Series:
        return self._cells.unique()

    @cached_property
    def text(self) -> pl.Series:
        return self._tidy(self.written)

    @cached_property
    def untidy(self) -> Any:
        """Which cells are not their tidy selves."""
        return self.written.ne_missing(self.text).to_numpy()

    def codes(self, column: str) -> Ints:
        """Return where each of a column's cells is in `text`."""
        return self._codes[self._rows[column]]

    @cached_property
    def _codes(self) -> Ints:
        if self._cells.is_empty():
            return np.empty(0, np.uint32)
        places = pl.Series(np.arange(len(self.written), dtype=np.uint32))
        return self._cells.replace_strict(self.written, places, return_dtype=pl.UInt32).to_numpy()

    def ask(self, question: Callable[..., T], *arguments: str) -> T:
        """Return `question(text, *arguments)`, which is worked out only once."""
        if (key := (question, arguments)) not in self._answers:
            self._answers[key] = question(self.text, *arguments)
        answer: T = self._answers[key]
        return answer
