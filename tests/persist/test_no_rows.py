import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from persist.keep import KEPT, answers, table
from sklearn.model_selection import RepeatedKFold

import costhull
from costhull import CostForestClassifier, CostTreeClassifier, MinimumCostClassifier

RNG, N = np.random.default_rng(0), 400
X = pd.DataFrame({"risk": RNG.normal(size=N), "amount": RNG.lognormal(3, 1, N)})
y = np.where(X["risk"] + RNG.normal(size=N) > 1, "bad", "good")
COSTS = {"bad": {"good": "amount"}, "good": {"bad": 5}}
FLOOR = {"constraints": "recall(bad) >= 60%", "random_state": 0}
TREE, FOREST = CostTreeClassifier(smoothing=5), CostForestClassifier(n_estimators=8)
MODELS = {
    "tree": CostTreeClassifier(COSTS, cv=2, **FLOOR),
    "few rules": CostTreeClassifier(COSTS, max_rules=3, cv=2, **FLOOR),
    "repeats": CostTreeClassifier(
        COSTS, smoothing=5, max_depth=0, cv=RepeatedKFold(n_splits=2, n_repeats=5), **FLOOR
    ),
    "forest": CostForestClassifier(COSTS, n_estimators=8, random_state=0),
    "minimum cost": MinimumCostClassifier(FOREST, COSTS, cv=2, **FLOOR),
    "best of": costhull.BestOfClassifier({"a": TREE, "b": FOREST}, COSTS, cv=2, random_state=0),
    "cover": costhull.CoverClassifier(TREE, COSTS, n_estimators=2, cv=2, random_state=0),
    "search": costhull.TrainingCostSearchCV(TREE, COSTS, cv=2, random_state=0),
}


def saved(model, folder):
    costhull.save(model, folder / "model.json")
    return (folder / "model.json").read_text()


def summaries(text):
    found = []
    json.loads(text, object_hook=lambda x: ("trained" in x and found.append(x)) or x)
    return found


def amounts_in(text, amounts):
    numbers = np.array(re.findall(r"\d+\.\d+(?:e-?\d+)?", text), dtype=float)
    return np.isclose(amounts[:, None], numbers, rtol=1e-12, atol=0).any(axis=1).sum()


@pytest.mark.parametrize("name", MODELS)
def test_c7_neither_the_file_nor_a_pickle_holds_a_rows_amount(name, tmp_path):
    model, amounts = MODELS[name].fit(X, y), X["amount"].to_numpy()
    text, pickled = saved(model, tmp_path), pickle.dumps(model)
    assert amounts_in(text, amounts) == 0
    assert not any(amount.tobytes() in pickled for amount in amounts)
    assert summaries(text) or name == "search"
    assert all(np.sum(x["counts"], axis=1).min() >= 5 for x in summaries(text))


def test_c7_heavy_rows_and_row_costs_are_pooled_by_their_number(tmp_path):
    weights, cells = np.where(np.arange(N) % 20, 1, 500), np.zeros((N, 2, 2))
    cells[:, 0, 1], cells[:, 1, 0] = X["amount"], 5
    model = CostForestClassifier(n_estimators=8, random_state=0)
    text = saved(model.fit(X, y, weights, row_costs=cells), tmp_path)
    assert amounts_in(text, X["amount"].to_numpy()) == 0
    assert len(summaries(text)[0]["row_costs"]) <= N / 5


def test_a_leaf_of_one_heavy_row_is_still_few_when_loaded(tmp_path):
    model = CostTreeClassifier(smoothing="none", split_penalty=0)
    saved(model.fit([[0]] * 99 + [[1]], ["a"] * 99 + ["b"], [1] * 99 + [99]), tmp_path)
    large, small = costhull.load(tmp_path / "model.json").rules()
    assert (large.few, small.few, small.rows > 5) == (False, True, True)
    assert str(small).endswith("-> b  (under 5 rows)")
    assert [small.to_dict()[key] for key in ("rows", "counts", "proba", "expected_cost")] == [
        None
    ] * 4
    assert large.to_dict()["proba"] == {"a": 1, "b": 0}


@pytest.mark.parametrize("name", ["formula-and-cap", "forest", "minimum-cost", "best-of", "cover"])
def test_c7_saving_a_model_of_version_1_drops_its_rows(name, tmp_path):
    old = costhull.load(KEPT / f"1-{name}.json")
    text = saved(old, tmp_path)
    assert summaries(text)
    assert all(np.sum(x["counts"], axis=1).min() >= 5 for x in summaries(text))
    typical = re.findall(r'"typical":\[.*?\]', text)
    assert amounts_in(" ".join(typical), table(300)[0]["amount"].to_numpy()) == 0
    assert answers(costhull.load(tmp_path / "model.json"))["decisions"] == answers(old)["decisions"]
