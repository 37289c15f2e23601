import datetime
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from support import Example, plain_tree
from tree import twin

from costhull import CostMatrix, InputError
from costhull.costs import costs_for_rows

COSTS = np.array([[0.0, 1, 4], [6, 0, 2], [3, 9, -1]])


def meets(condition, value):
    if pd.isna(value):
        return condition.missing
    if condition.feature.kind != "category":
        return condition.low < value <= condition.high
    return (
        value in condition.categories if value in condition.feature.categories else condition.other
    )


def mixed(seed, n, missing):
    X, y = twin.random_table(seed, n, 3, categorical=[1], missing=missing)
    frame = pd.DataFrame(X, columns=["amount", "kind", "fee", "d"])
    frame["kind"] = frame["kind"].map(dict(enumerate(["a,a", "3 speed", "", "missing", "z"])))
    return frame, y


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("params", [{}, {"max_rules": 6}, {"multiway": True, "smoothing": "none"}])
def test_every_row_meets_one_rule_and_gets_its_decision(missing, params):
    model = plain_tree(COSTS, random_state=0, **params).fit(*mixed(0, 400, missing))
    new = mixed(1, 150, 0.15)[0].replace({"kind": {"z": "unseen"}})
    rules = model.rules()
    assert len(rules) == model.get_n_leaves() > 3
    assert sum(rule.rows for rule in rules) == 400
    assert max(len(rule.conditions) for rule in rules) <= model.get_depth() < len(rules)
    json.dumps(rules.to_dicts(), allow_nan=False)
    answers = zip(new.to_dict("records"), model.rule_numbers(new), model.predict(new), strict=True)
    for row, number, decision in answers:
        (rule,) = [r for r in rules if all(meets(c, row[c.column]) for c in r.conditions)]
        assert (rule.number, rule.decision) == (number, decision)


def test_no_two_sibling_rules_decide_alike_and_merging_keeps_the_probabilities():
    X, y = mixed(0, 400, 0.1)
    model = plain_tree(COSTS, random_state=0).fit(X, y)
    decision = {rule.node: rule.decision for rule in model.rules()}
    pairs = [(n, n + 1) for n in decision if n % 2 and n + 1 in decision]
    assert pairs
    assert all(decision[left] != decision[right] for left, right in pairs)
    assert model.get_n_leaves() < model.tree_.n_leaves
    few = plain_tree(COSTS, random_state=0, max_rules=2).fit(X, y)
    np.testing.assert_array_equal(few.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(model.predict(X), (model.predict_proba(X) @ COSTS).argmin(axis=1))


def test_rules_read_plainly():
    X = pd.DataFrame({"x": [0, np.nan, np.nan, 2, 3] * 20})
    model = plain_tree([[0, 1], [5, 0]], smoothing="none").fit(X, [0, 0, 0, 1, 1] * 20)
    assert str(model.rules()).splitlines()[:4] == [
        "Decide 1",
        "  if x > 1",
        "       (rule 2: 40 rows, expected cost 0)",
        "Otherwise decide 0",
    ]
    assert str(model.rules()[0]) == "1. if (x <= 1 or missing)\n   -> 0  (60 rows, expected cost 0)"


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([1, 2, 3], ["x <= 1.5", "1.5 < x <= 2.5", "x > 2.5"]),
        (["a,a", "3 speed", ""], ["x is 'a,a'", "x is '3 speed'", "x is ''"]),
        (["missing", None, "\x1b[1m"], ["x is 'missing'", "x is missing", r"x is '\x1b[1m'"]),
        ([True, False, None], ["x is true", "x is false", "x is missing"]),
        ([7.0, np.nan], ["x is not missing", "x is missing"]),
        (
            [datetime.date(2024, 1, 1), datetime.date(2024, 1, 4)],
            ["x <= 2024-01-02", "x > 2024-01-02"],
        ),
        (
            [datetime.datetime(2024, 1, 1, 8), datetime.datetime(2024, 1, 1, 9)],
            ["x <= 2024-01-01 08:30:00", "x > 2024-01-01 08:30:00"],
        ),
    ],
)
def test_conditions_in_words(values, words):
    X, y = pd.DataFrame({"x": values * 20}), list(range(len(values))) * 20
    model = plain_tree(smoothing="none").fit(X, y)
    assert [rule.when for rule in sorted(model.rules(), key=lambda r: r.decision)] == words
    assert list(model.predict(X)) == y


def test_markup_in_a_label_stays_text_in_a_notebook():
    model = plain_tree().fit([["<b>"], ["x"]] * 20, ["</td>", "b"] * 20)
    page = model.rules()._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def fit_leaves(leaf_counts, costs, smoothing="none"):
    """Fit a tree that has one leaf for each row of class counts."""
    counts = np.array(leaf_counts, dtype=float)
    cells = np.array(list(np.ndindex(counts.shape)))
    model = plain_tree(costs, smoothing=smoothing, split_penalty=0, counts=True)
    return model.fit(cells[:, :1], cells[:, 1], counts.ravel())


def test_worked_example_of_ten_leaves():
    example = Example("ten-leaf-labelling")
    counts, costs = np.array(example.given["leaf_counts"]), np.array(example.given["cost"])
    labels = fit_leaves(counts, costs).predict(np.arange(10)[:, None])
    confusion = counts.T @ np.eye(3)[labels]
    example.check(
        labels=labels,
        confusion=confusion,
        accuracy=np.trace(confusion) / counts.sum(),
        total_cost=(confusion * costs).sum(),
    )


@pytest.mark.parametrize("name", ["absent-class-tie", "absent-class-wins"])
def test_worked_examples_of_a_class_absent_from_a_leaf(name):
    example = Example(name)
    model = fit_leaves([example.given["counts"]], example.given["cost"])
    costs = 2 * model.decide([[0]]).expected_costs[0]
    example.check(
        label_costs=costs,
        minimisers=np.flatnonzero(costs == costs.min()),
        label=model.predict([[0]])[0],
    )


def test_worked_example_of_smoothed_label_costs():
    example = Example("smoothed-label-costs")
    model = fit_leaves([example.given["counts"]], example.given["cost"], "laplace")
    example.check(smoothed_label_costs=15 * model.decide([[0]]).expected_costs[0])


def test_weight_vector_labels_are_the_heaviest_smoothed_count():
    counts, weights = np.random.default_rng(0).integers(0, 6, (12, 3)), np.array([1.1, 5.3, 2.2])
    model = fit_leaves(counts, CostMatrix.from_weights(weights), "laplace")
    expected = (weights * (counts + 1)).argmax(axis=1)
    np.testing.assert_array_equal(model.predict(np.arange(12)[:, None]), expected)


@pytest.mark.parametrize(("min_saving", "max_rules"), list(product([0, 0.02], [1, 2, 3, 5, None])))
def test_the_simplified_tree_is_the_best_of_all_prunings(min_saving, max_rules):
    X, y = twin.random_table(3, 300, 3)
    params = {"min_saving": min_saving, "max_rules": max_rules}
    model = plain_tree(COSTS, smoothing=3, max_depth=4, **params).fit(X, y)
    tree, regrets = model.tree_, COSTS - COSTS.min(axis=1, keepdims=True)
    expected, masks = model.predict_proba(X) @ regrets, twin.rows_by_node(tree, X)

    def prunings(node):
        yield expected[masks[node]].sum(axis=0).min(), 1
        if tree.left[node] >= 0:
            for (a, m), (b, n) in product(prunings(tree.left[node]), prunings(tree.left[node] + 1)):
                yield a + b, m + n

    charge = min_saving * expected.min(axis=1).sum()
    best = min(loss + charge * n for loss, n in prunings(0) if n <= (max_rules or np.inf))
    spent = expected[np.arange(300), model.predict(X)].sum()
    assert spent + charge * model.get_n_leaves() == pytest.approx(best)
    assert model.get_n_leaves() <= (max_rules or np.inf)


ONE_COLUMN = [[0, "0.3 * amount", 4, 1], ["1 + amount", 0, 2, 1], ["2 * amount", 3, 0, 1.2]]
TWO_COLUMNS = [[0, "0.3 * fee", 4, 1], ["1 + amount", 0, 2, 1], ["amount + fee", 3, 0, 1.2]]


@pytest.mark.parametrize("cells", [ONE_COLUMN, TWO_COLUMNS])
@pytest.mark.parametrize("shift", [0, -5])
def test_rules_with_formulas_give_each_row_its_cheapest_decision(cells, shift):
    costs = CostMatrix(cells, [0, 1, 2], [0, 1, 2, "review"])
    (X, y), new = mixed(0, 400, 0), mixed(1, 2000, 0)[0]
    X["amount"] += shift
    new["amount"] = np.random.default_rng(0).exponential(6, 2000) + shift
    model = plain_tree(costs, random_state=0).fit(X, y)
    expected = np.einsum("ra,rad->rd", model.predict_proba(new), costs_for_rows(costs, new))
    chosen = [costs.decisions.index(label) for label in model.predict(new)]
    np.testing.assert_allclose(expected[np.arange(2000), chosen], expected.min(axis=1), atol=1e-12)
    assert len(set(chosen)) >= 3
    assert model.get_n_leaves() < model.tree_.n_leaves
    json.dumps(model.rules().to_dicts(), allow_nan=False)


def test_a_rule_shows_its_cut_off():
    X, y = pd.DataFrame({"amount": [50.0] * 100}), ["fraud"] * 5 + ["ok"] * 95
    costs = {"ok": {"ok": 0, "review": 20.6}, "fraud": {"ok": "amount", "review": 20.6}}
    model = plain_tree(costs).fit(X, y)
    assert model.rules()[0].then == "review if amount > 412, else ok"
    assert list(model.predict(pd.DataFrame({"amount": [411.9, 412.1]}))) == ["ok", "review"]
    with pytest.raises(InputError, match=r"-3 in data row 2\. It was never negative"):
        model.predict(pd.DataFrame({"amount": [1, -3]}))
