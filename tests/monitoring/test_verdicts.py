"""The verdict in worlds where the truth is known. benchmarks/monitoring.py has the long version."""

import datetime

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import costhull
from costhull import monitor

NUMBERS = ["debt", "income", "noise"]


@pytest.mark.parametrize(
    ("n", "change", "right", "least"),
    [
        (200, {}, "keep", 19),
        (200, {"noise": 3}, "keep", 19),
        (3000, {"bad": 0.42}, "adjust", 9),
        (3000, {"income": -0.4}, "refit", 5),
    ],
)
def test_batches(world, tree, n, change, right, least):
    batches = (world.draw(n, seed, **change) for seed in range(least + 1))
    assert [monitor(tree, X, y).verdict for X, y in batches].count(right) >= least


def test_many_rows_do_not_make_a_small_change_matter(world, tree):
    X, y = world.draw(200_000, 1, noise=3, west=0.08)
    found = monitor(tree, X, y)
    assert found.verdict == "keep"
    assert found.mean_cost == pytest.approx(world.paid(y, tree.predict(X)).mean())


def test_the_advice_to_adjust_works_and_saves_what_it_says(world, tree):
    X, y = world.draw(4000, 1, bad=0.5)
    found = monitor(tree, X, y)
    adjusted = eval(found.command, {"model": tree})
    assert adjusted.predict_proba(X)[:, 0].mean() == pytest.approx(0.5, abs=0.03)
    before, after = (world.paid(y, x.predict(X)).mean() for x in (tree, adjusted))
    assert found.saving == pytest.approx(before - after)
    assert monitor(adjusted, *world.draw(4000, 2, bad=0.5)).verdict == "keep"


def test_a_refit_saves_about_what_is_said(world, tree):
    X, y = world.draw(4000, 1, income=1.0)
    found, (later, truth) = monitor(tree, X, y), world.draw(20_000, 2, income=1.0)
    old, new = (world.paid(truth, x.predict(later)).mean() for x in (tree, world.tree().fit(X, y)))
    assert found.verdict == "refit"
    assert "'income'" in " ".join(found.reasons)
    assert found.saving == pytest.approx(old - new, rel=0.25)


def test_another_mix_of_rows_is_no_reason_to_refit_while_outcomes_bear_the_model_out(world, tree):
    X, y = world.draw(4000, 1, debt=0.6)
    found = monitor(tree, X, y)
    assert (found.verdict, found.columns[0].column) == ("keep", "debt")


def test_outcomes_of_accepted_rows_alone_raise_no_alarm(world, tree):
    X, y = world.draw(6000, 3)
    y[tree.predict(X) == "bad"] = None
    assert monitor(tree, X, y).verdict == "keep"


def test_outcomes_that_come_sooner_for_one_class_are_no_change_of_shares(world, tree):
    X, y = world.draw(5000, 3)
    for rate in (0.5, 1):
        late = (y == "good") & (np.arange(5000) % 100 < 100 * rate)
        found = monitor(tree, X, np.where(late, None, y))
        assert found.verdict == "keep"
        assert "known sooner for 'bad'" in found.reasons[0]
    (old, known), recent = world.draw(3000, 1, bad=0.45), world.draw(1500, 2)[0]
    assert monitor(tree, pl.concat([old, recent]), [*known, *[None] * 1500]).verdict == "adjust"


def test_costs_by_row(world):
    def costs(X):
        return costhull.RowCosts({"good": {"bad": 1}, "bad": {"good": X["amount"].to_numpy()}})

    (X, y), (new, truth) = world.draw(1500, 100), world.draw(1000, 1, income=1.0)
    forest = costhull.CostForestClassifier(n_estimators=8, random_state=0)
    found = monitor(forest.fit(X, y, row_costs=costs(X)), new, truth, row_costs=costs(new))
    wrong = forest.predict(new, row_costs=costs(new)) != truth
    assert found.mean_cost == pytest.approx(
        (wrong * np.where(truth == "bad", new["amount"], 1)).mean()
    )
    assert (found.verdict, found.promised_cost) == ("refit", pytest.approx(forest.oob_cost_))
    assert found.saving > 0


def test_without_outcomes(world, tree):
    assert monitor(tree, world.draw(5000, 1, noise=3)[0]).verdict == "keep"
    shares = monitor(tree, world.draw(5000, 1, bad=0.5)[0])
    assert shares.verdict == "adjust"
    assert shares.priors.get("bad", 1 - shares.priors.get("good", 0)) == pytest.approx(
        0.5, abs=0.07
    )
    X = world.draw(5000, 1)[0]
    rescaled = monitor(tree, X.with_columns(pl.col("debt") * 100))
    assert (rescaled.verdict, rescaled.saving) == ("refit", None)
    assert "'debt'" in rescaled.reasons[0]


def test_a_column_that_is_now_empty_means_refit(world, tree):
    X, y = world.draw(500, 1)
    found = monitor(tree, X.with_columns(debt=pl.lit(None, pl.Float64)), y)
    assert found.verdict == "refit"
    assert "'debt', but it is missing" in found.reasons[0]


@pytest.mark.filterwarnings("ignore:.*far past")
def test_a_broken_cap_is_mended_by_a_capacity(world):
    capped = world.tree(constraints=["share(bad) <= 25%"]).fit(*world.draw(6000, 100))
    assert monitor(capped, *world.draw(3000, 1)).constraints[0].broken is False
    X, y = world.draw(3000, 1, debt=0.6)
    found = monitor(capped, X, y)
    assert found.constraints[0].share == pytest.approx((capped.predict(X) == "bad").mean())
    assert (found.verdict, found.capacity) == ("adjust", {"bad": 0.25})
    assert (eval(found.command, {"model": capped, "X": X}).labels == "bad").mean() <= 0.25
    assert not monitor(capped, X, y, capacity={"bad": 0.25}).constraints[0].broken


def test_a_broken_floor_on_recall_needs_a_refit(world):
    floored = world.tree(constraints=["recall(bad) >= 85%"]).fit(*world.draw(6000, 100))
    found = monitor(floored, *world.draw(3000, 1, debt=-1.2))
    assert (found.verdict, found.constraints[0].broken) == ("refit", True)


def test_the_latest_period_is_judged_on_its_own(world, tree):
    (X, y), (late, after) = world.draw(22_000, 1), world.draw(1000, 2, income=0.5)
    X, y = pl.concat([X, late]), np.append(y, after)
    months = np.append(np.arange(22_000) % 11 + 1, [12] * 1000)
    times = [datetime.date(2025, month, 5) for month in months]
    assert monitor(tree, X, y).verdict == "keep"
    found = monitor(tree, X, y, time=times)
    assert found.verdict == "refit"
    assert found.reasons[0].startswith("In 2025-12, ")


@pytest.mark.parametrize("kind", ["forest", "wrapper", "pipeline", "amounts", "scores"])
def test_other_models(world, kind):
    def columns(X):
        return X[NUMBERS].to_numpy() if kind in ("wrapper", "pipeline", "scores") else X

    X, y = world.draw(4000, 100)
    wrapper = costhull.MinimumCostClassifier(LogisticRegression(), world.costs, tune=False, cv=2)
    model = {
        "forest": costhull.CostForestClassifier(world.costs, n_estimators=15, random_state=0),
        "wrapper": wrapper.set_params(random_state=0),
        "pipeline": make_pipeline(StandardScaler(), world.tree()),
        "amounts": world.tree({"good": {"bad": 1}, "bad": {"good": "amount"}}),
        "scores": LogisticRegression(),
    }[kind].fit(columns(X), y)
    changes = {"keep": {}, "adjust": {"bad": 0.5}, "refit": {"income": 0.5}}
    for right, change in changes.items():
        X, y = world.draw(2000, 1, **change)
        if kind == "scores":
            found = monitor(None, model.predict_proba(columns(X)), y, costs=world.costs)
        else:
            found = monitor(model, columns(X), y)
        assert found.verdict == right
        assert len(found.columns) == {"scores": 0, "wrapper": 3, "pipeline": 3}.get(kind, 5)


def test_many_classes(world):
    def draw(n, seed, swap=False):
        X = np.random.default_rng(seed).normal(size=(n, 4))
        y = (2 * X + np.random.default_rng(seed + 1).gumbel(size=X.shape)).argmax(axis=1)
        return X[:, [1, 0, 2, 3]] if swap else X, y

    costs = np.arange(16).reshape(4, 4) % 5 + 1 - np.eye(4)
    model = world.tree((costs * (1 - np.eye(4))).tolist()).fit(*draw(5000, 0))
    assert monitor(model, *draw(2000, 2)).verdict == "keep"
    assert monitor(model, *draw(2000, 2, swap=True)).verdict == "refit"
    X, y = draw(5000, 2)
    rare = (y == 3) | (np.arange(5000) % 5 == 0)
    assert monitor(model, X[rare], y[rare]).verdict == "adjust"
