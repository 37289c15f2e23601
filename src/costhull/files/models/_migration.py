"""Turning a model of format version 1 into one of version 2, which is all that the codecs read."""

from costhull.files.models._field import Field


def migrate(model: Field) -> None:
    """Add, in place, what version 2 has and version 1 lacked, so that it decides as it did."""
    kind = model["kind"].text()
    # Constraints were set to hold on average.
    _add(model["parameters"], confidence=0.5)
    _add(model["policy"], confidence=0.5)
    _held_out(model["held_out"])
    if kind in ("tree", "forest"):
        for column in model["schema"]["columns"].each(1, 100_000_000):
            _add(column, unit=None)
    if kind == "minimum_cost" and model["estimator"]:
        migrate(model["estimator"])
    if kind == "cover" and model["estimator"]:
        _add(model["estimator"], confidence=0.5)
    if kind in ("best_of", "cover"):
        for _, member in model["members"].items():
            migrate(member["model"])
            _held_out(member["held_out"])


def _held_out(field: Field) -> None:
    if field:
        # Weights were taken as counts of cases.
        _add(field, evidence=None)
        _held_out(field["trained"])


def _add(field: Field, **values: object) -> None:
    present = dict(field.items())
    field.value.update({key: value for key, value in values.items() if key not in present})
