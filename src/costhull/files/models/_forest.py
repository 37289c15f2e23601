"""The codec of CostForestClassifier."""

from typing import Any

from costhull.estimators._forest import CostForestClassifier
from costhull.files.models._field import Field
from costhull.files.models._nodes import decode_schema, decode_tree, encode_schema, encode_tree
from costhull.files.models._parameters import decode_parameters, encode_parameters
from costhull.files.models._policy import decode_calibration, decode_fitted, encode_fitted

KIND = "forest"
MODEL = CostForestClassifier


def encode(model: CostForestClassifier) -> dict[str, Any]:
    """Write the trees, the calibration and the out-of-bag summary."""
    return {
        "parameters": encode_parameters(model),
        **encode_fitted(model),
        "schema": encode_schema(model._schema),
        "smoothing": model.smoothing_,
        "calibration": model.calibration_ and vars(model.calibration_),
        "trees": [encode_tree(tree) for tree in model.trees_],
    }


def decode(field: Field) -> CostForestClassifier:
    """Read what `encode` wrote."""
    model: CostForestClassifier = decode_parameters(field["parameters"], MODEL)
    model._check_parameters()
    decode_fitted(model, field)
    model._set_schema(decode_schema(field["schema"]))
    c = len(model.classes_)
    model.trees_ = [decode_tree(item, model._schema, c) for item in field["trees"].each(1)]
    model._smooth(field["smoothing"].number(0))
    model.calibration_ = decode_calibration(field["calibration"], c)
    return model
