"""What a fitted model needs of a table's file, and what it keeps of one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from costhull._errors import InputError, advice, listing, quote
from costhull.data.formats import Table
from costhull.estimators import CostClassifier
from costhull.estimators.choice import Chooser
from costhull.jobs._files import TableFile
from costhull.model import find_fitted, find_grown, holding, needed_cadence, require_fitted


def with_units(
    model: CostClassifier, table: Table, missing: Sequence[str] | None
) -> CostClassifier:
    """Return a fitted model that keeps its table's units, and the numbers among `missing`.

    A word in a column of numbers is refused later, but -999 would pass for a value.
    """
    fitted = require_fitted(model, "This")
    numbers = pl.Series(missing or [], dtype=pl.String).cast(pl.Float64, strict=False)
    marks = tuple(numbers.filter(numbers.is_finite()).unique().sort())
    return holding(model, fitted.with_units(table.units, marks)) if fitted.grown else model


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
