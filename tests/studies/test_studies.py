from urllib.error import URLError

import numpy as np
import polars as pl
import pytest
from joblib import parallel_config
from scipy import stats
from sklearn.utils import Bunch
from support import shared

import costhull
from costhull import CostHullWarning, CostMatrix, CostTreeClassifier, InputError, studies
from costhull.estimators.search._table import ratio_costs
from costhull.studies import Dataset
from costhull.studies._figures import leaves_figure
from costhull.studies._methods import measure, random_costs
from costhull.studies._results import change_percent, with_intervals
from costhull.studies._training import Tested, one_hot, resample

pytestmark = pytest.mark.filterwarnings("ignore:.*can never be the cheaper")


def draw(n=240, c=3):
    rng = np.random.default_rng(0)
    y = rng.integers(0, c, n)
    colour = np.where(rng.random(n) < 0.5, y, rng.integers(0, 4, n))
    X = pl.DataFrame({"size": (y + rng.normal(size=n)).round(1), "colour": colour.astype(str)})
    return X, y


@pytest.mark.parametrize(("scheme", "runs"), [("40EX", 40), ("50E&S", 50), ("20IRR", 20)])
def test_random_costs_have_a_zero_diagonal_and_sum_to_one(scheme, runs):
    costs = random_costs(scheme, 4, np.random.default_rng(0))
    assert costs.shape == (runs, 4, 4)
    assert costs.min() == 0 == np.einsum("rii", costs).max()
    np.testing.assert_allclose(costs.sum(axis=(1, 2)), 1)


@pytest.mark.parametrize(
    ("scheme", "run", "power"), [("40EX", 1, 1), ("40EX", 7, 7), ("50E&S", 4, 4), ("50E&S", 5, 0.2)]
)
def test_the_cells_are_powers_of_uniform_draws(scheme, run, power):
    cells = random_costs(scheme, 40, np.random.default_rng(0))[run - 1][~np.eye(40, dtype=bool)]
    assert stats.kstest((cells / cells.max()) ** (1 / power), "uniform").pvalue > 0.01


def test_irregular_matrices_have_one_odd_cell_anywhere():
    rng = np.random.default_rng(0)
    costs = np.concatenate([random_costs("20IRR", 3, rng) for _ in range(5)])
    assert (np.count_nonzero(costs, axis=(1, 2)) == 1).all()
    assert np.count_nonzero(costs.sum(axis=0)) == 6


@pytest.mark.parametrize("pruned", [False, True])
def test_each_method_is_the_public_call_that_the_manual_gives(pruned):
    X, y = draw()
    matrix = np.array([[0, 1, 9], [6, 0, 1], [2, 12, 0]]) / 31
    costs = CostMatrix(matrix, [0, 1, 2])
    by_weights = CostMatrix.from_weights(costs.to_weights())
    train, test = np.arange(120), np.arange(120, 240)
    rows = measure(Dataset.of("t", X, pl.Series(y)), train, test, matrix, seed=3)
    measured = {row["method"]: row for row in rows if row["pruned"] == pruned}

    def tree(costs=costs, **params):
        full = {"min_samples_leaf": 1, "split_penalty": 0}
        return CostTreeClassifier.c45(
            costs, pruning="expected_cost" if pruned else None, **full, **params
        )

    weighted, smooth = (
        {"growth_weight": costs.to_weights()},
        {"criterion_options": {"smooth": True}},
    )
    ecost, laplace = {"criterion": "expected_cost"}, {"smoothing": "laplace"}
    calls = {
        "ECOST MAJORITY": (tree(**ecost), None),
        "ECOST WO": (tree(**ecost), costs),
        "ECOST WI": (tree(**ecost, **laplace), costs),
        "C45 MAJORITY": (tree(), None),
        "C45 STTCLASS WO": (tree(), by_weights),
        "C45 STTCLASS WI": (tree(**laplace), by_weights),
        "C45 STTALL WO": (tree(**weighted, **smooth), by_weights),
        "C45 STTALL WI": (tree(**weighted, **smooth, **laplace), by_weights),
        "C45 STTALL WONS": (tree(**weighted), by_weights),
        "C45 STTALL WINS": (tree(**weighted, **laplace), by_weights),
        "C45 WO": (tree(), costs),
        "C45 WI": (tree(**laplace), costs),
        "EERROR WI": (tree(1 - np.eye(3), **ecost, **laplace), costs),
        "costhull": (CostTreeClassifier(random_state=3), costs),
    }
    assert list(calls) == list(measured)
    for name, (model, labels) in calls.items():
        decided = model.fit(X[train], y[train]).with_costs(labels).predict(X[test])
        assert measured[name]["cost"] == pytest.approx(costhull.mean_cost(y[test], decided, costs))
        assert measured[name]["accuracy"] == pytest.approx((decided == y[test]).mean())


def test_a_split_is_stratified_and_uses_every_row_once():
    codes = np.repeat([0, 1], [70, 30])
    dataset = Dataset.of("t", pl.DataFrame({"x": np.arange(100) % 7}), pl.Series(codes))
    parts = dataset.split((0.4, 0.3, 0.3), np.random.default_rng(0))
    assert [np.bincount(codes[rows]).tolist() for rows in parts] == [[28, 12], [21, 9], [21, 9]]
    assert sorted(np.concatenate(parts)) == list(range(100))


def test_an_identifier_is_not_learnt_from():
    X, y = draw()
    with pytest.warns(CostHullWarning, match="'who' is ignored as an identifier"):
        dataset = Dataset.of("t", X.with_columns(who="p" + pl.row_index().cast(str)), pl.Series(y))
    assert dataset.categorical.tolist() == [False, True]


def test_intervals_are_students():
    values = [3.0, 5.0, 4.0, 9.0, float("nan")]
    (row,) = with_intervals(pl.DataFrame({"g": 1, "x": values}), ["g"], "x").to_dicts()
    low, high = stats.ttest_1samp(values[:4], 0).confidence_interval()
    assert (row["x"] - row["x_margin"], row["x"] + row["x_margin"]) == pytest.approx((low, high))


def test_the_interval_of_a_change_covers_the_true_one():
    rng = np.random.default_rng(0)
    plain = rng.gamma(4, size=40 * 1000)
    runs = pl.DataFrame({"g": np.arange(len(plain)) // 40, "a": plain})
    runs = runs.with_columns(b=0.6 * plain + rng.gamma(0.8, size=len(plain)))
    found = with_intervals(runs.with_columns(x=change_percent("b", "a", ["g"])), ["g"], "x")
    assert 0.91 < ((found["x"] + 20).abs() < found["x_margin"]).mean() < 0.97


def test_resampling_gives_the_classes_the_shares_of_the_ratio():
    codes, rng = np.repeat([0, 1], [100, 20]), np.random.default_rng(0)
    for ratio, grow, sizes in [
        ("1:5", True, [100, 100]),
        ("1:5", False, [20, 20]),
        ("2:1", True, [200, 20]),
        ("2:1", False, [100, 10]),
        ("1:1", False, [100, 20]),
    ]:
        assert np.bincount(codes, resample(codes, ratio, grow, rng)).tolist() == sizes


def test_leaves_are_mislabelled_by_the_costs_and_not_by_the_majority():
    unseen = np.array([[8, 2], [9, 1], [5, 1], [0, 0], [1, 9]])
    outcome = Tested(
        np.array([0, 0, 1, 1, 0]), np.array([unseen, unseen]), np.array([1, 4, 5, 9, 100])
    )
    counted = [(row["leaves"], row["mislabelled"]) for row in outcome.leaves("1:5")]
    assert counted == [(2, 1), (1, 0), (0, 0), (1, 1)]
    assert outcome.confusions()[0] == [18, 5, 12, 1]


def test_one_hot_follows_the_training_rows():
    training, new = np.array([[1.5, 7], [2, 9], [3, 9]]), np.array([[np.inf, 9], [np.nan, 8]])
    numbers = one_hot(new, training, np.array([False, True]))
    assert numbers[:, 1:].tolist() == [[1, 0], [0, 0]]
    assert np.isfinite(numbers[0, 0])
    assert np.isnan(numbers[1, 0])


def test_the_protocol_is_that_of_the_search_and_ignores_the_jobs():
    X, y = draw(c=2)
    dataset = Dataset.of("t", X, pl.Series(y))
    confusions, _ = studies.run_training_costs([dataset], quick=True, seed=5)
    with parallel_config("threading"):
        assert studies.run_training_costs([dataset], quick=True, seed=5, n_jobs=2)[0].equals(
            confusions
        )
    stream = np.random.default_rng([5, 0]).spawn(2)[0]
    train, holdout, _ = dataset.split((0.4, 0.3, 0.3), stream)
    tree = CostTreeClassifier.c45(growth_weight="costs")
    search = costhull.TrainingCostSearchCV.paper(tree, ratio_costs("1:5"), cv=[(train, holdout)])
    search.set_params(training_costs=[ratio_costs("2:1")]).fit(X, y)
    for costs, confusion in zip(search.table_.costs, search.table_.confusions, strict=True):
        ratio = "2:1" if costs[0, 1] == 2 else "1:5"
        row = confusions.filter(learner="C4.5", split=1, part="holdout", ratio=ratio)
        assert list(row.select("tn", "fp", "fn", "tp").row(0)) == confusion.ravel().tolist()


def test_the_papers_tables_are_read_as_they_are_meant():
    folder = str(shared("data/tables"))
    monks, tae, car, drugs = studies.load_datasets(studies.METHODS_TABLES, folder)
    assert (monks.n_train, len(monks.codes)) == (169, 601)
    assert monks.categorical.all()
    assert car.categorical.all()
    assert tae.categorical.tolist() == [True, True, True, True, False]
    assert len(drugs.classes) == 5
    with pytest.warns(CostHullWarning, match="351,885 rows here; the whole table has 581,012"):
        two = studies.load_datasets(studies.TRAINING_TABLES, folder)
    assert [int(x.codes.sum()) for x in two] == [171_466, 11_687, 3878, 3916, 767]


def fake_openml(name, *, version, as_frame, parser, n_retries):
    """Answer as scikit-learn does without pandas: categories as codes, and classes as text."""
    data = np.array([[0, 1.5], [1, 2], [np.nan, np.nan], [1, 3], [0, 1.5], [1, 2]])
    target = {"monks-problems-2": "010101", "letter": "ABECAB", "covertype": "123412"}[name]
    return Bunch(
        data=data,
        target=np.array([*target], dtype=object),
        feature_names=["a", "b"],
        categories={"a": ["x", "y"]},
    )


def test_downloaded_tables(monkeypatch):
    monkeypatch.setattr("sklearn.datasets.fetch_openml", fake_openml)
    sources = studies.METHODS_TABLES | studies.TRAINING_TABLES
    wanted = {name: sources[name] for name in ("monks2", "drug200", "Letter-Vowel", "Cover-Type")}
    with pytest.warns(CostHullWarning) as warned:
        monks, letter, cover = studies.load_datasets(wanted, None)
    assert any("drug200 is left out" in str(x.message) for x in warned)
    assert (monks.n_train, monks.codes.tolist()) == (2, [0, 1, 0, 1, 0, 1])
    assert letter.codes.tolist() == [1, 0, 1, 0, 1, 0]
    assert cover.codes.tolist() == [0, 1, 0, 0, 0, 1]
    assert letter.categorical.tolist() == [True, False]
    np.testing.assert_array_equal(letter.X[:3], [[1, 1.5], [2, 2], [np.nan, np.nan]])


def test_being_offline_is_explained(monkeypatch):
    def offline(*_, **__):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", offline)
    with pytest.raises(InputError, match=r"Cannot download monks2 from OpenML.*data='DIR'"):
        studies.load_datasets(studies.METHODS_TABLES, None)


def test_a_share_of_leaves_is_drawn_within_0_and_100():
    shares = {"mislabelled_percent": [10.0, 60.0], "mislabelled_percent_margin": [None, 190.0]}
    frame = pl.DataFrame({"table": "t", "learner": "a", "ratio": "1:1", "size": "1"} | shares)
    for ax in leaves_figure(frame, frame).axes:
        assert ax.get_ylim() == (0, 100)
