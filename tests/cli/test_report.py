import json
import re
from pathlib import Path

import polars as pl
import pytest

FIT = "fit loans.csv --target class --costs costs.csv --smoothing 10 --folds 2"


@pytest.fixture(autouse=True)
def _blank_figures(monkeypatch):
    monkeypatch.setattr("costhull.plots.Display.svg", lambda self: b"<svg/>")


def page():
    return Path("report.html").read_text(encoding="utf-8")


def measured():
    data = json.loads(re.search(r'id="data">(.*?)</script>', page())[1])
    return sum(data["held"]["counts"][1::2])


@pytest.mark.parametrize(("more", "n_rows"), [("", 300), ("--test new.csv", 200)])
def test_fit(run, loans, more, n_rows):
    plain = run(f"{FIT} --ignore region {more} --by region")
    result = run(f"{FIT} --ignore region {more} --report report.html --by region")
    assert result.stdout == plain.stdout
    assert "Wrote the report to report.html" in result.stderr
    assert "Outcomes by “region”" in page()
    assert '<th scope="row">007</th>' in page()
    assert "What each column is worth" in page()
    assert measured() == n_rows


def rounded(document):
    return json.loads(
        json.dumps(document), parse_float=lambda x: float(f"{round(float(x), 10):.8g}")
    )


def test_evaluate_shows_all_its_batches(run, model, monkeypatch):
    line = "evaluate model.json new.csv --target class --weight amount --group region --by region"
    plain = run.json(line)
    monkeypatch.setattr("costhull.data.cells._source.CHUNK_BYTES", 1024)
    shown = run.json(f"{line} --report report.html")
    # Weights in memory are put on one scale, which rounds their last bits.
    assert rounded(shown) == rounded(plain)
    assert "The tree decides afresh" in page()
    assert measured() == pytest.approx(200)


def test_compare(run, model):
    run("compare model.json new.csv --target class --draws 100 --report report.html")
    assert "<h1>Which model to use</h1>" in page()
    assert "is an input" in run.error("compare model.json new.csv --target class --report new.csv")


def test_evaluate_on_probabilities(run, loans):
    loans.select("class", "region", p_bad=(pl.col("debt") / 8 + 0.4).clip(0, 1)).write_csv("p.csv")
    run("evaluate p.csv --target class --costs costs.csv --report report.html --by region")
    assert "The model decides afresh" in page()
    assert "Do the chances come true?" in page()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--report report.html --by sex", "--by is 'sex', but it has no such column"),
        ("--report -", "needs a file's name"),
        ("--report costs.csv", "is an input"),
        ("--report report.html --out report.html", "named for two outputs"),
        ("--report absent/report.html", "folder does not exist"),
    ],
)
def test_refusals_come_before_any_output(run, loans, flags, message):
    assert message in " ".join(run.error(f"{FIT} {flags}").split())
    assert not Path("report.html").exists()
