"""Labels that differ only in case, spacing or Unicode form."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import polars as pl

from costhull._errors import advice, quote
from costhull.costs import loose_form
from costhull.data.cells import unquoted
from costhull.data.typing._column import TextColumn

# A column with more values than this holds keys or free text, in which case matters.
_MAX_MERGED = 20_000


class Known:
    """The categories that a model knows for one column."""

    def __init__(self, labels: Sequence[object]) -> None:
        self.labels = {str(label) for label in labels}
        self.by_form: dict[str, list[str]] = {}
        for label in self.labels:
            for form in {loose_form(label), loose_form(unquoted(label))}:
                self.by_form.setdefault(form, []).append(label)

    def match(self, label: str) -> str:
        """Return the one known label that `label` may be, or else `label` itself."""
        found = [] if label in self.labels else self.by_form.get(loose_form(label), [])
        if len(found) > 1:
            found = [other for other in found if _cased_form(other) == _cased_form(label)]
        return found[0] if len(found) == 1 else label


def to_categories(
    column: TextColumn, known: Known | None = None, *, merge: bool = True
) -> pl.Series:
    """Return the labels without padding, with the spellings of one label made one."""
    labels, name = column.tidied(), quote(column.written.name)
    changes: dict[str, str] = {}
    if column.options.exact_labels:
        pass
    elif known is not None:
        changes = {label: known.match(label) for label in column.labels if label is not None}
    elif merge and len(column) <= _MAX_MERGED:
        changes = _merges(column)
    if changes := {old: new for old, new in sorted(changes.items()) if old != new}:
        pairs = [f"{quote(old)} as {quote(new)}" for old, new in changes.items()]
        more = f" and {len(pairs) - 3:,} more" if len(pairs) > 3 else ""
        column.note(
            f"in column {name}, read {', '.join(pairs[:3])}{more}: they differ only in case, ",
            advice("spacing or Unicode form. {exact_labels=} keeps them apart.", exact_labels=True),
            topic="merged",
        )
        labels = labels.replace(changes)
    return labels


def _merges(column: TextColumn) -> dict[str, str]:
    forms = {label: loose_form(label) for label in column.labels if label is not None}
    if len(set(forms.values())) == len(forms):
        return {}
    groups: dict[str, Counter[str]] = {}
    for label, count in zip(column.labels, column.counts.tolist(), strict=True):
        if label is not None:
            groups.setdefault(forms[label], Counter())[label] += count
    changes: dict[str, str] = {}
    for _, group in sorted(item for item in groups.items() if len(item[1]) > 1):
        cases: dict[str, Counter[str]] = {}
        for label, count in group.items():
            cases.setdefault(_cased_form(label), Counter())[label] = count
        parts = [group]
        if len(cases) > 1 and (len(groups) == 1 or _case_matters(cases)):
            parts = list(cases.values())
            one, other = sorted(cases)[:2]
            column.note(
                f"column {quote(column.written.name)} has both {quote(one)} and {quote(other)}. "
                "They may be different codes, so they are kept apart. If they are one, spell "
                "them alike.",
                topic="apart",
            )
        for part in parts:
            changes |= dict.fromkeys(
                part, min(part, key=lambda x: (-part[x], x != _cased_form(x), x))
            )
    return changes


def _case_matters(cases: dict[str, Counter[str]]) -> bool:
    """Tell codes, such as `a` beside `A` or `Aa` beside `AA`, from one word typed in two ways."""
    rows = sorted(spellings.total() for spellings in cases.values())
    form = loose_form(next(iter(cases)))
    is_short = len(form) <= 2 and form not in ("no", "ok", "y", "n", "m", "f")
    return is_short and rows[-2] > rows[-1] / 10


def _cased_form(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).split())
