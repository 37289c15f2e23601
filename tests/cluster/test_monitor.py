import json

import numpy as np
import pytest

from costhull import CostTreeClassifier, monitor
from costhull.model import find_fitted


def rounded(checkup):
    return json.loads(json.dumps(checkup.to_dict()), parse_float=lambda x: round(float(x), 7))


@pytest.fixture
def tree(costs):
    return CostTreeClassifier(costs, effort="normal", smoothing=10, max_depth=4)


def test_monitoring_partitions_equals_monitoring_in_memory(make_table, spread, tree):
    model, (X, y) = tree.fit(*make_table(1500)), make_table(900, 1)
    y = y.mask(X["day"] > "2024-12-31")
    lazy_X, lazy_y = spread([0, 200, 500], X, y)
    found = monitor(model, lazy_X, lazy_y, time=lazy_X["day"])
    assert 0 < found.n_outcomes < 900
    assert rounded(found) == rounded(monitor(model, X, y, time=X["day"]))
    assert rounded(monitor(model, lazy_X)) == rounded(monitor(model, X))


def test_a_fit_on_partitions_describes_a_sample_of_its_rows(make_table, spread, tree, monkeypatch):
    X, y = make_table(3000)
    whole = find_fitted(tree.fit(X, y)).reference
    monkeypatch.setattr("costhull.cluster._reference.rows_a_class", lambda *_: 500)
    sampled = find_fitted(tree.fit(*spread(3, X, y))).reference
    assert sampled.all_cases == pytest.approx(whole.all_cases)
    assert sampled.cases == pytest.approx(np.minimum(whole.cases, 500), rel=0.15)
    flags = (x.columns[3].counts for x in (sampled, whole))
    ours, theirs = (x / x.sum(axis=0) for x in flags)
    assert ours == pytest.approx(theirs, abs=0.06)
