"""Forests, searches and studies, spread through joblib's Dask backend."""

from contextlib import contextmanager

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone
from support import plain_tree

from costhull import CostForestClassifier, TrainingCostSearchCV
from costhull.studies import Dataset, run_methods


@pytest.fixture
def on_workers(client, cluster):
    """Return a block in which joblib uses the cluster, and which checks that it did."""

    def n_batches():
        prefixes = cluster.scheduler.task_prefixes.values()
        return sum(prefix.state_counts["memory"] for prefix in prefixes if "batch" in prefix.name)

    @contextmanager
    def block():
        before = n_batches()
        with parallel_config(backend="dask"):
            yield
        assert n_batches() > before

    return block


def test_a_forest(on_workers, make_table, costs):
    X, y = make_table(300)
    model = CostForestClassifier(costs, n_estimators=7, random_state=0)
    expected = clone(model).fit(X, y).predict_proba(X)
    with on_workers():
        model.fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), expected)


def test_a_search(on_workers, make_table):
    X, y = make_table(300)
    y, costs = y == "low", {True: {False: 1}, False: {True: 4}}
    model = TrainingCostSearchCV(plain_tree(smoothing=3), costs=costs, cv=2, random_state=0)
    expected = clone(model).fit(X, y).predict_proba(X)
    with on_workers():
        model.fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), expected)


def test_a_study(on_workers, make_table):
    X, y = make_table(40)
    datasets = [
        Dataset(
            "small",
            X[["size"]].to_numpy(),
            np.zeros(1, bool),
            (y == "low").to_numpy(int),
            ("a", "b"),
        )
    ]
    expected = run_methods(datasets, quick=True)
    with on_workers():
        assert run_methods(datasets, quick=True).equals(expected)
