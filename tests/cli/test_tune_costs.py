from pathlib import Path

import polars as pl
import pytest

import costhull

COMMAND = "tune-costs loans.csv --target class --smoothing none"
RATIO = "--cost bad good 4 --cost good bad 1"


def test_the_text_names_the_choice_that_the_json_holds(run, loans):
    # Smoothing this strong pulls every leaf towards the root, which bolder costs make up for.
    command = f"tune-costs loans.csv --target class --smoothing 1000 {RATIO}"
    result = run.json(command)
    text = " ".join(run(command).stdout.split())
    assert result["changed"]
    assert result["default"]["training_costs"] == "1:4"
    assert result["chosen"]["saved"] > result["chosen"]["standard_error"]
    assert result["default"]["weights"] is None
    weights = [x["weights"] for x in result["candidates"]]
    assert weights == [x["weights"] for x in result["table"]["rows"]]
    assert {round(x["bad"] / x["good"], 9) for x in weights if x} == {2, 4}
    assert f"Train with {result['chosen']['training_costs']} " in text
    assert "deciding 'bad' when it is 'good' costs x" in text
    assert "Keep the true costs" in run(f"{command} --margin 100").stdout


def test_the_saved_model_decides_as_chosen_and_is_priced_by_the_true_costs(run, loans):
    run(f"{COMMAND} --costs costs.csv --margin 0 --priors bad=10% --out model.json")
    costs = costhull.read_costs("costs.csv")
    tree = costhull.CostTreeClassifier(smoothing="none")
    search = costhull.TrainingCostSearchCV(tree, costs, priors={"bad": 0.1}, margin=0)
    search.set_params(random_state=0).fit(loans.drop("class"), loans["class"])
    assert search.best_index_ != search.default_index_
    new = pl.read_csv("new.csv")
    decided = search.predict(new)
    assert run.table("predict model.json new.csv")["decision"].to_list() == decided.tolist()
    assert run.json("evaluate model.json new.csv --target class")["mean_cost"] == pytest.approx(
        costhull.mean_cost(new["class"], decided, costs, priors={"bad": 0.1})
    )


def test_the_papers_protocol_and_its_table(run, loans):
    result = run.json(f"{COMMAND} {RATIO} --paper --table-out table.csv --report page.html")
    table = pl.read_csv("table.csv")
    assert result["chosen"]["training_costs"] in Path("page.html").read_text(encoding="utf-8")
    assert (result["n_folds"], table.shape) == (None, (19, 20))
    expected = [x["mean_cost"] for x in result["candidates"]]
    assert table["evaluated 1:4"].to_list() == pytest.approx(expected)


def test_listed_ratios_and_folds_by_time(run, loans):
    result = run.json(f"{COMMAND} {RATIO} --ratios 1:8,2:1 --time amount --folds 3")
    assert [x["training_costs"] for x in result["candidates"]] == ["1:8", "1:4", "2:1"]
    assert result["n_folds"] == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "The costs are needed"),
        ("--costs costs.csv --paper", "two classes and no other decision"),
        (f"{RATIO} --ratios 4", "not a cost ratio"),
        (f"{RATIO} --paper --folds 3", "takes no --folds"),
        (f"{RATIO} --out loans.csv", "loans.csv"),
    ],
)
def test_bad_input(run, loans, flags, message):
    before = Path("loans.csv").read_bytes()
    assert message in run.error(f"{COMMAND} {flags}")
    assert Path("loans.csv").read_bytes() == before


def test_a_formula_is_not_called_a_ratio(run, loans):
    costs = "--cost bad good 0.2*amount --cost good bad 1"
    found = run.json(f"tune-costs loans.csv --target class {costs} --effort normal --folds 2")
    assert {"true costs", "bad × 2"} <= {x["training_costs"] for x in found["candidates"]}
