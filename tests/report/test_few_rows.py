"""A page gives no figure for fewer than five rows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from report.test_live_costs import TWO, enter, holds, reprice
from support import plain_tree

import costhull
from costhull import CostMatrix, evaluate
from costhull.evaluation import with_groups
from costhull.evaluation.diagnostics import Outcomes, reliability

pytestmark = pytest.mark.usefixtures("no_figures")

COSTS = CostMatrix([[0, 3], [1, 0]], TWO)


def page_of(summary, folder, **options):
    costhull.write_report(summary, folder / "report.html", **options)
    text = (folder / "report.html").read_text(encoding="utf-8")
    data = re.search(r'id="data">(.*?)</script>', text)
    return text, data and json.loads(data[1])


def grown(**params):
    return plain_tree(COSTS, split_penalty=0, smoothing=3, **params)


@pytest.mark.parametrize("visits", [3, 6])
def test_c7_two_rules_on_a_number_name_no_patient(visits, tmp_path):
    rng, n = np.random.default_rng(0), 200 * visits
    X = pd.DataFrame({"x": rng.normal(size=n), "patient": [f"Pat{i % 200:03}" for i in range(n)]})
    y = np.where(3 * X["x"] + rng.normal(size=n) > 1, "bad", "good")
    summary = evaluate(grown(max_rules=2), X, y, cv=2)
    assert (1 in summary.model.tree_.used_features) == (visits > 4)
    assert "Pat" not in page_of(summary, tmp_path, X=X)[0] + summary._repr_html_()
    costhull.save(summary.model, tmp_path / "model.json")
    assert ("Pat" in (tmp_path / "model.json").read_text()) == (visits > 4)


@pytest.mark.parametrize("params", [{}, {"max_rules": 30}, {"min_samples_leaf": 5}])
def test_c7_no_leaf_of_the_data_has_under_five_rows(rows, params, tmp_path):
    summary = evaluate(grown(**params), *rows(600), cv=3)
    assert summary.model.tree_.rows.min() == params.get("min_samples_leaf", 1)
    data = page_of(summary, tmp_path)[1]
    assert all(size == -1 or size >= 5 for size in data["tree"]["sizes"])
    for tree in [data["tree"], *data["held"]["trees"]]:
        figures = [x for x in [*tree["leaves"], *tree["pools"].values()] if isinstance(x, list)]
        assert min(map(sum, figures)) > 4.999
    counts = data["held"]["counts"]
    sums = np.bincount(np.cumsum(counts[::2]) // 2, counts[1::2])
    assert sums[sums > 0].min() >= 5
    assert sums.sum() == 600


@pytest.mark.parametrize("javascript", [False, True])
def test_c7_a_small_rule_is_listed_without_figures(visit, rows, javascript):
    X, y = rows(300)
    summary = evaluate(grown(), X, y, cv=2, sample_weight=np.where(X["amount"] % 7, 1, 30))
    sizes = np.bincount(summary.model.rule_numbers(X))
    assert any(rule.rows > 5 > sizes[rule.number] for rule in summary.rules)
    page = visit(summary, javascript=javascript)
    shown = page.locator("#rule-table tbody tr").evaluate_all(
        "(rows, parts) => rows.map((row) => parts.map((x) => row.querySelector(x).textContent))",
        ["th", ".when", ".then", ".rows", ".mix", ".cost", ".cost + td"],
    )
    by_number = {rule.number: rule for rule in summary.rules}
    assert len(shown) == len(by_number)
    for number, when, decision, size, *figures in shown:
        assert (when, decision) == (by_number[int(number)].when, by_number[int(number)].decision)
        assert (size == "under 5") == (not any(figures)) == (sizes[int(number)] < 5)
    for line in page.locator("#tree li > div").all_text_contents():
        assert ("under 5 rows" in line) == (sizes[int(line.split()[-1])] < 5)
    assert "shown without figures" in page.text_content("#privacy")


@pytest.mark.parametrize("params", [{}, {"max_rules": 8, "min_samples_leaf": 5}])
def test_where_an_edit_divides_a_group_the_page_gives_close_bounds(visit, rows, params):
    X, y = rows(2000)
    summary = evaluate(grown(**params), X, y, cv=2)
    page, bounded = visit(summary), []
    for miss in (0.7, 1.3, 2, 7):
        costs = CostMatrix([[0, miss], [1, 0]], TWO)
        exact, bounds = reprice(summary, X, y, costs, None)[0], enter(page, costs)["bounds"]
        assert holds(bounds["live-cost"], exact)
        assert bounds["live-cost"] == pytest.approx([exact] * 2, 0.08)
        bounded.append(" to " in "".join(page.locator("#result data").all_inner_texts()))
        assert page.is_visible("#bounded") == bounded[-1]
        counted = page.locator("#outcome-table td:is(.number, [colspan])").all_inner_texts()
        assert sum(int(re.sub(r"\D", "", x)) for x in counted) == 2000
    assert any(bounded)


@pytest.mark.parametrize("params", [{"max_rules": 8}, {"min_saving": 0.001}])
def test_rules_that_are_chosen_among_small_branches_get_no_cost(visit, rows, params):
    page = visit(evaluate(grown(**params), *rows(300), cv=2))
    assert list(enter(page, CostMatrix([[0, 90], [1, 0]], TWO))["live"]) == ["live-kept"]
    assert "branches of under 5 rows" in page.inner_text("#meaning")
    assert page.is_visible("#inexact" if "max_rules" in params else "#rules .as-fitted")
    assert "better" not in page.inner_text("#edited")


def test_c7_groups_and_bands_count_rows_and_not_weight(rows):
    X, y = rows(200)
    by = np.array(["lone"] * 2 + ["a"] * 50 + ["b"] * 148)
    weights = np.where(by == "lone", 100, 1)
    outcomes = Outcomes.of(evaluate(grown(), X, y, cv=2, sample_weight=weights))
    assert [x.name for x in with_groups(outcomes.summary, by).groups] == [
        "a (with 1 small group)",
        "b",
    ]
    # Twenty rows weigh at least this much, and so do twenty beside a heavy one.
    shares = reliability(outcomes)[0].shares * weights.sum()
    assert (shares.round() % 99 >= 20).all()


def test_c7_a_lone_mistake_does_not_show_its_amount(tmp_path):
    X = pd.DataFrame({"x": np.arange(100) % 2, "amount": 10.0})
    y = np.array(TWO, dtype=object)[X["x"]]
    y[1], X.loc[1, "amount"] = "bad", 12
    model = plain_tree({"bad": {"good": "amount"}, "good": {"bad": 10}}, max_depth=1)
    text = page_of(evaluate(model.fit(X, y), X, y, cv="prefit"), tmp_path)[0]
    table = text[text.index('id="source-table"') :].partition("</table>")[0]
    assert "Not shown: 1 outcome of under 5 rows" in table
    assert "0.12" not in table


def test_c7_copies_of_a_row_are_one_person(rows):
    X, y = rows(200)
    again = np.append(np.arange(200), np.repeat(np.arange(20), 9))
    X = X.assign(noise=np.random.default_rng(0).random(200)).iloc[again]
    summary = evaluate(grown(), X, y[again], cv=2)
    by = np.where(again == 0, "lone", np.where(again % 2, "odd", "even"))
    assert "lone" not in [x.name for x in with_groups(summary, by).groups]
    people = np.bincount(summary.model.rule_numbers(X[:200]))
    assert [rule.few for rule in summary.rules] == list(people[1:] < 5)
