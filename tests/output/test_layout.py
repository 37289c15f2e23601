import pytest

from costhull import Confusion, CostMatrix
from costhull.output import amounts_like, grid


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.7, "0.7"), (-1.44, "-1.4"), (0.0123, "0.012"), (23.4, "23"), (1e-16, "0"), (1e4, "10,000")],
)
def test_c12_a_wide_interval_rounds_no_amount_away(value, text):
    assert amounts_like((0.1, 40))(value) == text


def test_wide_characters_take_two_columns():
    rows = [["", "rows", "note"], ["良い", "5", "[red]x"], ["bad", "1,200", ":smile:"]]
    assert grid(rows, (0, 2)).split("\n") == [
        "         rows  note",
        "  良い      5  [red]x",
        "  bad   1,200  :smile:",
    ]


@pytest.mark.parametrize("matrix", [CostMatrix, Confusion])
def test_a_matrix_with_japanese_labels_lines_up(matrix):
    assert str(matrix([[0, 1], [250, 0]], ["良い", "不良品"])).split("\n")[:3] == [
        "actual\\predicted  良い  不良品",
        "良い                 0       1",
        "不良品             250       0",
    ]


def test_a_table_is_never_wrapped_or_coloured(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert grid([["a b " * 100 + "c", "1"]]) == "  " + "a b " * 100 + "c  1"
