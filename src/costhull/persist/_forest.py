"""The codec of CostForestClassifier."""

from dataclasses import replace
from typing import Any, cast

from costhull.estimators import CostClassifier, CostForestClassifier, restored
from costhull.model import Fitted, Forest
from costhull.persist._field import Field
from costhull.persist._model import Codec, decode_calibration
from costhull.persist._nodes import decode_schema, decode_tree, encode_tree
from costhull.persist._parameters import decode_parameters
from costhull.persist._writing import as_json
from costhull.tree import node_probabilities


def encode_forest(model: CostClassifier, fitted: Fitted) -> dict[str, Any]:
    """Write the trees and the calibration."""
    forest = cast(Forest, fitted.forecaster)
    return {
        "schema": forest.schema,
        "smoothing": forest.smoothing,
        "calibration": forest.calibration,
        "lift": forest.lift,
        "trees": as_json([encode_tree(tree) for tree in forest.trees]),
    }


def decode_forest(field: Field, c: int, n_jobs: int | None, fewest_trees: int = 1) -> Forest:
    """Read what `encode_forest` wrote, for `c` classes."""
    schema, smoothing = decode_schema(field["schema"]), field["smoothing"].number(0)
    trees = [decode_tree(item, schema, c) for item in field["trees"].unpacked().each(fewest_trees)]
    probas = [node_probabilities(tree, smoothing) for tree in trees]
    calibration = decode_calibration(field["calibration"], c)
    lift = field["lift"].floats(c, least=1e-100) if field["lift"] else None
    return Forest(schema, trees, probas, smoothing, calibration, n_jobs, lift=lift)


def _decode(field: Field, fitted: Fitted) -> CostClassifier:
    model = decode_parameters(field["parameters"], CostForestClassifier)
    forest = decode_forest(field, len(fitted.classes), model.n_jobs)
    return restored(model, replace(fitted, forecaster=forest))


FOREST = Codec(CostForestClassifier, encode_forest, _decode)
