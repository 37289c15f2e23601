"""The figures, against sums by hand and against peers."""

import json
import pickle
import weakref

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import costhull
from costhull import InputError, monitor
from costhull.data.rows import Batch, Streamed
from costhull.model import find_fitted
from costhull.monitoring._chance import same_odds
from costhull.monitoring._pass import Watch


def streamed(X, y, size, time=None):
    def read():
        for at in range(0, len(y), size):
            rows = slice(at, at + size)
            yield "", Batch(X[rows], y[rows], time=None if time is None else time[rows])

    return Streamed(read)


def test_costs_by_rule_decision_and_period_leave_out_rows_without_an_outcome(world, tree):
    X, y = world.draw(3000, 1)
    week, known = np.arange(3000) // 1000, np.arange(3000) < 1900
    found = monitor(tree, X, np.where(known, y, None), time=week)
    decided, rules = tree.predict(X), tree.rule_numbers(X)
    paid = world.paid(y, decided)
    expected = tree.decide(X).expected_costs.min(axis=1)
    assert (found.n_rows, found.n_outcomes) == (3000, 1900)
    assert found.mean_cost == pytest.approx(paid[known].mean())
    assert np.ptp(found.mean_cost_interval) == pytest.approx(
        3.92 * paid[known].std() / 1900**0.5, 0.1
    )
    assert found.ranking.auc == pytest.approx(
        roc_auc_score(y[known] == "bad", tree.predict_proba(X)[known, 0])
    )
    for parts, key in ((found.rules, rules), (found.decisions, decided)):
        for part in (x for x in parts if x.mean_cost is not None):
            rows = key == part.name
            assert part.share == pytest.approx(rows.mean())
            assert part.mean_cost == pytest.approx(paid[rows & known].mean())
            assert part.promised_cost == pytest.approx(expected[rows & known].mean())
    assert [(x.n_rows, x.n_outcomes) for x in found.periods] == [
        (1000, 1000),
        (1000, 900),
        (1000, 0),
    ]
    assert [x.mean_cost for x in found.periods] == pytest.approx(
        [paid[:1000].mean(), paid[1000:1900].mean(), None]
    )
    assert found.periods[2].decision_shares["bad"] == pytest.approx(
        (decided[2000:] == "bad").mean()
    )


def test_psi_and_effect(world):
    (old, y), new = world.draw(4000, 1), world.draw(4000, 2, debt=0.5, noise=2)[0]
    model = world.tree(max_rules=4).fit(old, y)
    found = {x.column: x for x in monitor(model, new).columns}
    edges = np.quantile(old["debt"], np.arange(1, 10) / 10)
    bins = np.searchsorted(edges, new["debt"])
    shares = np.bincount(bins) / 4000
    assert found["debt"].psi == pytest.approx(((shares - 0.1) * np.log(shares / 0.1)).sum(), 0.03)
    costs = model.decide(new)["expected_cost"].to_numpy()
    as_before = np.average(costs, weights=1 / shares[bins])
    assert found["debt"].effect == pytest.approx(costs.mean() - as_before, 0.05)
    assert next(iter(found)) == "debt"
    assert (found["noise"].size, found["noise"].used, found["noise"].effect) == ("large", False, 0)
    assert found["noise"].psi > found["debt"].psi


def test_same_odds_ignores_both_margins():
    old = np.array([[300.0, 100], [100, 100], [50, 200]])
    shifted = old * [[3], [1], [0.5]] * [1, 4]
    same, other = same_odds([(old, shifted), (old, old[::-1])])
    assert same == pytest.approx(1)
    assert other < 1e-20


def test_a_promise_is_never_the_cost_on_the_training_rows(world):
    (X, y), (new, truth) = world.draw(2000, 1), world.draw(20_000, 2)
    forest = costhull.CostForestClassifier(world.costs, n_estimators=20, random_state=0).fit(X, y)
    found = monitor(forest, new, truth)
    assert (found.promise, found.promised_cost) == ("held_out", pytest.approx(forest.oob_cost_))
    assert world.paid(y, forest.predict(X)).mean() < 0.9 * found.promised_cost
    summary = costhull.evaluate(world.tree(), X, y, cv=3)
    found = monitor(summary, new[:500], truth[:500])
    assert (found.promise, found.promised_cost) == ("folds", pytest.approx(summary.mean_cost))


def test_an_unsmoothed_tree_promises_nothing_and_raises_no_false_alarm(world):
    raw = costhull.CostTreeClassifier(
        world.costs, effort="normal", smoothing="none", split_penalty=0
    )
    found = monitor(raw.fit(*world.draw(1000, 1)), *world.draw(2000, 2))
    assert (found.verdict, found.promised_cost, found.ranking.promised) == ("keep", None, None)


def test_counts_act_as_repeated_rows_and_weights_have_no_scale(world, tree):
    X, y = world.draw(600, 1)
    counts = np.arange(600) % 4
    rows = np.repeat(np.arange(600), counts)
    counted = monitor(tree, X, y, sample_weight=counts, counts=True)
    repeated = monitor(tree, X[rows], y[rows])
    assert counted.mean_cost_interval == pytest.approx(repeated.mean_cost_interval)
    small, large = (monitor(tree, X, y, sample_weight=counts * x) for x in (1e-3, 1e3))
    assert small.mean_cost_interval == pytest.approx(large.mean_cost_interval)
    assert small.columns[0].psi == pytest.approx(large.columns[0].psi)


def test_a_customers_rows_are_one_piece_of_evidence(world, tree):
    X, y = world.draw(150, 1)
    rows = np.repeat(np.arange(150), 20)
    jittered = X[rows].with_columns(pl.col("noise") + np.arange(3000) * 1e-9)
    alone, grouped = monitor(tree, X, y), monitor(tree, jittered, y[rows], groups=rows)
    assert grouped.verdict == "keep"
    assert grouped.mean_cost_interval == pytest.approx(alone.mean_cost_interval, 0.05)


def test_where_a_table_is_cut_changes_nothing(world, tree, monkeypatch):
    monkeypatch.setattr("costhull.monitoring._sample._MOST_ROWS", 1500)
    X, y = world.draw(4000, 1, bad=0.4)
    y[3500:], time = None, np.arange(4000) * 7 % 50 + np.arange(4000) // 100
    whole, cut = monitor(tree, X, y, time=time), monitor(tree, streamed(X, y, 700, time))
    rounded = (
        json.loads(json.dumps(x.to_dict()), parse_float=lambda x: round(float(x), 8))
        for x in (whole, cut)
    )
    assert next(rounded) == next(rounded)


def test_the_pass_keeps_no_batch_and_no_more_of_many_than_of_few(world, tree, monkeypatch):
    monkeypatch.setattr("costhull.monitoring._sample._MOST_ROWS", 1500)
    X, _ = world.draw(2000, 1)

    def kept(n_batches):
        given = []

        def read():
            for _ in range(n_batches):
                assert sum(x() is not None for x in given) <= 2
                given.append(weakref.ref(rows := X.clone()))
                yield "", Batch(rows, np.full(2000, np.nan))

        seen = Watch(find_fitted(tree), False, ()).over(Streamed(read))
        assert (seen.n_rows, len(seen.sample)) == (2000 * n_batches, 500)
        return len(pickle.dumps(seen))

    assert kept(30) == pytest.approx(kept(3), rel=0.05)


def test_no_figure_is_of_under_five_rows(world, tree):
    X, y = world.draw(40, 1)
    found = monitor(tree, X, y, time=np.arange(40) // 3)
    sizes = np.bincount(tree.rule_numbers(X), minlength=len(found.rules) + 1)
    few = [x for x in found.rules if 0 < sizes[x.name] < 5]
    assert few
    assert {(x.n_rows, x.n_outcomes, x.share, x.mean_cost, x.effect) for x in few} == {(None,) * 5}
    assert min(x.n_rows for x in found.periods) >= 5


def test_the_reference_holds_no_small_bin(world):
    X, y = world.draw(120, 1)
    X = X.with_columns(
        region=pl.Series(["Jo"] * 2 + ["Al"] * 2 + ["north"] * 116),
        noise=pl.Series([None] * 3 + [0.0] * 115 + [77.0] * 2),
    )
    for model in (world.tree(), costhull.MinimumCostClassifier(world.tree(), world.costs, cv=2)):
        for column in find_fitted(model.fit(X, y)).reference.columns:
            sizes = column.counts.sum(axis=1)
            assert sizes.sum() == 120
            assert sizes[sizes > 0].min() >= 5
            assert "Jo" not in column.categories


def test_a_policy_on_scores_shows_their_shift(world):
    numbers = ["debt", "income"]
    (X, y), (new, _) = world.draw(3000, 1), world.draw(3000, 2, debt=1)
    scorer = LogisticRegression().fit(X[numbers].to_numpy(), y)
    old, shifted = (scorer.predict_proba(x[numbers].to_numpy()) for x in (X, new))
    policy = costhull.MinimumCostClassifier(None, world.costs, calibration=False).fit(old, y)
    assert [(x.column, x.size) for x in monitor(policy, shifted).columns] == [
        ("chance of bad", "large")
    ]
    assert monitor(policy, old).columns[0].psi < 0.01


def test_gains_are_spoken_of_as_profit(world):
    gains = costhull.CostMatrix(
        {"good": {"lend": 2, "no": 0}, "bad": {"lend": -7, "no": 0}}, benefits=True
    )
    X, y = world.draw(1500, 2)
    found = monitor(world.tree(gains).fit(*world.draw(3000, 1)), X, y)
    assert found.mean_cost < 0
    assert f"Realised {-found.mean_cost:.2f}" in " ".join(str(found).split())
    assert "cost" not in str(found).lower()


def test_bad_input(world, tree):
    X, y = world.draw(50, 1)
    for message, arguments, keywords in [
        ("no rows to monitor", (tree, X[:0]), {}),
        ("fewer than 5 rows", (tree, X[:4]), {}),
        ("lacks the column 'debt'", (tree, X.drop("debt")), {}),
        ("the class 'worse', which the model does not know", (tree, X, [*y[1:], "worse"]), {}),
        ("X has 50 rows but y has 49", (tree, X, y[1:]), {}),
        ("so it needs time", (tree, X), {"period": "month"}),
        ("time is missing", (tree, X), {"time": [None] + [1] * 49}),
        ("need costs", (None, X), {}),
        ("not fitted", (world.tree(), X), {}),
        ("MinimumCostClassifier", (LogisticRegression(), X), {}),
    ]:
        with pytest.raises(InputError, match=message):
            monitor(*arguments, **keywords)
