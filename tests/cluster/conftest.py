"""One small cluster for all these tests, and a table with every kind of column."""

import numpy as np
import pytest


@pytest.fixture(scope="package")
def cluster():
    pytest.importorskip("distributed", reason="needs Dask: pip install 'costhull[dask]'")
    from costhull.cluster import local_cluster

    with local_cluster(2) as running:
        yield running


@pytest.fixture
def client(cluster):
    from distributed import Client

    with Client(cluster) as connected:
        yield connected


@pytest.fixture
def dd():
    """Dask's frames, on no cluster unless the test also asks for `client`."""
    frames = pytest.importorskip(
        "dask.dataframe", reason="needs Dask: pip install 'costhull[dask]'"
    )
    import dask

    with dask.config.set(num_workers=2):
        yield frames


@pytest.fixture
def small_nodes(dd, monkeypatch):
    """Have a few thousand rows take the path of many millions."""
    monkeypatch.setattr("costhull.cluster._growth.LEAST_SHARED", 10)


@pytest.fixture
def costs():
    return {
        "high": {"high": 0, "low": 9, "mid": 4, "review": 1.5},
        "low": {"high": 2, "low": 0, "mid": 1, "review": 0.8},
        "mid": {"high": 1, "low": 3, "mid": 0, "review": 0.8},
    }


@pytest.fixture
def make_table():
    def make(n_rows=3000, seed=0):
        import pandas as pd

        rng = np.random.default_rng(seed)
        size, noise = rng.normal(size=(2, n_rows))
        colour = rng.integers(0, 12, n_rows)
        day = rng.integers(0, 400, n_rows)
        flag = rng.random(n_rows) < 0.3
        score = size + 0.6 * (colour % 3) + flag + day / 400 + 0.7 * rng.normal(size=n_rows)
        X = pd.DataFrame(
            {
                "size": np.where(rng.random(n_rows) < 0.1, np.nan, size),
                "noise": noise,
                "colour": pd.Series([f"c{x}" for x in colour]).mask(rng.random(n_rows) < 0.05),
                "flag": flag,
                "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
                "amount": rng.gamma(2, 50, n_rows).round(2),
                "shop": rng.integers(0, 6, n_rows),
            }
        )
        return X, pd.Series(np.array(["low", "mid", "high"])[np.digitize(score, [1.3, 3.2])])

    return make


@pytest.fixture
def spread(dd):
    """Return a function that cuts frames and series at the same rows into Dask's."""

    def cut(ends, *tables):
        import dask

        if isinstance(ends, int):
            ends = np.linspace(0, len(tables[0]), ends + 1).astype(int)[1:-1]
        spans = list(zip([0, *ends], [*ends, None], strict=True))
        return [
            dd.from_delayed([dask.delayed(x.iloc[a:b]) for a, b in spans], meta=x.iloc[:0])
            for x in tables
        ]

    return cut


@pytest.fixture
def folds_of():
    """Return a function that lists the folds which a cluster draws, as scikit-learn's `cv`."""

    def list_folds(X, y, weights=None, groups=None, cv=5, random_state=0):
        from costhull.cluster._census import Census
        from costhull.cluster._folds import Folds
        from costhull.data.rows import Batch, Copies

        batch = Batch(X, y, weights, groups)
        census = Census.of(batch)
        none = Copies(frozenset(), None, False, np.empty(0), np.empty(0))
        folds = Folds.of(cv, census, none, False, random_state)
        rows = census.places()[0].label(batch)
        dealt = folds.deal(rows, groups)
        sides = [folds.sides(dealt, fold) for fold in range(folds.k)]
        return [(rows.rows[train], rows.rows[test]) for train, test in sides]

    return list_folds


@pytest.fixture
def assert_same_tree():
    def check(ours, theirs):
        assert ours._grown.schema == theirs._grown.schema
        for name in ours.tree_.__dataclass_fields__:
            np.testing.assert_array_equal(
                getattr(ours.tree_, name), getattr(theirs.tree_, name), err_msg=name
            )
        assert ours.smoothing_ == theirs.smoothing_
        np.testing.assert_array_equal(ours.node_proba_, theirs.node_proba_)
        assert str(ours.rules()) == str(theirs.rules())

    return check
