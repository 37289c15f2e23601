"""Columns and grown trees in a model file. Every index is checked before a kernel sees it."""

import sys
from typing import Any

import numpy as np

from costhull._errors import InputError, advice
from costhull._types import KINDS
from costhull.persist._field import Field
from costhull.tree import LEAF, MISSING, OTHER, Feature, Schema, Tree

MAX_DEPTH = 10_000
_LARGEST_FLOAT = sys.float_info.max


def decode_schema(field: Field) -> Schema:
    """Read the columns."""
    features = tuple(
        Feature(
            item["name"].text(),
            item["kind"].text(KINDS),
            item["categories"].labels(int(item["kind"].value == "category"), OTHER),
            item["pooled"].flag(),
            item["had_missing"].flag(),
            item["unit"].text() if item["unit"] else None,
            item["ordered"].flag(),
            _years(item["years"]) if item["years"] else None,
            int(item["direction"].number(-1, 1)),
        )
        for item in field["columns"].each(1, 100_000_000)
    )
    if len({feature.name for feature in features}) < len(features):
        raise field["columns"].wrong("columns with different names")
    return Schema(features, field["named"].flag(), field["numbered"].flag())


def _years(field: Field) -> tuple[int, int]:
    first, last = field.ints(2, 1, 9999).tolist()
    if not first <= last < first + 100:
        raise field.wrong("a first and a last year, under a century apart")
    return first, last


def encode_tree(tree: Tree) -> dict[str, Any]:
    """Write a tree. Each list follows the order of the nodes that it is about."""
    if tree.depth > MAX_DEPTH:
        raise InputError(
            f"The tree is {tree.depth:,} deep, and a model file may hold {MAX_DEPTH:,}. ",
            advice("Fit it with {max_depth}."),
        )
    by_category = tree.category_set[tree.splits] >= 0
    cuts = tree.threshold[tree.splits[~by_category]]
    return {
        "feature": tree.feature.tolist(),
        # JSON has no infinity, and the largest float also lets every number through.
        "thresholds": np.minimum(cuts, _LARGEST_FLOAT).tolist(),
        "category_sets": [
            tree.category_sets[index].tobytes().hex()
            for index in tree.category_set[tree.splits[by_category]]
        ],
        "missing_left": "".join(np.where(tree.missing_left[tree.splits], "1", "0")),
        "chained": np.flatnonzero(tree.chained).tolist(),
        "leaf_counts": tree.leaf_counts,
    }


def decode_tree(field: Field, schema: Schema, n_classes: int) -> Tree:
    """Read what `encode_tree` wrote."""
    feature = field["feature"].ints(None, LEAF, len(schema.features) - 1).astype(np.int32)
    n, splits = len(feature), np.flatnonzero(feature != LEAF)
    # Children that come after their parents make a tree, with no cycle and no stray node.
    if n != 2 * len(splits) + 1 or (splits > 2 * np.arange(len(splits))).any():
        raise field["feature"].wrong("the nodes of a tree, level by level")
    kinds = np.array([item.kind for item in schema.features])[feature[splits]]
    if (kinds == "ignored").any():
        raise field["feature"].wrong("columns that are not ignored")
    on_sets, on_cuts = splits[kinds == "category"], splits[kinds != "category"]

    threshold = np.zeros(n)
    cuts = field["thresholds"].floats(len(on_cuts), least=-_LARGEST_FLOAT, most=_LARGEST_FLOAT)
    threshold[on_cuts] = np.where(cuts == _LARGEST_FLOAT, np.inf, cuts)
    category_set = np.full(n, -1, dtype=np.int32)
    category_set[on_sets] = np.arange(len(on_sets))
    sets = b"".join(map(_bits, field["category_sets"].each(len(on_sets), len(on_sets))))
    flags = field["missing_left"].text()
    if len(flags) != len(splits) or flags.strip("01"):
        raise field["missing_left"].wrong("a 0 or a 1 for each split")
    missing_left = np.zeros(n, dtype=bool)
    missing_left[splits] = np.frombuffer(flags.encode(), np.uint8) == ord("1")
    chained = np.isin(np.arange(n), field["chained"].ints(None, 2, n - 1))
    counts = field["leaf_counts"].floats(len(splits) + 1, n_classes, least=0)

    sets_array = np.frombuffer(sets, np.uint8).reshape(-1, 32)
    tree = Tree(feature, threshold, missing_left, category_set, sets_array, chained, counts)
    if tree.depth > MAX_DEPTH:
        raise field["feature"].wrong(f"a tree at most {MAX_DEPTH:,} deep")
    empty = np.flatnonzero(~tree.counts.any(axis=1))
    if len(empty) and (empty[0] == 0 or (feature[empty] != LEAF).any()):
        raise field["leaf_counts"].wrong("above 0 below every split")
    return tree


def _bits(field: Field) -> bytes:
    try:
        bits = bytes.fromhex(field.text())
    except ValueError:
        bits = b""
    if 8 * len(bits) != MISSING + 1:
        raise field.wrong("64 hexadecimal digits")
    return bits
