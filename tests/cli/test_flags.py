"""What several commands share: warnings in JSON, sheets, endings, and columns of no use."""

import json
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import costhull

FIT = "--target class --costs costs.csv --folds 2 --effort normal"


@pytest.mark.parametrize(
    "line",
    [
        f"fit gaps.csv {FIT} --report r.html",
        f"tune-costs gaps.csv {FIT} --max-depth 2",
        "evaluate model.json gaps.csv --target class",
        "compare model.json gaps.csv --target class",
        "costs check costs.csv --table gaps.csv --target class",
    ],
)
def test_json_holds_every_warning_once(run, model, loans, line):
    loans.with_columns(pl.when(pl.int_range(300) > 9).then(pl.col("class"))).write_csv("gaps.csv")
    result = run(f"{line} --json")
    said = [x[9:] for x in result.stderr.splitlines() if x.startswith("Warning: ")]
    warnings = json.loads(result.stdout)["warnings"]
    assert any("left out 10 of 300 rows" in text for text in said)
    assert warnings[: len(said)] == said
    assert len(set(warnings)) == len(warnings)


def test_min_saving_is_a_share(run, loans):
    run(f"fit loans.csv {FIT} --min-saving 1% --out m.json")
    assert costhull.load("m.json").min_saving == 0.01
    assert "from 0 to 1" in run.error(f"fit loans.csv {FIT} --min-saving 5")


def test_each_workbook_gets_its_sheet(run, model, loans):
    with xlsxwriter.Workbook("b.xlsx") as book:
        for name, frame in (("train", loans[:200]), ("test", loans[200:])):
            frame.write_excel(book, name)
    for tables, sizes in (
        ("loans.csv --test b.xlsx --sheet test", (300, 100)),
        ("b.xlsx --sheet train --test loans.csv", (200, 300)),
        ("b.xlsx --sheet train --test b.xlsx --test-sheet test", (200, 100)),
    ):
        found = run.json(f"fit {tables} {FIT}")
        assert (found["n_rows"], found["n_measured"]) == sizes
    # The sheet is found, but its 100 rows are too few to go by.
    line = "predict model.json new.csv --priors-from b.xlsx --sheet test"
    assert "b.xlsx: The share of 'bad' cannot be estimated" in run.error(line)
    for flags, message in (
        ("--test new.csv --sheet test", "no workbook"),
        ("--test new.csv --test-sheet test", "needs a workbook"),
        ("--test b.xlsx --test-sheet x", "--test-sheet is 'x'"),
    ):
        assert message in run.error(f"fit loans.csv {FIT} {flags}")


@pytest.mark.parametrize(
    "line",
    [
        f"fit absent.csv {FIT} --report x.pdf",
        f"fit absent.csv {FIT} --out x.csv",
        f"tune-costs absent.csv {FIT} --out x.csv",
        f"tune-costs absent.csv {FIT} --table-out x.xlsx",
        "predict absent.json new.csv --out x.html",
        "export absent.json --to csv --out x.xlsx",
        "export absent.json --to sql --out x.py",
        "costs convert costs.csv --to json --out x.csv",
        "costs template absent.csv --out x.parquet",
    ],
)
def test_another_format_s_ending_is_refused_before_any_work(run, loans, line):
    assert "another format's ending" in run.error(line)


@pytest.mark.parametrize("value", ["{}", "2025-01-{:02}"])
def test_values_among_many_words_are_refused(run, loans, value):
    cells = ["pending" if n % 5 < 3 else value.format(n % 28 + 1) for n in range(300)]
    loans.with_columns(age=pl.Series(cells)).write_csv("t.csv")
    assert "give --missing pending" in run.error(f"fit t.csv {FIT}")
    for flags in ("--missing pending", "--type age category"):
        assert "--missing" not in run(f"fit t.csv {FIT} {flags}").stderr


def test_it_says_why_a_column_is_left_out(run, loans):
    loans.with_columns(note=None).write_csv("t.csv")
    assert "'note', which is empty in every row" in run(f"fit t.csv {FIT}").stderr
    loans.select("class", id=pl.format("k{}", pl.int_range(300))).write_csv("t.csv")
    assert "no column is left" in run(f"fit t.csv {FIT}").stderr


def test_formulas_without_saved_values(run, loans):
    loans.select("class", amt=0).write_excel("zeros.xlsx")
    with zipfile.ZipFile("zeros.xlsx") as old, zipfile.ZipFile("t.xlsx", "w") as new:
        for name in old.namelist():
            data = old.read(name).replace(b't="s"><v>0<', b't="s"><v>00<')
            new.writestr(name, data.replace(b"<v>0</v>", b"<f>1+1</f><v />"))
    error = run.error(f"fit t.xlsx {FIT}")
    assert "has formulas without a saved value, first in row 2. Open it" in error


def test_classes_that_pandas_wrote_as_floats_match_whole_numbers(run, loans):
    loans.with_columns((pl.col("class") == "bad").cast(pl.Float64)).write_csv("t.csv")
    Path("c.csv").write_text("actual\\predicted,0,1\n0,0,1\n1,5,0\n")
    for costs in ("--cost 1 0 5 --cost 0 1 1", "--costs c.csv"):
        found = run.json(
            f"fit t.csv --target class --folds 2 --effort normal {costs} --priors 1=10%"
        )
        assert found["costs"]["1.0"]["0.0"] == 5
