"""Exports against `costhull predict`, on one CSV file that each engine types for itself.

Set COSTHULL_TEST_POSTGRESQL to a connection string to run them through `psql` as well.
"""

import csv
import os
import runpy
import sqlite3
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
import pytest
from support import plain_tree, with_tree

import costhull
from costhull.jobs import model_types

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
LOADERS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "exports.py"))
POSTGRESQL = os.environ.get("COSTHULL_TEST_POSTGRESQL")
COSTS = {"good": {"bad": 1}, "bad": {"good": 5}}
DUCKDB = duckdb.connect(config={"threads": 1})


def in_a_duckdb_table(model, path, options=""):
    """Straight from `read_csv`, a cast to text may give the file's own spelling. Here it cannot."""
    DUCKDB.execute(f"CREATE OR REPLACE TABLE t AS FROM read_csv('{path}', header = true{options})")
    rules = costhull.export(model, "sql", dialect="duckdb")
    return [x for (x,) in DUCKDB.execute(f"SELECT {rules} FROM t").fetchall()]


ENGINES = LOADERS["engines"](POSTGRESQL) | {"duckdb table": in_a_duckdb_table}
TYPED = ["duckdb", "duckdb table", "sqlite typed", *["postgresql typed"] * bool(POSTGRESQL)]


def trained(good, bad, name="it", **params):
    """Fit on one column. A new category goes with the `good` values, which are commoner."""
    X = pl.DataFrame({name: [*good * 40 * len(bad), *bad * 20]})
    y = ["good"] * 40 * len(good) * len(bad) + ["bad"] * 20 * len(bad)
    return plain_tree(COSTS, smoothing="none", **params).fit(X, y)


@pytest.fixture
def run(tmp_path):
    """Return a function that gives the decisions of `predict`, and each engine's or its error."""

    def run(model, cells, engines=ENGINES):
        path, name = tmp_path / "rows.csv", model.feature_names_in_[0]
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = [("id", name), *enumerate(cells)]
            csv.writer(file, lineterminator="\n").writerows(rows)
        results = {}
        try:
            frame = costhull.read_table(
                path, types=model_types(model), infer=False, notation=model.notation_
            ).frame
            results["predict"] = model.predict(frame).tolist()
        except costhull.InputError as error:
            results["predict"] = str(error)
        for way, engine in engines.items():
            try:
                results[way] = engine(model, path)
            except LOADERS["ERRORS"] as error:
                results[way] = str(error).partition("\n")[0]
        return results

    return run


def decisions(letters):
    return [{"g": "good", "b": "bad"}[x] for x in letters]


def assert_all(results, letters):
    assert results == dict.fromkeys(results, decisions(letters))


def assert_stopped(results, *ways):
    for way in ways or set(results) - {"predict", "python"}:
        assert "costhull: column it " in results.pop(way), way


@pytest.mark.parametrize(
    ("good", "bad", "cells", "letters"),
    [
        (["no"], ["yes"], ["yes", "no", "YES"], "bgb"),
        (["f"], ["t"], ["t", "f"], "bg"),
        (["T"], ["F"], ["T", "F"], "gb"),
        (["e", "x"], ["f"], ["f", "t"], "bg"),
        (["no", "maybe"], ["yes"], ["yes", "true", "maybe"], "bgg"),
        (["3", "5more"], ["2"], ["2", "3", "9"], "bgg"),
        (["3", "5more"], ["2"], ["2.0", "3.0", "2.5"], "bgg"),
        (["3", "5more"], ["2"], ["2.00", "5more", "20"], "bgg"),
        (["1.5"], ["2.50", "1e3"], ["2.50", "1.5", "1e3"], "bgb"),
        (["012"], ["007"], ["007", "012"], "bg"),
        (["1"], ["0.00001"], ["0.00001", "0.00002"], "bg"),
        ([str(10**17)], [str(10**17 + 1)], [10**17 + 1, 10**17], "bg"),
        (["16:00"], ["08:00"], ["08:00", "16:00"], "bg"),
        (["2024-01-02"], ["2024-01-03"], ["2024-01-03", "2024-01-02"], "bg"),
        (["None"], ["NA", "?"], ["NA", "?", "None", "na"], "bbgb"),
        (["north"], ["South West"], [" south  WEST ", "South\xa0West", "SouthWest"], "bbg"),
        (["a"], ["A"], ["A", "a", " A", "b"], "bgbg"),
        (["hiver"], ["été"], ["ÉTÉ", "E\u0301te\u0301", "ete", "Zürich"], "bbgg"),
        (["Томск"], ["Омск"], ["ОМСК", "омск", "Минск"], "bbg"),  # noqa: RUF001
        (["Kassel"], ["Straße"], ["STRASSE", "straße", "Gießen"], "bbg"),
        (["ankara"], ["izmir"], ["IZMIR", "O’Brien"], "bg"),
        (["x"], ["é*[?.|"], ["É*[?.|", "éa[b.|"], "bg"),
    ],
)
def test_c28_categories_however_they_are_typed_or_spelt(run, good, bad, cells, letters):
    assert_all(run(trained(good, bad), cells), letters)


def test_c28_number_categories_from_a_frame(run):
    model = trained([1, 3], [2], categorical_features=["it"])
    assert_all(run(model, ["2.0", "1.0", "7.0"]), "bgg")
    assert_all(run(model, ["2", "1", "other"]), "bgg")


def test_c28_an_empty_cell_is_missing_and_not_a_new_category(run):
    for good, bad in (("north", "south"), ("no", "yes"), ("1", "2")):
        assert_all(run(trained([good], [bad, None]), ["", good, bad]), "bgb")
    model = trained(["north"], ["south", None])
    assert_all(run(model, [" ", "west"]), "bg")
    # R and Weka write a missing label so, and only the file's quotes tell it from a new one.
    assert_stopped(run(model, ["NA"]))
    assert_stopped(run(model, ["?"]))
    assert_stopped(run(trained(["1"], ["2", None]), ["nan"]), "duckdb", "duckdb table")


def test_c28_numbers_among_the_spellings_of_missing(run):
    model = trained([9.0, 10.0], [100.0, None])
    assert_all(run(model, ["9", "100", "?", "NA", "", " n/a", "NaN", " 1e1 ", "+.5"]), "gbbbbbbgg")
    assert_all(run(model, ["9", "nan", ""]), "gbb")


def test_c28_booleans_in_any_spelling(run):
    model = trained([False], [True, None])
    assert_all(run(model, ["TRUE", "no", "1", "0.0", "NA", ""]), "bgbgbb")
    assert_all(run(model, ["yes", "no"]), "bg")
    assert_stopped(run(model, ["perhaps"]))


def test_c28_single_precision_on_a_threshold(run):
    engines = ENGINES | {"float": partial(in_a_duckdb_table, options=", types = {'it': 'FLOAT'}")}
    assert_all(run(trained([0.1], [0.2]), ["0.15", "0.150001"], engines), "gb")
    results = run(trained([1.00000001], [1.00000003]), ["1.00000001", "1.00000003"], engines)
    assert_stopped(results, "float", *["postgresql typed"] * bool(POSTGRESQL))
    assert_all(results, "gb")


def test_c28_sqlite_misreads_a_cell_and_its_threshold_alike(run):
    db, model = sqlite3.connect(":memory:"), trained([0.0], [1.0])
    texts = [f"0.{digits}" for digits in range(100_001, 120_000, 2)]
    high = [x for x in texts if db.execute("SELECT CAST(? AS REAL)", [x]).fetchone()[0] > float(x)]
    if not high:
        pytest.skip("this SQLite reads them all exactly")
    model = with_tree(
        model, replace(model.tree_, threshold=model.tree_.threshold * 0 + float(high[0]))
    )
    assert_all(run(model.with_costs(COSTS), [high[0], high[0] + "1"]), "gb")


def test_c28_percentages_need_their_sign_or_to_be_shares(run):
    model = trained([0.05], [0.09])
    model._state = model._state.as_read({"it": "%"}, None)
    assert_all(run(model, ["7%", "7.1%"]), "gb")
    assert_all(run(model, ["0.07", "0.071"]), "gb")
    assert_stopped(run(model, ["6.5"]))
    model = trained([0.002], [0.008])
    model._state = model._state.as_read({"it": "%"}, None)
    assert_stopped(run(model, ["0.3"]))


def test_c28_dates_as_text_or_typed(run):
    days = pl.Series(["2024-03-01", "2024-03-02"]).str.to_date().to_list()
    model = trained(days[:1], [days[1], None])
    assert_all(run(model, ["2024-03-01", "2024-03-02", ""]), "gbb")
    assert_all(run(model, ["2024-03-01", "NA", "2024-03-01T23:59:59.9999"]), "gbg")
    assert_all(run(model, ["2024-03-02T01:00:00+02:00", "2024-03-01T23:00:00-02:00"]), "gb")
    assert_stopped(run(model, ["March 1st 2024"]))


def test_c28_a_century_that_duckdb_guessed(run):
    days = pl.Series(["1955-03-25", "1985-01-19"]).str.to_date().to_list()
    model = trained(days[:1], days[1:])
    assert_all(run(model, ["1955-03-25", "1985-01-19"]), "gb")
    assert_all(run(model, ["2020-03-25"]), "b")
    assert_stopped(run(model, ["03/25/67", "01/19/85"]), "duckdb", "duckdb table", "sqlite text")


def test_c28_a_day_that_duckdb_took_for_the_year(run):
    days = pl.Series(["2024-03-01", "2024-03-20"]).str.to_date().to_list()
    results = run(trained(days[:1], days[1:]), [f"{day:02}/03/24" for day in range(1, 29)])
    assert results["predict"][-1] == "bad"
    assert_stopped(results, "duckdb", "duckdb table", "sqlite text")


@pytest.mark.parametrize("cell", ["1,200", "$5", "5%", "12 apples", "0x10", "1e999", "1_0"])
def test_c28_text_is_never_taken_for_another_number(run, cell):
    assert_stopped(run(trained([1.0], [20.0]), [cell, "NA"]))


@pytest.mark.parametrize("cell", ["\uff46ine day", "ﬁne day", "fine\tday", "fine    day"])
def test_c28_a_spelling_that_sql_cannot_undo_stops_the_query(run, cell):
    results = run(trained(["rain"], ["fine day"]), [cell])
    assert_stopped(results)
    assert_all(results, "b")


def test_c28_quotes_and_guards_are_not_taken_for_new_categories(run):
    model = trained(["rain"], ["20-29", "=x"])
    for cell in ("'20-29'", "'=x", '="20-29"'):
        assert_stopped(run(model, [cell, "rain"]), "sqlite text")


def test_c28_labels_that_became_one_number_stop_the_query_if_it_matters(run):
    results = run(trained(["1.1"], ["1.10"]), ["1.1", "1.10"])
    assert_stopped(results, *TYPED)
    assert_all(results, "gb")
    assert_all(run(trained(["2"], ["1.1", "1.10"]), ["1.1", "1.10", "2"]), "bbg")
    duck = {"duckdb": ENGINES["duckdb"]}
    assert_all(run(trained(["0x1B"], ["0x1A"]), ["0x1A", "0x1B"], duck), "bg")
    assert_all(run(trained(["n"], ["f"]), ["f"], duck), "b")


def test_c28_a_code_that_lost_its_zeros(run):
    results = run(trained(["012"], ["007"]), ["7"])
    # DuckDB would have kept 007 as text. A column of numbers elsewhere could not.
    assert_stopped(results, "duckdb", "sqlite text")
    assert results["sqlite typed"] == ["bad"]
    assert "'it' is '7'" in results["python"]


def test_c28_a_collation_that_ignores_case():
    rules = costhull.export(trained(["a"], ["A"]), "sql", dialect="duckdb")
    db = duckdb.connect()
    db.execute("CREATE TABLE t (it TEXT COLLATE NOCASE); INSERT INTO t VALUES ('a'), ('A')")
    assert db.execute(f"SELECT {rules} FROM t").fetchall() == [("good",), ("bad",)]


@pytest.mark.parametrize("name", ["cell", "cells"])
def test_columns_named_as_the_query_names_its_own(run, name):
    assert_all(run(trained(["no"], ["yes"], name), ["YES", "no", "x"]), "bgg")
    assert_all(run(trained([1.0], [2.0], name), ["2", "1"]), "bg")


def test_the_rules_come_first_and_read_plainly():
    lines = costhull.export(trained([1.0], [2.0]), "sql", dialect="postgresql").splitlines()
    assert lines[2] == """  WHEN "it" > 1.5 THEN 'bad' /* rule 2 */"""


@pytest.fixture
def learnt(tmp_path):
    """Return a function that fits as `trained` does, but on cells of a file."""

    def learnt(good, bad, **options):
        rows = [(x, "good") for x in good * 40 * len(bad)] + [(x, "bad") for x in bad * 20]
        with (path := tmp_path / "train.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("it", "y"), *rows])
        table = costhull.read_table(path, target="y", **options)
        model = plain_tree(COSTS, smoothing="none").fit(table.features, table.frame["y"])
        return model.with_notation(table)

    return learnt


@pytest.mark.parametrize(
    ("good", "bad", "mark", "cells", "letters"),
    [
        (["1"], ["9", "-999"], "-999", ["-999", "1", "-999.00", "-998"], "bgbg"),
        (["1"], ["9", "refused"], "refused", [" refused", "1", "unknown"], "bgb"),
        (["a"], ["b", "refused"], "refused", ["refused ", "a", "new"], "bgg"),
        (["1", "x"], ["2", "-1"], "-1", ["-1", "1", "3"], "bgg"),
        (["1", "x"], ["2", "-1"], "-1", ["-1.0", "1.0"], "bg"),
        (["no"], ["yes", "0"], "0", ["no", "yes"], "gb"),
        (["a"], ["b", "no"], "no", ["no", "no"], "bb"),
        (["false"], ["true", "-1"], "-1", ["-1", "0", "1"], "bgb"),
        (["2024-03-01"], ["2024-03-05", ""], "1900-01-01", ["1900-01-01", "2024-03-01"], "bg"),
        (["2024-03-01"], ["2024-03-05", ""], "1900-01-01", ["1900-01-01 00:00:00"], "b"),
    ],
)
def test_what_meant_missing_still_does(run, learnt, good, bad, mark, cells, letters):
    assert_all(run(learnt(good, bad, missing=[mark]), cells), letters)


def test_decimal_commas(run, learnt):
    model = learnt(["1,2"], ["1,8"])
    assert_all(run(model, ["1,4", "1,6", "1,234", "-2", "1.200,5", "NA"]), "gbggbg")
    for cell in ("1,234.5", "1.20,5", "1,2,3"):
        assert_stopped(results := run(model, [cell]))
        assert "'it' is" in results["python"]
    # A column that is numbers already has no commas to read.
    assert all(run(model, ["1.4", "1.6"])[way] == ["good", "bad"] for way in TYPED)
    assert_all(run(learnt(["1,2%"], ["1,8%"]), ["1,4%", "1,6%"]), "gb")


def test_points_that_an_engine_takes_for_decimal_ones_stop_the_query(run, learnt):
    model = learnt(["950"], ["1.250"], decimal="comma")
    for cells in (["1.200", "1.000"], ["2.000", "1.050"]):
        assert_stopped(results := run(model, cells), *TYPED)
        assert_all(results, "bg")


def test_sql_takes_numbers_in_a_column_that_never_had_thousands(tmp_path):
    (path := tmp_path / "t.csv").write_text("sum;it;y\n" + "1.200,5;1;good\n1.200,5;9;bad\n" * 30)
    table = costhull.read_table(path, target="y")
    model = plain_tree(COSTS).fit(table.features, table.frame["y"]).with_notation(table)
    costhull.save(model, tmp_path / "m.json")
    model = costhull.load(tmp_path / "m.json")
    assert model.notation_.grouped == ("sum",)
    query = f"SELECT {costhull.export(model, 'sql')} FROM (SELECT 2 AS it UNION SELECT 8)"
    assert sqlite3.connect(":memory:").execute(query).fetchall() == [("good",), ("bad",)]


@pytest.mark.parametrize(
    ("good", "bad", "cells"),
    [
        ("950,5", "1.250,5", ["1.625", "1601.25"]),
        ("13/02/2025", "13/06/2025", ["01/07/2025", "07/31/2025"]),
    ],
)
def test_a_file_in_another_notation_stops_predict_and_the_exports(run, learnt, good, bad, cells):
    results = run(learnt([good], [bad]), cells)
    assert "can be read in two ways" in results["predict"]
    assert all(isinstance(x, str) for x in results.values())


@pytest.mark.parametrize(("order", "letters"), [("dmy", "gb"), ("mdy", "bg")])
def test_a_date_is_read_in_the_order_of_training_and_never_by_a_guess(run, learnt, order, letters):
    model = learnt(["02/02/2025"], ["06/06/2025"], date_order=order)
    results = run(model, ["07/01/2025", "01/07/2025"])
    assert_stopped(results, *(way for way in TYPED if "sqlite" not in way))
    assert_all(results, letters)
    text = ENGINES | {"duckdb": partial(in_a_duckdb_table, options=", all_varchar = true")}
    text = {way: x for way, x in text.items() if way not in ("duckdb table", "postgresql typed")}
    assert_all(run(model, ["7.1.2025", "1-07-2025 10:00", "2025-08-01"], text), letters + "b")
    assert_stopped(run(model, ["07/01/25"]))
