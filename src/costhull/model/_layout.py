"""The kind of frame that another library's model learnt from, so that it can be given more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Self

import numpy as np
import polars as pl

from costhull._errors import InputError, listing, quote
from costhull._inputs import as_frame, is_missing
from costhull._types import TableLike
from costhull.costs import spelling


@dataclass(frozen=True, eq=False)
class Layout:
    """A frame's `library`, and the `types` of its columns: pandas' own, or else polars'."""

    library: str
    types: dict[Any, Any]

    @classmethod
    def of(cls, X: TableLike) -> Self | None:
        """Describe a frame. Any other table has no layout."""
        if (frame := as_frame(X)) is None:
            return None
        if frame.implementation.is_pandas_like():
            return cls("pandas", X.dtypes.to_dict())
        library = "pyarrow" if frame.implementation.is_pyarrow() else "polars"
        return cls(library, dict(frame.head(0).to_polars().schema))

    def table(self, columns: Mapping[str, Sequence[Any]], amounts: Sequence[str]) -> TableLike:
        """Return such a frame of Python's values, with any `amounts` that it lacked."""
        types = dict(self.types) | {x: None for x in amounts if x not in self.types}
        if absent := [name for name in types if spelling(name) not in columns]:
            raise InputError(
                f"The records lack {listing(absent)}, which the model was trained on. Their keys "
                f"are {listing(columns)}. Add or rename what is missing."
            )
        made = {name: self.column(name, columns[spelling(name)]) for name in types}
        if self.library == "pandas":
            import pandas as pd

            return pd.DataFrame(made)
        frame = pl.DataFrame(list(made.values()))
        return frame.to_arrow() if self.library == "pyarrow" else frame

    def column(self, name: Any, values: Any) -> Any:
        """Return a series of a column's type, or of a wider one if that cannot hold the values."""
        own = self.types.get(name)
        numeric = own is None or (own.kind in "iuf" if hasattr(own, "kind") else own.is_numeric())
        if not (isinstance(values, np.ndarray) and values.dtype.kind == "f"):
            values = [None if is_missing(x) else x for x in values]
            odd = (x for x in values if not isinstance(x, Real | Decimal | np.bool_ | None))
            if numeric and (example := next(odd, None)) is not None:
                raise InputError(
                    f"Column {quote(name)} held numbers in training, but now holds "
                    f"{quote(example)}. Convert it to numbers."
                )
        try:
            if self.library == "pandas":
                return _in_pandas(values, own, numeric)
            return _in_polars(values, own, numeric).alias(name)
        except (TypeError, ValueError, pl.exceptions.PolarsError):
            raise InputError(
                f"Column {quote(name)} was of the type {own} in training, which cannot hold "
                f"{listing(values, 3)}. Convert them."
            ) from None

    def with_column(self, table: TableLike, name: Any, column: Any) -> TableLike:
        """Return a frame of this layout in which one column is another, as `column` gave it."""
        if self.library == "pandas":
            table = table.copy(deep=False)
            table[name] = column.set_axis(table.index)
            return table
        if self.library == "pyarrow":
            return table.set_column(table.column_names.index(name), name, column.to_arrow())
        return table.with_columns(column)


def _in_pandas(values: Any, own: Any, numeric: bool) -> Any:
    import pandas as pd

    if isinstance(own, pd.CategoricalDtype):
        found = dict.fromkeys(x for x in values if not is_missing(x))
        new = [x for x in found if x not in own.categories]
        return pd.Series(values, dtype=pd.CategoricalDtype([*own.categories, *new], own.ordered))
    if numeric:
        floats = pd.Series(values, dtype=float)
        if own is None or (own.kind != "f" and not _fit(floats.to_numpy(), own.itemsize, own.kind)):
            return floats
    elif own.kind == "b" and not all(x in (0, 1) for x in values):
        return pd.Series(values, dtype=float)
    elif isinstance(own, pd.DatetimeTZDtype):
        return pd.to_datetime(pd.Series(values, dtype=object), utc=True).dt.tz_convert(own.tz)
    elif own.kind == "O":
        # scikit-learn's imputers know NaN, and not None.
        values = [np.nan if x is None else x for x in values]
    return pd.Series(values, dtype=own)


def _fit(values: Any, size: int, kind: str) -> bool:
    limits = np.iinfo(np.dtype(f"{kind}{size}"))
    return bool(((values % 1 == 0) & (values >= limits.min) & (values <= limits.max)).all())


def _in_polars(values: Any, own: Any, numeric: bool) -> pl.Series:
    if not numeric:
        return pl.Series(values, dtype=own)
    floats = pl.Series(np.array(values, dtype=np.float64), nan_to_null=True)
    cast = floats.cast(own or pl.Float64, strict=False)
    return cast if cast.dtype.is_float() or cast.eq_missing(floats).all() else floats
