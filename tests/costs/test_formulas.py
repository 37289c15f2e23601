import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from costhull import CostMatrix, InputError
from costhull.costs import costs_for_rows

TABLE = {"amount": [100.0, 250.0], "fee": [1, 3], "net price": [2.0, 4.0]}


def with_cell(cell):
    return CostMatrix({"bad": {"good": cell}, "good": {"bad": 1}})


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("amount", [100, 250]),
        ("5 + 0.02 * amount", [7, 10]),
        ("amount / 2 - fee", [49, 122]),
        ("-(fee - amount) * 2e-2", [1.98, 4.94]),
        ("2 × `net price` − 1", [3, 7]),
        ("10 - 2 - fee + fee + fee", [9, 11]),
    ],
)
def test_formulas_are_worked_out_for_each_row(formula, values, frame):
    cells = costs_for_rows(with_cell(formula), frame(TABLE))
    np.testing.assert_allclose(cells, [[[0, value], [1, 0]] for value in values])


def test_a_formula_without_columns_is_a_number():
    costs = with_cell("(3 + 7) / 2")
    assert costs.columns == ()
    assert costs["bad", "good"] == 5


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("amount * fee", "only be multiplied or divided by a number"),
        ("1 / amount", "only be multiplied or divided by a number"),
        ("amount / 0", "divides by zero"),
        ("amount ** 2", "unexpected"),
        ("(amount", "closing bracket"),
        ("amount +", "ends too early"),
        ("max(amount, 5)", "unexpected"),
        ("__import__('os')", "unexpected"),
        ("1e999", "not finite"),
        ("NaN", "no finite number"),
        ("(" * 100 + "1" + ")" * 100, "nest at most"),
        ("1+" * 2000 + "1", "at most 2000"),
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_refused(formula, message):
    with pytest.raises(InputError, match=f"'good' when it is 'bad'.*{message}"):
        with_cell(formula)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones((2, 2)), "Pass X as a DataFrame"),
        (pl.DataFrame({"sum": [1]}), "neither a number nor a column"),
        (pl.DataFrame({"amount": [1, None]}), "missing or infinite in 1 of 2 rows"),
        (pd.DataFrame({"amount": ["1", "x"]}), "must hold numbers"),
    ],
)
def test_the_amounts_must_be_there(X, message):
    with pytest.raises(InputError, match=message):
        costs_for_rows(with_cell("amount"), X)


numbers = st.floats(-1e9, 1e9).filter(bool)


@given(st.text(min_size=1, max_size=8), numbers, numbers)
def test_a_formula_is_written_so_that_it_reads_back(name, constant, slope):
    costs = with_cell(f"{constant!r} + {slope!r} * `{name.replace('`', '``')}`")
    again = CostMatrix(costs.to_dict())
    assert again.columns == (name,)
    assert (again.values[0, 1], again.slopes[name][0, 1]) == (constant, slope)


def test_analyses_of_one_matrix_say_so():
    with pytest.raises(InputError, match="needs one cost matrix"):
        with_cell("amount").irregularity()


def test_row_costs_replace_the_values():
    cells = np.arange(8.0).reshape(2, 2, 2)
    np.testing.assert_array_equal(costs_for_rows(with_cell(5), row_costs=cells), cells)
    with pytest.raises(InputError, match=r"must be \(rows, 2, 2\)"):
        costs_for_rows(with_cell(5), row_costs=np.ones((2, 2, 3)))
    with pytest.raises(InputError, match="position 1"):
        costs_for_rows(with_cell(5), row_costs=np.where(cells == 6, np.nan, cells))


def test_signs_in_backticks_belong_to_the_name():
    assert CostMatrix([[0, "2 × `a×b−c`"], [1, 0]]).columns == ("a×b−c",)


def test_a_printed_matrix_has_no_rounding_noise_or_control_characters():
    text = str(CostMatrix({"a\x1b": {"b": "0.05 * 0.05 * amount"}, "b": {"a\x1b": 1}}))
    assert "costs 0.0025 * amount" in text
    assert "\x1b" not in text
