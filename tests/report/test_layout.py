"""Every page on a phone and on paper: nothing is cut off, overprinted or silently left out."""

import base64
import re
from pathlib import Path

import numpy as np
import pytest
from support import plain_tree

import costhull
from costhull import CostMatrix, evaluate
from costhull.evaluation.diagnostics import Outcomes
from costhull.report._rules import LIMITS
from costhull.report._views import roc_views
from tests.report.test_live_costs import ENTER

FAULTS, FIGURE_FAULTS = (
    Path(__file__).with_name(x).read_text("utf-8") for x in ("layout.js", "figure.js")
)
LONG = "a_very_long_name_without_any_space_in_it_" * 2
# A4 less its margins is 673 pixels wide.
MEDIA = {"screen": 360, "print": 673}
UNFOLD = "document.querySelectorAll('.fold > details').forEach((x) => (x.open = true))"


def table_and_costs(rows, n_classes):
    classes = [
        f"{letter}_{LONG}" if at % 2 else letter for at, letter in enumerate("abcdefghijklmnopqrs")
    ]
    X, y = rows(400, classes[:n_classes])
    X = X.rename(columns={"debt": LONG}).replace({"region": {"south": LONG}})
    cells = np.resize([150000, 1250000.25, 70000], (n_classes, n_classes + 1))
    cells *= 1 - np.eye(*cells.shape)
    return X, y, CostMatrix(cells, classes[:n_classes], [*classes[:n_classes], "ask an expert"])


def show_on(page, medium):
    page.set_viewport_size({"width": MEDIA[medium], "height": 700})
    page.emulate_media(media=medium)
    page.evaluate(f"dispatchEvent(new Event('{'before' if medium == 'print' else 'after'}print'))")


def check(page, views=("",)):
    page.evaluate(UNFOLD)
    for medium in MEDIA:
        show_on(page, medium)
        for view in views:
            page.evaluate("id => document.getElementById(id)?.click()", view)
            assert not (faults := page.evaluate(FAULTS)), f"{medium} {view}: {faults}"


@pytest.mark.parametrize("n_classes", [2, 5, 19])
def test_a_summary(visit, rows, no_figures, n_classes):
    X, y, costs = table_and_costs(rows, n_classes)
    model = plain_tree(costs, smoothing=5, max_depth=4)
    page = visit(evaluate(model, X, y, cv=2, by="region"), X=X, title=LONG)
    check(page)
    page.evaluate(ENTER, [["cost-0-1", "-123456789012.5"], ["cost-1-0", "9"], ["share-0", "20"]])
    check(page, ("as-list", "as-table", "as-tree"))
    assert page.inner_text("#edited-on-paper").startswith("With your edits")


@pytest.mark.parametrize("n_classes", [2, 5, 19])
def test_periods_a_budget_a_comparison_and_a_checkup(visit, rows, no_figures, n_classes):
    X, y, costs = table_and_costs(rows, n_classes)
    model = plain_tree(costs, smoothing=5, max_depth=3).fit(X, y)
    weeks = np.datetime64("2024-01-01") + np.arange(len(y)) // 140 * 7
    caps = {costs.classes[1]: 0.2}
    check(visit(evaluate(model, X, y, cv="prefit", time=weeks, capacity=caps, volume=10**6)))
    check(visit(costhull.monitor(model, X, y, time=weeks)))
    right, labels = np.eye(*costs.values.shape), (costs.classes, costs.decisions)
    counts = {x: costhull.Confusion(right * n + 2, *labels) for x, n in ((LONG, 50), ("b", 20))}
    page = visit(costhull.compare(counts, costs=costs, n_draws=100))
    page.evaluate(ENTER, [["cost-0-1", "150000..2500000"]])
    check(page)


@pytest.mark.parametrize("n_classes", [2, 5, 19])
def test_the_figure_of_mistakes(visit, rows, tmp_path, n_classes):
    X, y, costs = table_and_costs(rows, n_classes)
    summary = evaluate(plain_tree(costs, smoothing=5, max_depth=4), X, y, cv=2)
    (view,) = roc_views(Outcomes.of(summary))
    (tmp_path / "figure.svg").write_bytes(base64.b64decode(view.source.partition(",")[2]))
    assert visit(tmp_path / "figure.svg").evaluate(FIGURE_FAULTS) == []


def test_a_search_and_constraints(visit, rows, no_figures):
    X, y, costs = table_and_costs(rows, 2)
    model = plain_tree(costs, smoothing=5, max_depth=2)
    check(visit(costhull.TrainingCostSearchCV(model, costs, cv=2).fit(X, y)))
    model.set_params(constraints=[f"recall({costs.classes[1]}) >= 90%"])
    check(visit(evaluate(model, X, y, cv=2), javascript=False))


def test_the_check_sees_each_kind_of_fault(visit, tmp_path):
    (tmp_path / "bad.html").write_text(
        '<main><div class="scroll" style="width: 2em; overflow: auto">1250000</div>'
        '<p style="width: 2em; overflow-wrap: anywhere">7654321</p>'
        '<p style="height: 0">one</p><p style="margin-top: -1em">two</p></main>'
    )
    faults = visit(tmp_path / "bad.html").evaluate(FAULTS)
    assert {"cut off: 1250000", "broken: 7654321", "overprinted: one / two"} <= set(faults)
    (tmp_path / "bad.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="99"><text x="9" y="20">one</text>'
        '<text x="9" y="20" transform="rotate(10)">two</text><text x="90" y="60">three</text></svg>'
    )
    faults = visit(tmp_path / "bad.svg").evaluate(FIGURE_FAULTS)
    assert faults == ["overprinted: one / two", "cut off: three"]


def test_a_phone_reaches_every_cell_of_a_large_matrix(visit):
    page = visit(costhull.compare({"a": np.eye(8) * 9 + 1}, costs=1 - np.eye(8), n_draws=100))
    show_on(page, "screen")
    page.select_option("#picker select", index=5)
    shown = page.locator("#matrix input:visible").evaluate_all("all => all.map((x) => x.name)")
    assert shown == [*(f"cost-5-{at}" for at in range(8)), "share-5"]


def accounted_for(text, pattern):
    return sum(int(x) for x in re.findall(pattern, text))


@pytest.mark.parametrize(("n_classes", "state"), [(2, "no script"), (5, "edited"), (19, "fitted")])
def test_every_rule_is_shown_or_counted(visit, rows, no_figures, monkeypatch, n_classes, state):
    monkeypatch.setitem(LIMITS, "listed", 3)
    monkeypatch.setitem(LIMITS, "rules", 8)
    X, y = rows(600, [f"class {at}" for at in range(n_classes)])
    model = plain_tree(smoothing=1, split_penalty=0, min_samples_leaf=8).fit(X, y)
    summary = evaluate(model, X, y, cv="prefit")
    page, total = visit(summary, javascript=state != "no script"), summary.n_rules
    if state == "edited":
        page.evaluate(ENTER, [["cost-0-1", "1.5"]])
        total = int(page.inner_text("#live-rules data"))
    assert total > 8

    def seen(view):
        page.evaluate("id => document.getElementById(id).click()", f"as-{view}")
        return page.inner_text(f"#{view}-view")

    for medium in MEDIA:
        show_on(page, medium)
        text = seen("list")
        named = sum(len(x.split(",")) for x in re.findall(r"rules? (\d+(?:, \d+)*)", text))
        assert named + accounted_for(text, r"(\d+) (?:more )?rules?\b") == total
        assert re.search(rf"These are the .*\b8 .*of {total} rules", seen("table"))
        assert page.locator("#rule-table tbody tr:visible").count() == 8
        seen("tree")
        ends = "#tree li > div, #tree details:not([open]) > summary"
        if medium == "print" and state == "no script":
            ends = "#tree li > div"
        text = "\n".join(page.locator(ends).locator("visible=true").all_inner_texts())
        assert len(re.findall(r"rule \d+", text)) + accounted_for(text, r"(\d+) rules") == total
