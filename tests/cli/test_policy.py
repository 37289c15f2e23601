"""A policy from a table of another model's scores, through every command."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

FIT = (
    "fit scores.csv --target class --model policy --cost bad good '0.1 * amount' --cost good bad 1"
)
CAP = "total(amount -> good) <= 9,000 per 1,000"


@pytest.fixture
def scores(run):
    rng = np.random.default_rng(0)
    chance, amount = rng.beta(0.7, 2, 1200), rng.integers(1, 50, 1200)
    actual = np.where(rng.random(1200) < chance, "bad", "good")
    frame = pl.DataFrame({"pd": chance**2, "amount": amount, "class": actual})
    frame[:700].write_csv("scores.csv")
    frame[700:].write_csv("new.csv")
    return frame[700:]


def test_fit_predict_evaluate_and_export(run, scores):
    fit = f"{FIT} --score bad=pd --constraint '{CAP}' --constraint 'precision(good) >= 85%'"
    said = run(f"{fit} --folds 2 --out policy.json").stdout
    assert "reads the scores in 'pd'. It calibrates them" in said
    decided = run.table("predict policy.json new.csv")["decision"]
    lent = 1000 * (scores["amount"] * (decided == "good")).mean()
    assert 6000 < lent < 10_000
    for command in ("evaluate policy.json new.csv --target class", f"{fit} --test new.csv"):
        assert run.json(command)["constraints"][0]["share"] == pytest.approx(lent)
    run("export policy.json --out policy.py")
    code = {}
    exec(Path("policy.py").read_text(), code)
    assert [code["decide"](row) for row in scores.to_dicts()] == decided.to_list()


def test_it_is_measured_on_rows_that_it_was_not_set_on(run, scores):
    # On its own rows, a cap without a margin is never exceeded, and is all but reached.
    fit = f"{FIT} --score bad=pd --constraint 'share(bad) <= 10%' --confidence 0.5"
    found = [run.json(f"{fit} --folds 2 --seed {seed}") for seed in range(3)]
    assert len({x["constraints"][0]["share"] for x in found}) > 1
    assert found[0]["method"] == "folds"


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("", "need a column for each of the classes"),
        ("--score bad", "Write CLASS=COLUMN"),
        ("--score fraud=pd", "--score names 'fraud', but the classes are"),
        ("--score bad=risk", "read from the column 'risk'"),
        ("--score bad=amount", "Probabilities lie from 0 to 1"),
        ("--score bad=pd --model tree", "--score is for another model's scores"),
        ("--score bad=pd --max-rules 4", "--max-rules does not apply"),
        ("--score bad=pd --constraint 'precision(fraud) >= 50%'", "names the class 'fraud'"),
        ("--score bad=pd --constraint 'total(size -> good) <= 5 per row'", "no such column"),
        (f"--score bad=pd --constraint '{CAP}' --constraint 'recall(good) >= 95%'", "can reach"),
    ],
)
def test_refusals(run, scores, more, message):
    assert message in " ".join(run.error(f"{FIT} {more} --out policy.json").split())
    assert not Path("policy.json").exists()
