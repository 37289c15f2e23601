"""Rows that come as dicts, as they do in a service."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import InputError, listing, quote
from costhull._inputs import PLAIN_NUMBERS, Encoded
from costhull._types import TableLike
from costhull.costs import spelling
from costhull.model._classifier import InOrder
from costhull.model._fitted import Fitted
from costhull.model._reference import Reference
from costhull.model._screen import SCREENED_ROWS
from costhull.model._trees import Trees

Records = Sequence[Mapping[Any, Any]]


def as_rows(fitted: Fitted, X: TableLike, *, quick: bool = True) -> TableLike:
    """Turn a dict, or a list of them, into a table that the model reads. Leave any other X alone.

    If `quick`, a few records of plain values are `Encoded` at once. All others go through a frame,
    and so through every check.
    """
    if isinstance(X, list | tuple) and all(isinstance(record, Mapping) for record in X):
        records: Records = X
    # One of SciPy's sparse formats is a dict.
    elif isinstance(X, Mapping) and not isinstance(X, Encoded) and not hasattr(X, "tocsr"):
        records = [X]
    else:
        return X
    if (marks := fitted.marks) is not None:
        records = [{k: None if x in marks else x for k, x in row.items()} for row in records]
    grown = fitted.grown
    amounts = () if fitted.terms is None else fitted.terms.columns
    direct = (
        quick and grown is not None and fitted.proxy is None and 0 < len(records) < SCREENED_ROWS
    )
    if direct and grown and (encoded := _encoded(grown, amounts, records)) is not None:
        return encoded
    if isinstance(X, Mapping) and X and all(np.ndim(value) == 1 for value in X.values()):
        # These are whole columns.
        return X
    if grown is not None:
        return _for_trees(grown, amounts, records)
    if fitted.reads_scores:
        return _objects(_columns(records, [*(fitted.score_columns or ()), *amounts]))
    given = given_rows(fitted)
    if given is not None and (layout := given.layout) is not None:
        return layout.table(_columns(records, [*layout.types, *amounts]), amounts)
    if given is not None and given.columns:
        width = max(len(records[0]) if records else 0, len(given.columns))
        return [*map(list, zip(*_in_order(records, width, False).values(), strict=True))]
    # Another library's model that learnt from no table may well take dicts itself.
    return records


def given_rows(fitted: Fitted) -> Reference | None:
    """Return what the training rows were like before any step changed them, if that is known."""
    plain = all(isinstance(step, InOrder) for step in fitted.steps)
    return fitted.reference if plain or fitted.reference is None else fitted.reference.unprepared


def _encoded(grown: Trees, amounts: Sequence[str], records: Records) -> Encoded | None:
    used, rows = set(grown.used_features), []
    for record in records:
        cells: list[float | None] = []
        for at, feature in enumerate(grown.schema.features):
            if feature.kind != "ignored" and feature.name not in record:
                return None
            checked = at in used or feature.kind not in ("category", "ignored")
            cells.append(feature.encode_cell(record[feature.name]) if checked else 0)
        if None in cells:
            return None
        rows.append(cells)
    found = {name: [record.get(name) for record in records] for name in amounts}
    for values in found.values():
        if not all(type(x) in PLAIN_NUMBERS and abs(x or 0) < math.inf for x in values):
            return None
    return Encoded(np.array(rows, np.float64), {k: np.array(v, float) for k, v in found.items()})


def _for_trees(grown: Trees, amounts: Sequence[str], records: Records) -> pl.DataFrame:
    schema = grown.schema
    names = [name for name, kind in schema.kinds.items() if kind != "ignored"]
    if schema.named:
        return _objects(_columns(records, [*names, *amounts]))
    return _objects(_in_order(records, len(schema.features), schema.numbered))


def _in_order(records: Records, width: int, numbered: bool) -> dict[str, list[Any]]:
    """Return the columns for a model that knows them by position, which a dict's order is not."""
    found = {spelling(key) for record in records for key in record}
    keys = [str(at) if numbered and "0" in found else f"x{at}" for at in range(width)]
    if records and (absent := [key for key in keys if key not in found]):
        raise InputError(
            "The model was fitted on a table without names, so it knows its columns as x0, x1 and "
            f"so on, but the records lack {listing(absent)}. Rename the keys, or fit on a frame."
        )
    columns = _columns(records, keys)
    return {key: columns[key] for key in keys}


def _columns(records: Records, needed: Sequence[Any]) -> dict[str, list[Any]]:
    """Return the values by key. A key that is left out may be misspelt, so it is not a gap."""
    wanted = [spelling(name) for name in needed]
    keys = dict.fromkeys(key for record in records for key in record) if records else wanted
    columns = {}
    for key in keys:
        if (name := spelling(key)) in columns:
            raise InputError(f"Two of the records' keys are written {quote(name)}. Rename one.")
        for at, record in enumerate(records if name in wanted else ()):
            if key not in record:
                raise InputError(
                    f"Record {at + 1:,} lacks {quote(key)}, which the model was trained on. Its "
                    f"keys are {listing(record)}. Add it, as None if the value is missing."
                )
        columns[name] = [record.get(key) for record in records]
    return columns


def _objects(columns: Mapping[str, list[Any]]) -> pl.DataFrame:
    """Hold each value as it is, so that none is converted before it is checked."""
    return pl.DataFrame([pl.Series(name, values, pl.Object) for name, values in columns.items()])
