"""--time, --period, --by, --capacity and --volume, and predict's word on caps."""

import datetime as dt
import json
from pathlib import Path

import polars as pl
import pytest

import costhull
from costhull.evaluation import ratio_text
from costhull.evaluation._segment import Ratio

FIT = "fit dated.csv --target class --costs costs.csv --effort normal --smoothing 10 --folds 2"
EVALUATE = "evaluate model.json dated.csv --target class"


@pytest.fixture
def dated(loans):
    """The loans over three months, as dated.csv, with a column that only describes them."""
    days = [dt.date(2024, 1, 1) + dt.timedelta(at * 90 // 300) for at in range(300)]
    frame = loans.with_columns(day=pl.Series(days), age=20 + pl.int_range(300) % 50)
    frame.write_csv("dated.csv")
    return frame


def rounded(text):
    return json.loads(text, parse_float=lambda x: round(float(x), 7))


def test_whole_streamed_and_piped_rows_give_the_same(run, model, dated, monkeypatch):
    options = "--time day --by age --json"
    whole = rounded(run(f"{EVALUATE} {options}").stdout)
    assert [(x["name"], x["n_rows"]) for x in whole["periods"]] == [
        ("2024-01", 104),
        ("2024-02", 96),
        ("2024-03", 100),
    ]
    assert (whole["by"], whole["groups"][0]["name"]) == ("age", "up to 29")
    monkeypatch.setattr("costhull.data.cells._source.CHUNK_BYTES", 1024)
    assert rounded(run(f"{EVALUATE} {options}").stdout) == whole
    line = f"evaluate model.json - --target class {options}"
    assert rounded(run(line, stdin=Path("dated.csv").read_bytes()).stdout) == whole


def test_evaluate_prices_what_predict_decides(run, model, dated):
    made = run.table("predict model.json dated.csv --capacity review=5%")["decision"]
    found = run.json(f"{EVALUATE} --capacity review=5% --volume 1000")
    cost = costhull.mean_cost(dated["class"], made, model.costs_)
    assert found["totals"]["cost"] == pytest.approx(1000 * cost)
    assert found["baselines"][0]["kind"] == "random"


def test_fit_keeps_a_capacity_in_each_period(run, dated):
    line = f"{FIT} --time day --period month --capacity review=3 --ignore age --by age"
    result = run(f"{line} --out m.json --json")
    found = json.loads(result.stdout)
    for period in found["periods"]:
        assert period["decision_shares"]["review"] * period["n_rows"] == pytest.approx(3, abs=1)
    assert len(found["groups"]) == 5
    assert "age" not in costhull.load("m.json").feature_names_in_
    assert "give predict --capacity review=3" in result.stderr


def test_compare_keeps_the_capacity_in_each_period(run, model, dated):
    options = "--time day --capacity review=4"
    found = run.json(f"compare model.json dated.csv --target class {options} --draws 100")
    costs = {x["name"]: x["mean_cost"] for x in found["models"]}
    summary = run.json(f"{EVALUATE} {options}")
    assert costs["model"] == pytest.approx(summary["mean_cost"])
    assert costs[found["baseline"]] == pytest.approx(summary["baseline_cost"])


def test_test_rows_are_cut_only_if_they_have_times(run, dated):
    line = f"{FIT} --time day --ignore age --test"
    assert run.json(f"{line} new.csv")["periods"] is None
    assert len(run.json(f"{line} dated.csv")["periods"]) == 3


def test_predict_says_when_a_batch_is_far_past_a_cap(run, loans, dated, monkeypatch):
    run(f"{FIT} --ignore day --ignore age --constraint 'share(bad) <= 25%' --out m.json")
    assert "far past" not in run("predict m.json new.csv").stderr
    risky = loans.filter(pl.col("debt") > 0.3)
    risky.write_csv("risky.csv")
    monkeypatch.setattr("costhull.data.cells._source.CHUNK_BYTES", 256)
    result = run("predict m.json risky.csv")
    share = (pl.read_csv(result.stdout_bytes)["decision"] == "bad").mean()
    said = " ".join(result.stderr.split())
    assert f"come to {share:.1%}, far past 'share(bad) <= 25%'" in said
    assert "--capacity bad=25%" in said
    capped = run("predict m.json risky.csv --capacity bad=25%").stderr
    assert "far past" not in capped
    assert f"{len(risky) // 4} rows got 'bad'" in capped
    with pytest.warns(costhull.CostHullWarning, match="far past"):
        costhull.load("m.json").predict(risky)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--period month", "so it needs --time"),
        ("--time day --period decade", "--period is 'decade'"),
        ("--time age --period month", "--period month needs dates"),
        ("--time region", "--time needs numbers or dates"),
        ("--time when", "--time is 'when', but it has no such column"),
        ("--capacity call=5", "--capacity names 'call'"),
        ("--capacity review", "Write DECISION=CAP"),
        ("--capacity review=5 --scheduler local", "cannot be used on Dask"),
    ],
)
def test_refusals(run, model, dated, flags, message):
    assert message in " ".join(run.error(f"{EVALUATE} {flags}").split())


def test_weighted_classes_add_up(run, loans):
    loans.with_columns(w=pl.when(pl.col("class") == "bad").then(3).otherwise(1)).write_csv("w.csv")
    text = run(f"{FIT.replace('dated', 'w')} --weight w").stdout
    assert "count rows by their weights" in text
    n_bad = (loans["class"] == "bad").sum()
    line = next(x for x in text.split("Classes, on")[1].splitlines() if x.startswith("  bad"))
    rows, weighted, *decided = map(int, line.split()[1:6])
    assert (rows, weighted) == (n_bad, round(300 * 3 * n_bad / (300 + 2 * n_bad)))
    assert sum(decided) == pytest.approx(weighted, abs=1)


def test_a_ratio_without_bounds_says_so():
    assert ratio_text(Ratio(2.0, (0.001, float("inf")), "a")) == ("2.00", "(too few to tell)")
    assert ratio_text(Ratio(2.0, (0.5, float("inf")), "a")) == ("2.00", "(at least 0.50)")
