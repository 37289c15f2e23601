import base64
import json
import zlib

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import MISS_COSTS as COSTS
from support import risks, weight_checks

import costhull
from costhull import CostBlendClassifier, CostForestClassifier, InputError
from costhull.learners._stacking import fit_stack
from costhull.model import Stack
from costhull.tree import bin_block

X, y = risks(1500, base=-1)
NEW = risks(20_000, seed=1)[0]
TRUTH = expit(NEW.to_numpy()[:, :3] @ [1.5, 1, -0.7] - 1)


def blend(costs=COSTS, **options):
    return CostBlendClassifier(costs, **{"cv": 3, "random_state": 0} | options)


def regret(model):
    """Return the true expected cost beyond the least."""
    spent = np.where(model.predict(NEW) == "bad", 1 - TRUTH, 5 * TRUTH)
    return (spent - np.minimum(1 - TRUTH, 5 * TRUTH)).mean()


@parametrize_with_checks([CostBlendClassifier(cv=2)], expected_failed_checks=weight_checks)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def model():
    return blend().fit(X, y)


def test_it_is_nearer_the_least_cost_than_the_forest(model):
    assert regret(model) < 0.7 * regret(CostForestClassifier(COSTS, random_state=0).fit(X, y))
    assert np.abs(model.predict_proba(NEW)[:, 0] - TRUTH).mean() < 0.04
    assert max(model.members_, key=model.members_.get) == "smooth"
    assert model.feature_importances_.argmax() == 0


def test_threads_and_costs_change_no_probability(model):
    other = {"good": {"bad": 3, "review": 0.6}, "bad": {"good": 2, "review": 0.6}}
    refit = blend(other, n_jobs=2).fit(X, y)
    np.testing.assert_array_equal(refit.predict_proba(NEW), model.predict_proba(NEW))
    np.testing.assert_array_equal(refit.predict(NEW), model.with_costs(other).predict(NEW))


def test_constraints_are_set_on_rows_like_new_ones(model):
    flagged = model.with_costs(constraints="recall(bad) >= 97%").predict(NEW) == "bad"
    assert TRUTH[flagged].sum() / TRUTH.sum() == pytest.approx(0.975, abs=0.025)
    flagged = model.with_costs(constraints="share(bad) <= 10%").predict(NEW) == "bad"
    assert flagged.mean() == pytest.approx(0.09, abs=0.015)


def test_the_stack_finds_known_weights_and_drops_noise():
    rng = np.random.default_rng(0)
    logs = {name: rng.normal(size=(20_000, 3)) for name in ("forest", "boosting", "smooth")}
    bias = np.array([0.5, 0, -0.5])
    codes = (
        0.3 * logs["forest"] + 0.9 * logs["boosting"] + bias + rng.gumbel(size=(20_000, 3))
    ).argmax(1)
    stack = fit_stack(logs, codes, np.ones(20_000))
    assert stack.weights == pytest.approx({"forest": 0.3, "boosting": 0.9}, abs=0.03)
    assert stack.bias - stack.bias.mean() == pytest.approx(bias, abs=0.04)


def test_groups_and_times_keep_it_from_trusting_what_will_not_last():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(150), 8)
    table = pd.DataFrame(rng.normal(size=(150, 3))[group] + rng.normal(0, 0.01, (1200, 3)))
    labels, new = np.where(rng.random(150) < 0.3, "bad", "good")[group], table + 0.3

    def spread(model):
        return model.predict_proba(new)[:, 0].std()

    assert spread(blend().fit(table, labels)) > 0.3
    assert spread(blend().fit(table, labels, groups=group)) < 0.12
    assert spread(blend(cv=costhull.TimeFolds(3)).fit(table, labels, groups=group)) < 0.15


@pytest.mark.parametrize("cv", [costhull.TimeFolds(3), KFold(3)])
def test_a_class_that_no_fold_learns_leaves_the_forest(cv):
    labels = np.where((X["x4"] > 1) & (X.index >= 1300), "late", y)
    with pytest.warns(costhull.CostHullWarning, match="also tests .*'late'"):
        fitted = blend(None, cv=cv).fit(X, labels, groups=X.index)
    assert fitted.members_ == {"forest": 1}
    assert fitted.predict_proba(NEW[NEW["x4"] < 0])[:, 2].mean() < 0.01


def test_one_member_cannot_rule_out_a_class_that_another_sees():
    logs = {"forest": np.log([[0.7, 0.3]]), "boosting": np.log([[1 - 1e-6, 1e-6]])}
    weights = {"forest": 0.5, "boosting": 0.5}
    assert Stack(weights, np.zeros(2)).proba(logs)[0, 1] < 0.001
    assert Stack(weights, np.zeros(2), 1 / 3).proba(logs)[0] == pytest.approx([0.95, 0.05], 0.01)
    # Members that proved to know nothing get no say in this way either.
    distrusted = Stack(dict.fromkeys(weights, 0.0), np.log([0.9, 0.1]), 1 / 3)
    assert distrusted.proba(logs)[0] == pytest.approx([0.9, 0.1])


def test_counts_are_cases():
    table = pd.DataFrame({"town": [*"aabbcc"], "size": [1, 1, 2, 2, 2, 2]})
    counts = [9e6, 1e6, 5e6, 5e6, 2e6, 8e6]
    fitted = blend(counts=True).fit(table, ["good", "bad"] * 3, counts)
    assert fitted.predict_proba(table)[::2, 0] == pytest.approx([0.1, 0.5, 0.8], abs=0.01)


def test_poor_tables_get_a_model_or_a_message():
    few, labels = X[:10], ["good"] * 7 + ["bad"] * 3
    assert np.isfinite(blend().fit(few, labels).predict_proba(NEW)).all()
    constant = blend().fit(X * 0, y).predict_proba(NEW)
    assert constant[:, 0] == pytest.approx((y == "bad").mean(), abs=0.02)
    lone = blend(None).fit(X[:200], ["odd", *y[1:200]])
    assert lone.predict_proba(NEW)[:, 2].mean() < 0.03
    with pytest.raises(InputError, match="only one class"):
        blend().fit(few, ["good"] * 10)
    with pytest.raises(InputError, match="these rows make none"):
        blend().fit(few, labels, groups=[1] * 10)


def test_no_centre_is_a_training_row(model):
    grown = model._grown
    points = grown.smooth.bumps.locate(bin_block(X.to_numpy(), grown.edges))
    assert np.abs(points[:, None] - grown.smooth.bumps.centres).max(axis=2).min() > 1e-3


@pytest.mark.parametrize(
    ("key", "damage"),
    [
        ("splits", lambda data: b"\xff\xff\xff\x7f" + data[4:]),
        ("values", lambda data: data[:-2]),
        ("start", lambda data: b"\x00\x7c"),
        ("recode", lambda data: data + b"\0"),
    ],
)
def test_a_damaged_file_is_refused(key, damage, tmp_path):
    path = tmp_path / "model.json"
    steps = np.where((X["x0"] > 0) ^ (X["x1"] > 0), "bad", "good")
    costhull.save(blend(cv=2).fit(X[:300], steps[:300]), path)
    document = json.loads(path.read_text())
    part = document["model"]["boosted"][0]
    part[key] = base64.b64encode(
        zlib.compress(damage(zlib.decompress(base64.b64decode(part[key]))))
    ).decode()
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=rf"damaged: model.boosted\[0\].{key}"):
        costhull.load(path)


def test_a_file_without_edges_is_refused(model, tmp_path):
    costhull.save(model, path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    del document["model"]["edges"]["x0"]
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match="edges must be given for each column"):
        costhull.load(path)
