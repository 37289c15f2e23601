"""Excel, Parquet and JSON Lines."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from costhull import InputError, read_costs, read_table
from costhull.files import read_batches


def workbook(path, corner=(0, 0), **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(corner[0] + at, corner[1], row)
    return path


NAMES = ["x", "code", "day", "ok", "y"]
ROW = st.tuples(
    st.none() | st.floats(-1e9, 1e9).map(lambda x: float(f"{x:.12g}")),
    st.sampled_from(["007", "NA", "a b", "é"]),
    st.dates(date(1950, 1, 1), date(2100, 1, 1)),
    st.booleans(),
    st.sampled_from(["None", "1"]),
)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl", "json"])
@settings(max_examples=12)
@given(rows=st.lists(ROW, max_size=6))
def test_random_tables_come_back(tmp_path_factory, suffix, rows):
    rows = [*rows, (1e-12, "word", date(2024, 3, 4), True, "1")] * 2
    path = tmp_path_factory.getbasetemp() / f"random.{suffix}"
    frame = pl.DataFrame(rows, NAMES, orient="row")
    if suffix == "xlsx":
        workbook(path, data=[NAMES, *rows])
    else:
        getattr(frame, {"jsonl": "write_ndjson"}.get(suffix, f"write_{suffix}"))(path)
    read = read_table(path, target="y").frame
    assert (read.columns, read.rows()) == (NAMES, rows)


def test_a_sheet_may_have_a_title_and_margins(tmp_path, notes):
    rows = [["Loans"], [], ["x", "y"], [1.234, 1], [], [2, 0], ["oops", 1]]
    path = workbook(tmp_path / "a.xlsx", (2, 1), data=rows)
    with pytest.raises(InputError, match="'oops' in row 9"):
        read_table(path)
    table = read_table(path, target="y", missing=["oops"])
    assert table.frame.rows() == [(1.234, "1"), (2, "0"), (None, "1")]
    assert "starts in row 5" in notes()


@pytest.mark.parametrize("name", ["loans.xls", "loans.ods"])
def test_older_and_open_workbooks(name, notes):
    """The samples were written by xlwt and odfpy."""
    table = read_table(Path(__file__).parent / "samples" / name, target="class")
    first = (1200.5, "007", date(2025, 1, 31), datetime(2025, 1, 31, 12, 30), True, "good")
    assert (table.frame.row(0), table.where(0)) == (first, "row 4")
    assert table.frame["amt"].to_list() == [1200.5, 3, None, 0.1234567890123]
    assert "read sheet 'data'" in notes()


def test_the_sheet_is_chosen_or_asked_for(tmp_path, notes):
    path = workbook(
        tmp_path / "a.xlsx",
        empty=[],
        data=[["x", "y"], [1, "p"]],
        prices=[["actual\\predicted", "p", "q"], ["p", 0, 1.125], ["q", 5, 0]],
    )
    with pytest.raises(InputError, match=r"'data', 'prices'\. Choose one with --sheet"):
        read_table(path)
    with pytest.raises(InputError, match="--costs-sheet is 'x'"):
        read_costs(path, sheet="x")
    for options in ({"sheet": "Data"}, {"sheet": 2}, {"sheet": "2"}, {"target": "y"}):
        assert read_table(path, **options).frame.rows() == [(1, "p")]
    assert read_costs(path).values.tolist() == [[0, 1.125], [5, 0]]


def test_error_cells_are_counted(tmp_path, notes):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1, None, 2])
        sheet.write_column(0, 1, ["y", "p", "q", "p"])
        sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!")
    assert read_table(tmp_path / "a.xlsx").frame["x"].to_list() == [1, None, 2]
    assert "#DIV/0! count as empty; the file has 1" in notes()


def test_a_cell_in_the_far_corner_does_not_fill_the_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        sheet.write(1_000_000, 16_000, 1)
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "a.xlsx")


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "zip": ["12345", "54321"],
        "price": [Decimal("1.50"), None],
        "wait": [timedelta(minutes=1), None],
        "at": [datetime(2024, 3, 4, 5, 6), None],
        "x": [float("nan"), 2.0],
        "y": [1.0, float("nan")],
        "tags": [[1], [2]],
    }
    pl.DataFrame(columns).write_parquet(path := tmp_path / "a[1].parquet")
    with pytest.raises(InputError, match="--ignore 'tags'"):
        read_table(path)
    table = read_table(path, target="y", types={"tags": "ignored"})
    assert table.features.row(0) == ("12345", 1.5, 60.0, datetime(2024, 3, 4, 5, 6), None)
    assert table.frame["y"].to_list() == ["1", None]
    asked = read_table(path, types={"zip": "number", "x": "category"}, infer=False).frame
    assert asked["zip", "x"].row(1) == (54321, "2")


def test_parquet_comes_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("costhull.files._parquet.BATCH_CELLS", 4)
    pl.DataFrame({"x": range(10)}).write_parquet(path := tmp_path / "a.parquet", row_group_size=3)
    batches = list(read_batches(path, types={"x": "number"}))
    assert [batch.frame["x"].to_list() for batch in batches] == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    assert batches[2].where(1) == "row 10"


def test_json_lines_may_lack_keys_and_nest(save):
    rows = [{"a": {"b": 1}, "y": "p"}, {"y": "q", "late": True}]
    frame = read_table(save("\n\n".join(map(json.dumps, rows)), "a.txt")).frame
    assert frame.to_dicts() == [
        {"a.b": 1, "y": "p", "late": None},
        {"a.b": None, "y": "q", "late": True},
    ]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"a": ', "line 2 is not valid JSON"),
        ("5", "line 2 is no object"),
        ('{"a": 1, "a": 2}', "'a' twice"),
        ('{"a": [1]}', "'a' holds a list"),
        ('{"a": "\\ud800"}', "surrogate"),
        ("[" * 100_000, "nests too deeply"),
    ],
    ids=range(6),
)
def test_bad_json_is_refused(save, second, message):
    with pytest.raises(InputError, match=message):
        read_table(save('{"a": 1}\n' + second, "a.jsonl"))
