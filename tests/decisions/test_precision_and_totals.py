"""Precisions and totals, set on made-up held-out rows and checked by brute force."""

import re

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.optimize import linprog

from costhull import Constraint, CostMatrix, InputError
from costhull.costs import costs_for_rows
from costhull.decisions import HeldOut, Policy, as_constraints, constrain, expected_costs

FIXED = {"bad": {"good": 2, "review": 0.6}, "good": {"bad": 1, "review": 0.6}}
BY_ROW = {"bad": {"good": "0.02 * amount"}, "good": {"bad": 1}}


def rows(n=3000, seed=0, lie=1.0):
    rng = np.random.default_rng(seed)
    p, amount = rng.beta(0.7, 1.3, n), rng.lognormal(4.5, 0.7, n)
    codes = (rng.random(n) >= p * lie).astype(int)
    return HeldOut.from_rows(np.column_stack([p, 1 - p]), codes, np.ones(n), {"amount": amount})


def solve(costs, texts, held, confidence=0.5, priors=None):
    costs = CostMatrix(costs).match(["bad", "good"])
    policy = Policy(costs, costs.classes, held.counts.sum(axis=0), priors, confidence=confidence)
    policy = constrain(policy, as_constraints(texts), held)
    proba, counts, cells = policy.weigh(held)
    return policy, policy.decide(proba, cells, held.amounts), counts


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Precision( bad )>=.8", "precision(bad) >= 80%"),
        ("precision(bad->good) <= 3%", "precision(bad -> good) <= 3%"),
        (
            "total(loan size -> good) <= 2 million per 1,000 applicants",
            "total(loan size -> good) <= 2,000,000 per 1,000",
        ),
        ("total(`a->b` -> good) <= 12.5 per row", "total(`a->b` -> good) <= 12.5 per row"),
        ("total(a -> 1) ≤ 2e3 per 100", "total(a -> 1) <= 2,000 per 100"),
    ],
)
def test_text_is_read_and_written(text, written):
    assert str(Constraint(text)) == written
    assert Constraint(written) == Constraint(text)


def test_parts_make_the_same():
    by_parts = Constraint(total="a", decision="x", at_most=2e6, per=1000)
    assert by_parts == Constraint("total(a -> x) <= 2,000,000 per 1000")
    precise = Constraint(decision="x", at_least=0.8, precision=True)
    assert precise == Constraint("precision(x) >= 80%")
    assert precise.measure([[6, 1], [2, 9]], "xy", "xy") == 6 / 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("total(a -> x) <= 2000000", "an amount for a number of rows"),
        ("total(a -> x) <= 2,5 per row", "an amount for a number of rows"),
        ("total(a -> x) <= 5 per 3 months", "an amount for a number of rows"),
        ("total(a -> x) >= 5 per row", "is a cap"),
        ("total(a -> x) <= 0 per row", "above 0"),
        ("total(a -> x) <= 5 per 0", "above 0"),
        ("total(a) <= 5 per row", "is not a constraint"),
    ],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Constraint(text)


@pytest.mark.parametrize("confidence", [0.5, 0.9])
@pytest.mark.parametrize("lie", [1.0, 0.9])
def test_a_precision_takes_the_most_rows_that_show_it(confidence, lie):
    held = rows(lie=lie)
    costs = {"bad": {"good": 5}, "good": {"bad": 1}}
    policy, chosen, _ = solve(costs, "precision(bad) >= 70%", held, confidence)
    right = held.counts[np.argsort(-held.proba[:, 0]), 0].cumsum()
    n = np.arange(1, len(right) + 1)
    least = right / n if confidence == 0.5 else stats.beta.ppf(0.1, right, n - right + 1)
    assert (chosen == 0).sum() == n[least >= 0.7 - 1e-9].max()
    assert policy.constraints[0].share == pytest.approx(held.counts[chosen == 0, 0].mean())


def test_a_cap_on_the_wrong_class_is_the_same_precision():
    floor = solve(FIXED, "precision(good) >= 95%", rows())[1]
    assert np.array_equal(floor, solve(FIXED, "precision(bad -> good) <= 5%", rows())[1])
    assert not np.array_equal(floor, solve(FIXED, "precision(good) >= 5%", rows())[1])


@pytest.mark.parametrize("priors", [None, np.array([0.25, 0.75])])
def test_all_kinds_together_cost_what_a_linear_programme_does(priors):
    exact = rows(600)
    held = HeldOut(exact.proba, exact.proba, exact.amounts)
    costs = {"bad": {"good": "0.03 * amount", "review": 0.4}, "good": {"bad": 1, "review": 0.4}}
    texts = ["precision(bad) >= 80%", "total(amount -> good) <= 12 per row", "share(review) <= 65%"]
    policy, chosen, counts = solve(costs, texts, held, priors=priors)
    spent, sizes = expected_costs(counts, policy.weigh(held)[2]), counts.sum(axis=1)
    uses = [0.8 * sizes - counts[:, 0], sizes * held.amounts["amount"], sizes]
    limits = np.array([0, 12, 0.65]) * sizes.sum()
    on = [np.outer(use, np.eye(3)[at]).ravel() for at, use in enumerate(uses)]
    best = linprog(spent.ravel(), on, limits, sparse.kron(sparse.eye(600), [[1] * 3]), np.ones(600))
    made = np.eye(3)[chosen].ravel()
    assert (np.array(on) @ made <= limits + 1e-6).all()
    assert best.fun - 1e-6 <= spent.ravel() @ made <= 1.01 * best.fun
    prices = [x.price for x in policy.constraints]
    assert prices == pytest.approx(-best.ineqlin.marginals, rel=0.25, abs=1e-4)
    assert min(prices[:2]) > 0


@pytest.mark.parametrize("costs", [FIXED, BY_ROW])
def test_a_total_is_a_slope_in_the_deciding_costs(costs):
    held = rows()
    policy, chosen, _ = solve(costs, "total(amount -> good) <= 20,000 per 1,000", held)
    lent = 1000 * (held.amounts["amount"] * (chosen == 1)).mean()
    assert 19_800 < lent <= 20_000
    assert policy.constraints[0].share == pytest.approx(lent)
    cells = costs_for_rows(policy.deciding_costs, held.amounts)
    assert np.array_equal(expected_costs(held.proba, cells).argmin(axis=1), chosen)
    assert policy.costs == CostMatrix(costs)


def test_a_total_keeps_about_the_normal_margin():
    held = rows()
    chosen = solve(FIXED, "total(amount -> good) <= 20 per row", held, 0.9)[1]
    lent = held.amounts["amount"] * (chosen == 1)
    assert 1.64 < (20 - lent.mean()) / stats.sem(lent) < 2


def test_slack_ones_change_nothing():
    texts = ["total(amount -> good) <= 900 per row", "precision(bad) >= 40%"]
    policy = solve(FIXED, texts, rows(), 0.9)[0]
    assert policy.surcharge is None
    assert policy.columns == ()


@pytest.mark.parametrize(
    "texts",
    [
        ["precision(bad) >= 100%"],
        ["precision(bad) >= 99.9%"],
        ["precision(bad) >= 70%", "recall(bad) >= 70%"],
        ["total(amount -> good) <= 5 per row", "recall(good) >= 80%"],
    ],
)
def test_a_conflict_names_bounds_that_can_be_met(texts):
    held = rows(1000)
    with pytest.raises(InputError, match=r"cannot (all )?be met with 90% confidence") as error:
        solve(BY_ROW, texts, held, 0.9)
    offers = re.findall("'(.*?)'", str(error.value).split("can reach")[1])
    assert len(offers) == len(texts)
    for at, offer in enumerate(offers):
        solve(BY_ROW, [*texts[:at], offer, *texts[at + 1 :]], held, 0.9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("precision(fraud -> bad) >= 80%", "names the class 'fraud', but the classes are"),
        ("precision(review) >= 80%", r"precision\(CLASS -> review\)"),
        ("total(amount -> lend) <= 5 per row", "names the decision 'lend'"),
        ("total(size -> good) <= 5 per row", "sums 'size', which the model did not keep"),
        ("total(amount -> good) <= 0.001 per row", "needs at least"),
    ],
)
def test_what_cannot_be_set_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        solve(FIXED, text, rows(300), 0.9)
