"""Turning a model of format version 1 into one of version 2, which is all that the codecs read."""

import numpy as np

from costhull.persist._field import Field


def migrate(model: Field) -> None:
    """Add, in place, what version 2 has and version 1 lacked, so that it decides as it did."""
    kind = model["kind"].text()
    # Constraints were set to hold on average, and the dearest decision set the width of a tie.
    _add(model["parameters"], confidence=0.5)
    _add(model["policy"], confidence=0.5, wide_ties=True)
    _held_out(model["held_out"])
    if kind in ("tree", "forest"):
        for column in model["schema"]["columns"].each(1, 100_000_000):
            _add(column, unit=None, ordered=False, years=None, direction=0)
        _add(model["schema"], numbered=False)
    if kind == "forest":
        _add(model, lift=None, chances=None)
    if kind == "tree":
        _add(model, leaf_rows=None, outlook=None, origin=None)
    if kind == "minimum_cost":
        _add(model, score_columns=None, overfits=False)
    if kind == "minimum_cost" and model["estimator"]:
        migrate(model["estimator"])
    if kind == "cover" and model["estimator"]:
        _add(model["estimator"], confidence=0.5)
    if kind in ("best_of", "cover"):
        for _, member in model["members"].items():
            migrate(member["model"])
            _held_out(member["held_out"])


def _held_out(field: Field, of_leaves: bool = False) -> None:
    """Say how few rows each group may be of. They are pooled only if the model is saved again."""
    if not field:
        return
    counts = field["counts"].floats(None, None, least=0)
    rows = np.count_nonzero(counts, axis=1).clip(1)
    of_leaves |= bool(field["trained"])
    if of_leaves and not field["amounts"].items() and not field["row_costs"]:
        rows = np.maximum(rows, counts.sum(axis=1))
    # Weights were taken as counts of cases, so they are their own evidence.
    _add(field, evidence=None, rows=rows.tolist())
    _held_out(field["trained"], of_leaves)


def _add(field: Field, **values: object) -> None:
    present = dict(field.items())
    field.value.update({key: value for key, value in values.items() if key not in present})
