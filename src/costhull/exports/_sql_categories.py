"""SQL that finds a cell's category as `predict` does, however the engine stores it.

The reading is a known category's own spelling, other text for a new one, or NULL for a missing
value. A cell that could be either of two, to which the rules are not blind, stops the query.
"""

import re
from collections.abc import Collection, Iterator

from costhull._types import Label
from costhull.costs import loose_form, spelling
from costhull.data.cells import Notation
from costhull.exports._dialects import Dialect, case
from costhull.exports._exact import native
from costhull.exports._spellings import (
    case_sets,
    decomposed,
    disguises,
    doubtful_cells,
    ranges,
    stored_labels,
)
from costhull.exports._sql_values import listed, named_missing, refusal
from costhull.tree import Condition, Feature

# SQLite's parser takes few calls within calls.
_MOST_REPLACED = 6


def read_category(
    dialect: Dialect, feature: Feature, notation: Notation, tests: Collection[Condition]
) -> str:
    """Read a category, for rules with these `tests` of it."""
    reader = _Reader(dialect, feature, tests)
    column = dialect.name(feature.name)
    text, whens = dialect.as_text(column), []
    if stored := reader.stored(notation):
        typed = dialect.let(case(*reader.typed(stored)), {"cell": dialect.typed_text(column)})
        whens.append(f"WHEN {dialect.is_typed(column)} THEN {typed}")
    whens += named_missing(dialect, feature.name, notation)
    if reader.labels:
        whens.append(f"WHEN {text} IN {listed(dialect, reader.labels)} THEN {text}")
    if alike := [x for group in reader.alike.values() if len(group) > 1 for x in group]:
        whens.append(
            f"WHEN {dialect.trim(text)} IN {listed(dialect, alike)} THEN {dialect.trim(text)}"
        )
    loose = dialect.let(case(*reader.loose()), {"cell": reader.tidy(text)})
    return case(*whens, f"WHEN {column} IS NOT NULL THEN {loose}")


class _Reader:
    def __init__(self, dialect: Dialect, feature: Feature, tests: Collection[Condition]) -> None:
        self.dialect, self.name, self.tests = dialect, feature.name, tests
        self.cell, self.doubtful = dialect.use("cell"), doubtful_cells(feature, tests)
        spelt = {spelling(label): label for label in map(native, feature.categories)}
        self.labels: dict[str, Label] = {x: spelt[x] for x in spelt if dialect.holds(x)}
        self.alike: dict[str, list[str]] = {}
        for text in self.labels:
            form = re.sub(r"^(-?[0-9]+)\.0+$", r"\1", loose_form(text))
            self.alike.setdefault(form, []).append(text)
        self.disguises = disguises(self.labels)

    def _refuse(self, why: str) -> str:
        return refusal(self.dialect, self.name, why, "text", self.cell)

    def stored(self, notation: Notation) -> dict[str, list[str | None]]:
        """Return the labels that each boolean, number or time may have been; None is missing."""
        stored: dict[str, list[str | None]] = {}
        for form, label in stored_labels(self.labels.values(), notation.missing):
            stored.setdefault(form, []).append(None if label is None else spelling(label))
        return stored

    def typed(self, stored: dict[str, list[str | None]]) -> Iterator[str]:
        """Yield the branches for a cell that is no longer text."""
        dialect, cell = self.dialect, self.cell
        refused = self._refuse("must be stored as text to tell its category")
        for form, labels in stored.items():
            texts = [text for text in labels if text is not None and dialect.retypes(text)]
            fates = {tuple(self.labels[x] in test.categories for test in self.tests) for x in texts}
            result = dialect.text(texts[0]) if len(fates) == 1 else refused
            if None in labels:
                result = refused if texts else "NULL"
            yield f"WHEN {cell} = {dialect.text(form)} THEN {result}"
        if ("true" in stored) != ("false" in stored):
            yield f"WHEN {cell} IN ('false', 'true') THEN {cell}"
        if any(re.fullmatch("[-.0-9]+", form) for form in stored):
            # With an exponent, a long code may have lost digits.
            plain = f"ltrim(replace(ltrim({cell}, '-'), 'e-', ''), '.0123456789') = ''"
            yield f"WHEN {plain} THEN {cell}"
        # Among numbers NaN is missing, but among text it may have been the new category "nan".
        worded = any(isinstance(label, str) for label in self.labels.values())
        present = "IS NOT NULL" if worded else "<> 'nan'"
        yield f"WHEN {cell} {present} THEN {refused}"

    def tidy(self, text: str) -> str:
        """Undo padding, double spaces, capitals, and the commonest disguises."""
        dialect, used = self.dialect, self.disguises.intersection("".join(self.labels))
        common = [x for x in "\xa0ß" if x in self.disguises]
        for x in [*dict.fromkeys([*common, *sorted(used)])][:_MOST_REPLACED]:
            if (plain := loose_form(x) or " ") != x:
                text = f"replace({text}, {dialect.text(x)}, {dialect.text(plain)})"
        if any(" " in form for form in self.alike):
            text = f"replace({text}, '  ', ' ')"
        return dialect.lower(dialect.trim(text))

    def loose(self) -> Iterator[str]:
        """Yield the branches for `tidy` text that was not spelt as any category is."""
        dialect, cell = self.dialect, self.cell
        refused = self._refuse("must spell its categories as in training")
        yield f"WHEN {cell} = '' THEN NULL"
        for form, texts in self.alike.items():
            result = dialect.text(texts[0]) if len(texts) == 1 else refused
            yield f"WHEN {self._spells(form)} THEN {result}"
        if self.doubtful:
            refused_too = self._refuse("needs NULL for a missing value, and codes with their zeros")
            yield f"WHEN ltrim({cell}, '0') IN {listed(dialect, self.doubtful)} THEN {refused_too}"
        # Quotes and a spreadsheet's guards, which `predict` takes off, and what `tidy` leaves.
        doubts = [["'", "", "'"], ["'", "-+=@", ""], ["=", '"', ""]]
        doubts += [["", " ", " ", ""]] * any(" " in form for form in self.alike)
        tests = " OR ".join(dialect.matches(cell, pieces) for pieces in doubts)
        disguised = dialect.has_any(cell, ranges(self.disguises))
        yield f"WHEN {tests}\n  OR /* wide letters and the like */ {disguised}\n  THEN {refused}"
        yield f"ELSE {cell}"

    def _spells(self, form: str) -> str:
        dialect, cell = self.dialect, self.cell
        if re.fullmatch("-?[0-9]+", form):
            return f"{cell} = '{form}' OR {cell} <> '{form}.' AND rtrim({cell}, '0') = '{form}.'"
        if form.isascii():
            return f"{cell} = {dialect.text(form)}"
        forms = dict.fromkeys((form, decomposed(form)))
        return " OR ".join(dialect.matches(cell, case_sets(x)) for x in forms)
