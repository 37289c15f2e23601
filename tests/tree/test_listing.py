"""Printed rules must decide as the model does, for a reader who follows them to the letter."""

import re

import numpy as np
import pandas as pd
import pytest
from support import plain_tree

COSTS = {"a": {"b": 1, "c": 2}, "b": {"a": 3, "c": 1}, "c": {"a": 4, "b": 2}}


def draw(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"u": rng.integers(9, size=n), "v": rng.integers(9, size=n) * 1.0})
    X = X.assign(kind=rng.choice(list("pqrst"), n))
    score = X.u + X.v / 2 + 3 * X.kind.isin(["p", "s"]) + rng.normal(size=n)
    X.loc[rng.random(n) < 0.1, "v"] = np.nan
    return X, np.array(list("abc"))[np.digitize(score, [6, 10])]


def meets(X, words):
    code = re.sub(r"or missing\)", "or v != v)", words)
    code = code.replace("v is missing", "v != v").replace("v is not missing", "v == v")
    code = (
        re.sub(r"\b([pqrst])\b", r"'\1'", code).replace(" is not ", " != ").replace(" is ", " == ")
    )
    return np.array([eval(code, row) for row in X.to_dict("records")])


@pytest.fixture(scope="module", params=range(3))
def model(request):
    return plain_tree(COSTS, smoothing=3, max_rules=25).fit(*draw(500, request.param))


def test_the_list_decides_as_the_model_does_with_fewer_conditions(model):
    X, rules = draw(300, 9)[0], model.rules()
    made, used = np.full(len(X), "", dtype=object), 0
    for line in rules.as_list(width=1000).split("\n"):
        if line.startswith("Decide"):
            decision = line.split()[-1]
        elif line.startswith("  if "):
            met, used = meets(X, line[5:]), used + line.count(" and ") + 1
            assert set(made[met]) <= {"", decision}
            made[met] = decision
        elif line.startswith("Otherwise"):
            made[made == ""] = usual = line.split()[-1]
    assert made.tolist() == model.predict(X).tolist()
    assert usual == max("abc", key=lambda x: sum(r.rows for r in rules if r.decision == x))
    assert used < sum(len(x.conditions) for x in rules if x.decision != usual)


def test_the_most_valuable_rule_comes_first_and_hidden_ones_are_counted(model):
    rules = model.rules()
    usual = max("abc", key=lambda x: sum(r.rows for r in rules if r.decision == x))
    others = [x for x in rules if x.decision != usual]
    saved = [
        x.rows
        * sum(
            p * (COSTS[a].get(usual, 0) - COSTS[a].get(x.decision, 0)) for a, p in x.proba.items()
        )
        for x in others
    ]
    text = rules.as_list(1)
    assert f"(rule {others[int(np.argmax(saved))].number}: " in text
    assert f"Not shown: {len(others) - 1} more rules" in text


def test_the_nested_tree_leads_each_row_to_its_rule(model):
    X, inside = draw(100, 9)[0], [np.ones(100, dtype=bool)]
    numbers = np.zeros(100, dtype=int)
    for line in model.rules().as_tree().split("\n"):
        indent, words, rule = re.fullmatch(r"( *)if (.*?)(?:  -> .*rule (\d+):.*)?", line).groups()
        inside = [*inside[: len(indent) // 2 + 1], inside[len(indent) // 2] & meets(X, words)]
        numbers[inside[-1]] = int(rule or 0)
    assert numbers.tolist() == model.rule_numbers(X).tolist()
