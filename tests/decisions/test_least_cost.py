import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import Example

from costhull import (
    CostMatrix,
    InputError,
    cheapest_decisions,
    elkan_threshold,
    elkan_weight,
    total_cost,
)
from costhull.decisions import expected_costs, least_cost

FRAUD = {"ok": {"fraud": 1, "review": 0.4}, "fraud": {"ok": 10, "review": 0.4}}


def two(p):
    return np.column_stack([1 - np.array(p), p])


@pytest.mark.parametrize("name", ["absent-class-tie", "absent-class-wins"])
def test_a_class_absent_from_a_leaf(name):
    example = Example(name)
    counts, cost = np.array([example.given["counts"]], float), np.array(example.given["cost"])
    (costs,) = expected_costs(counts, cost)
    example.check(
        label_costs=costs,
        minimisers=np.flatnonzero(costs == costs.min()),
        label=least_cost(counts, cost)[0],
    )


def test_ten_leaves():
    example = Example("ten-leaf-labelling")
    counts, cost = np.array(example.given["leaf_counts"], float), np.array(example.given["cost"])
    labels = least_cost(counts, cost, class_counts=counts.sum(axis=0))
    confusion = counts.T @ np.eye(3)[labels]
    example.check(
        labels=labels,
        confusion=confusion,
        accuracy=confusion.trace() / confusion.sum(),
        total_cost=(confusion * cost).sum(),
    )


def test_ties_go_to_the_likeliest_class_then_the_commonest_then_the_first():
    cost = np.array([[0, 1], [3, 0.0]])
    assert least_cost(two([0.25]), cost, class_counts=np.array([1, 9]))[0] == 0
    even = 1 - np.eye(2)
    assert least_cost(two([0.5]), even, class_counts=np.array([1, 9]))[0] == 1
    assert least_cost(two([0.5]), even, class_counts=np.array([5, 5]))[0] == 0


@pytest.mark.parametrize(
    ("proba", "cost", "expected"),
    [
        pytest.param(two([0.08, 0.10]), [[0, 1], [10, 0]], [0, 1], id="orientation"),
        pytest.param(two([0.2]), [[2, 3], [5, 0]], [1], id="the diagonal counts"),
        pytest.param(two([0.3]), [[0, 0.2], [1, 0]], [1], id="costs under 1 count"),
        pytest.param([[0.4, 0.2, 0.4]], [[0, 1, 4], [1, 0, 1], [4, 1, 0]], [1], id="least likely"),
    ],
)
def test_known_traps(proba, cost, expected):
    assert cheapest_decisions(proba, cost).tolist() == expected


def test_the_cost_incurred_is_not_the_cost_expected():
    cost = [[0, 5, 10], [5, 0, 1], [20, 30, 0]]
    made = cheapest_decisions(proba := np.array([[0.3, 0.3, 0.4]]), cost)
    assert made.tolist() == [2]
    assert expected_costs(proba, np.array(cost))[0, 2] == pytest.approx(3.3)
    assert total_cost([0], made, CostMatrix(cost, [0, 1, 2])) == 10


def test_priors_move_probabilities_before_costs_apply():
    shares = {"priors": {1: 0.1}, "training_priors": [0.5, 0.5]}
    # 0.5 and 0.9 become 0.1 and 0.5, so the decisions turn at those thresholds.
    for threshold, made in [(0.1 - 1e-9, 2), (0.1 + 1e-9, 1), (0.5 - 1e-9, 1), (0.5 + 1e-9, 0)]:
        costs = [[0, threshold], [1 - threshold, 0]]
        assert cheapest_decisions(two([0.5, 0.9]), costs, **shares).sum() == made
    assert cheapest_decisions(two([0.5, 0.9]), [[0, 1], [5, 0]], **shares).tolist() == [0, 1]


P = np.array([0.01, 0.2, 0.9])


@pytest.mark.parametrize(
    ("proba", "options"),
    [
        (two(1 - P), {}),
        (two(P), {"classes": ["ok", "fraud"]}),
        (pd.DataFrame(two(1 - P)), {}),
        ({"fraud": P}, {}),
        ({"p_ok": 1 - P}, {}),
        (pd.DataFrame({"ok": 1 - P, "id": ["a", "b", "c"], "fraud": P}), {}),
        (pl.DataFrame({".pred_ok": 1 - P, ".pred_fraud": P}), {}),
        (pl.DataFrame({"fraud": [1, 0, 0], "P(fraud)": P}), {}),
    ],
)
def test_probabilities_are_matched_by_label(proba, options):
    assert cheapest_decisions(proba, FRAUD, **options).tolist() == ["ok", "review", "fraud"]


def test_numbered_columns_are_matched_by_label_too():
    proba = pd.DataFrame({1: [0.08, 0.10], 0: [0.92, 0.90]})
    assert cheapest_decisions(proba, [[0, 1], [10, 0]]).tolist() == [0, 1]


def test_costs_that_differ_by_row():
    costs = {"ok": {"fraud": 5}, "fraud": {"ok": "amount"}}
    proba, amounts = {"fraud": [0.1, 0.1]}, {"amount": [44, 46]}
    rows = [[[0, amount], [5, 0]] for amount in amounts["amount"]]
    for decisions in (
        cheapest_decisions(proba | amounts, costs),
        cheapest_decisions(proba, costs, X=pd.DataFrame(amounts)),
        cheapest_decisions(proba, costs, row_costs=rows),
    ):
        assert decisions.tolist() == ["ok", "fraud"]


@pytest.mark.parametrize(
    ("proba", "options", "message"),
    [
        (P, {}, r"name the one that they are of"),
        ({"score": P}, {}, r"named like 'p_ok'"),
        ({"fraud": [0.1, np.nan]}, {}, "'fraud' is missing in data row 2"),
        ({"ok": [0.1, 35]}, {}, "'ok' is 35 in data row 2"),
        ([[0.5, 0.5], [0.5, 0.2]], {}, "sum to 0.7 in data row 2"),
        ([["a", "b"]], {}, "table of numbers"),
        ({"ok": [0.5], "fraud": [0.5, 0.5]}, {}, "same length"),
        ({"ok": P}, {"priors": {"ok": 0.9}}, "go together"),
        ({"ok": P}, {"priors": [0.5, 0.6], "training_priors": [0.5, 0.5]}, "sum to 1.1"),
        ({"ok": P}, {"priors": [0.5, 0.5], "training_priors": [0, 1]}, "none in training"),
        ({"ok": P}, {"row_costs": np.ones((2, 2, 3))}, "costs for 2 rows, but 3"),
    ],
)
def test_bad_probabilities_are_refused(proba, options, message):
    with pytest.raises(InputError, match=message):
        cheapest_decisions(proba, FRAUD, **options)


def test_elkans_example():
    example = Example("elkan-threshold")
    cost, own = example.given["cost"], example.given["learner_threshold"]
    example.check(
        threshold=elkan_threshold(cost),
        negative_multiplier=elkan_weight(cost, learner_threshold=own),
    )


def test_elkans_threshold_and_weight_agree_with_least_cost():
    costs = {"good": {"good": -1, "bad": 2}, "bad": {"good": 9, "bad": 1}}
    p = np.linspace(0, 1, 200)
    wanted = cheapest_decisions({"bad": p}, costs) == "bad"
    assert ((p >= elkan_threshold(costs, "bad")) == wanted).all()
    weighted = p / (p + (1 - p) * elkan_weight(costs, "bad", learner_threshold=0.3))
    assert ((weighted >= 0.3) == wanted).all()


@pytest.mark.parametrize(
    ("costs", "options", "message"),
    [
        (1 - np.eye(3), {}, "two classes"),
        (FRAUD, {}, "square"),
        ([[0, 1], [0, 0]], {}, "more than being right"),
        ([[0, 1], [2, 0]], {"positive": "yes"}, "the classes are 0, 1"),
        ([[0, 1], [2, 0]], {"learner_threshold": 1}, "between 0 and 1"),
    ],
)
def test_elkan_refuses(costs, options, message):
    with pytest.raises(InputError, match=message):
        elkan_weight(costs, **options)


def test_an_order_or_a_positive_class_is_never_guessed():
    costs = {"ok": {"fraud": 1}, "fraud": {"ok": 5}}
    with pytest.raises(InputError, match="positive="):
        elkan_threshold(costs)
    with pytest.raises(InputError, match="Label them"):
        cheapest_decisions([[0.7, 0.3]], [[0, 1], [5, 0]], classes=["ok", "fraud"])
    from_file = {"2": {"10": 1}, "10": {"2": 5}}
    with pytest.raises(InputError, match="classes="):
        cheapest_decisions([[0.99, 0.01]], from_file)
    assert cheapest_decisions([[0.99, 0.01]], from_file, classes=[2, 10]).tolist() == [2]
    assert cheapest_decisions({"2": [0.99]}, from_file).tolist() == ["2"]


def test_priors_may_be_percentages():
    costs, proba = {"ok": {"fraud": 1}, "fraud": {"ok": 5}}, {"fraud": [0.7, 0.9]}
    shares = {"priors": {"fraud": "5%"}, "training_priors": {"fraud": "50%"}}
    # The odds fall to a nineteenth, and must pass a fifth.
    assert cheapest_decisions(proba, costs, **shares).tolist() == ["ok", "fraud"]
