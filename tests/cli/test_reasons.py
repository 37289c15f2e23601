"""`predict --explain`."""

import json
from pathlib import Path

import polars as pl
import pytest

import costhull


@pytest.mark.parametrize("kind", ["--effort normal", "--model forest --trees 5"])
def test_the_command_gives_what_python_does(run, loans, kind):
    run(f"fit loans.csv --target class --costs costs.csv {kind} --out model.json")
    flags = "--explain --toward good --fixed region --wording debt 'your debt'"
    found = run.table(f"predict model.json new.csv {flags}")
    rows = pl.read_csv("new.csv")
    options = {"toward": "good", "fixed": "region", "wording": {"debt": "your debt"}}
    expected = costhull.load("model.json").explain(rows, **options)
    assert found.select(expected.columns).equals(expected)
    changes = [json.loads(text or "{}") for text in found["changes"]]
    changed = [row | change for row, change in zip(rows.to_dicts(), changes, strict=True)]
    pl.DataFrame(changed, rows.schema).write_csv("changed.csv")
    after = run.table("predict model.json changed.csv")["decision"]
    assert after.to_list() == found["would_decide"].fill_null(found["decision"]).to_list()
    assert found["would_change"].str.contains("good if your debt were").sum() > 20


def test_units_are_written_as_the_table_has_them(run):
    rows = [
        f"{at % 20}%,${at % 7}00,{'bad' if at % 20 > 9 and at % 7 > 2 else 'ok'}"
        for at in range(280)
    ]
    Path("t.csv").write_text("\n".join(["rate,debt,class", *rows]))
    run("fit t.csv --target class --cost bad ok 2 --cost ok bad 1 --effort normal --out m.json")
    found = run.table("predict m.json t.csv --explain --fixed debt").row(13, named=True)
    reasons = {found["reason_1"], found["reason_2"]}
    assert reasons == {"rate is 13%, which is above 9.5%", "debt is $600, which is above $250"}
    assert found["would_change"] == "the decision would be ok if rate were 9% instead of 13%"


def test_mistakes_name_their_flags(run, loans):
    run("fit loans.csv --target class --costs costs.csv --effort normal --out model.json")
    line = "predict model.json new.csv"
    assert "--fixed names 'age'" in run.error(f"{line} --explain --fixed age")
    assert "--toward is 'yes'" in run.error(f"{line} --explain --toward yes")
    assert "--wording names 'age'" in run.error(f"{line} --explain --wording age years")
    assert "give --explain too" in run.error(f"{line} --fixed debt")
