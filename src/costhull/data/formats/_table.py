"""A table that has been read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from costhull._errors import InputError, Keyword, advice, listing, quote, warn
from costhull._types import Floats, Ints
from costhull.data.cells import Notation, first_true


@dataclass(frozen=True, eq=False)
class Table:
    """A file's rows, with what the file says about them.

    Attributes
    ----------
    frame : every column, typed, in polars. The target and ignored columns are text.
    name : the file's name, for messages.
    target : the column asked for, or else the one that the file declares, or None.
    classes : the target's values in the order that the file declares them, or None. Weka's cost
        files need it: `read_costs(path, classes=table.classes)`.
    weights : a weight for each row if the file gives them, or None.
    ignored : the columns that are no features, by the file's word or by `types`.
    lines : where each row is in the file, counting from 1. `line_unit` is their name, such as row.
    units : the currency or % of each column that has one.
    notation : how it writes its values. A model keeps this, and the units, by `with_notation`.
    own_types : the types that the file itself gives, by the names of `written`.
    unnamed : the columns that have no name in the header.
    blank_lines : the lines within the table that are no rows. `remarks` has the text of some.
    """

    frame: pl.DataFrame
    name: str
    target: str | None
    classes: tuple[str, ...] | None
    weights: Floats | None = field(repr=False)
    ignored: tuple[str, ...]
    lines: Ints = field(repr=False)
    line_unit: str = field(repr=False)
    units: Mapping[str, str] = field(repr=False)
    notation: Notation = field(repr=False)
    own_types: Mapping[str, pl.DataType] = field(repr=False)
    unnamed: tuple[str, ...] = field(repr=False)
    blank_lines: Ints = field(repr=False)
    remarks: Mapping[int, str] = field(repr=False)
    _written: Callable[[], pl.DataFrame] = field(repr=False)

    @property
    def features(self) -> pl.DataFrame:
        """The frame without the target and the ignored columns."""
        left_out = {self.target, *self.ignored}
        return self.frame[[x for x in self.frame.columns if x not in left_out]]

    def written(self) -> pl.DataFrame:
        """Return the same rows and columns as the file spells them: `007`, `$1,200`, `n/a`."""
        return self._written()

    def where(self, row: int) -> str:
        """Say where a row of `frame` is in the file, such as "line 12"."""
        return f"{self.line_unit} {self.lines[row]}"

    def error(self, *parts: str | Keyword, row: int | None = None) -> InputError:
        """Return an error that names the file, and a row of `frame` if one is given."""
        within = "" if row is None else f", {self.where(row)}"
        return InputError(*parts, source=self.name, within=within)

    def filter(self, keep: pl.Series) -> "Table":
        """Return the rows in which `keep` is true."""
        if keep.all():
            return self
        mask = keep.to_numpy()
        return replace(
            self,
            frame=self.frame.filter(keep),
            weights=None if self.weights is None else self.weights[mask],
            lines=self.lines[mask],
            _written=lambda: self.written().filter(keep),
        )

    def labelled(self) -> "Table":
        """Return the rows that have a target, with a warning that counts the others."""
        if self.target is None:
            raise self.error(
                advice("it does not say which column holds the classes. Name it with {target=}. "),
                f"The columns are {listing(self.frame.columns, 30)}.",
            )
        keep = self.frame[self.target].is_not_null()
        if not keep.all():
            note_unlabelled(self, int((~keep).sum()), len(keep), self.where(first_true(~keep)))
        return self.filter(keep)


def note_unlabelled(table: Table, count: int, n_rows: int, first: str) -> None:
    """Warn that some of the file's rows have no target; or refuse it, if none has."""
    if count == n_rows:
        raise table.error(
            f"the target {quote(table.target)} is empty in every row. ",
            advice("Fill it in, or name another column with {target=}."),
        )
    warn(
        f"left out {count:,} of {n_rows:,} rows, in which {quote(table.target)} is missing. "
        f"The first is {first}.",
        source=table.name,
    )
