"""What a fitted model needs of a table's file, and what it keeps of one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from costhull._errors import InputError, advice, listing, quote
from costhull.estimators import CostClassifier
from costhull.estimators.choice import Chooser
from costhull.jobs._files import TableFile
from costhull.model import find_fitted, find_grown, needed_cadence, require_fitted


def as_in_training(file: TableFile, *models: object) -> TableFile:
    """Return a table that is to be read as these fitted models' training tables were.

    Of several, it takes what they agree on. Each still empties the cells that hold its own marks.
    """
    each = [require_fitted(model, "This").notation for model in models]
    missing = [mark for mark in each[0].missing if all(mark in x.missing for x in each)]
    ways = {name: way for x in each for name, way in x.ways.items()}
    ways = {k: way for k, way in ways.items() if all(x.ways.get(k, way) == way for x in each)}
    notation = replace(max(each, key=lambda x: len(x.ways)), missing=tuple(missing), ways=ways)
    return replace(file, options={**file.options, "notation": notation})


def model_types(model: CostClassifier) -> dict[str, Any]:
    """Return the types with which a table must be read for a fitted model."""
    types: dict[str, Any] = {}
    inner = find_grown(model)
    for feature in () if inner is None else inner.schema.features:
        if feature.categories and all(isinstance(x, str) for x in feature.categories):
            types[feature.name] = list(feature.categories)
        elif feature.years is not None:
            types[feature.name] = "{}:{:04}-{:04}".format(feature.kind, *feature.years)
        elif feature.kind != "ignored":
            types[feature.name] = feature.kind
    scores = filter(None, require_fitted(model, "This").score_columns or ())
    totals = [x.constraint.total for x in model.constraints_ if x.constraint.total]
    return dict.fromkeys([*model.costs_.columns, *totals, *scores], "number") | types


def time_types(models: Iterable[Any], file: TableFile, capacity: Any) -> dict[str, Any]:
    """Have the times read that the models' capacities go by, if they matter."""
    cadences = (needed_cadence(find_fitted(model), capacity) for model in models)
    return {x.time: file.types.get(x.time) for x in cadences if x and x.time}


def features(model: CostClassifier, frame: pl.DataFrame) -> pl.DataFrame:
    """Return the model's X. One that was fitted on an array finds its columns as x0, x1, ..."""
    if (grown := find_grown(model)) is None or (schema := grown.schema).named:
        return frame
    if absent := [name for name in schema.kinds if name not in frame.columns]:
        raise InputError(
            "The model was fitted on an array, so it knows its columns as x0, x1 and so on, but "
            f"the table lacks {listing(absent)}. Rename the columns, or fit on a DataFrame."
        )
    return frame.select(list(schema.kinds))


def shared_types(models: Mapping[str, Any]) -> dict[str, Any]:
    """Return types that serve every model, and every member of one."""
    types: dict[str, Any] = {}
    for name, model in models.items():
        own = shared_types(model.estimators_) if isinstance(model, Chooser) else model_types(model)
        for column, kind in own.items():
            known = types.setdefault(column, kind)
            if isinstance(known, list) and isinstance(kind, list):
                types[column] = list(dict.fromkeys(known + kind))
            elif isinstance(kind, str) and str(known).partition(":")[0] == kind.partition(":")[0]:
                types[column] = kind if known == kind else kind.partition(":")[0]
            else:
                raise InputError(
                    f"{quote(name)} reads the column {quote(column)} as another type than an ",
                    advice("earlier model does. Fit them with the same {types}."),
                )
    return types
