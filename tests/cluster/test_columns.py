"""Partitions give the columns that all their rows would."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from support import plain_tree

from costhull import InputError

pytestmark = pytest.mark.usefixtures("small_nodes")
BIG = 10**17
MODEL = plain_tree({0: {1: 1}, 1: {0: 5}}, smoothing=3)


def test_c7_c14_c15_c16_columns_are_those_in_memory(spread, assert_same_tree):
    rng = np.random.default_rng(0)
    grade, code, name = rng.integers(0, [4, 2, 150], (900, 3)).T
    X = pd.DataFrame(
        {
            7: pd.Categorical.from_codes(grade, [*"ZMAQB"], ordered=True),
            3: BIG + code,
            5: ["Smith"] * 10 + [f"n{x}" for x in name[10:-1]] + ["smith"],
        }
    )
    y = pd.Series(rng.random(900) < 0.15 * grade + 0.4 * code).astype(int)
    model = clone(MODEL).set_params(categorical_features=[3])
    expected = clone(model).fit(X, y)
    assert [(x.ordered, x.pooled) for x in expected._grown.schema.features] == [
        (1, 0),
        (0, 0),
        (0, 1),
    ]
    assert_same_tree(model.fit(*spread(3, X, y)), expected)
    (swapped,) = spread(2, X[[5, 3, 7]])
    np.testing.assert_array_equal(model.predict(swapped).compute(), expected.predict(X))


def test_c16_integers_that_meet_only_across_partitions_are_refused(spread):
    X, y = pd.DataFrame({"x": BIG + np.repeat([0, 1], 30)}), pd.Series(np.repeat([0, 1], 30))
    with pytest.raises(InputError, match="differ only in the last ones"):
        clone(MODEL).fit(*spread(2, X, y))


def test_c15_partitions_must_agree_on_the_order(dd, spread):
    import dask

    one, other = (
        pd.DataFrame(
            {"x": pd.Categorical([*"AB"] * 10, [*order], ordered=True)}, range(at, at + 20)
        )
        for at, order in ((0, "AB"), (20, "BA"))
    )
    X = dd.from_delayed([dask.delayed(one), dask.delayed(other)], meta=one[:0], verify_meta=False)
    with pytest.raises(InputError, match="different levels or orders"):
        clone(MODEL).fit(X, *spread(2, pd.Series([0, 1] * 20)))
