"""Reasons: their words, their order, and the contributions behind them."""

import datetime
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from support import MISS_COSTS, risks

import costhull
from costhull import (
    CostBlendClassifier,
    CostForestClassifier,
    CostTreeClassifier,
    InputError,
    MinimumCostClassifier,
)
from costhull.explanations._credits import _bump_slopes
from costhull.model import holding
from costhull.tree import bin_block

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")

COSTS = {"ok": {"bad": 1}, "bad": {"ok": 3}}
LETTER = ["decision", "reason_1", "reason_2", "reason_3", "reason_4", "would_change"]


def tree(costs=COSTS, **options):
    return CostTreeClassifier(costs, effort="normal", random_state=0, **options)


@pytest.fixture(scope="module")
def lender():
    """A tree that refuses cooks with a debt of over 40."""
    X = pl.DataFrame({"debt": np.tile(np.arange(0, 100, 10), 12), "job": ["cook", "vet"] * 60})
    X = pl.concat([X, X.with_columns(job=pl.col("job").reverse())])
    y = np.where((X["debt"] > 40) & (X["job"] == "cook"), "bad", "ok")
    return tree().fit(X, y)


def test_a_refusal_in_plain_words(lender):
    (found,) = lender.explain({"debt": 70, "job": "cook"}, fixed="job").to_dicts()
    assert {found["reason_1"], found["reason_2"]} == {
        "debt is 70, which is above 45",
        "job is cook",
    }
    assert found["reason_3"] is None
    assert found["would_change"] == "the decision would be ok if debt were 45 instead of 70"
    assert (found["would_decide"], found["changes"]) == ("ok", '{"debt": 45}')
    assert [*found][:6] == LETTER


def test_the_users_wording(lender):
    wording = {"debt": "your debt", "job": "your work", "job=cook": "cookery", "decision=ok": "yes"}
    (found,) = lender.explain({"debt": 90, "job": "cook"}, fixed="debt", wording=wording).to_dicts()
    assert (
        found["would_change"]
        == "the decision would be yes if your work were vet instead of cookery"
    )
    assert "your work is cookery" in found.values()
    assert json.loads(found["changes"]) == {"job": "vet"}


def test_what_speaks_against_a_decision_is_no_reason_for_it(lender):
    (found,) = lender.explain({"debt": 90, "job": "vet"}).to_dicts()
    assert (found["decision"], found["reason_1"], found["reason_2"]) == ("ok", "job is vet", None)


def test_nothing_may_change(lender):
    found = lender.explain({"debt": 90, "job": "cook"}, fixed=["debt", "job"])
    assert found.select("would_change", "would_decide", "changes").row(0) == (None,) * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": ["dept"]}, "fixed names 'dept', but the columns are 'debt', 'job'"),
        ({"toward": "fine"}, "toward is 'fine', but the decisions are 'bad', 'ok'"),
        ({"wording": {"dept": "debt"}}, "wording names 'dept', but the columns are"),
        ({"wording": {"decision=fine": "yes"}}, "but the decisions are"),
        ({"wording": {"debt": 3}}, "must be some text"),
        ({"wording": ["debt"]}, r"must be \{column: words\}"),
        ({"effort": "most"}, "effort is 'most'"),
    ],
)
def test_bad_options(lender, options, message):
    with pytest.raises(InputError, match=message):
        lender.explain({"debt": 90, "job": "cook"}, **options)


def test_dates_gaps_and_booleans():
    days = [datetime.date(2021, 3, 1 + at % 20) for at in range(240)]
    X = pl.DataFrame({"since": days, "pay": [None, 5, 7] * 80, "new": [True] * 120 + [False] * 120})
    late = (X["since"] > datetime.date(2021, 3, 10)) & X["new"]
    model = tree().fit(X, np.where(late | X["pay"].is_null(), "bad", "ok"))
    found = model.explain(X[[0, 14]], fixed="new")
    assert found["reason_1"][0] == "pay is not given"
    assert re.fullmatch("the decision would be ok if pay were [567]", found["would_change"][0])
    assert {"since is 2021-03-15, which is after 2021-03-10", "new is true"} < {*found.row(1)}
    assert found["changes"][1] == '{"since": "2021-03-10"}'


def test_an_amount_is_a_reason_where_it_decides():
    X = pl.DataFrame({"amount": [1.0, 2.0, 3.0] * 9})
    costs = {"a": {"b": 1}, "b": {"a": "0.07 * amount"}}
    model = tree(costs, max_depth=0, smoothing="none").fit(X, ["a", "a", "b"] * 9)
    (found,) = model.explain({"amount": 60}).to_dicts()
    assert found["reason_1"] == "amount is 60, which is above 28.5714"
    assert found["would_change"] == "the decision would be a if amount were 28 instead of 60"


def test_prices_stay_out_of_the_letter():
    X, y = risks(800, base=-1)
    found = tree(MISS_COSTS, constraints="share(bad) <= 25%", cv=2).fit(X, y).explain(X)
    assert found["why"].str.contains("price").any()
    assert not found[LETTER].stack().dropna().str.contains("price|cost|Rule|<=").any()


@pytest.mark.parametrize("model", [tree(), CostForestClassifier(COSTS, n_estimators=10)])
def test_no_training_row_shows(model):
    rng = np.random.default_rng(0)
    pay, job = rng.uniform(1e4, 9e4, 200).round(2), rng.choice(["cook", "vet"], 200).astype(object)
    y = np.where(pay < 5e4, "bad", "ok")
    job[:4], y[:4], pay[:4] = "astronaut", "ok", [11_111.11, 12_222.22, 13_333.33, 14_444.44]
    model.set_params(random_state=0).fit(pd.DataFrame({"pay": pay, "job": job}), y)
    rows = pd.DataFrame({"pay": np.arange(10_000, 90_000, 500), "job": "cook"})
    words = " ".join(model.explain(rows)[[*LETTER, "changes"]].stack().dropna())
    assert "astronaut" not in words
    assert {float(x) for x in re.findall(r"[0-9.]*[0-9]", words)}.isdisjoint(pay)


@pytest.fixture(scope="module")
def blend():
    """A blend of three classes with every member."""
    X = risks(500)[0].to_numpy()
    noise = np.random.default_rng(1).logistic(size=500)
    y = np.digitize(2 * X[:, 0] + 2 * (X[:, 1] > 0.5) + noise, [-1, 1.5])
    model = CostBlendClassifier([[0, 1, 2], [2, 0, 1], [6, 3, 0]], cv=2, random_state=0).fit(X, y)
    assert len(model.members_) == 3
    return model, X, y


@pytest.mark.parametrize("kind", ["blend", "forest", "tree", "wrapped", "foreign"])
def test_contributions_add_up_and_rank_the_reasons(blend, kind):
    model, X, y = blend
    forest = CostForestClassifier(model.costs, n_estimators=10, random_state=0)
    other = {
        "forest": forest,
        "tree": tree(model.costs, max_rules=5),
        "wrapped": MinimumCostClassifier(forest, model.costs, cv=2, random_state=0),
        "foreign": MinimumCostClassifier(LogisticRegression(), model.costs, cv=2),
    }
    model = (other[kind].fit(X, y) if kind in other else model).with_costs(priors=[0.5, 0.3, 0.2])
    found, proba = model.explain(X[:80], contributions=True), model.predict_proba(X[:80])
    parts = found.select("^from_.*$")
    both = [proba[np.arange(80), found[side]] for side in ("for_class", "against_class")]
    assert (found["baseline"] + parts.sum_horizontal()).to_numpy() == pytest.approx(
        np.log(both[0] / both[1])
    )
    sizes = parts.select(pl.all().abs().mean()).row(0, named=True)
    assert sorted(sizes, key=sizes.get)[-2:] == ["from_x1", "from_x0"]
    if kind != "tree":
        best = [x[5:] for x in np.array(parts.columns)[parts.to_numpy().argmax(axis=1)]]
        named = parts.max_horizontal() > 0
        assert (found["reason_1"].str.head(2) == pl.Series(best)).filter(named).all()


def test_a_boosted_members_credits_are_the_steps_of_its_means(blend):
    model, X, _ = blend
    own = model._fitted.forecaster
    boosted, codes = own.boosted[0], bin_block(X, own.edges)
    steps, means = boosted.steps(codes)
    scores, pairs = boosted.scores(codes), np.tile([[2, 0], [0, 1]], (250, 1))
    assert means == pytest.approx(scores.mean(axis=0), abs=0.05)
    moved = np.take_along_axis(scores - means, pairs, axis=1) @ [1, -1]
    assert boosted.credits(codes, steps, pairs).sum(axis=1) == pytest.approx(moved, abs=1e-4)


def test_a_bumps_slope_carries_it_from_one_height_to_the_other():
    near, far = np.float32([0.5, 1, 2]), np.float32([[2, 1, 0.1]])
    heights = [(1 + d) * np.exp(-d) for d in (near, far)]
    rises = far**2 - near**2
    assert _bump_slopes(rises.copy(), near**2) * rises == pytest.approx(heights[1] - heights[0])


def test_a_regressions_contributions_are_its_terms():
    X, y = risks(2000, base=-1)
    model = MinimumCostClassifier(LogisticRegression(), MISS_COSTS, calibration=False).fit(X, y)
    found = model.explain(X[:20], contributions=True)
    terms = X[:20].to_numpy() * model.estimator_.coef_
    terms *= np.where(found["for_class"] == "good", 1, -1)[:, None]
    assert found.filter(like="from_").to_numpy() == pytest.approx(terms, abs=0.15)


def test_a_saved_model_gives_the_same_reasons(blend, tmp_path):
    model, X, _ = blend
    costhull.save(model, tmp_path / "model.json")
    loaded = costhull.load(tmp_path / "model.json")
    # How the training rows' counts are saved is tested with the monitoring.
    model = holding(model, replace(model._fitted, reference=loaded._fitted.reference))
    assert loaded.explain(X[:50]).equals(model.explain(X[:50]))


def test_no_rows(blend, lender):
    model, X, _ = blend
    assert model.explain(X[:0]).schema == model.explain(X[:1]).schema
    assert lender.explain([]).schema == lender.explain({"debt": 1, "job": "vet"}).schema


@pytest.mark.parametrize("slope", [0.000333548, 0.0000165768, 0.0000000162])
def test_a_cut_off_is_the_rules_own_and_agrees_with_the_change(slope):
    X = pl.DataFrame({"amount": np.arange(90) * round(0.05 / slope)})
    costs = {"a": {"b": 1}, "b": {"a": f"{slope:.14f} * amount"}}
    model = tree(costs, max_depth=0, smoothing="none").fit(X, ["a", "a", "b"] * 30)
    printed = float(re.search(r"> (\S+),", model.rules()[0].then)[1])
    for amount, row in zip(X["amount"], model.explain(X).to_dicts(), strict=True):
        if said := re.search(r"which is (above|below) (\S+)", row["reason_1"]):
            way, change = 1 if said[1] == "above" else -1, json.loads(row["changes"])["amount"]
            assert float(said[2]) == printed
            assert way * amount > way * printed >= way * change
        else:
            assert amount == pytest.approx(printed)


def test_a_threshold_is_stated_as_the_rule_has_it():
    X = pl.DataFrame({"size": [0.0, 0.1412, 0.1422, 0.9, 30.0] * 12})
    model = tree().fit(X, np.where(X["size"] > 0.142, "bad", "ok"))
    printed = model.rules()[0].when.removeprefix("size <= ")
    assert model.explain(X[[0, 3]])["reason_1"].to_list() == [
        f"size is 0, which is below {printed}",
        f"size is 0.9, which is above {printed}",
    ]
