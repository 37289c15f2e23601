import numpy as np
import pytest
from support import Example, plain_tree
from tree import twin

from costhull import CostMatrix, InputError
from costhull.tree._criteria import COST_BLIND, CRITERIA, make_criterion
from costhull.tree._growth import node_masses

COSTS = np.array([[-1.0, 3, 2], [10, 0, 4], [2, 5, -2]])
VARIANTS = [(name, {}) for name in CRITERIA if name != "combined"] + [
    ("entropy", {"smooth": True}),
    ("gain_ratio", {"smooth": True}),
    ("cost_entropy", {"smooth_p3": True}),
    ("expected_cost", {"estimate": 1}),
    ("expected_cost", {"estimate": 2}),
    ("expected_cost", {"estimate": 1, "smooth": True}),
    ("expected_cost", {"smooth": True, "smooth_p3": True}),
    ("expected_cost", {"literal": True}),
    ("combined", {"with": "entropy", "alpha": 1.0, "beta": 1.0}),
    ("combined", {"with": "gini", "alpha": 2.0, "beta": 0.5}),
]


@pytest.mark.parametrize(("name", "options"), VARIANTS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_criterion_picks_the_split_that_brute_force_does(name, options, n_classes):
    C, splits = COSTS[:n_classes, :n_classes], 0
    for seed in range(8):
        X, y = twin.random_table(seed, 70, n_classes, categorical=[1], missing=0.05 * (seed % 2))
        weight = np.array([1.0, 4, 2])[:n_classes] if name in COST_BLIND and seed > 3 else 1.0
        model = plain_tree(
            C,
            criterion=name,
            criterion_options=options,
            split_penalty=0,
            max_depth=1,
            smoothing="none",
            categorical_features=[1],
            growth_weight=dict(enumerate(weight * np.ones(n_classes))),
        ).fit(X, y)

        def gain(sides, weight=weight):
            before, after = (
                twin.impurity(n, name, C, weight, **options) for n in ([sum(sides)], sides)
            )
            return before - after

        def ratio(sides, weight=weight):
            sizes = np.array([(weight * side).sum() for side in sides])
            return gain(sides) / twin.entropy(sizes / sizes.sum())

        by_column = [
            max(
                (
                    twin.children(left, y, np.ones(70), n_classes)
                    for left, _ in twin.candidates(X[:, j], j == 1)
                ),
                key=gain,
            )
            for j in range(4)
        ]
        useful = [sides for sides in by_column if gain(sides) > 1e-9]
        assert model.tree_.n_leaves == 1 + bool(useful)
        if useful:
            splits += 1
            merit = ratio if name.endswith("gain_ratio") else gain
            mean = np.mean([gain(sides) for sides in useful])
            best = max(merit(sides) for sides in useful if gain(sides) >= mean - 1e-9)
            assert merit(list(model.tree_.leaf_counts)) == pytest.approx(best, rel=1e-9)
    assert splits >= 2


@pytest.mark.parametrize("n_classes", [2, 3])
def test_class_weights_change_entropy_but_not_dkm(n_classes):
    X, y = twin.random_table(0, 400, n_classes, levels=50)

    def cuts(criterion, weights):
        model = plain_tree(criterion=criterion, growth_weight=weights, smoothing="none")
        model.set_params(split_penalty=0.2)
        tree = model.fit(X, y).tree_
        return tree.feature.tolist(), tree.threshold.tolist()

    assert len(cuts("dkm", None)[0]) > 20
    assert cuts("dkm", None) == cuts("dkm", {0: 1, 1: 30})
    assert cuts("entropy", None) != cuts("entropy", {0: 1, 1: 30})


def mass(example, name, **options):
    costs, counts = CostMatrix(example.given["cost"]), np.array([example.given["counts"]])
    criterion = make_criterion(name, options, costs)
    # The kernel works on positivated costs.
    return node_masses(criterion, counts)[0] + criterion.lowest * counts.sum() * (
        "expected" in name
    )


def test_worked_examples_of_expected_cost():
    for example, key, options in [
        ("expcost1", "expcost1", {"estimate": 1}),
        ("expcost2", "expcost2", {"estimate": 2}),
        ("expcost3", "expcost3", {}),
        ("expcost3-smoothed", "expcost3_smoothed_costs", {"smooth": True}),
        (
            "expcost3-smoothed",
            "expcost3_smoothed_costs_and_p3",
            {"smooth": True, "smooth_p3": True},
        ),
    ]:
        example = Example(example)
        result = mass(example, "expected_cost", **options)
        assert result == pytest.approx(example.expected[key], abs=1e-8)


@pytest.mark.parametrize(
    ("name", "key", "options"),
    [("cost-probabilities", "p3", {}), ("expcost3-smoothed", "smoothed_p3", {"smooth_p3": True})],
)
def test_worked_examples_of_cost_probabilities(name, key, options):
    example = Example(name)
    least = mass(example, "cost_accuracy", **options) / 15
    most = 1 - mass(example, "cost_accuracy_max", **options) / 15
    assert [least, 1 - least - most, most] == pytest.approx(sorted(example.expected[key]), abs=1e-8)


def test_worked_example_of_cost_sensitive_impurities():
    example = Example("cost-sensitive-impurities")
    example.check(
        accuracy=mass(example, "cost_accuracy") / 15,
        gini=mass(example, "cost_gini") / 15,
        entropy=mass(example, "cost_entropy") / 15 / np.log(2),
        dkm=mass(example, "cost_dkm") / 15,
        expected_cost_per_example=mass(example, "expected_cost") / 15,
    )


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"criterion": "twoing"}, "'twoing'. Use one of 'entropy', 'gini'.*'combined'"),
        ({"criterion": "cost_dkm"}, "needs costs.*'entropy', 'gini', 'accuracy', 'dkm'"),
        ({"criterion_options": {"estimate": 2}}, "no option 'estimate'. It takes 'smooth'"),
        ({"costs": COSTS, "criterion": "combined", "criterion_options": {"with": "x"}}, "'gini'"),
        ({"costs": COSTS, "criterion": "combined", "criterion_options": {"beta": -1}}, "from 0 up"),
        ({"pruning": "hard"}, "'expected_cost', 'pessimistic'"),
        ({"pruning": "expected_cost"}, "needs costs"),
        ({"growth_weight": "costs"}, "needs costs"),
        ({"growth_weight": {7: 2}}, "for the classes 0, 1, 2"),
        ({"smoothing": -1}, "from 0 up, or 'auto', 'laplace', 'none'"),
        ({"max_rules": 0}, "whole number from 1 up"),
        ({"effort": "max"}, "'normal', 'high'"),
    ],
)
def test_a_wrong_option_gets_a_message_that_lists_what_is_possible(params, message):
    with pytest.raises(InputError, match=message):
        plain_tree(**params).fit(*twin.random_table(0, 30, 3))
