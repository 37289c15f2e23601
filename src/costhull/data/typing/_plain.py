"""The quick ways to numbers, for columns with no units and no thousands separators."""

import polars as pl

from costhull.data.typing._column import TextColumn
from costhull.data.typing._numbers import is_missing_mark

# A fraction whose mark cannot be one that separates thousands, as that of 1.234 can.
_FRACTION = r"(^|[^0-9])(0|[0-9]{{4,}})?[{0}][0-9]|[{0}]([0-9]{{1,2}}|[0-9]{{4,}})($|[^0-9])"
CODE = r"^(0[0-9]+|[-+]?[0-9]{19,})$"


def is_code(text: pl.Series) -> bool:
    """Tell whether digits are there that a number would lose: 007, or a twenty-digit key."""
    length = text.str.len_bytes()
    suspects = text.filter((length > 1) & (text.str.starts_with("0") | (length > 18)))
    return bool(len(suspects) and suspects.str.contains(CODE).any())


def as_integers(digits: pl.Series, count: int) -> pl.Series | None:
    """Return text as integers with every digit, if `count` of its cells are such."""
    wholes = (digits.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Int128))
    return next((whole for whole in wholes if whole.count() == count), None)


def plain_columns(text: pl.DataFrame) -> dict[str, pl.Series]:
    """Parse the columns in which every cell is a finite number as programs write it.

    This asks polars a few questions about all the columns, not many about each.
    """
    numbers = text.cast(pl.Float64, strict=False)
    parsed = zip(text, numbers, strict=True)
    if not (names := [x.name for x, y in parsed if x.null_count() == y.null_count()]):
        return {}
    text, numbers = text[names], numbers[names]
    whole = text.cast(pl.Int64, strict=False)
    answers = zip(
        text.columns,
        text.count().row(0),
        numbers.select(pl.all().is_finite().sum()).row(0),
        whole.count().row(0),
        text.select(pl.all().str.contains(_FRACTION.format(".")).any()).row(0),
        text.select(pl.all().str.contains(CODE).any()).row(0),
        strict=True,
    )
    return {
        name: numbers[name] if fraction else whole[name]
        for name, filled, n_numbers, n_whole, fraction, code in answers
        if 0 < filled == n_numbers and (fraction or (n_whole == filled and not code))
    }


def plain_numbers(column: TextColumn) -> pl.Series | None:
    """Parse a column that holds only plain numbers and missing marks, if its mark is certain."""
    text, head = column.written, column.written.head(50)
    mark = "," if head.str.contains(",", literal=True).any() else "."
    if _strays(head, _parse(head, mark)):
        return None
    if not _strays(head, head.cast(pl.Int64, strict=False)):
        whole = text.cast(pl.Int64, strict=False)
        if not _strays(text, whole):
            return whole
    known = column.options.decimal or column.usual_way((".", ",")) or mark
    if mark != known or mark != column.habits.settled.get(text.name, mark):
        return None
    numbers, fraction = _parse(text, mark), _FRACTION.format(mark)
    if _strays(text, numbers) or not any(x.str.contains(fraction).any() for x in (head, text)):
        return None
    column.habits.decimals.add(mark)
    column.habits.settled[text.name] = mark
    return numbers


def _parse(text: pl.Series, mark: str) -> pl.Series:
    if mark == ",":
        text = text.str.replace_many({",": ".", ".": ","})
    return text.cast(pl.Float64, strict=False)


def _strays(text: pl.Series, numbers: pl.Series) -> bool:
    if numbers.null_count() == text.null_count():
        return False
    rest = text.filter(numbers.is_null())
    return not (is_missing_mark(rest.head(50)).all() and is_missing_mark(rest.unique()).all())
