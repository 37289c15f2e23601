"""Reasons and changes in words that could go in a letter, and changes as JSON."""

import datetime
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import InputError, Keyword, listing, quote
from costhull._inputs import factorize
from costhull._types import Floats, Ints, Label
from costhull.costs import format_number, match_labels, spelling
from costhull.explanations._axes import Axis
from costhull.explanations._probe import Probe, differ
from costhull.explanations._rules import figures, texts
from costhull.output import printable
from costhull.tree import SECONDS_A_DAY

_EPOCH = datetime.datetime(1970, 1, 1)
_SECONDS = {"date": SECONDS_A_DAY, "datetime": 1}
_MISSING = "not given"
_SIGNS = {
    "number": ("above", "below"),
    "date": ("after", "on or before"),
    "datetime": ("after", "before"),
}


class Vocabulary:
    """The user's words for columns, and for their values as `COLUMN=VALUE` or `decision=LABEL`."""

    def __init__(
        self, given: Any, columns: Mapping[str, Sequence[Label]], decisions: Sequence[Label]
    ) -> None:
        """`columns` has every column's name, with the values that it is known to have."""
        self._names: dict[str, str] = {}
        self._values: dict[tuple[str, str], str] = {}
        if not isinstance(given, Mapping | None):
            raise InputError(Keyword("wording"), f" must be {{column: words}}, not {quote(given)}.")
        known = {**columns, "decision": [*decisions, *columns.get("decision", ())]}
        for key, words in (given or {}).items():
            if not isinstance(words, str) or not words.strip():
                raise InputError(Keyword("wording"), f" for {quote(key)} must be some text.")
            if (text := spelling(key)) in columns:
                self._names[text] = words
                continue
            name = max((x for x in known if text.startswith(f"{x}=")), key=len, default=None)
            if name is None:
                raise InputError(
                    Keyword("wording"),
                    f" names {quote(key)}, but the columns are {listing(columns)}. Name a column, "
                    "or one of its values as COLUMN=VALUE.",
                )
            # A value that the model does not know may yet come.
            value = text[len(name) + 1 :]
            (at,) = match_labels([value], known[name])
            if at is None and name not in columns:
                raise InputError(
                    Keyword("wording"),
                    f" names {quote(key)}, but the decisions are {listing(decisions)}.",
                )
            self._values[name, value if at is None else spelling(known[name][at])] = words

    def name(self, column: str) -> str:
        """Return what a column is called."""
        return printable(self._names.get(column, column))

    def value(self, column: str, label: Label) -> str:
        """Return what a category, a boolean or a decision is called."""
        own = str(label).lower() if isinstance(label, bool) else spelling(label)
        return printable(self._values.get((column, spelling(label)), own))


class Writer:
    """Words for a batch's rows."""

    def __init__(self, probe: Probe, wording: Vocabulary) -> None:
        self._probe, self._axes, self._wording = probe, probe.axes, wording

    def reasons(self, ranked: Ints, low: Floats | None, high: Floats | None) -> list[pl.Series]:
        """Say, for each column of `ranked` (rows, reasons), what the row holds in that axis.

        `low` and `high` (rows, axes) are the bounds of a tree's rule. Without them, a number is set
        against what is usual.
        """

        def say(at: int, which: Ints) -> pl.Series:
            axis = self._axes[at]
            values, words, index = self._own(at, which)
            words = _after(f"{self._wording.name(axis.name)} is ", words)
            if axis.feature.kind in ("category", "boolean"):
                return words[index]
            if low is None or high is None:
                ends = ("high", "low") if axis.feature.kind == "number" else ("late", "early")
                marks = texts(["", *(f", which is {end}" for end in ends)])
                return (words + marks[axis.standing(values)])[index]
            return words[index] + self._within(axis, values[index], low[which, at], high[which, at])

        given = ranked >= 0
        places = np.zeros(ranked.shape, np.uint32, order="F")
        phrases, places[given] = _by_axis(np.nonzero(given)[0], ranked[given], say)
        return [phrases[column] for column in places.T]

    def changes(self, new: Floats) -> tuple[pl.Series, pl.Series]:
        """Return each row's change as a condition, and as JSON; null where there is none."""
        rows, axes = np.nonzero(differ(self._probe.values, new))

        def say(at: int, which: Ints) -> pl.Series:
            axis, (values, index) = self._axes[at], _distinct(new[which, at])
            start = _after(
                f"{self._wording.name(axis.name)} were ", self._shown(axis, values, None)
            )
            old, words, own = self._own(at, which)
            instead = _after(" instead of ", words)
            if not axis.is_category:
                instead = instead.zip_with(pl.Series(~np.isnan(old)), texts([""]))
            return start[index] + instead[own]

        def write(at: int, which: Ints) -> pl.Series:
            axis, (values, index) = self._axes[at], _distinct(new[which, at])
            return _after(f"{_json(axis.name)}: ", _as_json(axis, values))[index]

        words, data = (_by_axis(rows, axes, x) for x in (say, write))
        counts = np.bincount(rows, minlength=len(new))
        return _joined(*words, counts, " and "), _after("{", _joined(*data, counts, ", ")) + "}"

    def _own(self, at: int, rows: Ints) -> tuple[Floats, pl.Series, Ints]:
        """Return some rows' distinct values, those in words, and each row's index among them."""
        axis = self._axes[at]
        if axis.is_category:
            labels, codes = self._probe.labels(at)
            used, index = _distinct(codes[rows] + 1)
            say = self._wording.value
            words = [say(axis.name, labels[x - 1]) if x else _MISSING for x in used.tolist()]
            return used, texts(words), index
        values, index = _distinct(self._probe.values[rows, at])
        return values, self._shown(axis, values, 6), index

    def _shown(self, axis: Axis, values: Floats, digits: int | None) -> pl.Series:
        """Write values: numbers in full, or to some `digits` but with all their cents."""
        feature, say = axis.feature, self._wording.value
        if feature.kind in ("category", "boolean"):
            labels = feature.categories or (False, True)
            return texts([say(axis.name, labels[int(x)]) if x == x else _MISSING for x in values])
        if feature.kind != "number":
            return texts([_date(axis, x) if x == x else _MISSING for x in values.tolist()])
        unit, gaps = feature.unit or "", np.isnan(values)
        values = np.where(gaps, 0, values) * (100 if unit == "%" else 1)
        words = figures(values, digits or (14 if unit == "%" else None), 2)
        if unit:
            words = words + unit if unit == "%" else _after(unit + " " * unit.isalpha(), words)
        return words.zip_with(pl.Series(~gaps), texts([_MISSING]))

    def _within(self, axis: Axis, values: Floats, low: Floats, high: Floats) -> pl.Series:
        """Say between which of its rule's bounds each value lies."""
        sides = []
        for sign, bounds, way in zip(_SIGNS[axis.feature.kind], (low, high), (1, -1), strict=True):
            distinct, index = _distinct(bounds)
            shown = _stated(axis, np.where(np.isfinite(distinct), distinct, 0))
            words = _after(f"{sign} ", self._shown(axis, shown, None))
            # A value that is written just as its bound is needs no comment.
            apart = way * (values - shown[index]) > 1e-5 * np.abs(values) * (values % 1 != 0)
            sides.append(pl.when(pl.Series(np.isfinite(bounds) & apart)).then(words[index]))
        both = pl.concat_str(sides, separator=" and ", ignore_nulls=True)
        return pl.select(pl.when(both != "").then(", which is " + both).fill_null("")).to_series()


def _stated(axis: Axis, bounds: Floats) -> Floats:
    """Return bounds as the rules print them: a threshold in full, and a cut-off to six digits.

    A cut-off is never rounded past the nearest values that a change could suggest.
    """
    if axis.feature.kind != "number":
        return np.floor(bounds) if axis.feature.kind == "date" else bounds
    printed = np.array([float(format_number(x, 6).replace(",", "")) for x in bounds.tolist()])
    cutoffs = printed.clip(axis.at_most(bounds), axis.above(bounds))
    return np.where(np.isin(bounds, axis.cuts), bounds, cutoffs)


def _after(start: str, words: pl.Series) -> pl.Series:
    """Put the same text before each. `start + words` would take ten times as long to set up."""
    return texts([start]) + words


def _by_axis(
    rows: Ints, axes: Ints, say: Callable[[int, Ints], pl.Series]
) -> tuple[pl.Series, Ints]:
    """Say some cells, axis by axis. Return a null and then the phrases, and each cell's place."""
    order = np.argsort(axes.astype(np.min_scalar_type(axes.max(initial=0))), kind="stable")
    groups = np.split(rows[order], np.cumsum(np.bincount(axes))[:-1])
    phrases = [say(at, which) for at, which in enumerate(groups) if len(which)]
    places = np.empty(len(order), np.uint32)
    places[order] = np.arange(1, len(order) + 1, dtype=np.uint32)
    return pl.concat([texts([None]), *phrases], rechunk=True), places


def _joined(phrases: pl.Series, cells: Ints, counts: Ints, separator: str) -> pl.Series:
    """Join the phrases of each row's cells, which are consecutive. With none, it gets null."""
    starts = np.cumsum(counts) - counts
    places, pieces = np.append(cells, 0)[np.where(counts > 0, starts, -1)], [phrases]
    for count in range(2, counts.max(initial=0) + 1):
        rows = np.flatnonzero(counts == count)
        parts = [phrases[cells[starts[rows] + at]] for at in range(count)]
        places[rows] = sum(map(len, pieces)) + np.arange(len(rows))
        pieces.append(reduce(lambda first, part: first + separator + part, parts))
    return pl.concat(pieces, rechunk=True)[places]


def _distinct(values: Any) -> tuple[Any, Ints]:
    if len(values) and values.min() >= 0 and values.max() < 4096:
        distinct, index = factorize(values)
        return np.array(distinct), index
    return np.unique(values, return_inverse=True)


def _date(axis: Axis, value: float) -> str:
    with suppress(OverflowError):
        time = _EPOCH + datetime.timedelta(seconds=value * _SECONDS[axis.feature.kind])
        return time.isoformat(" ").removesuffix(" 00:00:00")
    return f"{value:g}"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _as_json(axis: Axis, values: Floats) -> pl.Series:
    feature = axis.feature
    if feature.kind == "number":
        return figures(values)
    if feature.kind in _SECONDS:
        return texts([_json(_date(axis, x)) for x in values.tolist()])
    labels = feature.categories or (False, True)
    return texts([_json(labels[int(x)]) for x in values])
