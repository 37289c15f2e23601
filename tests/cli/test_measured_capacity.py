"""A model that was measured under a capacity says so wherever it is used without."""

import shlex
import warnings

import pytest

import costhull

FIT = "fit loans.csv --target class --costs costs.csv --effort normal --max-depth 2 --folds 2"


def flat(text):
    return " ".join(text.split())


@pytest.mark.parametrize("cap", ["5%", "15"])
def test_every_command_names_it(run, loans, cap):
    fit = run(f"{FIT} --capacity review={cap} --out m.json")
    assert "These rules do not keep the capacity" in flat(fit.stdout)
    remedy = f"--capacity review={cap}"
    wanted = (costhull.load("m.json")._fitted.predict(loans) == "review").sum()
    said = flat(run("predict m.json loans.csv").stderr)
    assert f"{wanted} of 300 rows got 'review', far past the capacity" in said
    assert remedy in said
    assert remedy in flat(run("predict m.json loans.csv --cost bad good 9").stderr)
    assert "far past" not in run("predict m.json loans.csv --capacity review=50%").stderr
    said = flat(run("export m.json --to sql").stderr)
    assert "The capacity is not in the export" in said
    assert remedy in said
    found = run.json("monitor m.json loans.csv --target class")
    assert (found["verdict"], "under a capacity" in found["reasons"][-1]) == ("adjust", True)
    assert (run.table(shlex.split(found["command"])[1:])["decision"] == "review").sum() == 15
    found = run.json(f"monitor m.json loans.csv --target class {remedy}")
    assert (found["verdict"], found["promise"]) == ("keep", "folds")


def test_python_names_it_even_after_other_costs_and_another_file(run, loans):
    run(f"{FIT} --capacity review=5% --out m.json")
    model = costhull.load("m.json")
    costhull.save(model.with_costs(model.costs_), "other.json")
    model = costhull.load("other.json")
    assert "room for 'review' on 5% of the rows" in str(model.rules())
    for method in (model.predict, model.decide, model.explain):
        with pytest.warns(costhull.CostHullWarning, match="give decide capacity={'review': '5%'}"):
            method(loans)
    with warnings.catch_warnings(action="error"):
        model.decide(loans, capacity={"review": 0.05})
        model.with_costs({"bad": {"good": 8}, "good": {"bad": 2}}).predict(loans)


def test_a_capacity_that_is_not_reached_changes_nothing(run, loans):
    run(f"{FIT} --capacity review=99% --out m.json")
    assert "far past" not in run("predict m.json loans.csv").stderr
    assert run.json("monitor m.json loans.csv")["verdict"] == "keep"
