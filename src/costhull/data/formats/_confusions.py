"""A table of several classifiers' confusion matrices."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from costhull._errors import InputError, listing, quote, warn
from costhull.costs import loose_form
from costhull.data.cells import first_true
from costhull.data.formats._table import Table

if TYPE_CHECKING:
    from costhull.metrics import Confusion

_ROLES = {
    "model": ("model", "classifier", "name"),
    "actual": ("actual", "actual\\predicted", "actual/predicted", "true", "truth", "reference"),
    "predicted": ("predicted", "decision", "prediction"),
    "count": ("count", "n", "rows", "freq"),
}
_SHAPES = (
    "Write the columns model, actual, predicted, count; or model, actual and a column of counts "
    "for each decision."
)


def confusion_columns(names: Sequence[str]) -> dict[str, str] | None:
    """Return the column for each role, if these are the columns of confusion matrices."""
    roles = {
        role: name
        for role, spellings in _ROLES.items()
        for name in reversed(names)
        if loose_form(name) in spellings
    }
    if "predicted" not in roles:
        roles.pop("count", None)
    return roles if "model" in roles and "actual" in roles else None


def confusion_types(roles: dict[str, str]) -> dict[str, str]:
    """Return the types with which such a table is read: labels as text, counts as numbers."""
    return {name: "number" if role == "count" else "category" for role, name in roles.items()}


def read_confusions(table: Table, roles: dict[str, str]) -> "dict[str, Confusion]":
    """Return each classifier's matrix. A cell that has no line of its own is 0."""
    # `metrics` loads scikit-learn, which reading needs for nothing else.
    from costhull.metrics import Confusion

    frame, long = table.features, "predicted" in roles
    others = [column for column in frame if column.name not in roles.values()]
    counts = [x.name for x in others if x.dtype.is_numeric() and x.null_count() < len(x)]
    if long:
        counts = [roles["count"]] if "count" in roles else []
    if len(counts) < 2 - long or not len(frame):
        raise InputError(f"{table.name} has no counts for two or more decisions. {_SHAPES}")
    if unused := [column.name for column in others if column.name not in counts]:
        warn(f"{table.name}: passed over the column {listing(unused)}, as holding no counts.")
    keys = [name for role, name in roles.items() if role != "count"]
    for name in keys + counts:
        column = frame[name]
        good = column.is_not_null() if name in keys else column.is_finite() & (column >= 0)
        if (bad := ~good.fill_null(False)).any():
            need = "a label" if name in keys else "a count of 0 or more"
            raise table.error(f"{quote(name)} needs {need}. Fill it in.", row=first_true(bad))
    again = ~frame.select(pl.struct(keys).is_first_distinct()).to_series()
    if again.any():
        row = first_true(again)
        twice = f"{listing(frame[keys].row(row))} is given twice. "
        raise table.error(twice, "Keep one line, or give each matrix its own name.", row=row)
    cells: dict[str, dict[tuple[str, str], float]] = {}
    for line in frame.iter_rows(named=True):
        made = {line[roles["predicted"]]: line[counts[0]]} if long else {x: line[x] for x in counts}
        own = cells.setdefault(line[roles["model"]], {})
        own.update({(line[roles["actual"]], decision): n for decision, n in made.items()})
    classes = sorted({actual for own in cells.values() for actual, _ in own})
    decisions = list(dict.fromkeys(decision for own in cells.values() for _, decision in own))
    if len(cells) * len(classes) * len(decisions) > 10_000_000:
        raise InputError(
            f"{table.name} names {len(cells):,} models, {len(classes):,} classes and "
            f"{len(decisions):,} decisions, which are too many. Check its columns. {_SHAPES}"
        )
    return {
        name: Confusion(
            [[own.get((a, d), 0) for d in decisions] for a in classes], classes, decisions
        )
        for name, own in cells.items()
    }
