"""What a model keeps of its training rows for `monitor`."""

import sys

import numpy as np

from costhull._types import KINDS
from costhull.data.rows import UNITS
from costhull.model import Cadence, Histogram, Measured, Reference
from costhull.persist._field import Field
from costhull.tree import OTHER

_METHODS = ("folds", "groups", "time", "test")


def decode_reference(field: Field, n_classes: int, n_decisions: int) -> Reference:
    """Read the columns' counts, and any measured cost."""
    columns = tuple(_histogram(item, n_classes) for item in field["columns"].each())
    places = field["positions"]
    measured = _measured(field["measured"], n_classes, n_decisions) if field["measured"] else None
    own, cadence = map(dict(field.items()).get, ("capacity", "cadence"))
    return Reference(
        columns,
        tuple(places.ints(len(columns), 0, 2**31).tolist()) if places else None,
        field["cases"].floats(n_classes, least=0),
        field["all_cases"].floats(n_classes, least=0),
        measured,
        measured.capacity if measured else _caps(own) if own else None,
        _cadence(cadence) if cadence else None,
    )


def _cadence(field: Field) -> Cadence:
    return Cadence(field["time"].text() if field["time"] else None, field["period"].text(UNITS))


def _caps(field: Field) -> dict[str, str]:
    return {name: cap.text() for name, cap in field.items()}


def _histogram(field: Field, n_classes: int) -> Histogram:
    kind = field["kind"].text([x for x in KINDS if x != "ignored"])
    edges = field["edges"].floats(None, least=-sys.float_info.max, most=sys.float_info.max)
    if len(edges) >= OTHER or (np.diff(edges) < 0).any():
        raise field["edges"].wrong(f"under {OTHER} numbers, in order")
    categories = field["categories"].labels(0, OTHER - 1)
    n_bins = len(categories if kind == "category" else edges) + 2
    counts = field["counts"].floats(n_bins, n_classes, least=0)
    return Histogram(field["name"].text(), kind, edges, categories, counts)


def _measured(field: Field, n_classes: int, n_decisions: int) -> Measured:
    return Measured(
        field["method"].text(_METHODS),
        field["mean_cost"].number(),
        field["shares"].floats(n_classes, least=0, most=1),
        field["cases"].floats(n_classes, least=0),
        field["regrets"].floats(n_classes, least=0),
        field["decided"].floats(n_classes, n_decisions, least=0, most=1),
        _caps(field["capacity"]),
    )
