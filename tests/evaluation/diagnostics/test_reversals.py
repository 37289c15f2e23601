import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from support import MISS_COSTS, plain_tree

from costhull import evaluate
from costhull.evaluation.diagnostics import reversals

rng = np.random.default_rng(0)
X = pd.DataFrame({"debt": rng.integers(10, size=2000), "age": rng.integers(2, size=2000)})
# Debt makes a row bad from 4 on, but for the young it is good again at 7 alone.
Y = np.where((X.debt >= 4) & ~((X.debt == 7) & (X.age == 0)), "bad", "good")


@pytest.mark.parametrize("model", [plain_tree(MISS_COSTS), DecisionTreeClassifier()])
def test_it_finds_the_step_and_the_share_of_rows(model):
    (found,) = reversals(evaluate(model, X, Y, cv=2, costs=MISS_COSTS), X)
    assert (found.name, found.low, found.high) == ("debt", "6", "7")
    assert (found.before, found.after) == ("bad", "good")
    assert found.share == pytest.approx(0.5, abs=0.06)


def test_ordered_categories_go_by_their_order_and_monotone_ones_never_reverse():
    levels = pd.CategoricalDtype(list("jihgfedcba"), ordered=True)
    graded = X.assign(debt=pd.Categorical.from_codes(X.debt, dtype=levels))
    (found,) = reversals(evaluate(plain_tree(MISS_COSTS), graded, Y, cv=2), graded)
    assert (found.low, found.high) == ("d", "c")
    monotone = plain_tree(MISS_COSTS, monotone={"debt": "bad"})
    assert reversals(evaluate(monotone, graded, Y, cv=2), graded) == []
