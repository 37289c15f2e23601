"""What Python says of rows unlike the training rows. The command's tests have the thresholds."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from support import plain_tree

import costhull
from costhull import CostHullWarning, InputError

pytestmark = pytest.mark.filterwarnings("error::costhull.CostHullWarning")

COSTS = {"good": {"bad": 1}, "bad": {"good": 3}}
X = pd.DataFrame({"shop": np.repeat([*"abcdef"], 50)})
y = np.where(X["shop"].isin([*"ace"]), "bad", "good")
NEW = X.assign(shop=X["shop"] + "2")


@pytest.mark.parametrize(
    "model",
    [
        plain_tree(COSTS),
        costhull.CostForestClassifier(COSTS, n_estimators=3),
        costhull.MinimumCostClassifier(plain_tree(), COSTS, cv=2),
    ],
)
def test_each_call_warns_once(model):
    model.fit(X, y)
    for method in (model.predict, model.predict_proba, model.decide, make_pipeline(model).predict):
        method(X)
        method(NEW[40:59])
        with pytest.warns(CostHullWarning, match="no known category in 300 rows") as caught:
            method(NEW)
        (warning,) = caught
        assert warning.message.notice.fields == {"column": "shop"}
    with pytest.raises(InputError, match="no known category"):
        costhull.compare({"only": model}, NEW, y)


def test_gaps_in_a_long_array_are_counted_exactly():
    values = np.arange(5000.0)[:, None]
    model = plain_tree().fit(values, values[:, 0] > 900)
    values[::20] = np.nan
    model.predict(values)
    values[1::10] = np.nan
    with pytest.warns(CostHullWarning, match="'x0', but it is missing in 750 of 5,000 rows"):
        model.predict(values)


def test_folds_whose_categories_are_all_new_say_nothing():
    model, folds = plain_tree(COSTS), GroupKFold(3)
    cross_val_score(
        model, X, y, groups=X["shop"], cv=folds, scoring="accuracy", error_score="raise"
    )
    costhull.MinimumCostClassifier(model, COSTS, cv=3).fit(X, y, groups=X["shop"])
