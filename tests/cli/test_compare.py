from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from support import plain_tree

import costhull

COSTS = {"bad": {"good": 5}, "good": {"bad": 1}}
FLAGS = "--cost bad good 5 --cost good bad 1 --draws 100"
GRID = """model,actual,good,bad
bold,good,700,300
bold,bad,10,90
shy,good,980,20
shy,bad,50,50
poor,good,800,200
poor,bad,45,55
"""


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def costs_of(document):
    return {model["name"]: model["mean_cost"] for model in document["models"]}


@pytest.fixture
def scored(run):
    rng = np.random.default_rng(0)
    p = rng.beta(0.5, 1, 600).round(4)
    y = np.where(rng.random(600) < p, "bad", "good")
    columns = {
        "y": y,
        "forest:bad": p,
        "net_p_good": (1 - p**2).round(4),
        "net_p_bad": (p**2).round(4),
        "clerk": np.where(p > 0.5, "bad", "good"),
    }
    pl.DataFrame(columns).write_csv("scores.csv")
    return pl.DataFrame(columns)


def test_confusion_matrices_in_either_layout(run):
    write("grid.csv", GRID)
    long = pl.read_csv("grid.csv").unpivot(
        index=["model", "actual"], variable_name="predicted", value_name="count"
    )
    long.write_csv("long.csv")
    document = run.json(f"compare grid.csv {FLAGS}")
    assert costs_of(document) == pytest.approx(
        {
            "shy": 270 / 1100,
            "bold": 350 / 1100,
            "poor": 425 / 1100,
            "best single decision": 500 / 1100,
        }
    )
    assert costs_of(run.json(f"compare long.csv {FLAGS}")) == costs_of(document)
    pl.read_csv("grid.csv").with_columns(note=pl.lit("seen")).write_csv("noted.csv")
    assert costs_of(run.json(f"compare noted.csv {FLAGS}")) == costs_of(document)
    assert document["hull"]["positive"] == "bad"
    assert (document["best"], document["hull"]["discarded"]) == ("shy", ["poor"])
    mixture = document["hull"]["certificates"][2]["mixture"]
    assert {part["name"] for part in mixture} == {"bold", "shy"}
    text = run(f"compare grid.csv {FLAGS}").stdout
    assert "Drop 'poor': a random mix of" in text
    assert "Use 'shy'" in text


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("c.csv", "actual\\predicted,good,bad\ngood,0,1\nbad,2..8,0\n", ""),
        ("c.csv", "predicted\\actual;good;bad\ngood;0; 2 .. 8\nbad;1,0;0\n", ""),
        ("c.csv", "actual,predicted,benefit\ngood,bad,-1\nbad,good,-8..-2\n", "--benefits"),
        ("c.json", '{"good": {"bad": 1}, "bad": {"good": "2..8"}}', ""),
        ("c.csv", "actual\\predicted,good,bad\ngood,0,1\nbad,9,0\n", "--cost bad good 2..8"),
    ],
)
def test_ranges_in_costs(run, name, text, flags):
    write("grid.csv", GRID)
    write(name, text)
    document = run.json(f"compare grid.csv --costs {name} {flags} --priors bad=5%..20% --draws 100")
    assert document["uncertainty"]["cost_ranges"] == [
        {"actual": "bad", "decision": "good", "range": [2, 8]}
    ]
    assert document["uncertainty"]["prior_ranges"] == {"bad": [0.05, 0.2]}
    assert document["costs"] == {"bad": {"bad": 0, "good": 4}, "good": {"bad": 1, "good": 0}}
    assert document["priors"]["bad"] == pytest.approx(0.1)


def test_a_table_of_probabilities_and_decisions(run, scored):
    document = run.json(f"compare scores.csv --target y {FLAGS} --cost-factor 2")
    decided = {
        "forest": np.where(scored["forest:bad"] > 1 / 6, "bad", "good"),
        "net": np.where(scored["net_p_bad"] > 1 / 6, "bad", "good"),
        "clerk": scored["clerk"],
    }
    for name, made in decided.items():
        assert costs_of(document)[name] == pytest.approx(
            costhull.mean_cost(scored["y"], made, COSTS)
        )
    auc = roc_auc_score(scored["y"] == "bad", scored["forest:bad"])
    assert document["models"][0]["hand_till"] == pytest.approx(auc)
    assert document["remade"]["leader"] == "forest"
    assert document == run.json(f"compare scores.csv --target y {FLAGS} --cost-factor 2")


def test_other_shares_need_those_that_the_probabilities_were_learnt_on(run, scored):
    line = f"compare scores.csv --target y {FLAGS} --priors bad=5%"
    assert "(--training-priors), or neither" in run.error(line)
    scored.select("y", p_bad="forest:bad").write_csv("one.csv")
    shares = "--priors bad=5% --training-priors bad=50%"
    evaluated = run.json(
        f"evaluate one.csv --target y --cost bad good 5 --cost good bad 1 {shares}"
    )
    document = run.json(f"{line} --training-priors bad=50% --baseline clerk")
    assert costs_of(document)["forest"] == pytest.approx(evaluated["mean_cost"])
    assert document["baseline"] == "clerk"


def test_scores_must_say_which_class_they_are_for(run, scored):
    scored.select("y", risk="forest:bad").write_csv("risk.csv")
    assert "Give --positive" in run.error(f"compare risk.csv --target y {FLAGS}")
    named = costs_of(run.json(f"compare scores.csv --target y {FLAGS}"))["forest"]
    assert (
        costs_of(run.json(f"compare risk.csv --target y {FLAGS} --positive bad"))["risk"] == named
    )


def test_saved_models_show_what_the_tree_costs(run):
    rng = np.random.default_rng(0)
    X = pl.DataFrame(rng.normal(size=(1600, 6)), schema=list("abcdef"))
    y = pl.Series("y", np.where(X.sum_horizontal() > 1, "bad", "good"))
    models = {
        "tree": plain_tree(COSTS, smoothing=10, max_rules=4),
        "forest": costhull.CostForestClassifier(COSTS, n_estimators=20, random_state=0),
        "cover": costhull.CoverClassifier(plain_tree(smoothing=10), COSTS, n_estimators=2, cv=2),
    }
    for name, model in models.items():
        costhull.save(model.fit(X[:800], y[:800]), f"{name}.json")
    X.with_columns(y, today=pl.lit("good"))[800:].write_csv("new.csv")
    line = (
        "compare tree.json forest.json cover.json new.csv --target y --baseline today --draws 100"
    )
    found = costs_of(run.json(line))
    for name, model in models.items():
        assert found[name] == pytest.approx(
            costhull.mean_cost(y[800:], model.predict(X[800:]), COSTS)
        )
    assert found["today"] == pytest.approx(5 * (y[800:] == "bad").mean())
    document = run.json(line)
    results = {model["name"]: model for model in document["models"]}
    evaluated = run.json("evaluate tree.json new.csv --target y --baseline today")
    assert (document["baseline"], results["today"]["kind"]) == ("today", "current")
    assert results["tree"]["savings"] == pytest.approx(evaluated["savings"])
    assert (document["n_rows"], document["classes"]) == (800, evaluated["classes"])
    assert "The tree 'cover', of" in run(line).stdout
    assert "The tree 'tree', of" in run(line.replace(" cover.json", "")).stdout
    assert "Warning" not in run("predict cover.json new.csv").stderr
    costhull.save(models["tree"].with_costs(None), "plain.json")
    assert "different costs" in run.error("compare tree.json plain.json new.csv --target y")


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (GRID + "shy,bad,1,1\n", "", "line 8: 'shy', 'bad' is given twice"),
        (GRID.replace("980", "-3"), "", "line 4: 'good' needs a count"),
        (GRID.replace("980", ""), "", "line 4: 'good' needs a count"),
        (GRID.replace("poor,bad,45,55\n", ""), "", "'poor' has no rows of the class 'bad'"),
        (GRID.replace("good,bad\n", "good,bda\n"), "", "no column for the decision 'bda'"),
        ("model,actual,predicted\na,good,good\n", "", "has no counts"),
        (GRID, "--priors bad=1..x", "Write one range a class"),
        (GRID, "t.csv", "takes one table"),
        ("y,a\ngood,good\nbad,\nbad,bad\n", "--target y", "line 3: 'a' is missing"),
        ("y,a\ngood,good\nbad,maybe\n", "--target y", "line 3: 'a' is 'maybe'"),
        ("y,a:bad\ngood,0.2\nbad,7\n", "--target y", "'a': The probability of 'bad' is 7"),
        ("y,a\ngood,good\nbad,bad\n", "", "--target"),
    ],
)
def test_bad_files(run, text, flags, message):
    write("t.csv", text)
    assert message in run.error(f"compare t.csv {flags} {FLAGS}")


@pytest.mark.parametrize("more", ["", "--time amount", "--count amount --priors bad=10%"])
def test_models_are_cross_validated_as_fit_does(run, loans, more):
    rest = f"loans.csv --target class --costs costs.csv --folds 2 {more}"
    models = "--model tree:max-rules=3 --model forest --effort normal --trees 3"
    found = {x["name"]: x["mean_cost"] for x in run.json(f"compare {rest} {models}")["models"]}
    tree = run.json(f"fit {rest} --max-rules 3 --effort normal")
    assert found["tree:max-rules=3"] == pytest.approx(tree["mean_cost"])
    forest = run.json(f"fit {rest} --model forest --trees 3")
    assert found["forest"] == pytest.approx(forest["mean_cost"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model bush", "Use 'tree', 'forest', 'blend'"),
        ("--model tree --model tree", "twice"),
        ("--model tree:rules=4", "'max-rules'"),
        ("--model tree:max-rules=few", "must be a whole number"),
        ("--model forest:max-rules=4", "--max-rules does not apply"),
        ("--model forest --max-rules 4", "--max-rules applies to none"),
        ("--folds 3", "Add --model"),
        ("new.csv --model tree", "one table"),
    ],
)
def test_bad_models_to_cross_validate(run, loans, options, message):
    assert message in run.error(f"compare loans.csv --target class --costs costs.csv {options}")
