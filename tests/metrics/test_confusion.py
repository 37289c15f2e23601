import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from support import Example

from costhull import Confusion, InputError, total_cost

REVIEW = {0: {1: 2, "review": 1}, 1: {0: 9, "review": 0.5}}


def worked(name):
    example = Example(name)
    return example, Confusion(example.given["confusion"])


def test_ratio_matrix():
    example, confusion = worked("confusion-ratio")
    example.check(ratio=confusion.rates, actual_totals=confusion.class_counts)


def test_accuracy_by_class():
    example, confusion = worked("per-class-accuracy")
    example.check(per_class_accuracy=confusion.recall)


@pytest.mark.parametrize("side", ["actual", "predicted"])
def test_condensed_forms(side):
    example, confusion = worked(f"condensed-{side}-side")
    example.check(correct=confusion.correct, incorrect=confusion.incorrect(side))


def test_accuracy():
    example, confusion = worked("accuracy-summary")
    wrong = confusion.incorrect().sum()
    example.check(
        correct=confusion.correct.sum(),
        incorrect=wrong,
        accuracy=confusion.accuracy,
        error=confusion.mean_cost(None),
    )


def test_accuracy_of_a_constant():
    example = Example("constant-classifier-accuracy")
    confusion = Confusion.from_decisions([0, 1, 2], [example.given["always_predict"]] * 3)
    example.check(accuracy=confusion.with_priors(example.given["priors"]).accuracy)


def test_resulting_matrix():
    example, confusion = worked("resulting-matrix")
    costs = example.given["cost"]
    example.check(
        resulting=confusion.cell_costs(costs),
        total_cost=confusion.total_cost(costs),
        cost_per_example=confusion.mean_cost(costs),
    )


def test_laplace_correction():
    example, confusion = worked("laplace-confusion")
    smoothed = confusion.smoothed(example.given["strength"])
    example.check(smoothed=smoothed.counts, total=smoothed.total)


def test_rows_are_actual_classes():
    assert Confusion([[565, 20], [54, 204]]).total_cost([[0, 1], [1000, 0]]) == 54020


@pytest.mark.parametrize("labels", [("ba", "ba"), ("ab", "ba"), ("ba", "ab")])
def test_a_bare_array_of_costs_is_refused_beside_unsorted_labels(labels):
    with pytest.raises(InputError, match="Label them"):
        Confusion([[204, 54], [20, 565]], *map(list, labels)).total_cost([[0, 1], [1000, 0]])


def test_it_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    y, decisions, weights = rng.choice([*"abc"], 200), rng.choice([*"abc"], 200), rng.random(200)
    confusion = Confusion.from_decisions(y, decisions, sample_weight=weights)
    np.testing.assert_allclose(confusion, confusion_matrix(y, decisions, sample_weight=weights))
    theirs = balanced_accuracy_score(y, decisions, sample_weight=weights)
    assert confusion.balanced_accuracy() == pytest.approx(theirs)


def test_balanced_summaries_skip_a_class_without_rows():
    confusion = Confusion([[1, 1, 0], [0, 0, 0], [1, 0, 3]])
    assert np.isnan(confusion.rates[1]).all()
    assert [confusion.balanced_accuracy(how) for how in ("mean", "product", "max", "min")] == [
        0.625, 0.375, 0.75, 0.5,
    ]  # fmt: skip


def test_extra_decisions():
    y, decisions = [0, 0, 1, 1, 1], [0, "review", "review", 0, 1]
    confusion = Confusion.from_decisions(y, decisions)
    assert confusion.to_dict() == {0: {0: 1, 1: 0, "review": 1}, 1: {0: 1, 1: 1, "review": 1}}
    assert confusion == Confusion.from_decisions(y, decisions, REVIEW)
    assert confusion.total_cost(REVIEW) == total_cost(y, decisions, REVIEW) == 10.5
    assert confusion.incorrect("predicted").tolist() == [1, 0, 2]


def test_one_class_decided_rightly():
    assert Confusion.from_decisions(["a", "a"], ["a", "a"]).to_dict() == {"a": {"a": 2}}


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([[1, -1], [0, 1]], "not negative"),
        ([[1, np.nan], [0, 1]], "finite"),
        ([1, 2], "shape"),
        ([[1, 2], [3]], "all as long"),
        ([[1, 2, 3], [4, 5, 6]], "3 distinct decisions"),
    ],
)
def test_bad_counts_are_refused(counts, message):
    with pytest.raises(InputError, match=message):
        Confusion(counts)
