"""A table in which each of several models has columns: its probabilities, scores or decisions."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from costhull._errors import InputError, advice, listing, quote
from costhull.costs import loose_form, match_labels
from costhull.data.cells import first_true
from costhull.data.formats._table import Table

# What may stand between a model's name and a class, as in forest:bad or forest_p_bad.
_JOINT = re.compile(r"(?i)(.*?)[\s:._/]+(?:(?:p|prob|proba|probability|pred)[\s_])?")
_LAYOUT = advice(
    "Give each model one column of decisions, or a column for each class, named as forest:bad; "
    "of two classes, one is enough. Leave other columns out with {ignore}."
)


def read_predictions(
    table: Table, names: Sequence[str], classes: Sequence[str], decisions: Sequence[str]
) -> dict[str, Any]:
    """Return each model's columns among `names`: `{class: probabilities}`, or one column."""
    found: dict[str, Any] = {}
    written = table.written()
    for name in names:
        column = table.frame[name]
        empty = (column.fill_nan(None) if column.dtype.is_float() else column).is_null()
        if empty.any():
            raise table.error(
                f"{quote(name)} is missing. ",
                advice("Fill it in, drop the row, or leave the column out with {ignore}."),
                row=first_true(empty),
            )
        model, label = _split(name, classes) if column.dtype.is_numeric() else (name, None)
        if model in found and (
            label is None or not isinstance(found[model], dict) or label in found[model]
        ):
            raise table.error(f"{quote(name)} repeats a column of {quote(model)}. Rename one.")
        if label is not None:
            found.setdefault(model, {})[label] = column.cast(pl.Float64).to_numpy()
            continue
        text = column if column.dtype == pl.String else written[name]
        text = text.cast(pl.String).str.strip_chars()
        made = text.unique(maintain_order=True).head(1000).to_list()
        strange = [
            x for x, at in zip(made, match_labels(made, decisions), strict=True) if at is None
        ]
        if not strange:
            found[name] = text
        elif column.dtype.is_numeric() and len(classes) == 2:
            found[name] = column.cast(pl.Float64).to_numpy()
        else:
            raise table.error(
                f"{quote(name)} is {quote(strange[0])}, which is none of the decisions "
                f"{listing(decisions)}. ",
                _LAYOUT,
                row=first_true(text == strange[0]),
            )
    if not found:
        raise InputError(f"{table.name} has no column beside the target. ", _LAYOUT)
    return found


def _split(name: str, classes: Sequence[str]) -> tuple[str, str | None]:
    """Cut a column's name into a model's and a class, trying the longest class first."""
    for label in sorted(classes, key=len, reverse=True):
        start, end = name[: -len(label)], name[-len(label) :]
        if loose_form(end) == loose_form(label):
            if not start or start.lower() in ("p_", "prob_", "proba_", ".pred_"):
                return "model", label
            if joint := _JOINT.fullmatch(start):
                return joint[1] or "model", label
    return name, None
