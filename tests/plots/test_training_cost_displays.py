import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier

from costhull import CostMatrix, InputError, TrainingCostSearchCV
from costhull.plots._training_costs import ECRCurveDisplay, TrainingCostTableDisplay

CONFUSIONS = {"1:2": [[4, 6], [0, 10]], "1:1": [[8, 2], [3, 7]], "2:1": [[10, 0], [8, 2]]}


def axes():
    return Figure().add_subplot()


def test_a_curve_for_each_evaluation_ratio_with_a_ring_on_its_own_training():
    ax = ECRCurveDisplay.from_confusions(CONFUSIONS, ["1:2", "2:1"], ax=axes()).ax_
    first, second, rings = (line.get_xydata().tolist() for line in ax.lines)
    assert first == [[0, 6 / 20], [1, 8 / 20], [2, 16 / 20]]
    assert second == [[0, 12 / 20], [1, 7 / 20], [2, 8 / 20]]
    assert rings == [first[0], second[2]]


def test_the_table_is_relative_to_each_columns_cheapest():
    display = TrainingCostTableDisplay.from_confusions(CONFUSIONS, ax=axes())
    totals = np.array([[6, 6, 12], [8, 5, 7], [16, 8, 8]])
    np.testing.assert_allclose(display.extra, 100 * (totals / [6, 5, 7] - 1))
    assert display.marked == [[0], [1], [2]]


def test_a_column_whose_cheapest_is_free():
    confusions = CONFUSIONS | {"3:1": [[10, 0], [0, 10]]}
    display = TrainingCostTableDisplay.from_confusions(confusions, "1:1", ax=axes())
    assert [text.get_text() for text in display.ax_.texts] == ["1k+", "1k+", "1k+", "•"]


@pytest.mark.parametrize("kind", [ECRCurveDisplay, TrainingCostTableDisplay])
def test_a_search_over_many_classes_with_odd_labels(kind):
    rng, classes = np.random.default_rng(0), ["$a^$", "_b", "c"]
    codes = rng.integers(0, 3, 90)
    costs = CostMatrix([[-1, 1, 9], [6, 0, 1], [2, 12, 0]], classes)
    search = TrainingCostSearchCV(DecisionTreeClassifier(max_depth=2), costs, cv=2)
    with pytest.raises(InputError, match="Fit the search first"):
        kind.from_estimator(search)
    search.fit(rng.normal(codes)[:, None], np.array(classes)[codes])
    assert "$a^$ × 2" in kind.from_estimator(search, ax=axes()).svg().decode()
    with pytest.raises(InputError, match="A ratio needs two classes"):
        kind.from_estimator(search, "1:2", ax=axes())


def test_only_rows_with_the_columns_costs_are_boxed_and_the_title_says_how_they_have_them():
    plain = TrainingCostTableDisplay.from_confusions(CONFUSIONS, ["1:2", "1:9"], ax=axes())
    assert plain.marked == [[0], []]
    assert "trained with the column's" in plain.ax_.get_title("left")
    assert len(ECRCurveDisplay.from_confusions(CONFUSIONS, "1:9", ax=axes()).ax_.lines) == 1

    y = (np.arange(120) % 4 == 0).astype(int)
    search = TrainingCostSearchCV(DecisionTreeClassifier(max_depth=2), [[0, 1], [5, 0]], cv=2)
    search.fit(np.random.default_rng(0).normal(y)[:, None], y)
    display = TrainingCostTableDisplay.from_estimator(search, "1:20", ax=axes())
    boxed = [display.training[at] for at in display.marked[0]]
    assert boxed == [label for label in display.training if label.startswith("1:20 ")]
    assert "1:20 (weights 1:5)" in boxed
    assert "decides by the column's" in display.ax_.get_title("left")
