"""What `evaluate` says of a constrained model, against the truth of a known population."""

import numpy as np
import pytest
from scipy.special import expit
from support import plain_tree

from costhull import CostMatrix, evaluate

COSTS, FLOOR = [[0, 1], [5, 0]], "recall(1) >= 95%"


def risks(seed, rows=3000):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    chance = expit(-2 + X[:, :3] @ [1.5, 1, -0.7])
    return X, (rng.random(rows) < chance).astype(int), chance


@pytest.fixture(scope="module")
def truth():
    """Return a function that gives a model's true cost and recall."""
    X, _, chance = risks(999, 40_000)

    def measure(model):
        flagged = model.predict(X)
        return np.where(flagged, 1 - chance, 5 * chance).mean(), chance @ flagged / chance.sum()

    return measure


def test_c6_the_kept_model_truly_meets_a_floor(truth):
    sure, plain = [], []
    for seed in range(40):
        model = plain_tree(COSTS, constraints=FLOOR, random_state=seed)
        sure.append(truth(model.fit(*risks(seed)[:2]))[1])
        plain.append(truth(model.with_costs(confidence=0.5))[1])
    assert np.mean(np.array(sure) >= 0.95) >= 0.85
    assert np.mean(sure) < 0.975
    assert np.mean(plain) == pytest.approx(0.95, abs=0.006)


def test_c6_the_interval_holds_the_kept_models_cost(truth):
    for seed in range(6):
        model = plain_tree(COSTS, constraints=FLOOR, random_state=seed)
        summary = evaluate(model, *risks(seed)[:2])
        low, high = summary.mean_cost_interval
        assert low <= truth(summary.model)[0] <= high < low + 0.25


def test_a_bound_that_is_met_by_luck_has_not_held():
    X, y, _ = risks(0)
    new, new_y, _ = risks(1, 1500)
    model = plain_tree(COSTS, constraints=["share(1) <= 20%", "recall(1) >= 9%"])
    model.set_params(random_state=0).fit(X, y)
    for confidence, verdict in ((0.9, "held"), (0.5, "met, within chance")):
        summary = evaluate(model.with_costs(confidence=confidence), new, new_y, cv="prefit")
        assert [x.verdict for x in summary.constraints] == [verdict, "held"]
        assert [x.held for x in summary.constraints] == [confidence == 0.9, True]


@pytest.mark.filterwarnings("ignore:.*never be the cheaper")
def test_c8_a_decision_that_means_never_leaves_the_summary_alone():
    X, y, _ = risks(0, 1000)
    found = []
    for extra in ([], [1e12]):
        cells = [[0, 1, 0.4, *extra], [5, 0, 0.4, *extra]]
        costs = CostMatrix(cells, (0, 1), (0, 1, "review", "never")[: len(cells[0])])
        model = plain_tree(costs, constraints=["recall(1) >= 80%", "share(review) <= 10%"])
        for rules in (model, plain_tree(costs, max_depth=0)):
            summary = evaluate(rules.set_params(random_state=0), X, y)
            found.append([summary.mean_cost, *summary.mean_cost_interval])
    np.testing.assert_allclose(found[2:], found[:2])
