"""Monotone columns hold for every value, also where the data say otherwise or say nothing."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from support import plain_tree

import costhull
from costhull import CostBlendClassifier, CostForestClassifier, CostTreeClassifier, InputError

COSTS = {"good": {"bad": 1, "review": 0.4}, "bad": {"good": 3, "review": 0.4}}
OTHER = {"good": {"bad": 2, "review": 0.3}, "bad": {"good": 1, "review": 0.3}}
MONOTONE = {"debt": "bad", "income": "good", "grade": "bad"}
GRADES = pd.CategoricalDtype(list("dcbae"), ordered=True)
VALUES = {
    "debt": [*np.arange(-1, 10, 0.5), np.nan],
    "income": np.arange(0, 6.5, 0.5),
    "grade": pd.Categorical([*GRADES.categories, None], dtype=GRADES),
    "kind": ["u", "v", "w", "new"],
    "age": [20, 35, 50],
}
GRID = pd.MultiIndex.from_product(VALUES.values(), names=[*VALUES]).to_frame(index=False)
MODELS = {
    "rules": lambda **x: CostTreeClassifier(COSTS, **x),
    "few rules, a cap": lambda **x: CostTreeClassifier(
        COSTS, max_rules=6, constraints="share(review) <= 15%", cv=2, **x
    ),
    "plain": lambda **x: plain_tree(COSTS, split_penalty=0, **x),
    "plain, cut back": lambda **x: plain_tree(
        COSTS, split_penalty=0, max_rules=9, priors={"bad": 0.6}, **x
    ),
    "forest": lambda **x: CostForestClassifier(COSTS, n_estimators=8, **x),
    "blend": lambda **x: CostBlendClassifier(COSTS, cv=2, **x),
}


def draw(seed, n=700):
    """Each monotone column's true effect has a dip, and one kind's goes wholly the wrong way."""
    rng = np.random.default_rng(seed)
    debt, income, grade = (
        rng.integers(9, size=n) * 1.0,
        rng.integers(6, size=n),
        rng.integers(5, size=n),
    )
    kind, age = rng.choice(list("uvw"), n), rng.integers(18, 60, n)
    odds = (
        np.where(kind == "w", -0.3, 0.6) * (debt - 4)
        - 3 * (debt == 6)
        - 0.5 * income
        + 2 * (income == 3)
    )
    odds += 0.5 * grade - 2 * (grade == 3) + (age < 30)
    debt[rng.random(n) < 0.05] = np.nan
    columns = debt, income, pd.Categorical.from_codes(grade, dtype=GRADES), kind, age
    return pd.DataFrame(dict(zip(VALUES, columns, strict=True))), np.where(
        rng.logistic(size=n) < odds, "bad", "good"
    )


def reversals(model):
    """Count the steps along a monotone column at which the chance or the decision goes back."""
    shape = [len(x) for x in VALUES.values()]
    severity = pd.Index(["good", "review", "bad"]).get_indexer(model.predict(GRID))
    found = 0
    for values in (model.predict_proba(GRID)[:, 0].reshape(shape), severity.reshape(shape)):
        steps = (
            np.diff(values[:-1], axis=0),
            -np.diff(values, axis=1),
            np.diff(values[:, :, :-1], axis=2),
        )
        found += sum((x < -1e-12).sum() for x in steps)
    return found


@pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
@pytest.mark.parametrize(("seed", "name"), list(enumerate(MODELS)))
def test_no_effect_reverses(seed, name, tmp_path):
    X, y = draw(seed)
    model = MODELS[name](monotone=MONOTONE, random_state=0).fit(X, y)
    costhull.save(model, tmp_path / "m.json")
    loaded = costhull.load(tmp_path / "m.json")
    assert np.array_equal(loaded.predict_proba(GRID), model.predict_proba(GRID))
    assert (reversals(model), reversals(loaded.with_costs(OTHER))) == (0, 0)
    if "cap" not in name:
        assert model.score(*draw(99, 3000)) > 0.05
        assert reversals(MODELS[name](random_state=0).fit(X, y)) > 0


def test_a_trees_probabilities_are_the_nearest_monotone_ones():
    rng = np.random.default_rng(0)
    cells = np.array(list(itertools.product(range(3), repeat=2)))
    # Gaps go with most rows, and so with the middle values. They then add no order of their own.
    sizes = np.outer([4, 12, 4], [4, 12, 4]).ravel()
    X, cell = cells.repeat(sizes, axis=0), np.arange(9).repeat(sizes)
    bad = rng.random(len(X)) < rng.random(9)[cell]
    model = plain_tree(smoothing="none", split_penalty=0, monotone={0: True, "x1": False}).fit(
        X, bad
    )
    assert model.tree_.n_leaves == 9

    def steps(values):
        return np.append(np.diff(values.reshape(3, 3), axis=0), -np.diff(values.reshape(3, 3)))

    shares = np.bincount(cell, bad) / sizes
    nearest = minimize(
        lambda x: (x - shares) ** 2 @ sizes / 16, shares, constraints={"type": "ineq", "fun": steps}
    )
    np.testing.assert_allclose(model.predict_proba(cells)[:, 1], nearest.x, atol=2e-3)


@pytest.mark.parametrize("name", ["rules", "forest", "blend"])
@pytest.mark.parametrize(
    ("monotone", "message"),
    [
        ({"dept": "bad"}, "'dept', which is not a column"),
        ({"kind": "bad"}, "'kind', whose categories have no order"),
        ({"debt": "review"}, "the class 'review', but the classes are 'bad', 'good'"),
        (["debt"], "Give each column with the class"),
    ],
)
def test_what_cannot_be_monotone_is_refused(name, monotone, message):
    with pytest.raises(InputError, match=message):
        MODELS[name](monotone=monotone).fit(*draw(0, 60))


def test_more_classes_are_refused():
    with pytest.raises(InputError, match="monotone needs two classes, but there are 3"):
        CostTreeClassifier(monotone={"debt": 0}).fit(draw(0, 60)[0], np.arange(60) % 3)
