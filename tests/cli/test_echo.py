import datetime
import json
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from support import plain_tree

import costhull
from costhull.data.cells import _source
from costhull.output import table_writer, write_table


@pytest.mark.parametrize("blank", ["", ",,"])
@pytest.mark.parametrize("block", [256, 1 << 20])
def test_empty_rows_keep_their_place(run, model, monkeypatch, blank, block):
    monkeypatch.setattr(_source, "CHUNK_BYTES", block)
    rows = [blank if n % 7 in (0, 1) else f"0.5,north,{n}" for n in range(400)]
    Path("gaps.csv").write_text("\n".join(["debt,region,amount", *rows, blank, blank, ""]))
    result = run("predict model.json gaps.csv")
    out = pl.read_csv(result.stdout_bytes)
    assert out["amount"].to_list() == [None if n % 7 in (0, 1) else n for n in range(399)]
    assert out["decision"].is_null().equals(out["amount"].is_null())
    assert "It has 114, and the first is line 2." in result.stderr


def test_a_sheet_s_empty_rows_keep_their_place(run, model):
    with xlsxwriter.Workbook("gaps.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in (
            (0, ["debt", "region", "amount"]),
            (1, [1, "north", 1]),
            (3, [1, "south", 3]),
        ):
            sheet.write_row(at, 0, row)
    assert run.table("predict model.json gaps.xlsx")["amount"].to_list() == [1, None, 3]


def test_an_empty_header_is_written_back_or_named_with_a_warning(run, model):
    Path("t.csv").write_text(",debt,,region,amount\n0,0.5,x,north,3\n")
    result = run("predict model.json t.csv")
    assert (result.stdout[:30], result.stderr) == (",debt,,region,amount,decision,", "")
    assert "'column_1', 'column_3'" in run("predict model.json t.csv --out o.parquet").stderr


def test_the_model_s_columns_get_their_types_where_the_format_has_any(run):
    day = datetime.date(2025, 1, 31)
    X = pl.DataFrame({"x": [1.5, 2.5] * 9, "ok": [True, False] * 9, "on": [day] * 18})
    costhull.save(plain_tree().fit(X, ["a", "b"] * 9), "m.json")
    Path("t.csv").write_text("id,X,ok,on\n007,$1.50,yes,31/01/2025\n")
    assert "\n007,$1.50,yes,31/01/2025," in run("predict m.json t.csv").stdout
    run("predict m.json t.csv --out o.parquet")
    assert pl.read_parquet("o.parquet")["id", "X", "ok", "on"].row(0) == ("007", 1.5, True, day)
    run("predict m.json t.csv --out o.jsonl")
    assert [*json.loads(Path("o.jsonl").read_text()).values()][:4] == ["007", 1.5, True, str(day)]


@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
def test_a_typed_input_keeps_its_types(run, model, ending):
    columns = {"debt": [1.0], "region": ["007"], "amount": [3], "n": [4], "s": ["4"], "b": [True]}
    frame = pl.DataFrame(columns)
    write_table(frame, f"t.{ending}")
    run(f"predict model.json t.{ending} --out o.parquet")
    out = pl.read_parquet("o.parquet")[frame.columns]
    assert (out.schema, out.rows()) == (frame.schema, frame.rows())


def test_a_late_batch_may_hold_finer_values(tmp_path):
    noon = datetime.datetime(2025, 1, 31, 12)
    with table_writer(tmp_path / "o.parquet") as append:
        append(pl.DataFrame({"x": [1], "on": [noon.date()]}))
        append(pl.DataFrame({"x": [1.5], "on": [noon]}))
    assert pl.read_parquet(tmp_path / "o.parquet").rows() == [
        (1, noon.replace(hour=0)),
        (1.5, noon),
    ]


@pytest.mark.parametrize("row", ["#A2,north", "A2,north", "#A2,north,1,2,3"])
def test_c23_a_row_of_the_wrong_length_is_refused(run, model, row):
    Path("t.csv").write_text(f"id,region,debt,amount\nA1,north,1,2\n{row}\nA3,south,1,2\n")
    assert "line 3 has" in run.error("predict model.json t.csv")


@pytest.mark.parametrize("block", [40, 1 << 20])
def test_c23_every_line_below_the_header_keeps_its_place(run, model, monkeypatch, block):
    monkeypatch.setattr(_source, "CHUNK_BYTES", block)
    header = "id,region,debt,amount"
    lines = ["#A1,north,1,2", "#A2", "# a, b", header, "A3,south,1,2", "", "Source: us"]
    Path("t.csv").write_text("\n".join([header, *lines, "", ""]))
    out = run.table("predict model.json t.csv")
    assert out["id"].to_list() == ["#A1", "#A2", "# a, b", None, "A3", None, "Source: us"]
    assert out["decision"].is_not_null().arg_true().to_list() == [0, 4]


def test_c23_sparse_first_rows_without_a_header_are_no_titles(run):
    X = pl.DataFrame({f"column_{n}": [1.5, 2.5] * 9 for n in range(1, 5)})
    costhull.save(plain_tree().fit(X, ["a", "b"] * 9), "m.json")
    Path("t.csv").write_text("7,,,\n,8,,\n" + "1,2,3,4\n" * 3)
    out = run.table("predict m.json t.csv")
    assert (out["column_1"].to_list(), out["decision"].count()) == ([7, None, 1, 1, 1], 5)


@pytest.mark.parametrize("given", ["csv", "jsonl"])
@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("number", [10**17, 2**63, 10**30])
def test_long_integers_are_written_back_with_every_digit(run, model, given, ending, number):
    numbers = [number, number + 1]
    rows = [{"id": n, "debt": 0.5, "region": "north", "amount": n} for n in numbers]
    lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    Path(f"t.{given}").write_text("\n".join(lines if given == "csv" else map(json.dumps, rows)))
    run(f"predict model.json t.{given} --out o.{ending}")
    written = costhull.read_table(f"o.{ending}", infer=False).written()
    assert [[*map(int, written[name])] for name in ("id", "amount")] == [numbers, numbers]
