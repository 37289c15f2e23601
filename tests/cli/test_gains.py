"""Costs that are given as gains are spoken of as profit, with the user's signs."""

import re
from pathlib import Path

import pytest

import costhull
from costhull import CostMatrix

GAINS = {"good": {"good": 3, "bad": 0}, "bad": {"good": -7, "bad": 0}}
CELLS = "--cost good good 3 --cost good bad 0 --cost bad good -7 --benefits"
NEGATED = "--cost good good -3 --cost good bad 0 --cost bad good 7"
OF_COSTS = re.compile(r"(?i)(?<![-_/])\b(costs?|cheap\w*|dear\w*|sav(es?|ings?))\b(?![-_])")


def test_the_matrix_holds_costs_and_shows_gains():
    gains = CostMatrix(GAINS, benefits=True)
    assert gains["bad", "good"] == 7
    assert gains.as_given().to_dict() == GAINS
    assert "loses 7" in str(gains)
    again = [CostMatrix(gains), CostMatrix(gains, benefits=True), gains.match(["bad", "good"])]
    assert all(x.benefits and x == gains for x in [*again, eval(repr(gains))])


@pytest.mark.parametrize("form", ["csv", "long"])
@pytest.mark.parametrize("flag", [True, False])
def test_a_written_file_says_that_it_holds_gains(tmp_path, form, flag):
    gains, path = CostMatrix(GAINS, benefits=True), tmp_path / "gains.csv"
    costhull.write_costs(gains, path, format=form)
    assert "-7" in path.read_text()
    read = costhull.read_costs(path, benefits=flag)
    assert (read, read.benefits) == (gains, True)


def test_a_saved_model_speaks_of_profit(run, loans):
    fit = "fit loans.csv --target class --effort normal"
    cost = run.json(f"{fit} {NEGATED}")["mean_cost"]
    fitted = run(f"{fit} {CELLS} --out m.json").stdout
    assert float(re.search(r"This tree +(\S+)", fitted)[1]) == pytest.approx(-cost, rel=0.05)
    assert '"benefits":[[0.0,-7.0],[0.0,3.0]]' in Path("m.json").read_text()
    for text in (fitted, run("evaluate m.json loans.csv --target class").stdout):
        assert "expected profit" in text or "Profit per row" in text
        assert not OF_COSTS.findall(text)
    decided = run.table("predict m.json new.csv")
    assert decided["expected_profit"].max() == -decided["expected_cost"].min() > 0
    assert not OF_COSTS.findall(run(f"costs explain {CELLS}").stdout)


def test_a_cell_of_a_model_with_gains_is_a_gain_only_with_the_flag(run, loans):
    run(f"fit loans.csv --target class --effort normal {CELLS} --out m.json")
    change = "evaluate m.json loans.csv --target class --cost bad good"
    for cell in ("-9 --benefits", "9"):
        assert run.json(f"{change} {cell}")["costs"]["bad"]["good"] == 9
    assert "add --benefits" in run(f"{change} 9").stderr


@pytest.mark.parametrize(
    "command",
    ["fit", "compare --model tree --model tree:max-depth=1 --cost-factor 2", "tune-costs"],
)
def test_text_and_page_never_speak_of_costs(run, loans, monkeypatch, command):
    monkeypatch.setattr("costhull.plots.Display.svg", lambda self: b"")
    rest = "loans.csv --target class --effort normal --smoothing 5 --folds 2 --report r.html"
    text = run(f"{command} {rest} {CELLS}").stdout
    page = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", Path("r.html").read_text("utf-8"))
    assert not OF_COSTS.findall(f"{text} {page}".replace("--out saves", ""))
    assert 'value="-7"' in Path("r.html").read_text("utf-8")


def test_a_rows_explanation_gives_profits(run, loans):
    run(f"fit loans.csv --target class --model forest --trees 3 --folds 2 {CELLS} --out m.json")
    row = run.table("predict m.json new.csv --explain").filter(decision="good").row(0, named=True)
    said = float(re.search(r"Expected profits: good ([\d.]+),", row["why"])[1])
    assert said == pytest.approx(3 * row["p_good"] - 7 * row["p_bad"], rel=1e-3)


def test_a_rule_that_weighs_two_amounts_gives_their_gains(run, loans):
    gains = {"good": {"good": "2 * amount", "bad": 0}, "bad": {"good": "-8 * debt", "bad": 0}}
    model = costhull.CostTreeClassifier(
        CostMatrix(gains, benefits=True), effort="normal", max_depth=0
    )
    (rule,) = model.fit(loans.drop("class"), loans["class"]).rules()
    assert rule.then.startswith("the most profitable of")
    per_amount = float(re.search(r"\+ ([\d.]+) \* amount", rule.then)[1])
    assert per_amount == pytest.approx(2 * rule.proba["good"], rel=1e-3)
