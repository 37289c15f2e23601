"""The exports that people read, and the refusals."""

import csv
import html
import io
import shutil
import subprocess
from xml.etree import ElementTree

import polars as pl
import pytest
from markdown_it import MarkdownIt
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import plain_tree

from costhull import CostForestClassifier, InputError, export

LABELS = ["</script><b>", 'O\'Brien "x"', "\\N &amp; a|b", "=1+1", "*[x](y)* _z_", "a\nb"]


@pytest.fixture
def model():
    X = pl.DataFrame({"<i>|name": LABELS * 9})
    return plain_tree(smoothing="none").fit(X, LABELS * 9)


def test_csv_says_where_missing_and_new_values_go(model):
    rows = list(csv.DictReader(io.StringIO(export(model, "csv"))))
    assert {row["decision"] for row in rows} == {*LABELS, "'=1+1"} - {"=1+1"}
    for key, value in (("missing_allowed", None), ("new_allowed", "new")):
        (number,) = model.rule_numbers(pl.DataFrame({"<i>|name": [value]}, {"<i>|name": pl.String}))
        assert [row["rule"] for row in rows if row[key]] == [str(number)]


def test_tables_give_cut_offs_in_full():
    X = pl.DataFrame({"amount": [1.0, 2.0, 3.0] * 9})
    costs = {"a": {"b": 1}, "b": {"a": "0.7 * amount"}}
    model = plain_tree(costs, max_depth=0, smoothing="none").fit(X, ["a", "a", "b"] * 9)
    cutoff = model.rules()[0].decision.cutoffs[0]
    assert cutoff == pytest.approx(2 / 0.7)
    for to in ("csv", "markdown"):
        assert f"a if amount <= {cutoff!r}, else b" in export(model, to)


def test_markdown_renders_as_text(model):
    page = MarkdownIt("commonmark").enable("table").render(export(model, "markdown"))
    for rule in model.rules():
        for text in (rule.when, rule.then):
            assert f"<td>{html.escape(text).replace('&#x27;', chr(39))}</td>" in page


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_text(model):
    source = export(model, "dot").encode()
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    drawn = {node.text for node in ElementTree.fromstring(done.stdout).findall(".//{*}text")}
    assert not done.stderr
    assert drawn >= {repr(label) for label in [*LABELS, "<i>|name"]}


def test_refusals(model):
    X, y = [[1], [2]] * 9, ["a", "b"] * 9
    for subject, to, dialect, message in [
        (CostForestClassifier().fit(X, y), "sql", None, "has no rules"),
        (
            make_pipeline(StandardScaler(), plain_tree()).fit(X, y),
            "sql",
            None,
            "earlier steps",
        ),
        (plain_tree(), "sql", None, "not fitted"),
        ("model.json", "sql", None, "costhull.load"),
        (model, "java", None, "Choose one of 'sql'"),
        (model, "sql", "oracle", "no SQL dialect"),
        (model, "csv", "sqlite", "is for SQL"),
    ]:
        with pytest.raises(InputError, match=message):
            export(subject, to, dialect=dialect)


def test_a_rule_of_few_rows_gives_no_figures():
    X, y = [[0]] * 20 + [[1]] * 3, ["a"] * 20 + ["b"] * 3
    model = plain_tree({"a": {"b": 1}, "b": {"a": 5}}, smoothing="none").fit(X, y)
    many, few = csv.DictReader(io.StringIO(export(model, "csv")))
    figures = ("rows", "expected_cost", "p_a", "p_b", "n_a", "n_b")
    assert [many[key] for key in figures] == ["20", "0", "1", "0", "20", "0"]
    assert not any(few[key] for key in figures)
    assert "| b | under 5 |  |" in export(model, "markdown")
    assert 'rule 2, under 5 rows"' in export(model, "dot")


def test_a_model_that_needs_row_costs_exports_no_decisions_without_them():
    X, y = [[0], [1]] * 9, ["a", "b"] * 9
    model = plain_tree().fit(X, y, row_costs=[[[0, 1], [5, 0]]] * 18)
    for call in (lambda: model.predict(X), lambda: export(model, "sql")):
        with pytest.raises(InputError, match="row_costs"):
            call()
    assert "'b'" in export(model.with_costs([[0, 1], [5, 0]]), "sql")
