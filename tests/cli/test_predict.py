from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import plain_tree

import costhull
from costhull.jobs import _files

DEARER_REVIEW = {"good": {"bad": 2, "review": 0.6}, "bad": {"good": 8, "review": 4}}


def new_rows():
    return costhull.read_table("new.csv").frame


def test_it_keeps_the_input_and_adds_the_model_s_answer(run, model):
    lines = run("predict model.json new.csv").stdout.splitlines()
    assert [line.rsplit(",", 5)[0] for line in lines] == Path("new.csv").read_text().splitlines()
    out, answer = run.table("predict model.json new.csv"), model.decide(new_rows())
    assert out.columns[4:] == ["decision", "expected_cost", "rule", "p_bad", "p_good"]
    assert out["decision"].to_list() == model.predict(new_rows()).tolist()
    np.testing.assert_allclose(out["expected_cost"], answer.expected_costs.min(axis=1))
    np.testing.assert_array_equal(out["p_bad", "p_good"], answer.proba)
    assert [model.rules()[n - 1].decision for n in out["rule"]] == out["decision"].to_list()


def test_the_model_s_types_apply_whatever_the_file_looks_like(run, model):
    Path("few.csv").write_text("note,amount,region,debt\n$1.50,3,007,0.50\n,,east,n/a\n")
    X = pl.DataFrame({"debt": [0.5, None], "region": ["007", "east"], "amount": [3, None]})
    lines = run("predict model.json few.csv").stdout.splitlines()
    assert lines[1].startswith("$1.50,3,007,0.50,")
    assert [float(line.split(",")[-1]) for line in lines[1:]] == [*model.predict_proba(X)[:, 1]]


@pytest.mark.parametrize(
    ("flags", "costs", "priors"),
    [
        ("--costs other.csv", {"good": {"bad": 3}, "bad": {"good": "amount"}}, None),
        ("--cost bad review 4", DEARER_REVIEW, None),
        ("--priors bad=2%", None, {"bad": 0.02}),
    ],
)
def test_other_costs_and_shares_need_no_refit(run, model, flags, costs, priors):
    Path("other.csv").write_text("actual,predicted,cost\ngood,bad,3\nbad,good,amount\n")
    expected = model.with_costs(costs or model.costs, priors=priors).predict(new_rows()).tolist()
    assert run.table(f"predict model.json new.csv {flags}")["decision"].to_list() == expected
    assert expected != model.predict(new_rows()).tolist()


@pytest.fixture
def small_batches(monkeypatch):
    def read_batches(*arguments, **options):
        whole = costhull.read_table(*arguments, infer=False, **options)
        for start in range(0, len(whole.frame), 30):
            rows = slice(start, start + 30)
            yield replace(
                whole,
                frame=whole.frame[rows],
                lines=whole.lines[rows],
                _written=lambda rows=rows: whole.written()[rows],
            )

    return lambda: monkeypatch.setattr(_files, "read_batches", read_batches)


def test_batches_change_nothing(run, model, small_batches):
    frame = new_rows()
    pl.DataFrame({"p_bad": model.predict_proba(frame)[:, 0]}).write_csv("p.csv")
    unlabelled = pl.int_range(200).is_between(50, 95)
    frame.with_columns(pl.when(~unlabelled).then(pl.col("class"))).write_csv("new.csv")
    lines = [
        "predict model.json new.csv",
        "predict model.json new.csv --capacity review=7",
        "predict p.csv new.csv --costs costs.csv",
        "evaluate model.json new.csv --target class --group amount",
        "evaluate p.csv new.csv --costs costs.csv --target class --weight amount",
    ]
    whole = [(result.stdout, result.stderr) for result in map(run, lines)]
    small_batches()
    assert [(result.stdout, result.stderr) for result in map(run, lines)] == whole
    assert "left out 46 of 200 rows" in whole[-1][1]


def test_a_fault_in_a_late_batch_leaves_the_output_as_it_was(run, loans, small_batches):
    small_batches()
    Path("p.csv").write_text("p_bad\n" + "0.5\n" * 70 + "1.5\n")
    Path("out.csv").write_text("earlier")
    error = run.error("predict p.csv --costs costs.csv --out out.csv")
    assert "from line 62 on" in error
    assert "data row 11" in error
    assert Path("out.csv").read_text() == "earlier"


def test_capacity_goes_to_the_rows_that_gain_most(run, model):
    out = run.table("predict model.json new.csv --capacity review=10%")
    expected = model.decide(new_rows()).expected_costs
    gain, reviewed = expected[:, :2].min(axis=1) - expected[:, 2], out["decision"] == "review"
    assert reviewed.sum() == 20
    assert gain[reviewed].min() >= gain[~reviewed].max() > 0


def test_no_input_column_is_overwritten(run, model):
    run("predict model.json new.csv --out once.parquet")
    assert "--prefix" in run.error("predict model.json once.parquet")
    twice = run.table("predict model.json once.parquet --prefix new_")
    assert twice["decision"].equals(twice["new_decision"])


def test_a_table_without_rows_gives_a_header(run, model):
    Path("none.csv").write_text("debt,region,amount\n")
    assert run.table("predict model.json none.csv").shape == (0, 8)


def test_a_model_fitted_on_an_array_with_numbers_for_classes(run):
    model = plain_tree([[0, 1], [5, 0]]).fit([[0, 1], [0, 2]] * 20, [0, 1] * 20)
    costhull.save(model, "saved")
    Path("t.csv").write_text("x1,x0,y\n2,0,1\n1,0,0\n")
    assert run.table("predict saved t.csv")["decision"].to_list() == [1, 0]
    assert run.json("evaluate saved t.csv --target y")["savings"] == 1


def test_another_model_s_probabilities(run):
    Path("p.csv").write_text("id,p_1\na,0.08\nb,0.10\nc,0.9\n")
    costs = "--cost 0 1 1 --cost 1 0 10"
    out = run.table(f"predict p.csv {costs}")
    assert out.columns == ["id", "p_1", "decision", "expected_cost"]
    assert out["decision"].to_list() == [0, 1, 1]
    assert run.table(f"predict - {costs}", stdin=Path("p.csv").read_bytes()).equals(out)
    shifted = run.table(f"predict p.csv {costs} --training-priors 1=50% --priors 1=10% --prefix x_")
    assert shifted["x_p_1"][2] == pytest.approx(0.5)
    assert shifted["x_decision"].to_list() == [0, 0, 1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model.json", "Name the table"),
        ("model.json costs.csv", "lacks the column"),
        ("model.json retyped.csv", "'debt'"),
        ("damaged.json new.csv", "damaged.json"),
        ("nowhere new.csv", "nowhere"),
        ("model.json new.csv --capacity 10%", "DECISION=CAP"),
        ("model.json new.csv --capacity audit=10%", "'audit'"),
        ("model.json new.csv --training-priors bad=.5", "a model knows them"),
        ("model.json new.csv --priors bad=.5 --priors-from new.csv", "Choose one"),
        ("new.csv", "those need costs"),
        ("new.csv --costs costs.csv", "a column for each of the classes"),
        ("p.csv --costs costs.csv --priors bad=.1", "--training-priors"),
        ("p.csv new.csv --costs costs.csv", "the same rows"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(run, model, line, message):
    Path("retyped.csv").write_text("debt,region,amount\nhigh,north,3\n")
    Path("damaged.json").write_text(Path("model.json").read_text()[:300])
    Path("p.csv").write_text("p_bad\n0.5\n")
    assert message in run.error(f"predict {line} --out out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("out", ["new.csv", "model.json"])
def test_an_input_is_never_the_output(run, model, out):
    assert "is an input" in run.error(f"predict model.json new.csv --out {out}")


@pytest.mark.parametrize("command", ["predict", "evaluate --target class"])
def test_files_that_are_paired_must_agree_in_a_shared_column(run, loans, small_batches, command):
    small_batches()
    ids = [*range(70)]
    shared = {"on": ["2025-01-31"] * 70, "ok": [True] * 70, "gap": ["NA"] * 70}
    pl.DataFrame({"id": ids, "class": ["good", "bad"] * 35} | shared).write_csv("t.csv")
    shared = {"on": ["31/01/2025 00:00"] * 70, "ok": [1.0] * 70, "gap": [None] * 70}
    scores = pl.DataFrame({"ID": [*map(float, ids)], "p_bad": [0.5] * 70} | shared)
    scores.write_csv("p.csv")
    line = f"{command} p.csv t.csv --costs costs.csv"
    run(line)
    scores[[*ids[:65], 66, 65, *ids[67:]]].write_csv("p.csv")
    assert "'id', but it is '65' in line 67 of the first and '66.0'" in run(line, status=2).stderr


def test_a_misspelt_decision_gets_a_suggestion(run, model):
    assert "mean 'review'?" in run.error("predict model.json new.csv --cost bad reveiw 0.1")
    run("predict model.json new.csv --cost bad review2 0.1 --cost good review2 3")
