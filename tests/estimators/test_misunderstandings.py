"""What other tools do to the rows gives the right result, or a refusal."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)
from support import MISS_COSTS, plain_tree, risks

import costhull
from costhull import InputError, MinimumCostClassifier

X, y = risks(1000)
NUMBERED = np.where(y == "bad", 1, 2)
RECODERS = {
    "cross_val_predict": lambda model, y: cross_val_predict(model, X, y, method="predict_proba"),
    "voting": lambda model, y: (
        VotingClassifier([("a", model)], voting="soft").fit(X, y).predict_proba(X)
    ),
    "bagging": lambda model, y: (
        BaggingClassifier(model, 2, random_state=0).fit(X, y).predict_proba(X)
    ),
}
THREE = {a: {b: 1 + a for b in range(3) if a != b} for a in range(3)}


@pytest.mark.parametrize("costs", [None, THREE])
@pytest.mark.parametrize("how", RECODERS)
def test_c4_priors_never_go_to_the_wrong_class(how, costs):
    with pytest.raises(InputError, match="no telling which class is 1"):
        RECODERS[how](plain_tree(costs, priors={1: 0.02}), NUMBERED)
    proba = RECODERS[how](plain_tree(costs, priors={1: 0.02, 2: 0.98}), NUMBERED)
    assert 0.02 < proba[:, 0].mean() < 0.12


def test_classes_that_truly_are_0_and_1_need_no_more():
    model = plain_tree(priors={1: 0.02}, random_state=0)
    assert model.fit(X, NUMBERED % 2).predict_proba(X)[:, 1].mean() < 0.1
    assert cross_val_predict(model, X, NUMBERED % 2).mean() < 0.1


def test_recoded_classes_get_their_own_growth_weights():
    model = plain_tree(growth_weight={1: 30, 2: 1}, smoothing=3, max_depth=2)
    expected = sklearn.clone(model).fit(X, NUMBERED).predict_proba(X)
    np.testing.assert_array_equal(RECODERS["voting"](model, NUMBERED), expected)


def test_labels_that_sort_two_ways_are_not_decoded():
    costs = {"2": {"10": 5}, "10": {"2": 1}}
    with pytest.raises(InputError, match="no telling"):
        RECODERS["voting"](plain_tree(costs, priors={"2": 0.02}), NUMBERED * 8 - 6)


BY_AMOUNT = {"good": {"bad": 20}, "bad": {"good": "amount"}}
AMOUNTS = X.assign(amount=np.exp(4 + X["x4"]))
SCALERS = [RobustScaler(), StandardScaler(), MinMaxScaler(), MaxAbsScaler()]


@pytest.mark.parametrize("step", [*SCALERS, QuantileTransformer(), FunctionTransformer(np.arcsinh)])
def test_c5_a_pipeline_may_not_change_an_amount(step):
    pipeline = make_pipeline(step, plain_tree(BY_AMOUNT))
    with (
        sklearn.config_context(transform_output="pandas"),
        pytest.raises(InputError, match="'amount'"),
    ):
        pipeline.fit(AMOUNTS, y)


@pytest.mark.parametrize("step", SCALERS)
def test_amounts_that_were_scaled_beforehand_are_refused(step):
    scaled = pd.DataFrame(step.fit_transform(AMOUNTS), columns=AMOUNTS.columns)
    with pytest.raises(InputError, match="'amount', which is"):
        plain_tree(BY_AMOUNT).fit(scaled, y)


def test_a_pipeline_may_fill_in_an_amount():
    gaps = AMOUNTS.assign(amount=AMOUNTS["amount"].mask(X["x3"] > 2))
    pipeline = make_pipeline(SimpleImputer().set_output(transform="pandas"), plain_tree(BY_AMOUNT))
    assert 0.1 < (pipeline.fit(gaps, y).predict(gaps) == "bad").mean() < 0.6


@pytest.mark.parametrize(
    "model",
    [
        MinimumCostClassifier(LogisticRegression(), MISS_COSTS),
        costhull.BestOfClassifier({"linear": LogisticRegression()}, MISS_COSTS),
        costhull.TrainingCostSearchCV(LogisticRegression(), MISS_COSTS, cv=2),
    ],
)
def test_c14_names_that_are_not_text_are_matched_around_any_model(model):
    numbered = X[["x0", "x4"]].set_axis([3, 7], axis=1)
    model.fit(numbered, y)
    np.testing.assert_array_equal(model.predict(numbered[[7, 3]]), model.predict(numbered))
    with pytest.raises(InputError, match="trained on the columns 3, 7"):
        model.predict(numbered.set_axis([3, 8], axis=1))


def test_c30_xgboost_takes_text_classes():
    inner = pytest.importorskip("xgboost").XGBClassifier(n_estimators=5, n_jobs=1)
    ours = MinimumCostClassifier(inner, MISS_COSTS, calibration=False).fit(X, y)
    expected = sklearn.clone(inner).fit(X, y == "good").predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-6)
    assert ours.n_features_in_ == 5


@pytest.mark.parametrize("cv", [2, GroupKFold(2)])
def test_c30_a_search_gets_groups_only_if_it_wants_them(cv):
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=cv)
    with sklearn.config_context(enable_metadata_routing=True):
        model = MinimumCostClassifier(search, MISS_COSTS, cv=2).fit(
            X, y, groups=np.arange(1000) // 5
        )
    assert model.score(X, y) > 0.4


def test_c30_several_labels_never_lose_the_costs():
    labels, tree = (
        np.column_stack([y == "bad", X["x3"] > 1]).astype(int),
        plain_tree([[0, 1], [5, 0]], random_state=0),
    )
    with pytest.raises(InputError, match="MultiOutputClassifier"):
        OneVsRestClassifier(tree).fit(X, labels)
    decided = MultiOutputClassifier(tree).fit(X, labels).predict(X)
    np.testing.assert_array_equal(decided[:, 0], tree.fit(X, labels[:, 0]).predict(X))
