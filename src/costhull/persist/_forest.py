"""The codec of CostForestClassifier."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from costhull.estimators import CostClassifier, CostForestClassifier, restored
from costhull.model import Fitted, Forest
from costhull.persist._field import Field
from costhull.persist._model import Codec, decode_calibration
from costhull.persist._nodes import decode_schema, decode_tree, encode_tree
from costhull.persist._parameters import decode_parameters
from costhull.persist._writing import as_json, pack
from costhull.tree import node_probabilities


def encode_forest(model: CostClassifier, fitted: Fitted) -> dict[str, Any]:
    """Write the trees and the calibration."""
    forest = cast(Forest, fitted.forecaster)
    return {
        "schema": forest.schema,
        "smoothing": forest.smoothing,
        "calibration": forest.calibration,
        "lift": forest.lift,
        # Monotone probabilities do not follow from the counts.
        "chances": [pack(x[:, 1], np.float32) for x in forest.node_probas]
        if forest.schema.directions.any()
        else None,
        "trees": as_json([encode_tree(tree) for tree in forest.trees]),
    }


def decode_forest(field: Field, c: int, n_jobs: int | None, fewest_trees: int = 1) -> Forest:
    """Read what `encode_forest` wrote, for `c` classes."""
    schema, smoothing = decode_schema(field["schema"]), field["smoothing"].number(0)
    trees = [decode_tree(item, schema, c) for item in field["trees"].unpacked().each(fewest_trees)]
    probas = [node_probabilities(tree, smoothing) for tree in trees]
    if field["chances"]:
        given = zip(field["chances"].each(len(trees), len(trees)), trees, strict=True)
        chances = (x.packed(np.float32, tree.n_nodes).astype(np.float64) for x, tree in given)
        probas = [np.column_stack([1 - x, x]) for x in chances]
        if c != 2 or any((x < 0).any() for x in probas):
            raise field["chances"].wrong("shares from 0 to 1, of the second of two classes")
    calibration = decode_calibration(field["calibration"], c)
    lift = field["lift"].floats(c, least=1e-100) if field["lift"] else None
    return Forest(schema, trees, probas, smoothing, calibration, n_jobs, lift=lift)


def _decode(field: Field, fitted: Fitted) -> CostClassifier:
    model = decode_parameters(field["parameters"], CostForestClassifier)
    forest = decode_forest(field, len(fitted.classes), model.n_jobs)
    return restored(model, replace(fitted, forecaster=forest))


FOREST = Codec(CostForestClassifier, encode_forest, _decode)
