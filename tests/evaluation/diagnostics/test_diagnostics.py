from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import plain_tree

import costhull
from costhull import evaluate
from costhull.evaluation import diagnostics, with_groups
from costhull.evaluation.diagnostics import Outcomes

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

COSTS = {0: {1: 1}, 1: {0: 4}}


def table(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({name: rng.random(n).round(2) for name in ("risk", "noise", "amount")})
    return X, (rng.random(n) < X["risk"] ** 2).astype(int).to_numpy()


def outcomes(X, y, costs=COSTS, options=None, **params):
    model = plain_tree(costs, **{"smoothing": 30} | params)
    return Outcomes.of(evaluate(model, X, y, cv=3, **options or {}))


@pytest.mark.parametrize("costs", [COSTS, {0: {1: 1, 0: -1}, 1: {0: "8 * amount"}}])
@pytest.mark.parametrize("priors", [None, {1: 0.1}])
def test_outcomes_and_sizes_agree_with_evaluating_again(costs, priors):
    X, y = table(500)
    found = outcomes(X, y, costs, priors=priors, min_saving=0.05)
    summary = found.summary
    assert found.shares @ found.price(found.decided) == pytest.approx(summary.mean_cost)
    by_class = found.avoidable().sum(axis=1) / found.avoidable().sum()
    assert by_class == pytest.approx([result.cost_share for result in summary.class_results])
    curve = diagnostics.size_curve(found)
    for at in (0, 2, -1):
        again = outcomes(X, y, costs, priors=priors, max_rules=None if at < 0 else curve.sizes[at])
        assert curve.costs[at] == pytest.approx(again.summary.mean_cost)
    assert curve.sizes[-1] == again.summary.n_rules


def test_the_fewest_rules_that_keep_the_saving():
    curve = diagnostics.SizeCurve((1, 2, 5, 9), (10, 6, 5.2, 5))
    assert (curve.fewest(0.95, 10), curve.fewest(0.5, 10), curve.fewest(0.95, 4)) == (2, 1, None)


def test_reliability_tells_honest_chances_from_overconfident_ones():
    X, y = table(4000)
    (honest,) = diagnostics.reliability(outcomes(X, y, smoothing=100, priors={1: 0.15}))
    (raw,) = diagnostics.reliability(outcomes(X, y, smoothing="none", split_penalty=0))
    assert honest.label == 1
    assert honest.shares @ honest.observed == pytest.approx(0.15)
    assert honest.gap < 0.04 < 0.15 < raw.gap
    assert ((honest.low <= honest.observed) & (honest.observed <= honest.high)).all()


@pytest.mark.parametrize(
    "form", [lambda X: X, np.asarray, lambda X: pl.DataFrame(X.to_dict("list"))]
)
@pytest.mark.parametrize("n", [600, 13_000])
def test_a_columns_worth_is_the_cost_of_deciding_blind(form, n):
    X = table(n)[0]
    y = (X["risk"] >= 0.9).astype(int).to_numpy()
    (top,) = diagnostics.column_worth(outcomes(form(X), y), form(X))
    # Once shuffled, each kind of mistake is made for a share p(1 − p) of the rows.
    assert top.index == 0
    assert top.worth == pytest.approx(y.mean() * (1 - y.mean()) * (1 + 4), rel=0.08)
    assert 0 < top.margin < top.worth / 2


def test_groups_match_the_metrics_on_their_own_rows():
    X, y = table(600)
    by = pd.Series(np.where(X["noise"] < 0.3, "north", "south"), dtype=object)
    by[:20], by[20:23], by[23] = None, "tiny", "one"
    weights, current = np.arange(600) % 3 + 1.0 * (by != "tiny"), (X["amount"] > 0.5).astype(int)
    found = outcomes(X, y, options={"sample_weight": weights, "counts": True, "baseline": current})
    groups = with_groups(found.summary, by).groups
    assert [x.name for x in groups] == ["north", "south", "(missing) (with 2 small groups)"]
    among = (by == "north").to_numpy()[found.rows]
    rows, decided = found.rows[among], found.decided[among]
    cases = np.concatenate([fold.weights for fold in found.summary.folds])[among]
    price = partial(costhull.mean_cost, y[rows], costs=COSTS, sample_weight=cases)
    assert groups[0].n_rows == weights[by == "north"].sum()
    assert groups[0].mean_cost == pytest.approx(price(decided))
    assert groups[0].baseline_cost == pytest.approx(price(current[rows]))
    assert groups[0].decision_shares[1] == pytest.approx(np.average(decided, weights=cases))


def test_many_numbers_are_cut_into_bands():
    groups = with_groups(outcomes(*table(500)).summary, np.arange(500) % 100 + 1).groups
    assert [x.n_rows for x in groups] == pytest.approx([100] * 5)
    assert [groups[at].name for at in (0, 1, 4)] == ["up to 20", "over 20, up to 40", "over 80"]


@pytest.mark.parametrize("priors", [None, {1: 0.1}])
def test_a_small_trees_curve_has_only_its_rules_probabilities(priors):
    X, y = table()
    found = outcomes(X, y, max_rules=2, priors=priors)
    for fold, span in found.by_fold():
        np.testing.assert_allclose(found.proba()[span], fold.model.predict_proba(X.iloc[fold.rows]))
        ruled = found.proba(of_rules=True)[span]
        assert len(np.unique(ruled[:, 1])) == 2 < len(np.unique(found.proba()[span, 1]))
        np.testing.assert_array_equal(4 * ruled[:, 1] > ruled[:, 0], fold.decided)
