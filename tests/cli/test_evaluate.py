from pathlib import Path

import polars as pl
import pytest

import costhull

EVALUATE = "evaluate model.json new.csv --target class"


def test_it_measures_the_saved_model(run, model):
    new = costhull.read_table("new.csv").frame
    summary = costhull.evaluate(model, new, new["class"], cv="prefit")
    assert run.json(EVALUATE) == summary.to_dict()
    assert run(EVALUATE).stdout.endswith(str(summary).rsplit("\n\n", 1)[1] + "\n")


def test_other_costs_decide_and_price(run, model):
    new, costs = costhull.read_table("new.csv").frame, {"good": {"bad": 1}, "bad": {"good": 3}}
    costhull.write_costs(costs, "other.csv")
    decisions = model.with_costs(costs, priors={"bad": 0.2}).predict(new)
    expected = costhull.mean_cost(
        new["class"], decisions, costs, priors={"bad": 0.2}, sample_weight=new["amount"]
    )
    for flag in ("--weight", "--count"):
        document = run.json(f"{EVALUATE} --costs other.csv --priors bad=20% {flag} amount")
        assert document["mean_cost"] == pytest.approx(expected)


def test_probabilities_measure_as_the_model_that_gave_them(run, model):
    run("predict model.json new.csv --out scored.csv")
    pl.read_csv("scored.csv").select(bad="p_bad", good="p_good").write_csv("p.csv")
    expected = run.json(EVALUATE) | {"n_rules": None, "rules": None}
    assert run.json("evaluate scored.csv --target class --costs costs.csv") == expected
    assert run.json("evaluate p.csv new.csv --target class --costs costs.csv") == expected
    itself = run.json("evaluate scored.csv --target class --costs costs.csv --baseline decision")
    assert (itself["savings"], itself["baseline_cost"]) == (0, expected["mean_cost"])


def test_the_training_rows_get_a_warning(run, model):
    assert "flatter" in run("evaluate model.json loans.csv --target class").stderr
    assert "flatter" not in run(EVALUATE).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("debt,region,amount,class\n", "no rows"),
        ("debt,region,amount,class\n1,north,2,\n", "'class' is empty in every row"),
        ("debt,region,amount,class\n1,north,2,ugly\n", "no row for the class 'ugly'"),
        ("debt,region,class\n1,north,bad\n", "lacks the column 'amount'"),
        ("debt,region,amount\n1,north,2\n", "'class'"),
    ],
)
def test_bad_rows_get_a_message(run, model, text, message):
    Path("new.csv").write_text(text)
    error = run.error(EVALUATE)
    assert message in error
    assert "new.csv" in error


def test_weka_costs_follow_the_order_that_the_table_declares(run):
    rows = "".join(f"{x},{'yes' if x % 3 else 'no'}\n" for x in range(30))
    Path("t.arff").write_text(
        f"@relation t\n@attribute x real\n@attribute y {{yes,no}}\n@data\n{rows}"
    )
    run("fit t.arff --cost yes no 1 --cost no yes 1 --effort normal --out m.json")
    wanted = {"yes": {"yes": 0, "no": 1}, "no": {"yes": 70, "no": 0}}
    assert run.json("evaluate m.json t.arff --costs '[0 1; 70 0]'")["costs"] == wanted
    assert set(run.table("predict m.json t.arff --costs '[0 1; 70 0]'")["decision"]) == {"no"}
    run("compare m.json t.arff --costs '[0 1; 70 0]'")


def test_c31_predicts_own_output_can_be_reported_on(run, model):
    run("predict model.json new.csv --out decided.csv")
    document = run.json("evaluate decided.csv --target class --costs costs.csv --report r.html")
    assert document["mean_cost"] == pytest.approx(run.json(EVALUATE)["mean_cost"])
    assert Path("r.html").exists()


def test_c31_a_saved_policy_takes_a_file_of_scores(run, model):
    run("predict model.json new.csv --out scores.csv")
    scores = pl.read_csv("scores.csv")["p_bad", "class"]
    scores.write_csv("scores.csv")
    policy = costhull.MinimumCostClassifier(None, model.costs_).fit(scores, scores["class"])
    costhull.save(policy, "policy.json")
    decisions = policy.predict(scores)
    assert run.table("predict policy.json scores.csv")["decision"].to_list() == list(decisions)
    document = run.json("evaluate policy.json scores.csv --target class --report r.html")
    expected = costhull.mean_cost(scores["class"], decisions, model.costs_)
    assert document["mean_cost"] == pytest.approx(expected)
