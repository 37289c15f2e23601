"""The models in `kept/`. Run this file to write those of the present format version.

That is for a version which is yet to be released: a released version's files never change.
"""

import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

import costhull
from costhull import CostForestClassifier, CostTreeClassifier
from costhull.persist import FORMAT_VERSION

KEPT = Path(__file__).parent / "kept"
COSTS = {"no": {"yes": 1, "review": 0.6}, "yes": {"no": 5, "review": 0.6}}
OTHER = {"no": {"yes": 3, "review": 0.7}, "yes": {"no": 2, "review": 0.7}}
FORMULA = {"no": {"yes": 1, "review": 0.6}, "yes": {"no": "0.1 * amount", "review": 0.6}}
CAP = ["share(review) <= 10%"]
SMALL = CostTreeClassifier(max_depth=3, smoothing=5, random_state=0)
WOOD = CostForestClassifier(n_estimators=3, max_depth=3, random_state=0)
MODELS = {
    "tree": CostTreeClassifier(COSTS),
    "few-rules": CostTreeClassifier(COSTS, max_rules=4, priors={"yes": 0.2}),
    "formula-and-cap": CostTreeClassifier(FORMULA, constraints=CAP),
    "c45": CostTreeClassifier.c45(COSTS, growth_weight={"yes": 2}),
    "high-effort": CostTreeClassifier(COSTS, effort="high"),
    "forest": CostForestClassifier(COSTS, n_estimators=4, max_depth=4),
    "blend": costhull.CostBlendClassifier(COSTS, cv=2),
    "minimum-cost": costhull.MinimumCostClassifier(WOOD, COSTS, constraints=CAP, tune=True, cv=2),
    "best-of": costhull.BestOfClassifier({"a": SMALL, "b": WOOD}, COSTS, constraints=CAP, cv=2),
    "cover": costhull.CoverClassifier(SMALL, COSTS, constraints=CAP, n_estimators=2, cv=2),
}


def table(n, start=0):
    """Return rows made by arithmetic alone, so that they never change."""
    i = np.arange(start, start + n)
    X = pd.DataFrame(
        {
            "amount": i * 37 % 101 + 0.25,
            "age": np.where(i % 11 == 0, np.nan, i * 13 % 61),
            "town": np.array(["Ely", "Ayr", "été", None, "Rye"], dtype=object)[i * 7 % 23 % 5],
            "member": i * 5 % 17 < 8,
            "since": [datetime.date(2020, 1, 1) + datetime.timedelta(int(d)) for d in i * 3 % 97],
        }
    )
    score = X["amount"] / 100 + X["age"].isna() + (X["town"] == "Ayr") + X["member"] / 2
    return X, np.where(score + i * 3 % 97 / 97 + i * i % 19 / 12 > 2.4, "yes", "no")


def answers(model):
    """Return what a model says about some new rows, also under other costs."""
    new = table(60, 300)[0]
    return {
        "decisions": model.predict(new).tolist(),
        "proba": model.predict_proba(new)[:, 1].round(12).tolist(),
        "other": model.with_costs(OTHER).predict(new).tolist(),
    }


if __name__ == "__main__":
    given = {}
    for name, model in MODELS.items():
        fitted = clone(model).set_params(random_state=0).fit(*table(300))
        costhull.save(fitted, KEPT / f"{FORMAT_VERSION}-{name}.json")
        given[name] = answers(fitted)
    (KEPT / f"{FORMAT_VERSION}-answers.json").write_text(json.dumps(given) + "\n")
