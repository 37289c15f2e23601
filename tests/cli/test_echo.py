import datetime
import json
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import costhull
from costhull.files import _source, table_writer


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
    costhull.save(costhull.CostTreeClassifier().fit(X, ["a", "b"] * 9), "m.json")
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
    costhull.files.write_table(frame, f"t.{ending}")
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
