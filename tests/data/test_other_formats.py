"""Excel, Parquet and JSON Lines."""

import gzip
import json
import re
import zipfile
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from costhull import InputError, read_costs, read_table
from costhull.data.cells import Cells, read_text, text_frame
from costhull.data.formats import _formats, read_batches
from costhull.data.formats._excel_cells import with_clocks
from costhull.data.formats._pairing import check_pairing
from costhull.data.formats._slices import list_slices
from costhull.output import write_table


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
    with pytest.raises(InputError, match=r"'data', 'prices'\. Choose one with sheet="):
        read_table(path)
    with pytest.raises(InputError, match=": sheet is 'x'"):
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
    with pytest.raises(InputError, match=r"types=.'tags': 'ignored'"):
        read_table(path)
    table = read_table(path, target="y", types={"tags": "ignored"})
    assert table.features.row(0) == ("12345", 1.5, 60.0, datetime(2024, 3, 4, 5, 6), None)
    assert table.frame["y"].to_list() == ["1", None]
    asked = read_table(path, types={"zip": "number", "x": "category"}, infer=False).frame
    assert asked["zip", "x"].row(1) == (54321, "2")


def test_parquet_comes_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("costhull.data.formats._parquet.BATCH_CELLS", 4)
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


@pytest.fixture(params=["whole", "batches", "slices"])
def column_a(request, tmp_path, monkeypatch):
    """Save an Arrow array as Parquet, and read it back by one of the three routes."""
    monkeypatch.setattr("costhull.data.formats._parquet.BATCH_CELLS", 4)
    monkeypatch.setattr("costhull.data.formats._slices.SLICE_CELLS", 4)

    def read(array, kind, **options):
        table, path = pa.table({"a": array, "b": range(len(array))}), tmp_path / "a.parquet"
        pq.write_table(table, path, row_group_size=3, **options)
        if request.param == "whole":
            tables = [read_table(path)]
        elif request.param == "batches":
            tables = list(read_batches(path, types={"a": kind}))
        else:
            tables = [piece.read(None, {}, True) for piece in list_slices(str(path))]
        assert all(x.written().write_csv() for x in tables)
        return [value for table in tables for value in table.frame["a"]]

    return read


@pytest.mark.parametrize("unit", ["us", "ns"])
@pytest.mark.parametrize("zone", ["+05:30", "-03:30", "Asia/Kolkata"])
def test_c24_a_zone_may_be_any_offset(column_a, zone, unit):
    moments = [datetime(2024, 3, 4, 5, 6, tzinfo=UTC), None]
    assert column_a(pa.array(moments, pa.timestamp(unit, zone)), "datetime") == moments


@pytest.mark.parametrize("schema", [True, False])
def test_c24_decimal256(column_a, schema):
    numbers = [-1.5, None, 1e-9, 0, 12345.678]
    array = pa.array([x and Decimal(str(x)) for x in numbers], pa.decimal256(76, 38))
    assert column_a(array, "number", store_schema=schema) == numbers


def test_c15_an_order_is_not_dropped_for_want_of_pyarrow(tmp_path, monkeypatch):
    pd.DataFrame({"a": pd.Categorical(["x"], ordered=True)}).to_parquet(path := tmp_path / "a.pq")
    monkeypatch.setattr("costhull.data.formats._parquet.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"ordered categories.*install pyarrow"):
        read_table(path)
    assert read_table(path, types={"a": ["x"]}, infer=False).frame["a"].to_list() == ["x"]


def test_c24_decimal256_without_pyarrow_names_the_cause(column_a, monkeypatch):
    monkeypatch.setattr("costhull.data.formats._parquet.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"'a' holds decimals of over 38 digits.*install pyarrow"):
        column_a(pa.array([1], pa.decimal256(50, 2)), "number")


def test_c24_int96_keeps_far_dates(column_a):
    moments = [datetime(2024, 3, 4, 5, 6, 7, 8), None, datetime(9999, 12, 31), datetime(1, 1, 1)]
    spark = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    assert column_a(pa.array(moments), "datetime", **spark) == moments


def test_nanoseconds_stay(tmp_path):
    pq.write_table(pa.table({"a": pa.array([1], pa.timestamp("ns"))}), tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").written()["a"].to_physical().item() == 1


@pytest.mark.parametrize("kind", [pa.uint64(), pa.decimal128(38, 0), pa.decimal256(76, 38)])
def test_c16_parquet_integers_keep_every_digit(column_a, kind):
    keys = [10**17, 10**17 + 1, 10**19, 10**19 + 1]
    assert column_a(pa.array(keys, kind), "number") == keys


@pytest.mark.parametrize("index", ["__null_dask_index__", "__index_level_0__"])
def test_c24_an_index_is_neither_learnt_from_nor_paired(tmp_path, index):
    paths = [tmp_path / "a.parquet", tmp_path / "b.parquet"]
    for start, path in enumerate(paths):
        pl.DataFrame({"x": [3, 4], index: [start, start + 1]}).write_parquet(path)
    one, other = map(read_table, paths)
    (piece,) = list_slices(str(paths[0]))
    assert one.features.columns == piece.read(None, {}, True).features.columns == ["x"]
    check_pairing(one, other, 0)


def test_c16_long_keys_are_paired_by_every_digit(save):
    one = read_table(save(f"id\n{10**17 + 1}\n{10**17 + 2}\n"))
    with pytest.raises(InputError, match="same order"):
        check_pairing(one, read_table(save(f"id\n{10**17 + 2}\n{10**17 + 1}\n", "b.csv")), 0)


def test_c15_parquet_keeps_the_order_of_ordered_categories(tmp_path):
    levels, path = ["low", "mid", "high"], tmp_path / "a.parquet"
    columns = {x: pd.Categorical(["mid", "low"], levels, ordered=x == "a") for x in "ab"}
    pd.DataFrame(columns).to_parquet(path, row_group_size=1)
    for table in (read_table(path), list_slices(str(path))[0].read(None, {}, True)):
        assert table.frame.dtypes == [pl.Enum(levels), pl.String]
        assert table.frame["a"].to_list() == ["mid", "low"]


def edited(path, target, pattern, replacement):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, replacement, old.read(name)))
    return target


@pytest.mark.parametrize("from_1904", [False, True])
def test_c25_durations_and_times_in_a_sheet_are_seconds(tmp_path, from_1904):
    columns = {
        "[h]:mm:ss": [1.5, 0.25, "n/a", 500],
        "[mm]:ss": [1, 2, 3, -4],
        "h:mm AM/PM": [0.25, 0.5, 0, None],
        "yyyy-mm-dd hh:mm": [1.5, 2, 3, 4],
    }
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx", {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["wait", "days", "at", "old"])
        for at, (style, cells) in enumerate(columns.items()):
            sheet.write_column(1, at, cells, book.add_format({"num_format": style}))
        sheet.write_formula(1, 0, "=3/2", book.add_format({"num_format": 46}), 1.5)
    table = read_table(path)
    assert (table.frame["wait"] / 3600).to_list() == [36, 6, None, 12_000]
    assert (table.frame["days"] / 3600).to_list() == [24, 48, 72, -96]
    assert (table.frame["at"] / 3600).to_list() == [6, 12, 0, None]
    assert table.frame["old"][0] == datetime(*((1904, 1, 2) if from_1904 else (1900, 1, 1)), 12)
    assert table.written()["wait", "at"].row(0) == ("36:00:00", "06:00:00")


def test_c25_durations_in_an_open_workbook(tmp_path, notes):
    sample, span = Path(__file__).parent / "samples" / "loans.ods", b'time-value="PT36H30M00S"'
    moments = rb'"date" office:date-value="[^"]*T[^"]*"'
    path = edited(sample, tmp_path / "a.ods", moments, b'"time" office:' + span)
    assert read_table(path, target="class").frame["at"].to_list() == [36.5 * 3600] * 4


@pytest.mark.parametrize(
    ("days", "first"), [([1.5, 2], "36:00:00"), ([1, 1], "date"), ([1.5, 40_000], "date")]
)
def test_c25_durations_in_an_old_workbook_are_told_by_size(days, first):
    spans = pl.Series([timedelta(x) for x in days])
    assert with_clocks(pl.Series(["date"] * 2), spans, styled=False)[0] == first


def test_c16_a_sheets_integers_keep_every_digit(tmp_path):
    rows = [["key", "y"], [111, "p"], [112, "q"], [1.23456789012345e17, "p"]]
    book = workbook(tmp_path / "a.xlsx", data=rows)
    path = edited(book, tmp_path / "b.xlsx", rb"<v>11(\d)<", rb"<v>10000000000000000\1<")
    assert read_table(path).frame["key"].to_list() == [10**17 + 1, 10**17 + 2, 123456789012345000]


def test_c25_a_word_among_times_is_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["at"], ["06:00:00"], ["36:00:00"], ["Total"]])
    with pytest.raises(InputError, match="'Total' in row 4, which is not a time"):
        read_table(path)
    assert read_table(path, missing=["Total"]).frame["at"].to_list() == [21_600, 129_600, None]
    assert read_table(path, types={"at": "category"}).frame["at"][1] == "36:00:00"


def test_c17_a_short_year_pairs_with_its_full_one(save):
    short = read_table(save("born\n22/03/75\n"), infer=False)
    check_pairing(short, read_table(save("born\n1975-03-22\n", "b.csv"), infer=False), 0)


def test_a_type_of_pandas_own_passes_through_to_parquet_only(tmp_path):
    months = pd.DataFrame({"month": pd.period_range("2020-01", periods=2, freq="M")})
    months.to_parquet(path := tmp_path / "a.parquet")
    table = read_table(path, infer=False)
    check_pairing(table, table, 0)
    with pytest.raises(InputError, match=r"'month' has the type .*period.*Write Parquet"):
        write_table(table.written(), tmp_path / "b.csv")
    write_table(table.written(), tmp_path / "b.parquet")
    assert pd.read_parquet(tmp_path / "b.parquet").equals(months)


def test_a_format_is_one_module_and_one_line(tmp_path, monkeypatch):
    def read(source, options):
        rows = [x.split(":") for x in read_text(source, options.encoding).decode().split()[1:]]
        yield Cells(text_frame(rows, ["n", "y"]), np.arange(len(rows)) + 2)

    colons = SimpleNamespace(read=read, fits=lambda source, _: source.head.startswith(b"COLONS"))
    monkeypatch.setattr(_formats, "FORMATS", {"colons": colons} | _formats.FORMATS)
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(b"COLONS\n$1,200:p\nn/a:q\n"))
    for format in (None, "colons"):
        assert read_table(path, format=format).frame.rows() == [(1200, "p"), (None, "q")]
    assert next(read_batches(path, types={"n": "number"})).units == {"n": "$"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_web_page_is_refused_whatever_its_name(tmp_path, encoding):
    (path := tmp_path / "a.arff").write_text("\n <!DOCTYPE html>\n<p>Not found</p>", encoding)
    with pytest.raises(InputError, match="web page"):
        read_table(path)
