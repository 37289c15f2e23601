"""The codec of CostTreeClassifier."""

from dataclasses import replace
from typing import Any

import numpy as np

from costhull.estimators._tree import FROM_FOREST, CostTreeClassifier
from costhull.files.models._field import Field, compact
from costhull.files.models._nodes import decode_schema, decode_tree, encode_schema, encode_tree
from costhull.files.models._parameters import decode_parameters, encode_parameters
from costhull.files.models._policy import decode_fitted, encode_fitted
from costhull.tree import LEAF, PROFILE_POINTS, Profile, node_probabilities

KIND = "tree"
MODEL = CostTreeClassifier


def encode(model: CostTreeClassifier) -> dict[str, Any]:
    """Write the tree as grown, and all that `with_costs` needs."""
    smoothing, rows = model.smoothing_, model.tree_.leaf_rows
    return {
        "parameters": encode_parameters(model),
        **encode_fitted(model),
        "schema": encode_schema(model._schema),
        "profiles": {
            name: {"typical": compact(profile.rounded().typical), "signed": profile.signed}
            for name, profile in model._profiles.items()
        },
        "smoothing": smoothing if isinstance(smoothing, str) else float(smoothing),
        "proba": model.node_proba_.tolist() if smoothing == FROM_FOREST else None,
        "stops": model._fitted_labelling.stops.tolist(),
        "tree": encode_tree(model.tree_),
        "leaf_rows": None if rows is None else compact(rows),
    }


def decode(field: Field) -> CostTreeClassifier:
    """Read what `encode` wrote."""
    model: CostTreeClassifier = decode_parameters(field["parameters"], MODEL)
    model._check_parameters()
    decode_fitted(model, field)
    model._set_schema(decode_schema(field["schema"]))
    tree = decode_tree(field["tree"], model._schema, len(model.classes_))
    if field["leaf_rows"]:
        tree = replace(tree, leaf_rows=field["leaf_rows"].floats(tree.n_leaves, least=0))
    model.tree_ = tree
    if not np.allclose(tree.counts[0], model.class_counts_, rtol=1e-6, atol=0):
        raise field["tree"]["leaf_counts"].wrong("counts that add up to class_counts")
    smoothing = field["smoothing"]
    named = isinstance(smoothing.value, str)
    model.smoothing_ = (
        smoothing.text(("laplace", "none", FROM_FOREST)) if named else smoothing.number(0)
    )
    if model.smoothing_ == FROM_FOREST:
        model.node_proba_ = field["proba"].floats(*tree.counts.shape, least=0, most=1)
        if not np.allclose(model.node_proba_.sum(axis=1), 1):
            raise field["proba"].wrong("rows that sum to 1")
    else:
        model.node_proba_ = node_probabilities(tree, model.smoothing_)
    model._profiles = {
        name: Profile(
            item["typical"].floats(PROFILE_POINTS, least=-np.inf, most=np.inf),
            item["signed"].flag(),
        )
        for name, item in field["profiles"].items()
    }
    stops = field["stops"].ints(None, 0, tree.n_nodes - 1)
    if (tree.feature[stops] == LEAF).any():
        raise field["stops"].wrong("nodes that split")
    model._label(stops)
    return model
