"""An estimator's parameters in a model file, so that a loaded model can be cloned and refitted."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from costhull._errors import InputError
from costhull.costs import CostMatrix
from costhull.data.rows import TimeFolds
from costhull.decisions import as_constraints
from costhull.estimators import Estimator
from costhull.model import Classifier
from costhull.persist._field import LARGEST, Field

MAX_SAVED_LABELS = 2_000


def decode_costs(field: Field) -> CostMatrix:
    """Read a matrix; one without labels has null for them."""
    benefits = "benefits" in dict(field.items())
    rows = field["benefits" if benefits else "cells"].each(1, MAX_SAVED_LABELS)
    width = len(rows[0].each(2, MAX_SAVED_LABELS))
    cells = [[cell.label() for cell in row.each(width, width)] for row in rows]
    labels = (field[key].labels() if field[key] else None for key in ("classes", "decisions"))
    costs = CostMatrix(cells, *labels, benefits=benefits)
    if max(np.abs(part).max() for part in (costs.values, *costs.slopes.values())) > LARGEST:
        raise field.wrong(f"costs of at most {LARGEST:g}")
    return costs


def encode_parameters(model: Classifier) -> dict[str, Any]:
    """Write the parameters, less any other estimators, which a wrapper's codec writes itself."""
    given = model.get_params(deep=False)
    given = {key: value for key, value in given.items() if key not in ("estimator", "estimators")}
    if given.get("costs") is not None:
        given["costs"] = CostMatrix(given["costs"])
    if given.get("constraints") is not None:
        given["constraints"] = [str(item) for item in as_constraints(given["constraints"])]
    if isinstance(given.get("random_state"), np.random.RandomState):
        given["random_state"] = None
    if not isinstance(given.get("cv"), int | float | np.integer | str | TimeFolds | None):
        # Refitting with this text fails, and asks for the splitter again.
        given["cv"] = f"a {type(given['cv']).__name__} that was not saved"
    if given.get("teacher") is not None:
        given["teacher"] = f"a {type(given['teacher']).__name__} that was not saved"
    return {key: _encode(value) for key, value in given.items()}


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, CostMatrix):
        return {"costs": value}
    if isinstance(value, TimeFolds):
        return {"time_folds": _encode(value.n_splits)}
    if isinstance(value, Mapping) or hasattr(value, "iloc"):
        # JSON's keys are text, and labels need not be.
        return {"pairs": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if isinstance(value, Iterable):
        return [_encode(item) for item in value]
    raise InputError(f"A parameter of type {type(value).__name__} cannot be saved.")


def decode_parameters(field: Field, model_class: type[Estimator], **extra: Any) -> Estimator:
    """Return an unfitted model. Parameters that the file lacks keep their defaults."""
    model = model_class(**extra)
    known = model.get_params(deep=False)
    for key, value in field.items():
        if key not in known or key in extra:
            raise InputError(f"{value.path[:80]} is not a parameter of {model_class.__name__}")
        setattr(model, key, _decode(value))
    return model


def _decode(field: Field) -> Any:
    if isinstance(field.value, list):
        return [_decode(item) for item in field.each()]
    if not isinstance(field.value, dict):
        return field.label() if field else None
    if "costs" in field.value:
        return decode_costs(field["costs"])
    if "time_folds" in field.value:
        return TimeFolds(int(field["time_folds"].number(1, 1e6)))
    pairs = (pair.each(2, 2) for pair in field["pairs"].each())
    return {key.label(): _decode(value) for key, value in pairs}
