"""The codec of CostForestClassifier."""

from dataclasses import replace
from typing import Any, cast

from costhull.estimators import CostClassifier, CostForestClassifier, restored
from costhull.model import Fitted, Forest
from costhull.persist._field import Field
from costhull.persist._nodes import decode_schema, decode_tree, encode_schema, encode_tree
from costhull.persist._parameters import decode_parameters, encode_parameters
from costhull.persist._policy import decode_calibration, decode_fitted, encode_fitted
from costhull.tree import node_probabilities


def encode(model: CostForestClassifier, fitted: Fitted) -> dict[str, Any]:
    """Write the trees, the calibration and the out-of-bag summary."""
    forest = cast(Forest, fitted.forecaster)
    return {
        "parameters": encode_parameters(model),
        **encode_fitted(fitted),
        "schema": encode_schema(forest.schema),
        "smoothing": forest.smoothing,
        "calibration": forest.calibration and vars(forest.calibration),
        "trees": [encode_tree(tree) for tree in forest.trees],
    }


def decode(field: Field) -> CostClassifier:
    """Read what `encode` wrote."""
    model = decode_parameters(field["parameters"], CostForestClassifier)
    fitted, schema = decode_fitted(field), decode_schema(field["schema"])
    c, smoothing = len(fitted.classes), field["smoothing"].number(0)
    trees = [decode_tree(item, schema, c) for item in field["trees"].each(1)]
    probas = [node_probabilities(tree, smoothing) for tree in trees]
    calibration = decode_calibration(field["calibration"], c)
    forest = Forest(schema, trees, probas, smoothing, calibration, model.n_jobs)
    return restored(model, replace(fitted, forecaster=forest))
