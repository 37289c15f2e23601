"""The codec of CostForestClassifier."""

from dataclasses import replace
from typing import Any, cast

from costhull.estimators import CostClassifier, CostForestClassifier, restored
from costhull.model import Fitted, Forest
from costhull.persist._field import Field
from costhull.persist._model import Codec, decode_calibration
from costhull.persist._nodes import decode_schema, decode_tree, encode_tree
from costhull.persist._parameters import decode_parameters
from costhull.tree import node_probabilities


def _encode(model: CostClassifier, fitted: Fitted) -> dict[str, Any]:
    """Write the trees and the calibration."""
    forest = cast(Forest, fitted.forecaster)
    return {
        "schema": forest.schema,
        "smoothing": forest.smoothing,
        "calibration": forest.calibration,
        "trees": [encode_tree(tree) for tree in forest.trees],
    }


def _decode(field: Field, fitted: Fitted) -> CostClassifier:
    model = decode_parameters(field["parameters"], CostForestClassifier)
    schema = decode_schema(field["schema"])
    c, smoothing = len(fitted.classes), field["smoothing"].number(0)
    trees = [decode_tree(item, schema, c) for item in field["trees"].each(1)]
    probas = [node_probabilities(tree, smoothing) for tree in trees]
    calibration = decode_calibration(field["calibration"], c)
    forest = Forest(schema, trees, probas, smoothing, calibration, model.n_jobs)
    return restored(model, replace(fitted, forecaster=forest))


FOREST = Codec(CostForestClassifier, _encode, _decode)
