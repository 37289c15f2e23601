import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import costhull
from costhull import (
    CostHullWarning,
    InputError,
    MinimumCostClassifier,
    cheapest_decisions,
    cost_scorer,
    mean_cost,
    savings,
)

COSTS = {"ok": {"fraud": 1}, "fraud": {"ok": 10}}
REVIEW = {"ok": {"fraud": 3, "review": 0.5}, "fraud": {"ok": 10, "review": 0.5}}
BY_AMOUNT = {"ok": {"fraud": 5}, "fraud": {"ok": "amount"}}
PLAIN = {"calibration": False, "tune": False}


def payments(n, seed=0):
    """Return a table, its classes and each row's true chance of fraud."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n), "amount": rng.exponential(50, n)})
    chance = expit(2 * X["x"].to_numpy() - 2)
    return X, np.where(rng.random(n) < chance, "fraud", "ok"), chance


X, y, CHANCE = payments(3000)
NEW, NEW_Y, NEW_CHANCE = payments(20_000, seed=1)


def wrap(estimator=None, costs=COSTS, **options):
    estimator = LogisticRegression() if estimator is None else estimator
    return MinimumCostClassifier(estimator, costs, random_state=0, **options)


def excess(decisions, costs=COSTS):
    """Return the cost on new rows, over that of deciding by their true chances."""
    best = cheapest_decisions({"fraud": NEW_CHANCE}, costs, X=NEW)
    return mean_cost(NEW_Y, decisions, costs, X=NEW) / mean_cost(NEW_Y, best, costs, X=NEW)


class Spy(LogisticRegression):
    seen = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None, note=None):
        Spy.seen.append({"rows": set(X.index), "weights": sample_weight, "note": note})
        return super().fit(X, y, sample_weight)


@pytest.fixture
def seen():
    Spy.seen.clear()
    return Spy.seen


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([MinimumCostClassifier(LogisticRegression(), counts=True, cv=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("costs", [COSTS, REVIEW, BY_AMOUNT])
def test_a_right_model_is_left_alone_and_is_near_the_best(costs):
    model = wrap(costs=costs).fit(X, y)
    assert model.calibration_ is None
    assert model.tuned_weights_ is None
    np.testing.assert_allclose(model.predict_proba(NEW), model.estimator_.predict_proba(NEW))
    assert excess(model.predict(NEW), costs) < 1.02


def test_class_weights_are_not_applied_twice():
    tilted = LogisticRegression(class_weight={"fraud": 10, "ok": 1})
    assert excess(wrap(tilted).fit(X, y).predict(NEW)) < 1.02
    with pytest.warns(CostHullWarning, match="class_weight tilts"):
        assert excess(wrap(tilted, **PLAIN).fit(X, y).predict(NEW)) > 1.25


def test_calibration_pays_for_a_tilted_forest_and_a_rash_lightgbm():
    lightgbm = pytest.importorskip("lightgbm")
    for inner in (
        RandomForestClassifier(10, class_weight={"ok": 5, "fraud": 1}, max_depth=4, random_state=0),
        lightgbm.LGBMClassifier(learning_rate=0.5, n_estimators=60, verbose=-1, n_jobs=1),
    ):
        model = wrap(inner, cv=3).fit(X, y)
        raw = cheapest_decisions(model.estimator_.predict_proba(NEW), COSTS)
        assert excess(model.predict(NEW)) < 0.95 * excess(raw)


@pytest.mark.parametrize("tune", ["auto", True])
def test_tuning_finds_the_cheapest_threshold(tune):
    scores = CHANCE**3
    model = MinimumCostClassifier(None, COSTS, calibration=False, tune=tune)
    model.fit({"fraud": scores}, y)
    best = min(mean_cost(y, np.where(scores >= t, "fraud", "ok"), COSTS) for t in scores[:300])
    assert mean_cost(y, model.predict({"fraud": scores}), COSTS) < 1.02 * best
    assert excess(model.predict({"fraud": NEW_CHANCE**3})) < 1.03
    assert model.tuned_weights_["fraud"] > model.tuned_weights_["ok"]


def test_tuning_undoes_a_tilt_among_four_classes():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(np.full(4, 0.5), 6000)
    labels = (truth.cumsum(axis=1) < rng.random((6000, 1))).sum(axis=1)
    tilted = truth * [1, 8, 0.2, 1] / (truth @ [1, 8, 0.2, 1])[:, None]
    costs = rng.uniform(1, 10, (4, 4)) * (1 - np.eye(4))
    model = MinimumCostClassifier(None, costs, calibration=False).fit(tilted, labels)
    best, raw = (mean_cost(labels, cheapest_decisions(p, costs), costs) for p in (truth, tilted))
    assert mean_cost(labels, model.predict(tilted), costs) < 1.04 * best < raw / 1.1


def test_tuning_does_not_chase_noise():
    samples = [payments(300, seed) for seed in range(20)]
    model = MinimumCostClassifier(None, COSTS, calibration=False)
    assert all(model.fit({"fraud": p}, y).tuned_weights_ is None for _, y, p in samples)


def test_a_frozen_model_is_never_refitted(seen):
    frozen = FrozenEstimator(Spy().fit(X[:1000], y[:1000]))
    for costs in (COSTS, REVIEW, BY_AMOUNT):
        model = wrap(frozen, costs, calibration=True, tune=True, constraints="recall(fraud) >= 0.5")
        sklearn.clone(model).fit(X[1000:], y[1000:]).with_costs(COSTS).predict(NEW)
    assert len(seen) == 1


def test_a_frozen_model_keeps_a_class_that_the_rows_lack():
    three = np.where(X["x"] > 2, "theft", y)
    frozen = FrozenEstimator(GaussianNB().fit(X, three))
    model = wrap(frozen, None, **PLAIN).fit(X[three != "theft"], three[three != "theft"])
    assert (model.predict(X) == frozen.predict(X)).all()
    assert "theft" in model.predict(X)


def test_a_model_of_a_resample_is_moved_to_the_real_shares():
    scores = {"fraud": [0.5, 0.9]}
    even = MinimumCostClassifier(None, COSTS, priors={"fraud": 0.1}, **PLAIN)
    even.fit(scores, ["ok", "fraud"])
    real = MinimumCostClassifier(None, COSTS, training_priors={"fraud": 0.5}, **PLAIN)
    real.fit({"fraud": [0.5] * 10}, ["ok"] * 9 + ["fraud"])
    for model in (even, real):
        np.testing.assert_allclose(model.predict_proba(scores)[:, 0], [0.1, 0.5])


def test_one_split_gives_both_the_model_and_the_rule(seen):
    options = {"calibration": False, "tune": True}
    model = MinimumCostClassifier(Spy(), COSTS, cv=0.3, refit=False, **options).fit(X, y)
    (only,) = seen
    held = ~X.index.isin(only["rows"])
    assert held.sum() == 900
    again = wrap(FrozenEstimator(model.estimator_), **options).fit(X[held], y[held])
    assert again.tuned_weights_ == model.tuned_weights_


@pytest.mark.parametrize(
    ("positive", "negative"), [("pos", "neg"), ("2", "1"), (2, 1), (True, False)]
)
def test_labels_keep_their_type(positive, negative):
    costs = {negative: {positive: 1}, positive: {negative: 10}}
    decisions = wrap(costs=costs).fit(X, np.where(y == "fraud", positive, negative)).predict(NEW)
    assert {type(label) for label in decisions.tolist()} == {type(positive)}
    assert excess(np.where(decisions == positive, "fraud", "ok")) < 1.02


def test_with_costs_equals_a_refit_and_leaves_the_model_alone():
    model = wrap(GaussianNB(), tune=True).fit(X, y)
    before = model.predict(NEW)
    changes = {"priors": {"fraud": 0.1}, "constraints": ["share(review) <= 10%"]}
    refit = wrap(GaussianNB(), REVIEW, tune=True, **changes).fit(X, y)
    changed = pickle.loads(pickle.dumps(model.with_costs(REVIEW, **changes)))
    assert (changed.predict(NEW) == refit.predict(NEW)).all()
    assert (model.predict(NEW) == before).all()


def test_with_costs_says_when_it_needs_rows():
    with pytest.raises(InputError, match="keeps only if"):
        wrap(**PLAIN).fit(X, y).with_costs(constraints="recall(fraud) >= 0.9")
    with pytest.raises(InputError, match="depend on 'amount'"):
        wrap(constraints="recall(fraud) >= 0.9").fit(X, y).with_costs(BY_AMOUNT)
    assert excess(wrap().fit(X, y).with_costs(BY_AMOUNT).predict(NEW), BY_AMOUNT) < 1.02


def test_constraints_hold_on_new_rows_under_the_shares_in_use():
    constraints = ["rate(fraud -> ok) <= 15%", "share(review) <= 10%"]
    model = wrap(costs=REVIEW, priors={"fraud": 0.05}, constraints=constraints).fit(X, y)
    decisions, fraud = model.predict(NEW), NEW_Y == "fraud"
    review = decisions == "review"
    assert np.mean(decisions[fraud] == "ok") == pytest.approx(0.15, abs=0.025)
    assert 0.05 * review[fraud].mean() + 0.95 * review[~fraud].mean() == pytest.approx(
        0.1, abs=0.02
    )
    assert all(result.price > 0 for result in model.constraints_)
    assert 0 <= model.constraint_gap_ < 0.01


@pytest.mark.parametrize("seed", range(6))
def test_a_large_leaf_on_the_cut_off_does_not_break_a_cap(seed):
    model = wrap(DecisionTreeClassifier(max_depth=2), REVIEW, constraints="share(review) <= 15%")
    assert np.mean(model.fit(*payments(2000, seed)[:2]).predict(NEW) == "review") < 0.17


def test_a_forests_own_rows_do_not_tighten_a_cap():
    model = wrap(RandomForestClassifier(20, random_state=0), constraints="share(fraud) <= 10%")
    assert np.mean(model.fit(X, y).predict(NEW) == "fraud") == pytest.approx(0.09, abs=0.02)


def test_capacity_takes_over_from_a_cap_on_the_same_share():
    model = wrap(costs=REVIEW, constraints="share(review) <= 10%").fit(X, y)
    free = model.with_costs(constraints=None)
    batch = NEW[NEW["x"] < -0.2][:1000]
    assert (model.predict(batch) == "review").sum() < 100
    capped = model.decide(batch, capacity={"review": 0.1}).labels
    assert (capped == "review").sum() == 100
    assert (capped == free.decide(batch, capacity={"review": 0.1}).labels).all()
    assert (model.decide(NEW, capacity={"review": 0.5}).labels == model.predict(NEW)).all()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_may_drop_the_column_that_the_costs_name(frame):
    def table(rows):
        return frame({**rows.to_dict("list"), "shop": ["a", "b"] * (len(rows) // 2)})

    columns = make_column_transformer((StandardScaler(), ["x"]), (OneHotEncoder(), ["shop"]))
    model = wrap(make_pipeline(columns, LogisticRegression()), BY_AMOUNT).fit(table(X), y)
    assert excess(model.predict(table(NEW)), BY_AMOUNT) < 1.02
    assert list(model.feature_names_in_) == ["x", "amount", "shop"]


@pytest.mark.parametrize("cv", [3, 0.3, GroupKFold(3)])
def test_groups_weights_and_parameters_follow_their_rows(seen, cv):
    groups, weights = np.arange(3000) // 100, 1.0 + np.arange(3000) % 3
    wrap(make_pipeline(Spy()), cv=cv).fit(X, y, weights, groups=groups, spy__note=np.arange(3000))
    assert len(seen[1]["rows"]) < len(seen[0]["rows"]) == 3000
    for fit in seen:
        assert set(fit["note"]) == fit["rows"]
        assert (fit["weights"] == weights[fit["note"]] / 2).all()
        assert set(np.bincount(groups[fit["note"]])) <= {0, 100}


def test_row_costs_are_routed_through_pipelines_and_searches():
    rows = np.zeros((3000, 2, 2))
    rows[:, 0, 1], rows[:, 1, 0] = X["amount"], 5
    options = {"constraints": "recall(fraud) >= 90%", "cv": 3}
    inner = make_pipeline(StandardScaler(), LogisticRegression())
    wanted = [
        savings(y[test], model.predict(X.iloc[test]), BY_AMOUNT, X=X.iloc[test])
        for train, test in KFold(2).split(X)
        for model in [wrap(inner, BY_AMOUNT, **options).fit(X.iloc[train], y[train])]
    ]
    pipeline = make_pipeline(StandardScaler(), wrap(**options))
    with sklearn.config_context(enable_metadata_routing=True):
        for scoring in (None, cost_scorer(COSTS, metric="savings")):
            found = cross_validate(
                pipeline, X, y, cv=KFold(2), scoring=scoring, params={"row_costs": rows}
            )
            np.testing.assert_allclose(found["test_score"], wanted, atol=0.005)
        grid = {"minimumcostclassifier__estimator__C": [1.0]}
        search = GridSearchCV(pipeline, grid, cv=KFold(2)).fit(X, y, row_costs=rows)
    assert search.best_score_ == pytest.approx(np.mean(wanted), abs=0.005)


def test_folds_in_parallel_change_nothing():
    with joblib.parallel_config("threading"):
        one, two = (wrap(GaussianNB(), calibration=True, n_jobs=n).fit(X, y) for n in (1, 2))
    assert one.calibration_ == two.calibration_


def test_it_gives_probabilities_inside_an_ensemble_that_recodes_y():
    vote = VotingClassifier([("a", wrap())], voting="soft").fit(X, y)
    np.testing.assert_allclose(vote.predict_proba(NEW), wrap().fit(X, y).predict_proba(NEW))


def test_a_class_with_one_row_is_no_obstacle():
    model = wrap(costs=None).fit(X[:200], ["theft", *y[1:200]])
    assert model.predict_proba(NEW).shape == (20_000, 3)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (wrap(LinearSVC()), {}, "LinearSVC has no predict_proba"),
        (wrap(FrozenEstimator(GaussianNB())), {}, "GaussianNB is not fitted"),
        (wrap(FrozenEstimator(GaussianNB().fit(X, y == "ok"))), {}, "knows only False, True"),
        (MinimumCostClassifier(COSTS), {}, "the costs second"),
        (wrap(LogisticRegression), {}, "Pass a classifier"),
        (wrap(calibration="isotonic"), {}, "Use 'auto', True or False"),
        (wrap(priors={"fraud": 0.5, "ok": 0.6}), {}, "sum to 1.1"),
        (wrap(costs={"ok": {"fraud": 1}, "fraud": {"ok": "size"}}), {}, "'size' is neither"),
        (wrap(constraints="share(review) <= 5%"), {}, "names the decision 'review'"),
        (wrap(refit=False), {}, "cv gives 5"),
        (wrap(cv=5.0), {}, "whole number of folds"),
        (wrap(tune=True), {"groups": np.zeros(3000)}, "too few rows or groups"),
        (wrap(KNeighborsClassifier()), {"sample_weight": np.ones(3000)}, "takes no sample_weight"),
        (wrap(), {"row_costs": np.ones((5, 2, 2))}, "costs for 5 rows"),
    ],
)
def test_bad_input_is_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, y, **options)


def test_a_missing_amount_is_refused():
    model = wrap(GaussianNB(), BY_AMOUNT)
    with pytest.raises(InputError, match="first in data row 3"):
        model.fit(X.assign(amount=X["amount"].mask(X.index == 2)), y)


def test_a_frozen_models_own_training_rows_get_a_warning():
    frozen = FrozenEstimator(KNeighborsClassifier(1).fit(X, y))
    with pytest.warns(CostHullWarning, match="as if the model had been trained on them"):
        wrap(frozen).fit(X, y)


@pytest.mark.filterwarnings("error")
def test_forgotten_row_costs_are_refused():
    own = np.tile([[0, 3], [1, 0]], (3000, 1, 1))
    assert excess(wrap().fit(X, y, row_costs=own).predict(NEW)) < 1.02
    model = wrap(costs=None).fit(X, y, row_costs=own)
    with pytest.raises(InputError, match="fitted with row_costs"):
        model.predict(NEW)
    assert excess(model.with_costs(COSTS).predict(NEW)) < 1.02


def test_c9_one_unforeseen_row_does_not_flag_every_row():
    rng = np.random.default_rng(0)
    p = np.append(np.zeros(1200), rng.random(100) ** 2)
    actual = np.where(rng.random(1300) < p, "pos", "neg")
    actual[0] = "pos"
    scores, costs = {"p_pos": p}, {"neg": {"pos": 1}, "pos": {"neg": 2000}}
    model = MinimumCostClassifier(None, costs)
    assert (model.fit(scores, actual).predict(scores) == "pos").mean() < 0.08
    actual[:12] = "pos"
    assert (model.fit(scores, actual).predict(scores) == "pos").all()


class TestAnEstimatorThatOverfits:
    """A training row is its own nearest neighbour, so these neighbours know its class."""

    CAP = ("share(review) <= 20%",)

    def fitted(self, estimator=None, **params):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(500, 3))
        y = np.where(rng.random(500) < expit(2 * X[:, 0] - 1), "fraud", "ok")
        estimator = estimator or KNeighborsClassifier(10, weights="distance")
        model = MinimumCostClassifier(estimator, REVIEW, cv=KFold(5), **params)
        return model.fit(X, y), X

    def test_a_constraint_keeps_the_last_folds_model_and_holds_on_that_fold(self):
        model, X = self.fitted(constraints=self.CAP)
        assert model.estimator_.n_samples_fit_ == 400
        for cap in (20, 30):
            other = model.with_costs(constraints=[f"share(review) <= {cap}%"])
            assert 0 < np.mean(other.predict(X[400:]) == "review") < cap / 100

    def test_without_the_need_to_be_sure_it_learns_from_all_rows(self):
        for params in ({}, {"constraints": self.CAP, "confidence": 0.5}):
            assert self.fitted(**params)[0].estimator_.n_samples_fit_ == 500

    def test_it_takes_no_sure_constraint_later_nor_does_its_saved_policy(self, tmp_path):
        model = self.fitted()[0]
        costhull.save(model.policy_, tmp_path / "policy.json")
        for each in (model, costhull.load(tmp_path / "policy.json")):
            with pytest.raises(InputError, match="Fit again with any constraint"):
                each.with_costs(constraints=self.CAP)
            assert each.with_costs(constraints=self.CAP, confidence=0.5).constraints_

    def test_so_does_the_best_of_several(self):
        model, X = self.fitted()
        members, y = {"near": model.estimator}, model.estimator_.predict(X)
        best = costhull.BestOfClassifier(members, REVIEW, cv=KFold(5))
        with pytest.raises(InputError, match="Fit again with any constraint"):
            best.fit(X, y).with_costs(constraints=self.CAP)
        assert best.set_params(constraints=self.CAP).fit(X, y).best_estimator_.n_samples_fit_ == 400

    def test_one_that_does_not_is_refitted(self):
        kept, plain = (self.fitted(LogisticRegression(), constraints=x)[0] for x in (self.CAP, ()))
        assert np.array_equal(kept.estimator_.coef_, plain.estimator_.coef_)
