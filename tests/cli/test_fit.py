import gzip
import re
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from support import plain_tree, shared, shows

import costhull
from costhull.evaluation import summary_text

FIT = "fit loans.csv --target class --costs costs.csv"
QUICK = f"{FIT} --smoothing 10 --folds 2"


def in_python(loans, fit=(), cv=2, **params):
    params = {"smoothing": 10, "random_state": 0} | params
    model = plain_tree(costhull.read_costs("costs.csv"), **params)
    return costhull.evaluate(model, loans.drop("class"), loans["class"], cv=cv, **dict(fit))


def test_it_reports_what_evaluate_does_and_saves_that_model(run, loans):
    document = run.json(f"{FIT} --folds 2 --out model.json")
    summary = in_python(loans, cv=2, smoothing="auto", effort="auto")
    assert document == summary.to_dict()
    assert document["classes"] == dict(loans["class"].value_counts().rows())
    assert (
        document["n_rules"] == len(document["rules"]) == costhull.load("model.json").get_n_leaves()
    )
    assert document["baseline_cost"] == pytest.approx(0.6 + 0.1 * (loans["class"] == "bad").mean())
    text = str(summary).replace("CostBlendClassifier", "--model blend")
    assert run(f"{FIT} --folds 2 --details").stdout.split()[-60:] == text.split()[-60:]


def test_the_seed_is_fixed_unless_given(run, loans):
    assert run.json(QUICK) == run.json(f"{QUICK} --jobs 2") != run.json(f"{QUICK} --seed 1")


def test_every_way_of_giving_the_table_and_costs_agrees(run, loans):
    expected, rest = run.json(QUICK), "--target class --smoothing 10 --folds 2"
    Path("t.csv.gz").write_bytes(gzip.compress(Path("loans.csv").read_bytes()))
    loans.write_parquet("t.parquet")
    Path("eu.csv").write_bytes(loans.write_csv(separator=";", decimal_comma=True).encode("utf-16"))
    for table in ("t.csv.gz", "t.parquet", "eu.csv --delimiter semicolon --decimal comma"):
        assert run.json(f"fit {table} --costs costs.csv {rest}") == expected
    cells = "--cost good bad -2 --cost bad good -8 --cost good review -.6 --cost bad review -.7"
    assert run.json(f"fit loans.csv {cells} --benefits {rest}") == expected
    piped = run(f"fit - --costs costs.csv {rest}", stdin=Path("loans.csv").read_bytes())
    assert piped.stdout.split("\n\n")[1:] == run(QUICK).stdout.split("\n\n")[1:]


@pytest.mark.parametrize("order", [("good", "bad"), ("bad", "good")])
def test_the_order_of_a_cost_file_does_not_matter(run, order):
    Path("t.csv").write_text("x,y\n" + "1,good\n" * 7 + "1,bad\n" * 3)
    cost = {("bad", "good"): 5, ("good", "bad"): 1}
    rows = [",".join([a, *(str(cost.get((a, d), 0)) for d in order[::-1])]) for a in order]
    Path("c.csv").write_text("\n".join(["actual\\predicted," + ",".join(order[::-1]), *rows]))
    document = run.json("fit t.csv --target y --costs c.csv")
    assert (document["rules"][0]["decision"], document["mean_cost"]) == ("bad", pytest.approx(0.7))


def test_classes_that_look_like_missing_values(run):
    Path("t.csv").write_text("x,y\n" + "1,None\n2,NA\n3,Mild\n" * 40)
    Path("c.csv").write_text("actual\\predicted,None,NA,Mild\nNone,0,1,1\nNA,2,0,2\nMild,3,3,0\n")
    document = run.json("fit t.csv --target y --costs c.csv")
    assert (document["classes"], document["mean_cost"]) == ({"Mild": 40, "NA": 40, "None": 40}, 0)


@pytest.mark.parametrize(
    ("flags", "params"),
    [
        ("--max-rules 3", {"max_rules": 3}),
        ("--min-saving 0.02", {"min_saving": 0.02}),
        ("--max-depth 2 --min-leaf 40", {"max_depth": 2, "min_samples_leaf": 40}),
        ("--criterion gini --split-penalty 0", {"criterion": "gini", "split_penalty": 0}),
        ("--smoothing laplace", {"smoothing": "laplace"}),
        ("--effort high --smoothing auto", {"effort": "high", "smoothing": "auto"}),
        ("--priors bad=5%", {"priors": {"bad": 0.05}}),
        ("--priors bad=.2,good=.8", {"priors": {"bad": 0.2, "good": 0.8}}),
        ("--constraint 'share(review)<=20%'", {"constraints": ["share(review) <= 20%"]}),
    ],
)
@pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")
def test_flags_reach_the_model(run, loans, flags, params):
    assert run.json(f"{QUICK} {flags}") == in_python(loans, **params).to_dict()


def test_new_costs_relabel_the_same_fit(run, loans):
    Path("other.csv").write_text("actual\\predicted,good,bad\ngood,0,5\nbad,2,0\n")
    run(f"{FIT} --folds 2 --out first.json")
    run(f"{FIT} --folds 2 --new-costs other.csv --new-priors bad=60% --out second.json")
    other = costhull.read_costs("other.csv")
    expected = costhull.load("first.json").with_costs(other, priors={"bad": 0.6})
    assert str(costhull.load("second.json").rules()) == str(expected.rules())
    assert "other.csv" in run.error(f"{FIT} --new-costs other.csv --out other.csv")
    saved = "compare first.json new.csv --target class --new-costs other.csv"
    assert "give --costs and --priors" in run.error(saved)


def test_a_forest(run, loans):
    document = run.json(f"{QUICK} --model forest --trees 5 --out model.json")
    assert (document["n_rules"], costhull.load("model.json").n_estimators) == (None, 5)
    assert "rule" not in run.table("predict model.json new.csv").columns


def test_a_blend(run, loans):
    document = run.json(f"{FIT} --model blend --folds 2 --out model.json")
    assert document["members"] == costhull.load("model.json").members_
    evaluate = "evaluate model.json loans.csv --target class"
    assert "The blend's members: " in run(f"{evaluate} --details").stdout
    assert "members" not in run(evaluate).stdout
    assert "Probabilities" in run.table("predict model.json new.csv --explain")["why"][0]


@pytest.mark.parametrize("flag", ["ignore", "weight", "count", "group", "time", "baseline"])
def test_a_column_with_another_part_is_used_for_it_and_not_learnt(run, loans, flag):
    numbers = np.random.default_rng(0).integers(1, 60 if flag in ("group", "time") else 4, 300)
    extra = np.where(numbers > 1, "good", "review") if flag == "baseline" else numbers
    extra = np.char.add("g", extra.astype(str)) if flag == "group" else extra
    loans.with_columns(extra=extra).write_csv("loans.csv")
    arguments = {
        "weight": {"sample_weight": numbers},
        "count": {"sample_weight": numbers, "counts": True},
        "group": {"groups": extra},
        "time": {"groups": extra},
        "baseline": {"baseline": extra},
    }
    cv = costhull.TimeFolds(2) if flag == "time" else 2
    document = run.json(f"{QUICK} --{flag} extra")
    expected = in_python(loans, arguments.get(flag, {}), cv).to_dict()
    assert document | {"warnings": []} == expected | {"warnings": []}


def test_a_test_file(run, loans):
    document = run.json(f"{QUICK} --test new.csv --out model.json")
    new, model = costhull.read_table("new.csv").frame, costhull.load("model.json")
    assert (document["method"], document["n_rows"], document["n_measured"]) == ("test", 300, 200)
    assert document["savings"] == pytest.approx(model.score(new, new["class"]))


def test_priors_estimated_from_unlabelled_rows(run, loans):
    rare = pl.concat([loans.filter(pl.col("class") == "good")] * 4 + [loans])
    rare.drop("class").write_csv("rare.csv")
    priors = run.json(f"{QUICK} --priors-from rare.csv")["priors"]
    assert priors["bad"] == pytest.approx((rare["class"] == "bad").mean(), abs=0.05)


def test_a_file_s_own_target_weights_and_class_order(run):
    rows = "1,yes,{3}\n2,no,{2}\n" * 20
    Path("t.arff").write_text(
        f"@relation r\n@attribute x real\n@attribute y {{yes,no}}\n@data\n{rows}"
    )
    document = run.json("fit t.arff --costs '[0 7; 1 0]'")
    assert (document["classes"], document["costs"]["yes"]["no"]) == ({"no": 20, "yes": 20}, 7)
    assert document["class_results"][1]["share"] == pytest.approx(0.6)


def test_rows_without_a_target_are_counted_aloud(run, loans):
    with Path("loans.csv").open("a") as file:
        file.write("1,north,3,\n" * 2)
    result = run(QUICK)
    assert "left out 2 of 302 rows" in result.stderr
    assert "Read 300 rows" in result.stdout


def test_labels_never_reach_the_terminal_as_control_characters(run, loans):
    evil = "[red]\x1b[2J\nx"
    frame = loans.with_columns(pl.col("class", "region").replace({"bad": evil, "south": evil}))
    frame.rename({"debt": evil}).write_csv("t.csv")
    costs = ["--cost", evil, "good", "5", "--cost", "good", evil, "1"]
    text = run(["fit", "t.csv", "--target", "class", *costs]).stdout
    assert "[red]\\x1b[2J\\nx" in text
    assert "\x1b" not in text
    assert "\nx" not in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit loans.csv --target class", "The costs are needed"),
        ("fit loans.csv --costs costs.csv", "--target"),
        ("fit nowhere.csv --target class --costs costs.csv", "nowhere.csv"),
        ("fit loans.csv --target klass --costs costs.csv", "'klass'"),
        ("fit loans.csv --target region --costs costs.csv", "no row for the class '007'"),
        ("fit empty.csv --target class --costs costs.csv", "no rows"),
        ("fit one.csv --target class --costs costs.csv", "only one class"),
        ("fit inf.csv --target class --costs costs.csv", "infinit"),
        (f"{FIT} --cost bad good lots", "'lots' is neither a number nor a column"),
        (f"{FIT} --cost bad good amount --ignore amount", "another option leaves out"),
        (f"{FIT} --ignore nothing", "'nothing'"),
        (f"{FIT} --ignore class", "--target and by --ignore"),
        (f"{FIT} --ignore debt --ignore region --ignore amount", "no column is left"),
        (f"{FIT} --weight debt", "not negative"),
        (f"{FIT} --weight region", "'region'"),
        (f"{FIT} --weight amount --count amount", "cannot be used together"),
        (f"{FIT} --group region --time debt", "cannot be used together"),
        (f"{FIT} --time region", "needs numbers or dates"),
        (f"{FIT} --time when", "no such column"),
        (f"{FIT} --baseline region", "no column for the decision"),
        (f"{FIT} --baseline class", "--target and by --baseline"),
        (f"{FIT} --priors bad=0.5,good=0.2", "sum to 1"),
        (f"{FIT} --priors bad=5", "from 0 to 1"),
        (f"{FIT} --priors 5%", "CLASS=SHARE"),
        (f"{FIT} --constraint 'recall>95'", "not a constraint"),
        (f"{FIT} --constraint 'recall(bad)>=90%' --constraint 'share(bad)<=5%'", "reach"),
        (f"{FIT} --model forest --max-rules 3", "--max-rules does not apply"),
        (f"{FIT} --smoothing lots", "smoothing"),
        (f"{FIT} --jobs 0", "--jobs"),
        (f"{FIT} --test nowhere.csv", "nowhere.csv"),
        (f"{FIT} --test costs.csv", "'class'"),
    ],
)
def test_bad_input_gets_a_message_and_harms_no_output(run, loans, line, message):
    loans.head(0).write_csv("empty.csv")
    loans.filter(pl.col("class") == "bad").write_csv("one.csv")
    loans.with_columns(pl.col("debt") / (pl.col("amount") - 7)).write_csv("inf.csv")
    Path("model.json").write_text("earlier")
    assert message in run.error(f"{line} --out model.json")
    assert Path("model.json").read_text() == "earlier"


@pytest.mark.parametrize("out", ["loans.csv", "./costs.csv", "no/such/model.json", "."])
def test_the_output_is_checked_before_the_table_is_read(run, loans, out):
    before = [Path(name).read_bytes() for name in ("loans.csv", "costs.csv")]
    assert "klass" not in run.error(f"fit loans.csv --target klass --costs costs.csv --out {out}")
    assert [Path(name).read_bytes() for name in ("loans.csv", "costs.csv")] == before


def test_the_credit_job(run, monkeypatch):
    """The example in the docs: per-row costs, a cap, priors and today's policy, all at once."""
    table = pl.read_csv(shared("data/tables/german_credit.csv.gz"))
    amount, bad = table["credit_amount"].to_numpy(), (table["class"] == "bad").to_numpy()
    refused = ((table["checking_status"] == "<0") & (table["duration"] > 24)).to_numpy()
    table.with_columns(today=np.where(refused, "bad", "good")).write_csv("credit.csv")
    page = (Path(__file__).parents[2] / "docs/credit-example.md").read_text(encoding="utf-8")
    Path("costs.csv").write_text(re.search(r"```text\n(actual.*?)```", page, re.S)[1])
    command = re.search(r"```sh\ncosthull (fit.*?)\n```", page, re.S)[1]
    printing = Mock(wraps=summary_text)
    monkeypatch.setattr("costhull.evaluation.summary_text", printing)
    output = run(command.replace("\\\n", " ")).stdout
    assert shows(re.search(r"```text\n(\.\.\..*?)```", page, re.S)[1], output), output
    document = printing.call_args.args[0].to_dict()
    lost_by_bad, lost_by_good = (0.5 * amount * ~refused)[bad], (0.05 * amount * refused)[~bad]
    today = 0.05 * lost_by_bad.mean() + 0.95 * lost_by_good.mean()
    assert document["baseline_cost"] == pytest.approx(today)
    assert document["priors"] == pytest.approx({"bad": 0.05, "good": 0.95})
    assert document["savings"] > 0.05
    (cap,) = document["constraints"]
    assert cap["share_interval"][0] < 0.1
    assert min(cap["share"], cap["price"]) > 0.02
    decided = run.table("predict model.json credit.csv --capacity review=10%")
    assert (decided["decision"] == "review").sum() == 100


def test_a_monotone_column(run, loans):
    run(f"{QUICK} --monotone debt=good --out model.json")
    rows = loans[[0] * 3].with_columns(debt=pl.Series([-2.0, 0, 2]))
    assert np.diff(costhull.load("model.json").predict_proba(rows)[:, 0]).max() <= 0
    assert "--monotone names 'region', whose categories" in run.error(
        f"{QUICK} --monotone region=bad"
    )
    assert "Write COLUMN=CLASS" in run.error(f"{QUICK} --monotone debt")
