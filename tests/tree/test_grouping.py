"""Rows grouped by a key, and moved down a tree one split at a time."""

import numpy as np
import pytest
from support import plain_tree

from costhull.tree import group_rows, weigh_classes


@pytest.mark.parametrize("wanted", [[2, 0], [299, 400, 7], range(300), list(range(320, 0, -9))])
@pytest.mark.parametrize("n_rows", [0, 2000])
def test_groups_equal_a_loop(wanted, n_rows):
    keys = np.random.default_rng(0).integers(0, 300, n_rows)
    expected = [[row for row, key in enumerate(keys) if key == one] for one in wanted]
    assert [rows.tolist() for rows in group_rows(keys, wanted)] == expected


def test_a_key_past_the_range_of_its_type_has_no_rows():
    keys = np.array([0, 255, 44], dtype=np.uint8)
    assert [rows.tolist() for rows in group_rows(keys, [300, 255])] == [[], [1]]


def test_narrow_keys_are_weighed_without_overflow():
    keys, classes = np.array([200, 200, 1], dtype=np.uint8), np.array([2, 2, 0], dtype=np.uint8)
    cells = weigh_classes(keys, classes, np.array([1.5, 2, 4]), (201, 3))
    assert (cells[200, 2], cells[1, 0], cells.sum()) == (3.5, 4, 7.5)


def test_steps_end_where_a_descent_does():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 12, (4000, 3)).astype(np.uint8)
    codes[rng.random(codes.shape) < 0.1] = 255
    X, y = np.where(codes == 255, np.nan, codes), rng.integers(0, 3, len(codes))
    model = plain_tree(smoothing=1, split_penalty=0, categorical_features=[1])
    tree = model.fit(X, y).tree_
    assert tree.n_nodes > 256
    assert len(tree.category_sets)
    nodes = np.zeros(len(codes), dtype=np.uint8)
    for _ in range(tree.depth):
        moved = tree.step_down(codes, nodes)
        assert ((tree.parent[moved] == nodes) | np.isin(nodes, tree.leaves)).all()
        nodes = moved
    np.testing.assert_array_equal(nodes, tree.apply(codes))
