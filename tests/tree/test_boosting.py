import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from costhull.data.rows import read_target
from costhull.learners import Training
from costhull.tree import Boosting, Pace, Source, bin_block, scores_as_logs


def boosted(X, y, pace, n_trees, test=(), weights=None):
    training = Training.of(Source(X), read_target(y, None, len(y)), None, 1)
    test = np.array(test, dtype=int)
    train = np.setdiff1d(np.arange(len(y)), test)
    weights = np.ones(len(train)) if weights is None else weights
    c = len(training.by_class)
    growing = Boosting(training.binned, training.target.codes, c, (train, weights, test), pace, 0)
    growing.advance(n_trees)
    return growing, training.binned


def test_a_stump_takes_newtons_step():
    X, y = np.repeat([[0.0], [1.0]], [60, 40], axis=0), np.repeat([0, 1, 0, 1], [40, 20, 15, 25])
    weights = np.where(y == 1, 2.0, 1.0)
    pace = Pace(0.25, 2, 1e9, 1, 255, penalty=0, caution=0)
    growing, binned = boosted(X, y, pace, 1, weights=weights)
    p = 90.5 / 146
    steps = [(ones - n * p) / (n * p * (1 - p) + 0.01) for ones, n in ((40, 80), (50, 65))]
    expected = np.log(p / (1 - p)) + 2 * 0.25 * np.array(steps)
    np.testing.assert_allclose(
        growing.kept(1).scores(binned.codes.T)[[0, -1], 0], expected, atol=1e-3
    )


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_it_matches_a_peer_and_a_walk_through_its_trees(n_classes):
    X, y = make_classification(5000, 8, n_informative=6, n_classes=n_classes, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    growing, binned = boosted(X, y, Pace.of(2500, 8, n_classes), 120, range(2500, 5000))
    ours = np.exp(scores_as_logs(growing.scores, n_classes))
    peer = HistGradientBoostingClassifier(max_iter=60, max_leaf_nodes=12).fit(X[:2500], y[:2500])
    assert log_loss(y[2500:], ours) < 1.03 * log_loss(y[2500:], peer.predict_proba(X[2500:]))

    model, codes = growing.kept(1), bin_block(X[2500:], binned.bins.for_new_rows())
    np.testing.assert_array_equal(codes, binned.codes[2500:].T)
    np.testing.assert_array_equal(model.scores(codes), growing.scores)
    for row in (0, 2047, 2048, 2499):
        total, first = model.start.astype(float), 0
        for tree, size in enumerate(model.sizes.tolist()):
            at = 0
            for new, (column, leaf, low, width) in enumerate(
                model.splits[first:][:size].tolist(), 1
            ):
                code = model.recode[column, codes[model.columns[column], row]]
                at = new if at == leaf and not low <= code <= low + width else at
            total, first = total + model.values[first + tree + at], first + size
        np.testing.assert_allclose(growing.scores[row], total, atol=1e-4)
