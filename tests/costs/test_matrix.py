import copy
import io
import pickle
from dataclasses import astuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from costhull import CostHullWarning, CostMatrix, InputError
from costhull.costs import as_costs

CREDIT = {"bad": {"bad": 0, "good": 5}, "good": {"bad": 1, "good": 0}}
GRID = "actual\\predicted,good,bad\ngood,0,1\nbad,5,0\n"
LONG = {"actual": ["good", "bad"], "predicted": ["bad", "good"], "cost": [1, 5]}

FORMS = {
    "dict": CREDIT,
    "dict without its diagonal": {"good": {"bad": 1}, "bad": {"good": 5}},
    "dict of text": {"good": {"bad": "1", "good": ""}, "bad": {"good": " 5.0 "}},
    "other numbers": {"good": {"bad": Decimal(1)}, "bad": {"good": Fraction(10, 2)}},
    "list": [[0, 5], [1, 0]],
    "tuple": ((0, 5), (1, 0)),
    "array": np.array([[0, 5], [1, 0]], dtype=np.uint8),
    "labelled array": CostMatrix([[0, 1], [5, 0]], ["good", "bad"]),
    "columns in another order": CostMatrix([[1, 0], [0, 5]], ["good", "bad"], ["bad", "good"]),
    "pandas": pd.DataFrame([[0, 1], [5, 0]], ["good", "bad"], ["good", "bad"]),
    "pandas without labels": pd.DataFrame([[0, 5], [1, 0]]),
    "pandas with a label column": pd.read_csv(io.StringIO(GRID)),
    "pandas with an index": pd.read_csv(io.StringIO(GRID), index_col=0),
    "pandas with an empty corner": pd.read_csv(io.StringIO(GRID[16:])),
    "pandas, long": pd.DataFrame(LONG),
    "polars": pl.read_csv(io.StringIO(GRID)),
    "polars, long": pl.DataFrame(LONG).select("cost", "predicted", "actual"),
    "polars, transposed": pl.read_csv(b"predicted\\actual,good,bad\ngood,0,5\nbad,1,0\n"),
    "arrow": pa.table(LONG),
}

squares = st.integers(2, 5).flatmap(
    lambda c: arrays(np.float64, (c, c), elements=st.integers(-20, 20).map(lambda x: x / 4))
)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_matrix(form):
    costs = as_costs(FORMS[form], ["bad", "good"])
    assert costs.classes == costs.decisions == ("bad", "good")
    assert costs.values.tolist() == [[0, 5], [1, 0]]
    assert costs.dearest() == "deciding 'good' when it is 'bad' costs 5"


def test_none_is_zero_one_loss():
    assert as_costs(None, [3, 1, 2]).to_dict()[1] == {1: 0, 2: 1, 3: 1}


def test_extra_decisions_come_last_and_keep_their_type():
    costs = CostMatrix({"1": {"review": 2, "0": 9}, "0": {"review": 3, "1": 4}}).match([0, 1])
    assert costs.decisions == (0, 1, "review")
    assert costs.extra_decisions == ("review",)
    assert costs.values.tolist() == [[0, 4, 3], [9, 0, 2]]
    with pytest.raises(InputError, match="needs a square"):
        costs.normalise()


def test_no_decision_need_be_a_class():
    costs = CostMatrix({"good": {"lend": -1, "refuse": 0}, "bad": {"lend": 5, "refuse": 0}})
    assert costs.match(["bad", "good"]).values.tolist() == [[5, 0], [-1, 0]]
    assert costs.problems() == []


@pytest.mark.parametrize(
    ("spelt", "classes"),
    [(["0", "1"], [0, 1]), (["0", "1"], [0.0, 1.0]), (["false", "true"], [False, True]),
     ([1, 2], ["1", "2"]), (["NA", "None"], ["NA", "None"])],
)  # fmt: skip
def test_labels_take_the_type_of_the_data(spelt, classes):
    costs = CostMatrix([[0, 1], [7, 0]], spelt).match(classes)
    assert [*map(type, costs.classes)] == [*map(type, classes)]
    assert costs[classes[1], classes[0]] == 7


def test_labels_that_differ_in_case_match_aloud():
    with pytest.warns(CostHullWarning, match="differ only in case"):
        assert CostMatrix(CREDIT).match(["Bad", "good"])["Bad", "good"] == 5


def test_the_matrix_may_name_more_classes_than_the_data():
    costs = CostMatrix(np.arange(9).reshape(3, 3), ["1", "10", "2"]).match([1, 2])
    assert costs.classes == (1, 2, 10)
    assert costs[10, 2] == 5


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        (
            {"good": {"bad": 1}, "bad": {"bad": 0, "good": None}},
            "'good' when it is 'bad' is missing",
        ),
        ({"good": {"bad": 1, "review": 1}, "bad": {"good": 5}}, "'review' when it is 'bad'"),
        ({"good": {"bad": 1}, "worse": {"good": 5, "bad": 1}}, "no row for the class 'bad'"),
        ({"good": 1, "bad": 5}, "must be a dict itself"),
        ([[0, np.nan], [1, 0]], "is missing"),
        ([[0, np.inf], [1, 0]], "no finite number"),
        ([[0, 10**400], [1, 0]], "Write a number"),
        ([[0, "5 euros"], [1, 0]], "'euros' is unexpected"),
        ([[0, 1j], [1, 0]], "no finite number"),
        ([[0, 1], [1]], "rows of equal length"),
        ([[0, 1, 2], [1, 0, 2]], "columns have no labels"),
        (1 - np.eye(3), "3x3 but there are 2 classes"),
        (np.zeros((4, 2, 2)), "row_costs"),
        ({}, "0x0"),
        ("costs.csv", "read_costs"),
        (pl.DataFrame({name: values * 2 for name, values in LONG.items()}), "given twice"),
        (pd.DataFrame([[0, 1], [5, 0]], ["bad", "bad"], ["bad", "good"]), "'bad' twice"),
    ],
)
def test_bad_costs_are_refused(costs, message):
    with pytest.raises(InputError, match=message):
        as_costs(costs, ["bad", "good"])


def test_it_is_a_value():
    source = np.array([[0.0, 5], [1, 0]])
    costs = CostMatrix(source, ["bad", "good"])
    source[0, 1] = 99
    same = [CostMatrix(FORMS["polars"]), copy.deepcopy(costs), pickle.loads(pickle.dumps(costs))]
    assert {costs, *same} == {CostMatrix(CREDIT)}
    assert costs != costs.adjust(2)
    with pytest.raises(ValueError, match="read-only"):
        costs.values[0, 1] = 1
    with pytest.raises(AttributeError, match="cannot be changed"):
        costs.values = source


def test_problems_are_reported_and_not_refused():
    assert "1 can never be the cheaper choice" in CostMatrix([[0, 1], [0, 0]]).problems()[0]
    assert "benefits" in CostMatrix([[5, 0], [0, 1]]).problems()[0]
    assert CostMatrix([[0, 1], [0, 0]]).is_reasonable(strict=False)
    assert not CostMatrix([[0, 1], [0, 0]]).is_reasonable()


@given(squares, st.sampled_from(["normalise", "positivate", "standardise"]))
def test_transforms_keep_every_decision(values, name):
    values[0, 1] = values[0, 0] + 1
    proba = np.random.default_rng(0).dirichlet(np.ones(len(values)), 50)
    chosen = (proba @ getattr(CostMatrix(values), name)().values).argmin(axis=1)
    expected = proba @ values
    np.testing.assert_allclose(expected[np.arange(50), chosen], expected.min(axis=1), atol=1e-9)


@given(squares)
def test_dominated_decisions_by_brute_force(values):
    columns = range(len(values))
    beaten = [p for p in columns if any(all(row[q] < row[p] for row in values) for q in columns)]
    assert CostMatrix(values).dominated_decisions() == beaten


def test_a_constant_matrix_is_regular():
    np.testing.assert_allclose(
        astuple(CostMatrix(np.full((3, 3), 2)).irregularity()), 0, atol=1e-15
    )
    with pytest.raises(InputError, match="cannot be standardised"):
        CostMatrix(np.zeros((2, 2))).standardise()
