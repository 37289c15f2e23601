from pathlib import Path

import polars as pl
import pytest
from support import shared


def test_methods_on_ones_own_table(run, loans):
    text = run("study methods loans.csv --target class --quick --out one").stdout
    summary, runs = pl.read_csv("one/summary.csv"), pl.read_csv("one/runs.csv")
    assert len(summary) == 14 * 3 * 2
    cost = runs.filter(scheme="40EX", pruned=False, method="C45 WI")["cost"].mean()
    assert f"{cost:.4f}" in next(line for line in text.splitlines() if "  C45 WI " in line)
    assert Path("one/methods_50ES.png").read_bytes().startswith(b"\x89PNG")


def test_training_costs_on_ones_own_table(run, loans):
    result = run("study training-costs loans.csv --target region --positive 007 --quick --out one")
    assert "The positive class is '007'" in result.stderr
    strategies = pl.read_csv("one/strategies.csv")
    assert (strategies["omniscient"] <= strategies["identified"]).all()
    assert (strategies["omniscient"] < strategies["default"]).any()
    counts = pl.read_csv("one/confusions.csv").filter(split=1, learner="C4.5", ratio="1:1")
    assert (counts["fn"] + counts["tp"]).sum() == int(0.6 * (loans["region"] == "007").sum())
    saved = strategies.filter(learner="C4.5")["identified_saving"].mean()
    assert f"loans.csv {saved:.1f} ±" in " ".join(result.stdout.split())
    assert pl.read_csv("one/learners.csv")["change_percent"].null_count() == 0
    assert len(list(Path("one").glob("*.png"))) == 4


def test_the_quick_form_on_the_papers_tables(run):
    run(["study", "methods", "--quick", "--data", shared("data/tables")])
    summary = pl.read_csv("study-methods/summary.csv").filter(scheme="40EX", pruned=False)
    assert summary["table"].n_unique() == 4
    assert summary.filter(table="car", method="C45 MAJORITY")["accuracy"].item() > 0.85


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("methods --data nowhere", "not a folder"),
        ("methods --data .", "has no monks2_train.csv"),
        ("methods loans.csv --target class --data .", "not both"),
        ("methods --target class", "need a TABLE"),
        ("methods loans.csv --target class --out costs.csv", "costs.csv"),
        ("methods loans.csv --target class --jobs 0", "--jobs is 0"),
        ("training-costs --positive bad", "a table of your own"),
        (
            "training-costs loans.csv --target class --positive ugly",
            "has the classes 'bad', 'good'",
        ),
        ("training-costs loans.csv --target amount", "three parts need 5"),
    ],
)
def test_bad_input(run, loans, line, message):
    assert message in run.error(f"study {line}")
