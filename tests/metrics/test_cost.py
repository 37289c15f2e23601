import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
)
from support import plain_tree

from costhull import (
    CostMatrix,
    InputError,
    RowCosts,
    cost_scorer,
    mean_cost,
    savings,
    total_cost,
)

CREDIT = {"good": {"bad": 1}, "bad": {"good": 5}}


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    costs = CostMatrix(rng.normal(size=(3, 4)), [*"cab"], [*"bca", "review"])
    return rng.choice([*"abc"], 60), rng.choice(costs.decisions, 60), costs, rng.integers(0, 4, 60)


def test_by_brute_force(rows):
    y, decisions, costs, counts = rows
    cells = costs.to_dict()
    y, decisions, given = y.repeat(counts), decisions.repeat(counts), rows[:3]
    total = sum(cells[actual][decision] for actual, decision in zip(y, decisions, strict=True))
    floor = sum(min(cells[actual].values()) for actual in y)
    constant = min(sum(cells[actual][decision] for actual in y) for decision in costs.decisions)
    assert total_cost(*given, sample_weight=counts) == pytest.approx(total)
    assert mean_cost(*given, sample_weight=counts) == pytest.approx(total / len(y))
    share = 1 - (total - floor) / (constant - floor)
    assert savings(*given, sample_weight=counts) == pytest.approx(share)


def test_savings_ignore_the_scale_and_each_class_s_offset(rows):
    y, decisions, costs, _ = rows
    moved = costs.adjust(7, [[-100], [3], [50]])
    assert savings(y, decisions, moved) == pytest.approx(savings(y, decisions, costs))


def test_the_incurred_cost_is_the_cell_s():
    assert total_cost(["A"], ["C"], CostMatrix([[0, 5, 10], [1, 0, 1], [1, 1, 0]], [*"ABC"])) == 10


def test_savings_do_not_divide_by_a_perfect_baseline():
    costs = [[0, 1], [0, 0]]
    assert savings([0, 1], [0, 0], costs) == 0
    assert np.isnan(savings([0, 1], [1, 0], costs))


def test_priors_reweight_the_classes():
    y, decisions = ["bad", "bad", "good", "good"], ["good", "bad", "bad", "good"]
    for priors in ({"bad": 0.1}, [0.1, 0.9], pd.Series({"good": 0.9, "bad": 0.1})):
        assert mean_cost(y, decisions, CREDIT, priors=priors) == pytest.approx(
            0.1 * 2.5 + 0.9 * 0.5
        )
    assert savings(y, decisions, CREDIT, priors={"bad": 0.1}) == pytest.approx(1 - 0.7 / 0.5)


def test_priors_need_not_name_a_class_without_rows():
    costs = CostMatrix(np.arange(9).reshape(3, 3), [*"abc"])
    assert mean_cost([*"ab"], [*"bb"], costs, priors={"a": 0.25}) == 0.25 * 1 + 0.75 * 4


def test_costs_that_differ_by_row():
    costs = {"good": {"bad": 2}, "bad": {"good": "amount / 2"}}
    y, decisions, X = ["bad", "bad", "good"], ["good", "bad", "bad"], {"amount": [10, 6, 99]}
    cells = [[[0, amount / 2], [2, 0]] for amount in X["amount"]]
    assert total_cost(y, decisions, costs, X=pl.DataFrame(X)) == 7
    assert total_cost(y, decisions, CREDIT, row_costs=cells) == 7
    assert savings(y, decisions, costs, X=pd.DataFrame(X)) == 1 - 7 / 2


def test_labels_of_any_type():
    assert (
        total_cost([1, 0], [0, "review"], {"0": {"1": 1, "review": 2}, "1": {"0": 5, "review": 3}})
        == 7
    )
    assert total_cost(pl.Series([True, False]), pd.Series([False, False]), [[0, 1], [5, 0]]) == 5
    assert mean_cost(["a", "a"], ["a", "b"], None) == 0.5
    assert mean_cost(["a"], ["a"], None) == 0


@pytest.mark.parametrize(
    ("y", "decisions", "more", "message"),
    [
        (["bad"], ["bad", "good"], {}, "must be equal"),
        ([], [], {}, "no rows"),
        (["bad", None], ["bad", "bad"], {}, "y is missing"),
        (["ugly"], ["bad"], {}, "no row for the class 'ugly'"),
        (["bad"], ["review"], {}, "no column for the decision 'review'"),
        (["bad"], ["bad"], {"sample_weight": [-1]}, "not negative"),
        (["good"], ["bad"], {"priors": {"bad": 0.1}}, "no row here is of that class"),
        (["bad"], ["bad"], {"row_costs": np.ones((2, 2, 2))}, "row_costs has 2 rows"),
    ],
)
def test_bad_input_is_refused(y, decisions, more, message):
    with pytest.raises(InputError, match=message):
        total_cost(y, decisions, CREDIT, **more)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 2))
    return X, np.where(X[:, 0] + rng.normal(size=120) > 1, "bad", "good")


def test_the_scorer_is_minus_the_mean_cost(table):
    scorer = pickle.loads(pickle.dumps(cost_scorer(CREDIT)))
    scores = cross_val_score(LogisticRegression(), *table, cv=KFold(3), scoring=scorer)
    decisions = cross_val_predict(LogisticRegression(), *table, cv=KFold(3))
    assert scores.mean() == pytest.approx(-mean_cost(table[1], decisions, CREDIT))


def test_a_search_chooses_by_cost_and_not_by_accuracy(table):
    grid, model = {"constant": ["good", "bad"]}, DummyClassifier(strategy="constant")
    costs = {"good": {"bad": 1}, "bad": {"good": 50}}
    search = GridSearchCV(model, grid, scoring=cost_scorer(costs, metric="savings")).fit(*table)
    assert (search.best_params_, search.best_score_) == ({"constant": "bad"}, 0)


def test_the_scorer_places_a_bare_array_by_the_model_s_classes(table):
    model = DummyClassifier(strategy="constant", constant="c").fit([[0]] * 3, [*"abc"])
    assert cost_scorer(np.arange(9).reshape(3, 3))(model, [[0]], ["b"]) == -5


def test_row_costs_are_routed_to_the_model_and_the_scorer(table):
    cells = np.tile([[0.0, 500], [1, 0]], (120, 1, 1))
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(
            plain_tree(CREDIT, max_depth=0),
            *table,
            cv=KFold(2),
            scoring=cost_scorer(CREDIT),
            params={"row_costs": cells},
        )
    assert scores.mean() == pytest.approx(-np.mean(table[1] == "good"))


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame])
def test_c25_amounts_and_costs_may_be_decimals(table):
    amounts = [Decimal("10.50"), Decimal("200.25")]
    costs = {"good": {"bad": Decimal("1.5")}, "bad": {"good": "2 * amount"}}
    y, decisions = ["good", "bad"], ["bad", "good"]
    assert total_cost(y, decisions, costs, X=table({"amount": amounts})) == 402
    by_row = RowCosts({"good": {"bad": Decimal("1.5")}, "bad": {"good": amounts}})
    assert total_cost(y, decisions, None, row_costs=by_row) == 201.75


@pytest.fixture
def risks():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 1))
    y = np.where(rng.random(4000) < 1 / (1 + np.exp(1 - 2 * X[:, 0])), "bad", "good")
    return X, y, LogisticRegression().fit(X, y)


def tuned(model, scorer):
    cuts = np.linspace(0.02, 0.98, 25)
    return TunedThresholdClassifierCV(
        model, scoring=scorer, thresholds=cuts, cv="prefit", refit=False
    )


@pytest.mark.parametrize("metric", ["cost", "savings"])
def test_c29_scikit_learn_tunes_a_threshold_by_our_costs(risks, metric):
    X, y, model = risks
    search = tuned(model, cost_scorer(CREDIT, metric=metric)).fit(X, y)
    good = model.predict_proba(X)[:, 1]
    totals = [
        5 * (good[y == "bad"] >= cut).sum() + (good[y == "good"] < cut).sum()
        for cut in search.thresholds
    ]
    assert search.best_threshold_ == search.thresholds[np.argmin(totals)]
    assert search.best_threshold_ == pytest.approx(5 / 6, abs=0.05)
    assert total_cost(y, search.predict(X), CREDIT) == min(totals)


def test_c29_a_tuned_threshold_takes_costs_by_row_but_no_formula(risks):
    X, y, model = risks
    scorer = cost_scorer({"good": {"bad": 1}, "bad": {"good": "amount"}})
    with pytest.raises(InputError, match="shows its scorer no columns"):
        tuned(model, scorer).fit(X, y)
    by_row = RowCosts({"good": {"bad": np.full(len(y), 5.0)}, "bad": {"good": 1}})
    with sklearn.config_context(enable_metadata_routing=True):
        search = tuned(model, scorer).fit(X, y, row_costs=by_row)
    assert search.best_threshold_ == pytest.approx(1 / 6, abs=0.07)
