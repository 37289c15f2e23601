"""The codec of CostTreeClassifier."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from costhull.decisions import Policy
from costhull.estimators import CostClassifier, CostTreeClassifier, restored
from costhull.learners import limits_of, reads_costs
from costhull.model import Fitted, OneTree, Outlook, RuleModel, holding
from costhull.persist._field import Field
from costhull.persist._model import Codec, decode_policy
from costhull.persist._nodes import decode_schema, decode_tree, encode_tree
from costhull.persist._parameters import decode_parameters
from costhull.tree import LEAF, PROFILE_POINTS, Profile, Schema, node_probabilities


def _follows_from_counts(smoothing: float | str, schema: Schema) -> bool:
    """Tell whether the probabilities need not be written out."""
    plain = not isinstance(smoothing, str) or smoothing in ("laplace", "none")
    return plain and not schema.directions.any()


def _encode(model: CostClassifier, fitted: Fitted) -> dict[str, Any]:
    """Write the tree as grown, and all that `with_costs` needs."""
    rules = cast(RuleModel, fitted.rules)
    grown, smoothing = rules.grown, rules.grown.smoothing
    smoothed = _follows_from_counts(smoothing, grown.schema)
    first = fitted.origin.rules if fitted.origin and rules.shaped else None
    return {
        "schema": grown.schema,
        "profiles": {name: profile.rounded() for name, profile in grown.profiles.items()},
        "smoothing": smoothing if isinstance(smoothing, str) else float(smoothing),
        "proba": None if smoothed else grown.node_proba,
        "stops": rules.labelling.stops,
        "tree": encode_tree(grown.tree),
        "leaf_rows": grown.tree.leaf_rows,
        "outlook": grown.outlook,
        # The costs that shaped the splits, under which a fold's tree must be grown too.
        "origin": first and {"policy": first.policy, "stops": first.labelling.stops},
    }


def _decode(field: Field, fitted: Fitted) -> CostClassifier:
    schema = decode_schema(field["schema"])
    model = restored(decode_parameters(field["parameters"], CostTreeClassifier), fitted)
    tree = decode_tree(field["tree"], schema, len(fitted.classes))
    if field["leaf_rows"]:
        tree = replace(tree, leaf_rows=field["leaf_rows"].floats(tree.n_leaves, least=0))
    if not np.allclose(tree.counts[0], fitted.class_counts, rtol=1e-6, atol=0):
        raise field["tree"]["leaf_counts"].wrong("counts that add up to class_counts")
    given = field["smoothing"]
    smoothing = given.text() if isinstance(given.value, str) else given.number(0)
    if _follows_from_counts(smoothing, schema):
        proba = node_probabilities(tree, smoothing)
    elif not np.allclose(
        (proba := field["proba"].floats(*tree.counts.shape, least=0, most=1)).sum(axis=1), 1
    ):
        raise field["proba"].wrong("rows that sum to 1")
    profiles = {
        name: Profile(
            item["typical"].floats(PROFILE_POINTS, least=-np.inf, most=np.inf),
            item["signed"].flag(),
        )
        for name, item in field["profiles"].items()
    }
    outlook = None
    if given := field["outlook"]:
        mass = given["mass"].floats(None, len(fitted.classes), least=0, most=2)
        outlook = Outlook(mass, given["excess"].number(0, 1e6))
    grown = OneTree(schema, [tree], [proba], smoothing, profiles, outlook)
    limits, shaped = limits_of(vars(model), smoothing), reads_costs(vars(model), smoothing)

    def labelled(policy: Policy, given: Field) -> Fitted:
        stops = given.ints(None, 0, tree.n_nodes - 1)
        if (tree.feature[stops] == LEAF).any():
            raise given.wrong("nodes that split")
        rules = RuleModel.of(grown, policy, limits, shaped, stops)
        return replace(fitted, forecaster=grown, terms=policy, priors=policy.priors, rules=rules)

    found = labelled(fitted.policy, field["stops"])
    if first := field["origin"]:
        policy = decode_policy(first["policy"], fitted.policy.classes, fitted.class_counts)
        found = replace(found, origin=replace(labelled(policy, first["stops"]), has_costs=True))
    return holding(model, found)


TREE = Codec(CostTreeClassifier, _encode, _decode)
