import datetime
import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import costhull

FIT = "fit old.csv --target class --costs costs.csv --effort normal --max-depth 4 --folds 2"


def draw(n, seed, slope=1.5, keep_good=1.0):
    rng = np.random.default_rng(seed)
    debt, region = rng.normal(size=n).round(3), rng.choice(["north", "<b>south</b>"], n)
    chance = expit(-1.5 + slope * debt + (region == "north"))
    bad = rng.random(n) < chance
    days = [datetime.date(2025, 1, 1) + datetime.timedelta(int(x)) for x in np.arange(n) * 90 // n]
    frame = pl.DataFrame({"debt": debt, "region": region, "class": np.where(bad, "bad", "good")})
    return frame.with_columns(day=pl.Series(days)).filter(bad | (rng.random(n) < keep_good))


@pytest.fixture
def promised(run):
    """What `fit` said of model.json."""
    Path("costs.csv").write_text("actual,good,bad\ngood,0,1\nbad,3,0\n")
    draw(2000, 0).drop("day").write_csv("old.csv")
    return run.json(f"{FIT} --out model.json")


def test_the_promise_is_what_fit_measured_until_the_costs_change(run, promised):
    draw(1000, 1).write_csv("new.csv")
    found = run.json("monitor model.json new.csv --target class --exit-status")
    assert (found["verdict"], found["promise"]) == ("keep", "folds")
    assert found["promised_cost"] == pytest.approx(promised["mean_cost"])
    assert found["mean_cost"] == pytest.approx(
        run.json("evaluate model.json new.csv --target class")["mean_cost"]
    )
    other = run.json("monitor model.json new.csv --target class --cost bad good 6")
    assert other["promise"] == "estimate"
    assert other["promised_cost"] > found["promised_cost"]
    capped = run.json("monitor model.json new.csv --target class --capacity bad=10%")
    assert (capped["promise"], capped["decision_shares"]["bad"]) == (None, pytest.approx(0.1))
    assert "measured without a capacity" in capped["lacks"][0]


def test_the_command_to_adjust_runs_and_settles_the_matter(run, promised):
    draw(4000, 1, keep_good=0.2).write_csv("new rows.csv", separator=";")
    line = (
        "monitor model.json 'new rows.csv' --target class --delimiter semicolon --cost good bad 1.5"
    )
    assert "\nVerdict: adjust." in run(line).stdout
    found = json.loads(run(f"{line} --json --exit-status", status=3).stdout)
    words = shlex.split(found["command"])
    adjusted = run.table(words[1:])
    paid = adjusted.select(
        pl.when(pl.col("class") == pl.col("decision"))
        .then(0)
        .when(pl.col("class") == "bad")
        .then(3)
        .otherwise(1.5)
    )
    assert paid.mean().item() == pytest.approx(found["mean_cost"] - found["saving"])
    assert run.json(shlex.join(["monitor", *words[2:], "--target", "class"]))["verdict"] == "keep"


def test_periods_recent_rows_and_the_page(run, promised):
    frame = draw(1500, 1, slope=-1)
    recent = pl.col("day") >= datetime.date(2025, 3, 1)
    frame.with_columns(pl.when(~recent).then("class")).write_csv("new.csv")
    line = "monitor model.json new.csv --target class --time day"
    found = json.loads(run(f"{line} --json --report page.html --exit-status", status=4).stdout)
    assert [x["period"] for x in found["periods"]] == ["2025-01", "2025-02", "2025-03"]
    assert [x["mean_cost"] is None for x in found["periods"]] == [False, False, True]
    assert (found["n_rows"], found["n_outcomes"]) == (1500, len(frame.filter(~recent)))
    page = Path("page.html").read_text()
    assert "Verdict: refit." in page
    assert "&lt;b&gt;south" in page
    assert "<b>south" not in page
    piped = run(f"{line.replace('new.csv', '-')} --json", stdin=Path("new.csv").read_text())
    assert json.loads(piped.stdout)["periods"] == found["periods"]


def test_another_models_scores(run):
    Path("costs.csv").write_text("actual,good,bad\ngood,0,1\nbad,3,0\n")
    chance = 1 / (1 + (1.5 - 1.5 * pl.col("debt") - (pl.col("region") == "north")).exp())
    line = "monitor scores.csv --target class --costs costs.csv"
    for right, change in {"keep": {}, "refit": {"slope": 0}, "adjust": {"keep_good": 0.2}}.items():
        draw(3000, 1, **change).with_columns(p_bad=chance).write_csv("scores.csv")
        found = run.json(line)
        assert (found["verdict"], found["promised_cost"]) == (right, None)
    adjusted = run.table([*shlex.split(found["command"])[1:], "--prefix", "new_"])
    assert adjusted["new_p_bad"].mean() == pytest.approx(found["class_shares"]["bad"], abs=0.01)


@pytest.mark.parametrize("name", ["tree", "forest", "formula-and-cap", "minimum-cost", "best-of"])
def test_a_version_1_model_is_told_what_it_lacks(run, name):
    from persist.keep import KEPT, table

    X, y = table(300, 300)
    X.assign(y=y).to_csv("new.csv", index=False)
    found = run.json(f"monitor {KEPT / f'1-{name}.json'} new.csv --target y")
    assert "version 1" in found["lacks"][0]
    assert found["columns"] == []
    assert found["promised_cost"] > 0
    assert bool(found["rules"]) == (name in ("tree", "formula-and-cap"))


def test_a_saved_model_says_the_same(run):
    frame = draw(800, 0)
    X, y = frame.drop("class"), frame["class"]
    model = costhull.CostForestClassifier([[0, 3], [1, 0]], n_estimators=5).fit(X[::2], y[::2])
    costhull.save(model, "model.json")
    ours, loaded = (
        costhull.monitor(x, X[1::2], y[1::2]) for x in (model, costhull.load("model.json"))
    )
    assert len(ours.columns) == 3
    assert ours.to_dict() == loaded.to_dict()
    document = json.loads(Path("model.json").read_text())
    document["model"]["reference"]["columns"][0]["counts"].pop()
    Path("model.json").write_text(json.dumps(document))
    assert "reference.columns[0].counts must be" in run.error("monitor model.json new.csv")


def test_bad_input(run, promised):
    frame = draw(100, 1)
    worse = frame.with_columns(pl.col("class").replace("bad", "worse"))
    for rows, options, message in [
        (frame[:0], "", "new.csv: There are no rows to monitor"),
        (frame.drop("debt"), "", "lacks the column 'debt'"),
        (frame, "--target outcome", "'outcome'"),
        (worse, "--target class", "the class 'worse', which the model does not know"),
        (frame, "--time when", "--time is 'when', but it has no such column"),
        (frame, "--period month", "so it needs --time"),
        (frame, "--capacity worse=5%", "--capacity names 'worse'"),
    ]:
        rows.write_csv("new.csv")
        assert message in run.error(f"monitor model.json new.csv {options} --report page.html")
    assert not Path("page.html").exists()


def test_each_earlier_share_names_its_source(run, promised):
    said = " ".join(run("monitor model.json old.csv --target class").stdout.split())
    rules, decisions = said.split(" Rules. ")[1].split(" Decisions. ")
    assert "'Was' is the share of the training rows." in rules
    assert "'Was' is the share in cross-validation." in decisions
