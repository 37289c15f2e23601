import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from support import plain_tree

from costhull import (
    InputError,
    MinimumCostClassifier,
    load,
    save,
)

RNG = np.random.default_rng(0)
X = pd.DataFrame({"p_fraud": RNG.random(1500), "amount": RNG.exponential(20, 1500)})
y = np.where(RNG.random(1500) < X["p_fraud"] ** 2, "fraud", "ok")
COSTS = {"ok": {"fraud": 6, "review": 1}, "fraud": {"ok": "amount", "review": 1}}
OPTIONS = {
    "priors": {"fraud": 0.2},
    "training_priors": {"fraud": 0.5},
    "constraints": ["share(review) <= 10%", "recall(fraud) >= 50%"],
    "calibration": True,
    "tune": True,
    "cv": 0.5,
    "random_state": 0,
}


def estimator(kind):
    tree = plain_tree(random_state=0, split_penalty=0, max_depth=5)
    if kind == "frozen":
        return FrozenEstimator(tree.fit(X[:500], y[:500]))
    return tree if kind == "tree" else None


@pytest.mark.parametrize("kind", ["bare", "tree", "frozen"])
def test_a_loaded_model_is_the_same_in_every_use(kind, tmp_path):
    model = MinimumCostClassifier(estimator(kind), COSTS, **OPTIONS).fit(X, y)
    save(model, tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    assert loaded.constraints_ == model.constraints_
    assert loaded.constraint_gap_ == model.constraint_gap_
    assert loaded.tuned_weights_ == model.tuned_weights_
    for use in (
        lambda m: m.predict(X),
        lambda m: m.decide(X, capacity={"review": 0.05}).labels,
        lambda m: m.with_costs(constraints="share(review) <= 4%").predict(X),
        lambda m: clone(m).fit(X, y).predict(X),
    ):
        assert (use(loaded) == use(model)).all()
    save(loaded, tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()


def edited(tmp_path, change):
    path = tmp_path / "model.json"
    save(MinimumCostClassifier(None, COSTS, **OPTIONS).fit(X, y), path)
    document = json.loads(path.read_text())
    change(document["model"])
    path.write_text(json.dumps(document))
    return path


def test_a_loaded_model_decides_by_its_stored_surcharges(tmp_path):
    path = edited(tmp_path, lambda model: model["policy"].update(surcharge=[[1e6, 1e6, 0]] * 2))
    assert set(load(path).predict(X)) == {"review"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model["calibration"].update(floor=0), "calibration.floor"),
        (lambda model: model["calibration"].update(bias=[0]), "calibration.bias"),
        (lambda model: model.update(training_priors=[1, 1]), "training_priors"),
        (lambda model: model["parameters"].update(tune="often"), "tune is 'often'"),
        (lambda model: model.update(parameters=[]), "parameters must be an object"),
        (lambda model: model["held_out"].update(trained=[]), "held_out.trained"),
        (lambda model: model["policy"]["constraints"][0].update(constraint="x"), "constraint"),
    ],
)
def test_damage_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=f"is damaged: .*{message}"):
        load(edited(tmp_path, change))


def test_it_remembers_that_it_needs_row_costs(tmp_path):
    rows = np.tile([[0, 3], [1, 0]], (1500, 1, 1))
    save(MinimumCostClassifier(None).fit(X, y, row_costs=rows), tmp_path / "model.json")
    with pytest.raises(InputError, match="fitted with row_costs"):
        load(tmp_path / "model.json").predict(X)


def test_another_librarys_model_is_refused(tmp_path):
    model = MinimumCostClassifier(LogisticRegression(), COSTS).fit(X, y)
    with pytest.raises(InputError, match="LogisticRegression cannot be saved"):
        save(model, tmp_path / "model.json")
    assert not list(tmp_path.iterdir())
