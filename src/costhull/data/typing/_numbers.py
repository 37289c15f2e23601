"""Numbers as people write them: 1.234,5 and $1,200 and (35.00) and 12%."""

import numpy as np
import polars as pl

from costhull._errors import InputError, advice, listing, quote
from costhull._types import Bools, Floats
from costhull.data.cells import ABSENT
from costhull.data.typing._column import TextColumn, UndecidedError, contains
from costhull.data.typing._spellings import Parsed
from costhull.data.typing._units import CURRENCY

# What stands for a missing number or date, in lower case. Among categories these are text.
MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat"}
    | {"null", "<null>", "(null)", "none", "\\n", "missing"}
)
# In a table so do these. An unknown cost is not one that was left out, so cost files lack them.
NO_VALUE = MISSING_MARKS | {"unknown", "unk", "not known", "not available", "not applicable"}
_NO_VALUE = sorted({*NO_VALUE, f"na{ABSENT}", f"?{ABSENT}"})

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
# Currencies whose own countries write a decimal point.
_WITH_POINTS = {"US$", "USD", "GBP", "JPY", "CNY", "INR", "¥", "₹"}
_LOOKALIKES = {"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
# East Asian keyboards type full-width digits and marks.
_LOOKALIKES |= {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"}


def is_missing_mark(text: pl.Series) -> pl.Series:
    """Mark the cells that stand for a missing number or date."""
    return text.str.to_lowercase().is_in(_NO_VALUE).fill_null(True)


def present(text: pl.Series) -> Bools:
    """Mark the cells that do not."""
    return ~is_missing_mark(text).to_numpy()


class Amounts(Parsed):
    """Text taken apart into signs, units and digits, before the decimal mark is known."""

    def __init__(self, text: pl.Series) -> None:
        tidy = text.str.replace_many(_LOOKALIKES).str.strip_prefix("'")
        parts = tidy.str.extract_groups(_AMOUNT).struct.unnest().fill_null("")
        signs = parts["open"] + parts["sign"] + "1" + parts["close"] + parts["end"]
        digits, unit = parts["digits"], parts["before"] + parts["after"]
        negative = signs.is_in(["-1", "(1)", "1-"]).to_numpy()
        signed = (negative | signs.is_in(["1", "+1"]).to_numpy()) & (digits != "").to_numpy()
        self.unit = np.full(len(text), "", object)
        self.has_unit = (unit != "").to_numpy()
        self.unit[self.has_unit] = unit.filter(self.has_unit).to_numpy()
        self.fits = {mark: signed & contains(digits, _WITH[mark]) for mark in _WITH}
        self.valid = self.fits["."] | self.fits[","]
        self.infinite = contains(tidy, r"(?i)^[-+]?(inf|infinity|∞)$")
        self.has = {mark: contains(digits, f"[{mark}]") for mark in _WITH}
        # Before an exponent, as in 5.768E+02, a lone mark is the decimal one.
        scientific = self.fits["."] & self.fits[","] & (parts["power"] != "").to_numpy()
        self.fits = {x: fits & ~(scientific & self.has[_OTHER[x]]) for x, fits in self.fits.items()}
        # Cells such as 1,234 and 1.234, whose value depends on the mark.
        self.two_ways = self.fits["."] & self.fits[","] & (self.has["."] | self.has[","])
        # Moving the exponent gives exactly the number that 0.07 would; dividing 7 by 100 may not.
        power = parts["power"].cast(pl.Int32, strict=False).fill_null(0)
        power -= 2 * (unit == "%").cast(pl.Int32)
        self.floats: dict[str, Floats] = {}
        self.integers = {mark: np.zeros(len(text), np.int64) for mark in _WITH}
        self.whole = {mark: np.zeros(len(text), bool) for mark in _WITH}
        for mark, fits in self.fits.items():
            self.floats[mark] = np.full(len(text), np.nan)
            plain = digits.filter(fits).str.replace_many(
                {" ": "", "'": "", _OTHER[mark]: "", mark: "."}
            )
            size = (plain + "e" + power.filter(fits).cast(pl.String)).cast(pl.Float64, strict=False)
            self.floats[mark][fits] = size.to_numpy()
            self._find_integers(mark, plain, (power == 0).to_numpy())
            self.floats[mark][negative] *= -1
            self.integers[mark][negative] *= -1

    def _find_integers(self, mark: str, digits: pl.Series, unscaled: Bools) -> None:
        """Take small integers from the floats, and long ones from their `digits`."""
        sizes = self.floats[mark]
        self.whole[mark] = small = (sizes < 2**53) & (sizes == np.floor(sizes))
        self.integers[mark][small] = sizes[small]
        if (long := (sizes >= 2**53) & unscaled).any():
            text = digits.filter(long[self.fits[mark]]).str.replace(r"\.0*$", "")
            exact = text.cast(pl.Int64, strict=False)
            self.whole[mark][long] = exact.is_not_null().to_numpy()
            self.integers[mark][long] = exact.fill_null(0).to_numpy()

    def proves(self, mark: str) -> Bools:
        """Mark the cells that are numbers with this decimal mark only."""
        proofs: Bools = self.fits[mark] & ~self.fits[_OTHER[mark]]
        return proofs

    def values(self, mark: str) -> pl.Series:
        """Return the numbers, with percentages as shares; null for all else."""
        return pl.Series(self.floats[mark], nan_to_null=True)


def to_numbers(column: TextColumn, amounts: Amounts) -> pl.Series:
    """Return a column's numbers, or refuse the first cell that is none and is not missing."""
    name, valid = quote(column.written.name), amounts.valid
    if amounts.infinite.any():
        raise infinite(column.cite(amounts.infinite))
    _refuse_strays(column, ~valid & column.ask(present))
    mark = decimal_mark(column, amounts)
    if mark == "," and amounts.has["."][valid].any():
        column.habits.grouped.add(column.written.name)
    counted = valid & (amounts.floats[mark] != 0)
    units = sorted(set(amounts.unit[counted])) if amounts.has_unit.any() else []
    if len(units) > 1 and ("%" in units or len(set(units) - {""}) > 1):
        # The unit that comes later is the likelier fault.
        first = column.by_row(amounts.unit)[column.by_row(counted).argmax()]
        raise InputError(
            f"{column.cite(counted & (amounts.unit != first))}, but its numbers are not "
            f"all in one unit ({listing(unit or 'no unit' for unit in units)}). Give them one."
        )
    if any(units):
        column.habits.units[column.written.name] = units[-1]
    if "%" in units:
        column.note(
            f"read the percentages in column {name} as shares: 5% is 0.05.", topic="percent"
        )
    if amounts.whole[mark][valid].all():
        return column.spread(amounts.integers[mark], ~valid)
    return column.spread(amounts.floats[mark])


def infinite(cell: str) -> InputError:
    """Return the error for an infinite number."""
    return InputError(f"{cell}, which is infinite. Write a finite number, or leave the cell empty.")


def _refuse_strays(column: TextColumn, strays: Bools) -> None:
    if not strays.any():
        return
    others = column.rows_with(strays) - 1
    more = f" (nor are {others:,} more of its cells)" if others else ""
    raise stray(column.cite(strays), f"a number{more}", column.written.name)


def stray(cell: str, kind: str, name: str) -> InputError:
    """Return the error for a cell that is not of its column's kind."""
    remedy = advice(
        "Correct it; or give {missing=} with that text if it stands for a missing value; or, if "
        "the column holds categories, fit with {types=}.",
        types={name: "category"},
    )
    return InputError(f"{cell}, which is not {kind}. ", remedy)


def decimal_mark(column: TextColumn, amounts: Amounts) -> str:
    """Return the mark that the column's numbers use, or refuse one that uses the other."""
    mark = _likely_mark(column, amounts)
    if (misfits := amounts.proves(_OTHER[mark])).any():
        raise InputError(
            f"{column.cite(misfits)}, but the decimal mark is taken to be {quote(mark)}. ",
            advice("Correct the cell, or give {decimal=}."),
        )
    if usual := _usual_mark(column):
        column.refuse_change(mark, usual, amounts.two_ways)
    return mark


def fitting_marks(column: TextColumn) -> list[str]:
    """Return the decimal marks that best fit a column, if most of it is numbers."""
    if not column.matches(r"[0-9][.,][0-9]").any():
        return []
    amounts = column.ask(Amounts)
    return column.best_fitting(amounts.fits, column.ask(present))


def _usual_mark(column: TextColumn) -> str | None:
    """Return the mark of training, unless one is given or the file holds numbers as such."""
    options = column.options
    # A sheet's numbers arrive as text with a point. Those of a sheet in training were text too.
    in_sheet = options.format == "excel" and options.notation.delimiter
    if options.decimal or column.written.name in column.cells.literal:
        return None
    return None if in_sheet and not column.matches(",").any() else column.usual_way(_WITH)


def _likely_mark(column: TextColumn, amounts: Amounts) -> str:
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
    if not amounts.two_ways.any():
        return "."
    if {"$", "£"}.intersection(amounts.unit):
        return "."
    usual, commas = _usual_mark(column), (amounts.two_ways & amounts.has[","]).any()
    point = column.cells.decimal_point and not (commas and usual == ",")
    foreign = usual == "," and (point or _WITH_POINTS.intersection(amounts.unit))
    if usual and column.saved_as_usual and not foreign:
        return column.assume(usual, amounts.two_ways, [_OTHER[usual]])
    known = habits.decimals | ({"."} if point else set())
    if habits.complete and len(known) == 1:
        return habits.settled.setdefault(name, next(iter(known)))
    # Semicolons are saved where the decimal mark is a comma, so there a point is in doubt too.
    doubtful = commas or column.cells.delimiter == ";" or "," in {*known, usual}
    if habits.complete and not doubtful:
        return habits.settled.setdefault(name, ".")
    raise UndecidedError(
        f"{column.cite(amounts.two_ways)}, in which the mark could be a decimal one or separate ",
        advice("thousands, and no other cell tells. Give {decimal=point} or {decimal=comma}."),
    )
