import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from costhull import CostHullWarning, MinimumCostClassifier

COSTS = {"bad": {"good": 3}, "good": {"bad": 1}}


def loans(n, seed, scale=1):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"debt": rng.normal(size=n), "amount": scale * rng.integers(1, 20, n)})
    return X, np.where(X["debt"] + rng.normal(size=n) > 1.5, "bad", "good")


def test_a_batch_far_past_a_total_is_named_and_an_ordinary_one_is_not():
    cap = "total(amount -> good) <= 500 per 100"
    model = MinimumCostClassifier(LogisticRegression(), COSTS, constraints=cap, random_state=0)
    model.fit(*loans(600, 0))
    with warnings.catch_warnings(action="error"):
        for seed in range(1, 30):
            model.predict(loans(25, seed)[0])
        model.predict(loans(10, 1)[0].assign(debt=-3.0, amount=9).to_dict("records"))
    safe = loans(200, 1)[0].assign(debt=-3.0, amount=9)
    with pytest.warns(CostHullWarning, match="come to 900, far past 'total"):
        model.decide(safe)
