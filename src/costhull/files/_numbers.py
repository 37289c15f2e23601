"""Numbers as people write them: 1.234,5 and $1,200 and (35.00) and 12%."""

import polars as pl

from costhull._errors import InputError, listing, quote
from costhull.files._column import Column, UndecidedError, blank_out
from costhull.files._units import CURRENCY

# What stands for a missing number or date, in lower case. Among categories these are text.
MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat"}
    | {"null", "<null>", "(null)", "none", "\\n", "missing"}
)

_AMOUNT = (
    rf"^(?P<open>[-+(]?) *(?P<before>{CURRENCY})? *(?P<sign>[-+(]?) *"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?:[eE](?P<power>[-+]?[0-9]{1,4}))?"
    rf" *(?P<close>\)?) *(?P<after>{CURRENCY}|%)?(?P<end>[-)]?)$"
)
_SPACED = r"[0-9]*|[1-9][0-9]{0,2}(?:[ '][0-9]{3})+"
_WITH = {
    ".": rf"^(?:{_SPACED}|[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}})*,[0-9]{{3}})(?:\.[0-9]*)?$",
    ",": rf"^(?:{_SPACED}|[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}})+)(?:,[0-9]+)?$",
}
_OTHER = {".": ",", ",": "."}
_LOOKALIKES = {"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
# East Asian keyboards type full-width digits and marks.
_LOOKALIKES |= {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"}


def is_missing_mark(text: pl.Series) -> pl.Series:
    """Mark the cells that stand for a missing number or date."""
    return text.str.to_lowercase().is_in(sorted(MISSING_MARKS)).fill_null(True)


class Amounts:
    """Text taken apart into signs, units and digits, before the decimal mark is known."""

    def __init__(self, text: pl.Series) -> None:
        tidy = text.str.replace_many(_LOOKALIKES).str.strip_prefix("'")
        parts = tidy.str.extract_groups(_AMOUNT).struct.unnest().fill_null("")
        signs = parts["open"] + parts["sign"] + "1" + parts["close"] + parts["end"]
        self.digits, self.power = parts["digits"], parts["power"]
        self.unit = parts["before"] + parts["after"]
        self.negative = signs.is_in(["-1", "(1)", "1-"])
        signed = (self.negative | signs.is_in(["1", "+1"])) & (self.digits != "")
        self.fits = {mark: signed & self.digits.str.contains(_WITH[mark]) for mark in _WITH}
        self.valid = self.fits["."] | self.fits[","]
        self.infinite = tidy.str.contains(r"(?i)^[-+]?(inf|infinity|∞)$").fill_null(False)
        # Cells such as 1,234 and 1.234, whose value depends on the mark.
        self.two_ways = self.fits["."] & self.fits[","] & self.digits.str.contains(r"[.,]")

    def proves(self, mark: str) -> pl.Series:
        """Mark the cells that are numbers with this decimal mark only."""
        return self.fits[mark] & ~self.fits[_OTHER[mark]]

    def values(self, mark: str) -> pl.Series:
        """Return the numbers, with percentages as shares; null for all else."""
        digits = self.digits.str.replace_all(f"[ '{_OTHER[mark]}]", "").str.replace(",", ".")
        # Moving the exponent gives exactly the number that 0.07 would; dividing 7 by 100 may not.
        power = self.power.cast(pl.Int32, strict=False).fill_null(0) - 2 * (self.unit == "%").cast(
            pl.Int32
        )
        size = (digits + "e" + power.cast(pl.String)).cast(pl.Float64, strict=False)
        return blank_out((-size).zip_with(self.negative, size), ~self.fits[mark])


def to_numbers(column: Column, amounts: Amounts) -> pl.Series:
    """Return a column's numbers, or refuse the first cell that is none and is not missing."""
    name = quote(column.written.name)
    if amounts.infinite.any():
        raise infinite(column.cite(amounts.infinite))
    _refuse_strays(column, ~amounts.valid & ~is_missing_mark(column.distinct))
    values = amounts.values(decimal_mark(column, amounts))
    units = amounts.unit.filter(amounts.valid & (values != 0)).unique().sort().to_list()
    if len(units) > 1 and ("%" in units or len(set(units) - {""}) > 1):
        # The unit that comes later is the likelier fault.
        counted = amounts.valid & (values != 0)
        first = column.spread(blank_out(amounts.unit, ~counted)).drop_nulls()[0]
        raise InputError(
            f"{column.cite(counted & (amounts.unit != first))}, but its numbers are not "
            f"all in one unit ({listing(unit or 'no unit' for unit in units)}). Give them one."
        )
    if any(units):
        column.habits.units[column.written.name] = units[-1]
    if "%" in units:
        column.note(f"read the percentages in column {name} as shares: 5% is 0.05.", "percent")
    whole = column.distinct.cast(pl.Int64, strict=False)
    if whole.null_count() == values.null_count():
        values = whole
    elif values.drop_nulls().is_finite().all() and (values == values.floor()).all():
        small = (values.abs() < 2**53).all() and values.null_count() < len(values)
        values = values.cast(pl.Int64) if small else values
    return column.spread(values)


def infinite(cell: str) -> InputError:
    """Return the error for an infinite number."""
    return InputError(f"{cell}, which is infinite. Write a finite number, or leave the cell empty.")


def _refuse_strays(column: Column, strays: pl.Series) -> None:
    if not strays.any():
        return
    others = column.rows_with(strays) - 1
    more = f" (nor are {others:,} more of its cells)" if others else ""
    raise InputError(
        f"{column.cite(strays)}, which is not a number{more}. Correct it; or give --missing with "
        f"that text if it stands for a missing value; or, if the column holds categories, fit "
        f"with --type {quote(column.written.name)} category."
    )


def decimal_mark(column: Column, amounts: Amounts) -> str:
    """Return the mark that the column's numbers use, or refuse one that uses the other."""
    mark = _likely_mark(column, amounts)
    if (misfits := amounts.proves(_OTHER[mark])).any():
        raise InputError(
            f"{column.cite(misfits)}, but the decimal mark is taken to be {quote(mark)}. Correct "
            "the cell, or give --decimal."
        )
    return mark


def _likely_mark(column: Column, amounts: Amounts) -> str:
    habits, name = column.habits, column.written.name
    if column.options.decimal:
        return column.options.decimal
    if habits.settled.get(name) in _WITH:
        return habits.settled[name]
    proofs = {mark: column.rows_with(amounts.proves(mark)) for mark in _WITH}
    if any(proofs.values()):
        mark = habits.settled[name] = max(proofs, key=proofs.__getitem__)
        habits.decimals.add(mark)
        return mark
    if not amounts.two_ways.any() or amounts.unit.is_in(["$", "£"]).any():
        return "."
    known = habits.decimals | ({"."} if column.cells.decimal_point else set())
    if habits.complete and len(known) == 1:
        return habits.settled.setdefault(name, next(iter(known)))
    # Semicolons are saved where the decimal mark is a comma, so there a point is in doubt too.
    commas = amounts.two_ways & amounts.digits.str.contains(",")
    doubtful = commas.any() or column.cells.delimiter == ";" or "," in known
    if habits.complete and not doubtful:
        return habits.settled.setdefault(name, ".")
    raise UndecidedError(
        f"{column.cite(amounts.two_ways)}, in which the mark could be a decimal one or separate "
        "thousands, and no other cell tells. Give --decimal point or --decimal comma."
    )
