import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import Example

from costhull import InputError, hand_till


def test_two_leaves():
    example = Example("hand-till-two-leaves")
    train, test = (np.array(example.given[f"{x}_leaf_counts"]) for x in ("train", "test"))
    scores = train / train.sum(axis=1, keepdims=True)
    found = hand_till([0, 1, 0, 1], scores.repeat(2, axis=0), sample_weight=test.ravel())
    n, m = test.sum(axis=0)
    example.check(
        class0_scores=scores[:, 0],
        rank_sum=found.pairs[0, 1] * n * m + n * (n + 1) / 2,
        auc=found.pairs[0, 1],
        gini=found.gini,
        m=found.value,
    )


@pytest.mark.parametrize("classes", [3, 7])
@pytest.mark.parametrize("distinct", [6, 2000])
def test_it_agrees_with_scikit_learn(classes, distinct):
    rng = np.random.default_rng(0)
    proba = rng.dirichlet(np.ones(classes), distinct)[rng.integers(distinct, size=2000)]
    y = rng.multinomial(1, proba).argmax(axis=1)
    assert abs(hand_till(y, proba).value - roc_auc_score(y, proba, multi_class="ovo")) < 1e-12


def test_the_weighted_auc_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    y, weights = rng.integers(2, size=500), rng.random(500)
    scores = (y + rng.normal(size=500)).round(1)
    theirs = roc_auc_score(y, scores, sample_weight=weights)
    assert abs(float(hand_till(y, scores, sample_weight=weights)) - theirs) < 1e-12


def test_each_pair_by_brute_force():
    rng = np.random.default_rng(0)
    y, scores = rng.integers(3, size=40), rng.integers(4, size=(40, 3))
    for (i, j), area in hand_till(y, scores).pairs.items():
        ahead = np.sign(scores[y == i, i][:, None] - scores[y == j, i])
        assert area == pytest.approx((ahead.mean() + 1) / 2)


def test_an_absent_class_is_undefined_and_the_others_are_computed():
    found = hand_till([1, 2], [[0.1, 0.8, 0.1], [0.5, 0.2, 0.3]], classes=[0, 1, 2])
    assert (found.value, found.absent, found.pairs[1, 2]) == (1, (0,), 1)
    assert np.isnan([found.pairs[0, 1], found.pairs[2, 0]]).all()


def test_two_columns_for_two_classes():
    y, scores = ["cat", "dog", "cat"], np.array([[0.3, 0.7], [0.8, 0.2], [0.6, 0.4]])
    assert hand_till(y, scores).value == 0
    assert hand_till(y, pd.DataFrame(scores, columns=["dog", "cat"])).value == 1


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [
        ([0, 0], [0.1, 0.2], "two or more classes"),
        ([0, 1], [0.1, np.nan], "NaN at position 1"),
        ([1, 2], np.ones((2, 3)), "name them with classes="),
        ([0, 1], ["a", "b"], "must hold numbers"),
        (["a", "c"], pd.DataFrame({"a": [1, 0], "b": [0, 1]}), "no scores for the class 'c'"),
    ],
)
def test_bad_input_is_refused(y, scores, message):
    with pytest.raises(InputError, match=message):
        hand_till(y, scores)


def test_one_column_of_scores_is_of_a_named_class():
    y, scores = ["fraud", "ok", "ok", "fraud"], [9, 5, 1, 3]
    assert hand_till(y, scores, positive="fraud").value == 0.75
    assert hand_till(y, pd.Series(scores, name="p_fraud")).value == 0.75
    assert hand_till([True, False, False, True], scores).value == 0.75
    assert hand_till(["1.0", "0.0", "0.0", "1.0"], scores).value == 0.75
    with pytest.raises(InputError, match="positive="):
        hand_till(y, scores)
