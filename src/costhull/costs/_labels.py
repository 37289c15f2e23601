"""Matching labels that were written in different places, such as a table and a cost file."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from costhull._errors import InputError, Keyword, advice, listing, quote, warn
from costhull._inputs import sort_labels
from costhull._types import Label

_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_BOOLEANS = {"true": True, "false": False}
# Pairs of labels of which everyone takes the second for the positive class.
_NO_AND_YES = (("0", "1"), ("-1", "1"), ("false", "true"))


def spelling(label: Label) -> str:
    """Return a label as a file would spell it: 1, 1.0 and "1" all give "1"."""
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return str(label)


def loose_form(label: Label) -> str:
    """Return a label's spelling without its case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", spelling(label)).casefold().split())


def match_labels(
    wanted: Sequence[Label], known: Sequence[Label], *, each: bool = False
) -> list[int | None]:
    """Find each of `wanted` in `known`: its position there, or None.

    Labels match by value, else by spelling, else (with a warning) ignoring case, spacing and
    Unicode form. The looser steps apply only where exactly one label on each side fits. With
    `each`, several may match one, so that no label's match depends on which others came with it.
    """
    position = {label: index for index, label in enumerate(known)}
    found = [position.get(label) for label in wanted]
    for key in (spelling, str, _whole_form, loose_form):
        if None not in found:
            break
        taken = set() if each else set(found)
        free = _unique_keys(known, [i for i in range(len(known)) if i not in taken], key)
        open_ = [i for i, hit in enumerate(found) if hit is None]
        for at in open_ if each else _unique_keys(wanted, open_, key).values():
            if (text := key(wanted[at])) not in free:
                continue
            found[at] = free[text]
            ours, theirs = wanted[at], known[free[text]]
            if key is loose_form and isinstance(ours, str) and isinstance(theirs, str):
                warn(
                    f"Matched {quote(ours)} with {quote(theirs)}: they differ only in case, "
                    "spacing or Unicode form."
                )
    return found


def _whole_form(label: Label) -> str:
    """Spell "1.0", as pandas writes a whole number in a column of floats, as "1"."""
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", spelling(label))


def _unique_keys(
    labels: Sequence[Label], among: list[int], key: Callable[[Label], str]
) -> dict[str, int]:
    groups: dict[str, list[int]] = {}
    for index in among:
        groups.setdefault(key(labels[index]), []).append(index)
    return {text: group[0] for text, group in groups.items() if len(group) == 1}


def typed_like(label: Label, example: Label) -> Label:
    """Give a label the type of `example` if its spelling allows, so that "3" joins 1 and 2."""
    text = spelling(label)
    if isinstance(example, str):
        return text
    if isinstance(example, bool):
        return _BOOLEANS.get(text.lower(), label)
    if isinstance(example, int | float) and _WHOLE.fullmatch(text):
        return type(example)(text)
    return label


def positive_of(labels: Sequence[Label], positive: Label | None, what: str) -> Label:
    """Return the one of two `labels` that `what`, such as "The score", is about."""
    if positive is None:
        forms = [loose_form(_whole_form(label)) for label in labels]
        for no, yes in _NO_AND_YES:
            if sorted(forms) == [no, yes]:
                return labels[forms.index(yes)]
        raise InputError(
            f"{what} is for one class, but which of {listing(labels)}? ",
            advice("Name it with {positive=}."),
        )
    (at,) = match_labels([positive], labels)
    if at is None or len(labels) != 2:
        raise InputError(
            Keyword("positive"),
            f" is {quote(positive)}, but it must be one of two classes, and the classes are "
            f"{listing(labels)}.",
        )
    return labels[at]


def check_sorted(labels: Sequence[Label]) -> None:
    """Refuse to pair a bare array of costs, which is in sorted order, with labels in another."""
    if list(labels) != sort_labels(list(labels)):
        raise InputError(
            f"The costs are a bare array, whose order may be that of {listing(labels)} or the "
            "sorted one. Label them: CostMatrix(costs, classes=[...])."
        )


def name_cell(actual: Label, decision: Label) -> str:
    """Start a sentence about one cell."""
    return f"The cost of deciding {quote(decision)} when it is {quote(actual)}"
