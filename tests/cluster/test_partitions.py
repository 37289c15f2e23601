"""Partitions that disagree, and columns that no one partition shows the whole of."""

import warnings

import numpy as np
import pytest
from support import plain_tree

from costhull import InputError


@pytest.fixture
def fit_frames(dd):
    """Return a function that fits on frames as they are, each with its classes in "y"."""

    def fit(*frames, **params):
        import dask

        def lazy(parts):
            pieces = [dask.delayed(part) for part in parts]
            return dd.from_delayed(pieces, meta=parts[0].iloc[:0], verify_meta=False)

        with dask.config.set({"dataframe.convert-string": False}):
            X, y = lazy([x.drop(columns="y") for x in frames]), lazy([x["y"] for x in frames])
            return plain_tree(smoothing=3, **params).fit(X, y)

    return fit


@pytest.fixture
def halves(make_table):
    X, y = make_table(400)
    frame = X.assign(y=y)
    return frame[:200], frame[200:]


def test_categories_are_matched_by_value_and_columns_by_name(halves, fit_frames, assert_same_tree):
    import pandas as pd

    one, other = halves[0], halves[1].replace({"c3": "new", "c0": "c1"})
    whole = pd.concat([one, other])
    other = other.astype(
        {"colour": pd.CategoricalDtype(sorted(set(whole["colour"].dropna()))[::-1])}
    )
    model = fit_frames(
        one.astype({"colour": "category"}), other.astype({"shop": float}).iloc[:, ::-1]
    )
    assert_same_tree(model, plain_tree(smoothing=3).fit(whole.drop(columns="y"), whole["y"]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.drop(columns="flag"), "Partition 1: it lacks the column 'flag', unlike"),
        (lambda x: x.assign(more=1), "Partition 1: it has the extra column 'more'"),
        (
            lambda x: x.astype({"shop": str}),
            "'shop' differs .* Partition 0 has a number column, and Partition 1 a category column",
        ),
        (lambda x: x.assign(noise=np.inf), "Partition 1: Column 'noise' is infinite in data row 1"),
        (lambda x: x.assign(y=None), "Partition 1: y is missing"),
        (lambda x: x.assign(y=1), "y mixes text and numbers"),
    ],
)
def test_partitions_that_differ_are_named(halves, fit_frames, change, message):
    with pytest.raises(InputError, match=message):
        fit_frames(halves[0], change(halves[1]))


def test_a_parquet_file_that_lacks_a_column_is_named(dd, halves, tmp_path):
    halves[0].to_parquet(tmp_path / "0.parquet")
    halves[1].drop(columns="flag").to_parquet(tmp_path / "1.parquet")
    frame = dd.read_parquet(tmp_path)
    with pytest.raises(InputError, match=r"Partition 1 cannot be read .*'flag'.* same columns"):
        plain_tree().fit(frame.drop(columns="y"), frame["y"])


def test_no_rows_or_one_class(halves, fit_frames):
    with pytest.raises(InputError, match="no rows"):
        fit_frames(halves[0][:0], halves[1][:0])
    with pytest.raises(InputError, match="only one class"):
        fit_frames(*(half.assign(y="low") for half in halves))


def test_columns_that_do_not_line_up_with_x(make_table, spread):
    X, y = make_table(100)
    (lazy,), model = spread(2, X), plain_tree()
    for classes, message in [
        (y, "y must be a Dask Series, but it is a pandas Series"),
        (spread(3, y)[0], "X has 2 partitions but y has 3"),
        (spread([10], y)[0], "Partition 0: X has 50 rows but y has 10"),
        (spread(2, y[::-1])[0], "different indexes"),
    ]:
        with pytest.raises(InputError, match=message):
            model.fit(lazy, classes)


def test_rows_that_change_between_readings_are_refused(dd, halves):
    rng = np.random.default_rng(0)
    frame = dd.from_map(
        lambda at: halves[at].iloc[rng.permutation(200)], [0, 1], meta=halves[0][:0]
    )
    with pytest.raises(InputError, match="changed from one reading to the next"):
        plain_tree().fit(frame.drop(columns="y"), frame["y"])


@pytest.mark.parametrize("n_rows", [300, 12_000])
def test_columns_are_judged_as_a_whole(make_table, spread, monkeypatch, n_rows):
    monkeypatch.setattr("costhull.cluster._columns.MAX_LABELS", 1000)
    X, y = make_table(n_rows)
    rng, row = np.random.default_rng(0), np.arange(n_rows)
    X = X.assign(
        order_id=rng.permutation(n_rows),
        # These differ within each partition, but not in the table.
        customer_id=row % (n_rows // 3),
        name=[f"n{x}" for x in row % (n_rows // 3)] if n_rows < 1000 else "same",
        token=[f"t{x}" for x in row],
        line=row,
        town=[f"t{x}" for x in np.where(row % 2, row % 508, 1000 + row % 1200)],
        moment=X["day"] + np.timedelta64(1, "h") * (row == n_rows - 1),
        void=np.nan,
    )
    said = []
    for data in [(X, y), spread(3, X, y)]:
        with warnings.catch_warnings(record=True, action="always") as caught:
            schema = plain_tree(smoothing=3, max_depth=1).fit(*data)._grown.schema
        said.append((schema, [str(x.message) for x in caught]))
    assert said[1] == said[0]
    assert [schema.kinds[x] for x in ("order_id", "token", "customer_id", "moment")] == [
        "ignored",
        "ignored",
        "number",
        "datetime",
    ]
