"""A capacity means the same in predict, evaluate, compare and monitor: so much in each period."""

import datetime
import shlex
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import costhull

FIT = "fit old.csv --target class --costs costs.csv --effort normal --max-depth 3 --folds 2"
MONTHLY = "--time day --period month"
CAP = "--capacity review=12"


def dated(frame, months):
    """Deal the rows out to the months, so that no period's rows stand together."""
    days = [datetime.date(2025, 1 + at % months, 1 + at % 19) for at in range(len(frame))]
    return frame.with_columns(day=pl.Series(days))


@pytest.fixture
def new(run, loans):
    """m.json was measured with 12 reviews a month. new.csv has two months, and so eight weeks."""
    dated(loans, 3).write_csv("old.csv")
    frame = dated(pl.read_csv("new.csv", schema=loans.schema), 2)
    frame.write_csv("new.csv")
    run(f"{FIT} {MONTHLY} {CAP} --out m.json")
    return frame


def reviews(decided):
    return (
        decided.filter(decision="review")["day"].str.slice(0, 7).value_counts()["count"].to_list()
    )


@pytest.mark.parametrize("given", ["", "--time day"])
def test_every_command_keeps_a_count_in_the_periods_that_it_was_measured_in(run, new, given):
    result = run(f"predict m.json new.csv {CAP} {given}")
    assert "24 rows got 'review', which fills its capacity in 2 of 2 periods" in result.stderr
    decided = pl.read_csv(result.stdout_bytes)
    assert reviews(decided) == [12, 12]
    costs = costhull.load("m.json").costs_
    cost = pytest.approx(np.mean([costs[pair] for pair in decided["class", "decision"].rows()]))
    rows = f"m.json new.csv --target class {CAP} {given}"
    assert run.json(f"evaluate {rows}")["mean_cost"] == cost
    assert run.json(f"compare {rows} --draws 100")["models"][0]["mean_cost"] == cost
    watched = run.json(f"monitor {rows}")
    assert (watched["mean_cost"], watched["promise"]) == (cost, "time")


def test_each_period_is_decided_and_explained_as_if_it_came_alone(run, new):
    model, cap = costhull.load("m.json"), {"review": 12}
    for method in (model.decide, model.explain):
        whole = method(new, capacity=cap)
        for month in (1, 2):
            own = new["day"].dt.month() == month
            assert whole.filter(own).equals(method(new.filter(own), capacity=cap))
    printed = run.table(f"predict m.json new.csv {CAP} --explain")
    assert printed["reason_1"].to_list() == whole["reason_1"].to_list()


def test_a_count_needs_its_period_unless_the_model_knows_it(run, new):
    run(f"{FIT} --time day --out plain.json")
    refusal = run.error(f"predict plain.json new.csv --time day {CAP}")
    assert "needs a --period beside --time" in " ".join(refusal.split())
    assert reviews(run.table(f"predict plain.json new.csv {CAP} {MONTHLY}")) == [12, 12]
    run("predict plain.json new.csv --time day --capacity review=5%")


def test_a_capacity_may_be_for_a_decision_that_only_the_new_costs_have(run, new):
    Path("two.csv").write_text("actual,good,bad\ngood,0,1\nbad,5,0\n")
    line = f"{FIT.replace('costs.csv', 'two.csv')} --new-costs costs.csv"
    assert run.json(f"{line} --capacity review=5%")["capacity"][0]["decision"] == "review"
    assert "--new-priors" in run.error(f"{line} --new-priors bd=10%")


def test_other_periods_can_be_named(run, new):
    assert sum(reviews(run.table(f"predict m.json new.csv {CAP} --period year"))) == 12
    watched = run.json(f"monitor m.json new.csv --target class {CAP} --period year")
    assert watched["decision_shares"]["review"] == pytest.approx(12 / 200)
    assert "measured with the capacity review=12 in each month" in " ".join(watched["lacks"])
    assert "only say where --capacity is kept" in run.error("predict m.json new.csv --time day")
    assert "no such column" in run.error(f"predict m.json new.csv {CAP} --time week")


def test_rows_without_times_are_one_period(run, new):
    new.drop("day").write_csv("bare.csv")
    result = run(f"predict m.json bare.csv {CAP}")
    assert "share the places of one" in result.stderr
    assert (pl.read_csv(result.stdout_bytes)["decision"] == "review").sum() == 12


def test_a_batch_is_far_past_a_count_only_for_as_many_periods_as_it_spans(run, new, monkeypatch):
    monkeypatch.setattr("costhull.data.formats._parquet.BATCH_CELLS", 200)
    wanted = (run.table("predict m.json new.csv")["decision"] == "review").sum()
    run(f"{FIT} {MONTHLY} --capacity review={wanted // 2} --out m.json")
    model = costhull.load("m.json")
    for months, is_past in ((2, False), (1, True)):
        dated(new, months).write_parquet("batch.parquet")
        assert ("far past" in run("predict m.json batch.parquet").stderr) == is_past
        assert (run.json("monitor m.json batch.parquet")["capacity"] is not None) == is_past
        with warnings.catch_warnings(record=True, action="always") as caught:
            model.predict(dated(new, months))
        assert any("rows in each month" in str(x.message) for x in caught) == is_past


def test_a_count_for_each_fold_is_remembered_as_its_share(run, new):
    said = run(f"{FIT} --time day {CAP} --out folds.json --json")
    share = 24 / run.json(f"{FIT} --time day")["n_measured"]
    assert f"--capacity review={100 * share:.3g}%" in said.stderr
    command = run.json("monitor folds.json new.csv")["command"]
    assert sum(reviews(run.table(shlex.split(command)[1:]))) == int(200 * share)


def test_models_of_different_periods_are_compared_only_in_named_ones(run, new):
    run(f"{FIT} --time day --period week {CAP} --out weekly.json")
    line = f"compare m.json weekly.json new.csv --target class {CAP} --draws 100"
    assert "Give --time and --period" in run.error(line)
    run(f"{line} {MONTHLY}")


def test_a_count_is_of_cases_in_monitor_too(run, new):
    counted = new.with_columns(n=1 + pl.int_range(pl.len()) % 4)
    counted.write_csv("counted.csv")
    counted[np.repeat(np.arange(len(new)), counted["n"])].write_csv("repeated.csv")
    found = run.json(f"monitor m.json counted.csv --target class --count n {CAP}")
    assert found["decision_shares"]["review"] == pytest.approx(24 / 500)
    assert found["n_rows"] == 200
    repeated = run.json(f"monitor m.json repeated.csv --target class {CAP}")
    assert found["mean_cost"] == pytest.approx(repeated["mean_cost"])


def test_a_damaged_period_in_a_model_file_is_refused(run, new):
    Path("m.json").write_text(Path("m.json").read_text().replace('"month"', '"moon"'))
    assert "period" in run.error("predict m.json new.csv")


@pytest.mark.parametrize(
    "limits",
    [
        "--constraint 'share(review) <= 10%'",
        "--constraint 'share(review) <= 10%' --priors bad=20%",
        "--constraint 'total(amount -> review) <= 3 per 1'",
        "--constraint 'share(bad) <= 15%' --capacity review=10%",
        "--constraint 'share(review) <= 10%' --time day",
        "--capacity review=12 --time day --period month",
    ],
)
def test_compare_measures_savings_against_what_evaluate_does(run, loans, limits):
    dated(loans, 3).write_csv("old.csv")
    options = f"{FIT.removeprefix('fit')} {limits}" + " --ignore day" * ("--time" not in limits)
    summary = run.json(f"fit {options}")
    compared = run.json(f"compare {options} --model tree --draws 100")
    results = {x["name"]: x for x in compared["models"]}
    assert results[compared["baseline"]]["kind"] == summary["baselines"][0]["kind"]
    assert results[compared["baseline"]]["mean_cost"] == pytest.approx(summary["baseline_cost"])
    assert results["tree"]["savings"] == pytest.approx(summary["savings"])


def test_explaining_decides_each_batch_once(run, model, monkeypatch):
    from costhull.model import Fitted

    sizes, decide = [], Fitted.decide

    def counting(*arguments, **more):
        sizes.append(len((made := decide(*arguments, **more)).index))
        return made

    monkeypatch.setattr(Fitted, "decide", counting)
    run("predict model.json new.csv --explain --capacity review=3")
    assert sizes.count(200) == 1
