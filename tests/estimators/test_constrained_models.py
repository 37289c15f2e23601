import numpy as np
import pytest
from sklearn.model_selection import train_test_split
from support import plain_tree, table

from costhull import CostForestClassifier, estimate_priors

COSTS = {"<=50K": {">50K": 1}, ">50K": {"<=50K": 2}}
MODELS = [plain_tree(), CostForestClassifier(n_estimators=20)]


@pytest.fixture(scope="module")
def adult():
    return train_test_split(*table("adult"), test_size=0.4, random_state=0)


@pytest.mark.parametrize("model", MODELS, ids=["tree", "forest"])
def test_catching_95_percent_holds_on_new_rows(adult, model):
    X, new, y, new_y = adult
    model.set_params(costs=COSTS, constraints=["recall(>50K) >= 95%"], random_state=0).fit(X, y)
    assert 0.94 <= np.mean(model.predict(new)[new_y == ">50K"] == ">50K") <= 0.965


def test_a_tree_finds_the_real_shares_after_training_on_equal_ones(adult):
    X, new, y, new_y = adult
    even = y.groupby(y).sample(5000, random_state=0).index
    model = plain_tree(COSTS, random_state=0).fit(X.loc[even], y[even])
    assert estimate_priors(model, new)[">50K"] == pytest.approx((new_y == ">50K").mean(), abs=0.03)
