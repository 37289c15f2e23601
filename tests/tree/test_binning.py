import numpy as np
import pytest
from support import MISS_COSTS, plain_tree

from costhull.tree import EdgeSample
from costhull.tree._edge_kernel import tally_values
from costhull.tree._row_kernel import bin_rows

SHAPES = {
    "normal": lambda z: z,
    "heavy tails": lambda z: np.sign(z) * np.exp(100 * np.abs(z)),
    "far from zero": lambda z: 1e9 + 1e-6 * z,
    "tiny": lambda z: z * 1e-310,
    "huge": lambda z: np.tanh(z) * 1.7e308,
    "few values": np.rint,
}


@pytest.mark.parametrize("n_edges", [0, 1, 7, 254])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_kernel_bins_as_searchsorted_does(shape, n_edges):
    x = SHAPES[shape](np.random.default_rng(0).normal(size=3000))
    cuts = np.unique(x[:n_edges])
    x = np.concatenate([x, np.nextafter(cuts, np.inf), [np.nan, 0.0, -0.0, np.inf, -np.inf]])
    edges, lows, highs = (np.full((1, 256), fill) for fill in (np.inf, np.inf, -np.inf))
    edges[0, : len(cuts)] = cuts
    codes = np.empty((len(x), 1), dtype=np.uint8)
    bin_rows(x[:, None], edges, codes, lows, highs)
    expected = np.where(np.isnan(x), 255, np.searchsorted(cuts, x))
    np.testing.assert_array_equal(codes[:, 0], expected)
    for code in set(expected) - {255}:
        assert (lows[0, code], highs[0, code]) == (
            x[expected == code].min(),
            x[expected == code].max(),
        )


@pytest.mark.parametrize("shape", SHAPES)
def test_the_kernel_tallies_as_unique_does(shape):
    rng = np.random.default_rng(0)
    x = rng.choice([*SHAPES[shape](rng.normal(size=300)), np.nan, 0.0, -0.0], 2000)
    weights, present = rng.random((2, 2000)), ~np.isnan(x)
    distinct, sums = tally_values(x, *weights)
    expected, index = np.unique(x[present], return_inverse=True)
    np.testing.assert_array_equal(distinct, expected)
    np.testing.assert_allclose(sums, [np.bincount(index, w[present]) for w in weights])


@pytest.mark.parametrize("share", [0.01, 0.07, 0.3, 0.8])
def test_a_class_that_an_exact_threshold_settles_is_cut_off_there(share):
    X = np.random.default_rng(0).lognormal(size=(5003, 1))
    y = np.where(X[:, 0] > np.quantile(X, 1 - share), "bad", "good")
    assert (plain_tree(MISS_COSTS).fit(X, y).predict(X) == y).all()


def test_a_lone_row_in_a_common_classs_tail_gets_no_edge():
    rng = np.random.default_rng(0)
    x = rng.normal(size=5003)
    bad = x + rng.normal(size=5003) > 1
    by_class = [np.flatnonzero(~bad), np.flatnonzero(bad)]
    sample = EdgeSample.draw(by_class, np.ones(5003), np.bincount(bad))
    edges = sample.edges(x[sample.rows])[0]
    assert np.isin(edges, x).all()
