import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from support import plain_tree

from costhull import CostHullWarning, InputError


def people(n=300):
    rng = np.random.default_rng(0)
    columns = {
        "age": [None if x > 70 else int(x) for x in rng.integers(18, 80, n)],
        "town": [[None, "Ely", "Ayr", "Rye"][x] for x in rng.integers(0, 4, n)],
        "member": [[None, True, False][x] for x in rng.integers(0, 3, n)],
        "since": [
            datetime.date(2020, 1, 1) + datetime.timedelta(int(x)) for x in rng.integers(0, 99, n)
        ],
    }
    score = [
        (age is None or age > 50) + (town == "Ely") + (member is True) + (since.month > 2)
        for age, town, member, since in zip(*columns.values(), strict=True)
    ]
    return columns, np.where(np.array(score) >= 2, "yes", "no")


FORMS = {
    "pandas": pd.DataFrame,
    "pandas, nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas, objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas, typed": lambda c: pd.DataFrame(c).astype({"town": "category", "since": "M8[s]"}),
    "polars": pl.DataFrame,
    "polars, typed": lambda c: pl.DataFrame(c).cast({"town": pl.Categorical, "since": pl.Datetime}),
    "arrow": pa.table,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_rows", [300, 5000])
def test_every_kind_of_frame_gives_the_same_model(form, n_rows):
    columns, y = people(n_rows)
    reference = plain_tree(smoothing=1).fit(pl.DataFrame(columns), y)
    model = plain_tree(smoothing=1).fit(FORMS[form](columns), y)
    assert list(model._grown.schema.kinds.values()) == ["number", "category", "boolean", "date"]
    assert model.rules() == reference.rules()
    assert (reference.predict(FORMS[form](columns)) == y).mean() > 0.97


def test_rows_of_python_values_give_the_same_model():
    columns, y = people()
    rows = list(zip(*columns.values(), strict=True))
    expected = plain_tree(smoothing=1).fit(pl.DataFrame(columns), y)
    model = plain_tree(smoothing=1).fit(rows, y)
    np.testing.assert_array_equal(model.node_proba_, expected.node_proba_)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_input_gives_the_dense_model(form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 12)) * (rng.random((400, 12)) < 0.2)
    y = (X[:, :4].sum(axis=1) > 0).astype(int)
    dense, model = (plain_tree(smoothing=3).fit(table, y) for table in (X, form(X)))
    assert model.rules() == dense.rules()
    np.testing.assert_array_equal(model.predict_proba(form(X)), dense.predict_proba(X))


def test_categories_match_by_value_and_a_new_one_follows_most_rows():
    X = pd.DataFrame({"x": pd.Categorical(list("a" * 20 + "b" * 50 + "c" * 20))})
    model = plain_tree().fit(X, X["x"].str.upper())
    new = pd.DataFrame({"x": pd.Categorical(["c", "b", "z", None], categories=["c", "b", "z"])})
    assert list(model.predict(new)) == ["C", "B", "B", "B"]


def test_rare_categories_of_a_column_with_thousands_count_as_one():
    common, rare = [f"c{i}" for i in range(254)] * 30, [f"r{i}" for i in range(3000)] + ["r0"] * 4
    X, y = pd.DataFrame({"shop": common + rare}), [0] * len(common) + [1] * len(rare)
    with pytest.warns(CostHullWarning, match="3,254 categories. The 254 most frequent"):
        model = plain_tree().fit(X, y)
    assert list(model.predict(pd.DataFrame({"shop": ["c7", "r7", "new"]}))) == [0, 1, 1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ref", [f"A{i}" for i in range(100)]),
        ("customer_id", np.arange(100) * 7),
        ("ID", range(100)),
    ],
)
def test_an_identifier_is_noticed_and_not_learnt(name, values):
    X, y = pd.DataFrame({name: values, "x": [0, 1] * 50}), [0] * 50 + [1] * 50
    with pytest.warns(CostHullWarning, match=f"'{name}' is ignored as an identifier"):
        model = plain_tree().fit(X, y)
    assert model.get_n_leaves() == 1
    assert len(model.predict(X[["x"]])) == 100


def test_a_running_number_gets_a_warning_and_other_distinct_numbers_none(recwarn):
    y = np.arange(100) >= 50
    assert (
        plain_tree().fit(pd.DataFrame({"paid": np.arange(100) ** 2, "z": 0}), y).get_n_leaves() == 2
    )
    assert not recwarn
    with pytest.warns(CostHullWarning, match="counts up by one"):
        assert plain_tree().fit(pd.DataFrame({"x": range(100), "z": 0}), y).get_n_leaves() == 2


def test_declared_categories_of_numbers_are_not_ordered():
    X = pd.DataFrame({"code": [1, 2, 3, 4] * 20})
    model = plain_tree(categorical_features=["code"]).fit(X, X["code"] % 2)
    assert {rule.when for rule in model.rules()} == {"code in {1, 3}", "code in {2, 4}"}
    assert list(model.predict(pd.DataFrame({"code": ["3", "4"]}))) == [1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X.drop(columns="town"), "lacks the column 'town'"),
        (lambda X: X.assign(age="old"), "'age' held numbers in training.*categories.*'old'"),
        (lambda X: X.assign(town=3), "'town' held categories in training, but now holds numbers"),
        (lambda X: X.assign(since=3.0), "'since' held dates"),
        (lambda X: X.assign(member=3), "'member' held booleans"),
        (lambda X: X.assign(age=np.inf), "'age' is infinite in data row 1"),
    ],
)
def test_a_column_that_changed_gets_a_message(change, message):
    columns, y = people()
    model = plain_tree(smoothing=1).fit(pd.DataFrame(columns), y)
    with pytest.raises(InputError, match=message):
        model.predict(change(pd.DataFrame(columns)))


def test_columns_are_found_by_name_and_may_be_empty():
    columns, y = people()
    X = pd.DataFrame(columns)
    model = plain_tree(smoothing=1).fit(X, y)
    np.testing.assert_array_equal(model.predict(X.iloc[:, ::-1].assign(z=1)), model.predict(X))
    blank = pl.DataFrame({name: [None] for name in columns})
    assert model.predict(blank) == model.predict(blank.cast(pl.String))
    assert model.predict_proba(X[:0]).shape == (0, 2)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1.0], [np.inf]], [0, 1], "'x0' is infinite in data row 2"),
        (pd.DataFrame({"a": [1.0, -np.inf]}), [0, 1], "'a' is infinite in data row 2"),
        (pd.DataFrame({"a": [1, "n/a", 2]}), [0, 1, 1], "data row 2 holds 'n/a'"),
        (pd.DataFrame({"a": pd.to_timedelta([1, 2])}), [0, 1], "Column 'a' cannot be used"),
        (pd.DataFrame([[1, 2]] * 2, columns=["a", "a"]), [0, 1], "repeats a column's name"),
        ([{"a": 1}, {"a": 2}], [0, 1], r"polars.DataFrame\(X\) for dicts"),
        (pl.LazyFrame({"a": [1, 2]}), [0, 1], r"X.collect\(\)"),
        (np.empty((0, 2)), [], "no rows"),
        ([[1], [2]], ["a", "a"], "only one class, 'a'"),
        ([[1], [2], [3]], ["a", None, "b"], "y is missing .* first at position 1"),
        ([[1], [2]], [0.5, 1.5], "continuous"),
        ([[1], [2]], [0, 1, 1], "X has 2 rows but y has 3"),
    ],
)
def test_a_table_that_cannot_be_learnt_gets_a_message(X, y, message):
    with pytest.raises(InputError, match=message):
        plain_tree().fit(X, y)
