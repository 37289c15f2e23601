from pathlib import Path

import pytest

import costhull


def test_it_prints_what_the_function_returns(run, model):
    for to in ("sql", "python", "dot", "csv", "markdown"):
        assert run(f"export model.json --to {to}").stdout == costhull.export(model, to)


def test_other_costs_and_shares_go_to_a_file_whose_ending_gives_the_format(run, model):
    run("export model.json --dialect duckdb --cost bad good 1 --priors bad=10% --out rules.sql")
    costs = model.costs_.to_dict()
    costs["bad"]["good"] = 1
    expected = costhull.export(
        model.with_costs(costs, priors={"bad": 0.1}), "sql", dialect="duckdb"
    )
    assert Path("rules.sql").read_text() == expected
    assert expected != costhull.export(model, "sql", dialect="duckdb")


def test_bad_input(run, model):
    assert "--to sql" in run.error("export model.json")
    assert "is an input" in run.error("export model.json --costs costs.csv --out costs.csv")
    assert "not a costhull model" in run.error("export loans.csv --to sql")


def test_predict_explains_each_row_by_its_rule(run, model):
    rows = run.table("predict model.json new.csv --explain")
    costs = model.costs_
    expected = rows.select("p_bad", "p_good").to_numpy() @ costs.values
    second = [costs.decisions.index(label) for label in rows["runner_up"]]
    assert rows["runner_up_cost"].to_list() == pytest.approx(expected[range(len(rows)), second])
    assert (rows["runner_up"] != rows["decision"]).all()
    assert all(why.startswith(f"Rule {rule}") for why, rule in rows.select("why", "rule").rows())
