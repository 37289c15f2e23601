"""A model must mean the same inside a pipeline, a search or another of costhull's models."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import costhull
from costhull import (
    BestOfClassifier,
    CostHullWarning,
    CostTreeClassifier,
    CoverClassifier,
    InputError,
    MinimumCostClassifier,
    ROCHull,
    TrainingCostSearchCV,
    compare,
    cost_scorer,
    evaluate,
    mean_cost,
)
from costhull.estimators.search._choice import _priced_truly
from costhull.evaluation.comparison import BASELINE

COSTS = {"good": {"bad": 1}, "bad": {"good": 5}}
FORMULAS = {"good": {"bad": 300}, "bad": {"good": "0.5 * amount"}}
PRIORS = {"bad": 0.1}
CAP = ["share(bad) <= 20%"]


def rows(seed, n):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=n), "b": rng.normal(size=n)})
    bad = 1.2 * X.a + 0.8 * X.b + rng.logistic(size=n) > 1
    return X.assign(amount=rng.uniform(50, 4000, n)), np.where(bad, "bad", "good")


X, y = rows(0, 600)
NEW, ACTUAL = rows(1, 400)


def tree(costs=COSTS, **options):
    return CostTreeClassifier(costs, smoothing=10, split_penalty=0.3, random_state=0, **options)


def searched(model):
    return GridSearchCV(model, {}, cv=2)


def same(model):
    return model


def compared(model, **options):
    return compare({"m": model}, NEW, ACTUAL, n_draws=100, **options)


WRAPPERS = {
    "best of": lambda inner, **given: BestOfClassifier({"m": inner}, **given),
    "cover": lambda inner, **given: CoverClassifier(inner, n_estimators=1, **given),
    "minimum cost": lambda inner, **given: MinimumCostClassifier(
        inner, calibration=False, tune=False, **given
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrap", [same, make_pipeline, searched])
@pytest.mark.parametrize("kind", ["best of", "minimum cost"])
def test_priors_count_once(kind, wrap):
    alone = tree(priors=PRIORS).fit(X, y)
    model = WRAPPERS[kind](wrap(tree(priors=PRIORS)), costs=COSTS, priors=PRIORS).fit(X, y)
    assert np.allclose(model.predict_proba(NEW), alone.predict_proba(NEW))


@pytest.mark.parametrize("priors", [None, PRIORS])
def test_a_resampled_member_is_moved_from_its_own_shares(priors):
    kept = np.r_[np.flatnonzero(y == "bad"), np.flatnonzero(y == "good")[: (y == "bad").sum()]]
    member = tree().fit(X.iloc[kept], y[kept])
    model = BestOfClassifier({"m": member}, COSTS, priors=priors).fit(NEW, ACTUAL)
    right = member.with_costs(priors=priors or {"bad": (ACTUAL == "bad").mean()})
    assert np.allclose(model.predict_proba(X), right.predict_proba(X))
    assert np.array_equal(model.best_estimator_.predict(X), right.predict(X))


@pytest.mark.parametrize("kind", WRAPPERS)
@pytest.mark.parametrize("inner", [{"costs": COSTS}, {"priors": PRIORS}, {"constraints": CAP}])
def test_inner_settings_are_never_dropped(kind, inner):
    with pytest.raises(InputError, match=f"has {next(iter(inner))} that"):
        WRAPPERS[kind](tree(**{"costs": None} | inner)).fit(X, y)


@pytest.mark.parametrize("wrap", [make_pipeline, searched, lambda m: FrozenEstimator(m.fit(X, y))])
def test_dropped_costs_are_seen_at_any_depth(wrap):
    with pytest.raises(InputError, match=r"MinimumCostClassifier\(..., costs=...\)"):
        MinimumCostClassifier(wrap(tree())).fit(X, y)


@pytest.mark.parametrize(
    "given", [{"costs": COSTS}, {"costs": FORMULAS}, {"costs": COSTS, "constraints": CAP}]
)
def test_the_best_estimator_is_the_model_that_decides(given, tmp_path):
    with pytest.warns(CostHullWarning, match="max_rules=2"):
        model = CoverClassifier(tree(None, max_rules=2), n_estimators=2, **given).fit(X, y)
    costhull.save(model.best_estimator_, tmp_path / "best.json")
    for best in (model.best_estimator_, costhull.load(tmp_path / "best.json")):
        assert np.array_equal(best.predict(NEW), model.predict(NEW))


@pytest.mark.parametrize("wrap", [make_pipeline, searched, lambda m: make_pipeline(searched(m))])
@pytest.mark.parametrize("options", [{"priors": PRIORS}, {"constraints": CAP, "max_rules": 4}])
def test_compare_prices_a_wrapped_model_as_it_decides(wrap, options):
    model, priors = wrap(tree(**options)).fit(X, y), options.get("priors")
    right = mean_cost(ACTUAL, model.predict(NEW), COSTS, priors=priors)
    assert compared(model, priors=priors).results["m"].mean_cost == pytest.approx(right)


def test_compare_keeps_a_fixed_threshold():
    model = FixedThresholdClassifier(LogisticRegression(max_iter=999), threshold=0.3).fit(X, y)
    right = mean_cost(ACTUAL, model.predict(NEW), COSTS)
    assert compared(model, costs=COSTS).results["m"].mean_cost == pytest.approx(right)


def test_tuning_is_kept_by_compare_and_lost_only_aloud():
    plain = tree().fit(X, y)
    scaled = {"good": {"bad": 1}, "bad": {"good": 1}}
    tuned = _priced_truly(plain.with_costs(scaled), plain.costs_, np.array([0.2, 1.0]))
    right = mean_cost(ACTUAL, tuned.predict(NEW), COSTS)
    assert right != mean_cost(ACTUAL, plain.predict(NEW), COSTS)
    assert compared(tuned, costs=COSTS).results["m"].mean_cost == pytest.approx(right)
    with pytest.warns(CostHullWarning, match="tuned by a search"):
        tuned.with_costs(priors=PRIORS)


@pytest.mark.parametrize("constraints", [CAP, [*CAP, "recall(bad) >= 10%"]])
def test_a_baseline_that_breaks_the_constraints_cannot_win(constraints):
    model, (new, actual) = tree(constraints=constraints).fit(X, y), rows(1, 3000)
    result = compare({"m": model}, new, actual, n_draws=100, cost_factor=1.5)
    assert result.winner == "m"
    assert f"The {BASELINE}" in repr(result)
    if constraints == CAP:
        assert result.results[BASELINE].mean_cost == pytest.approx(5 * (actual == "bad").mean())
    else:
        assert result.results[BASELINE].mean_cost < result.results["m"].mean_cost


def test_a_search_shows_its_constraints():
    search = TrainingCostSearchCV(tree(None, constraints=CAP, cv=2), COSTS, cv=2).fit(X, y)
    summary = evaluate(search, NEW, ACTUAL, cv="prefit")
    assert [str(x.constraint) for x in summary.constraints] == CAP
    assert summary.baselines[0].decision == "good"


@pytest.mark.parametrize("inner", [tree(None), tree(None, max_rules=4), LogisticRegression()])
def test_a_search_decides(inner):
    some = ["a", "b"]
    search = TrainingCostSearchCV(inner, COSTS, cv=2, random_state=0).fit(X[some], y)
    made = search.decide(NEW[some])
    assert np.array_equal(made["decision"], search.predict(NEW[some]))
    assert np.array_equal(made.proba, search.predict_proba(NEW[some]))
    assert (search.decide(NEW[some], capacity={"bad": 7}).labels == "bad").sum() == 7


@pytest.mark.parametrize("names", [("bad", "good"), (1, 2)])
@pytest.mark.parametrize("search", [False, True])
def test_recoded_classes_keep_their_priors(names, search):
    bad, good = names
    costs, labels = {good: {bad: 1}, bad: {good: 5}}, np.where(y == "bad", bad, good)
    model = tree(costs, priors={bad: 0.1})
    if search:
        model = TrainingCostSearchCV(tree(None), costs, priors={bad: 0.1}, cv=2, random_state=0)
    proba = cross_val_predict(model, X, labels, cv=KFold(2), method="predict_proba")
    assert np.allclose(proba[300:], model.fit(X[:300], labels[:300]).predict_proba(X[300:]))
    with pytest.raises(InputError, match="no decisions"):
        model.fit(X, (y == "good").astype(int)).predict(X)


@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler])
def test_scaled_amounts_are_noticed(scaler):
    step = scaler().set_output(transform="pandas").fit(X)
    model = make_pipeline(step, tree(None).fit(step.transform(X), y).with_costs(FORMULAS))
    for measure in (compared, lambda model: evaluate(model, NEW, ACTUAL, cv="prefit")):
        with pytest.raises(InputError, match="changes 'amount'"):
            measure(model)


def test_amounts_that_pass_through_are_fine():
    scale = make_column_transformer(
        (StandardScaler(), ["a"]), remainder="passthrough", verbose_feature_names_out=False
    )
    model = make_pipeline(scale.set_output(transform="pandas"), tree(FORMULAS))
    with warnings.catch_warnings(action="error"):
        cost = evaluate(model.fit(X, y), NEW, ACTUAL, cv="prefit").mean_cost
    assert cost == pytest.approx(mean_cost(ACTUAL, model.predict(NEW), FORMULAS, X=NEW))


def test_row_costs_reach_the_model_inside_a_search():
    cells = np.zeros((len(X), 2, 2))
    cells[:, 0, 1], cells[:, 1, 0] = 0.5 * X.amount, 300
    right = evaluate(tree(FORMULAS), X, y, cv=2).mean_cost
    model = GridSearchCV(tree(None), {}, cv=2, scoring="neg_log_loss")
    assert evaluate(model, X, y, cv=2, row_costs=cells).mean_cost == pytest.approx(right)


def test_folds_around_a_frozen_model_warn():
    model = MinimumCostClassifier(FrozenEstimator(tree().fit(X, y)), COSTS)
    with pytest.warns(CostHullWarning, match="frozen"):
        evaluate(model, X, y, cv=2)


def test_accuracy_is_under_the_priors():
    model = tree(None, priors=PRIORS).fit(X, y)
    bad, good = ((model.predict(NEW)[x == ACTUAL] == x).mean() for x in ("bad", "good"))
    assert model.score(NEW, ACTUAL) == pytest.approx(0.1 * bad + 0.9 * good)


def test_a_column_is_of_the_class_that_it_names():
    proba = tree().fit(X, y).predict_proba(NEW)
    bad, auc = pd.Series(proba[:, 0], name="p_bad"), ROCHull.from_scores(ACTUAL, proba).auc
    assert ROCHull.from_scores(ACTUAL, bad).auc == pytest.approx(auc)
    for given in (bad, bad.to_frame(), {"named": bad, "bare": proba[:, 1] > 2}):
        assert ROCHull.from_scores(ACTUAL, given, positive="good").auc == pytest.approx(auc)
    models = {"named": bad, "bare": proba[:, 1], "both": proba}
    results = compare(models, y=ACTUAL, costs=COSTS, positive="good", n_draws=100).results
    assert len({round(results[name].mean_cost, 9) for name in models}) == 1


def test_several_scorers_take_weights():
    weights = 1 + np.arange(len(y)) % 3
    scoring = {"cost": cost_scorer(COSTS), "accuracy": "accuracy"}
    train, test = np.arange(300), np.arange(300, 600)
    search = GridSearchCV(tree(), {}, scoring=scoring, refit="cost", cv=[(train, test)])
    decided = tree().fit(X[:300], y[:300], weights[:300]).predict(X[300:])
    right = mean_cost(y[300:], decided, COSTS, sample_weight=weights[300:])
    assert search.fit(X, y, sample_weight=weights).best_score_ == pytest.approx(-right)


def test_groups_and_weights_reach_the_last_step():
    inner, weights = make_pipeline(CostTreeClassifier(cv=GroupKFold(2))), np.tile([0.5, 1.5], 300)
    model = MinimumCostClassifier(inner, COSTS, cv=2)
    model.fit(X, y, weights, groups=np.arange(len(y)) // 4)
    assert model.estimator_[-1].class_counts_[0] == weights[y == "bad"].sum()


def test_a_bad_seed_is_named():
    with pytest.raises(InputError, match="random_state is -1"):
        compared(ACTUAL, random_state=-1)


def test_a_capacity_of_one_must_be_plain():
    model = tree().fit(X, y)
    for cap in (1.0, "1.0"):
        with pytest.raises(InputError, match="100%"):
            model.decide(X, capacity={"bad": cap})
    assert (model.decide(X, capacity={"bad": 1}).labels == "bad").sum() == 1
    assert np.array_equal(model.decide(X, capacity={"bad": "100%"}).labels, model.predict(X))


def test_a_search_is_saved_as_its_best_estimator(tmp_path):
    search = TrainingCostSearchCV(tree(None), COSTS, margin=0, cv=2, random_state=0).fit(X, y)
    costhull.save(search, tmp_path / "best.json")
    assert np.array_equal(costhull.load(tmp_path / "best.json").predict(NEW), search.predict(NEW))


@pytest.mark.parametrize("priors", [None, PRIORS])
def test_a_members_rules_are_exported_as_they_decide(priors):
    kept = np.r_[np.flatnonzero(y == "bad"), np.flatnonzero(y == "good")[:100]]
    member = tree(priors=priors).fit(X.iloc[kept], y[kept])
    model = BestOfClassifier({"m": member}, COSTS, priors=priors).fit(NEW, ACTUAL)
    assert costhull.export(model, "sql") == costhull.export(model.best_estimator_, "sql")
