"""The page's arithmetic against Python's, in a real browser."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import plain_tree

import costhull
from costhull import CostMatrix, evaluate
from costhull.model import find_rules

pytestmark = pytest.mark.usefixtures("no_figures")

TWO, THREE = ("bad", "good"), ("high", "low", "mid")

ENTER = """entries => {
  for (const [name, value] of entries) {
    const input = document.querySelector(`[name=${name}]`);
    if (input.value === value) continue;
    input.value = value;
    for (const type of ["input", "change"]) input.dispatchEvent(new Event(type));
  }
}"""
READ = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const text = (row, selector) => row.querySelector(selector).textContent;
  const byCell = (read) =>
    Object.fromEntries(all("#result data").map((x) => [x.parentNode.id, read(x)]));
  return {
    rules: all("#rule-table tbody tr").map((row) => [
      Number(text(row, "th")), text(row, ".when"), text(row, ".decision"),
      row.classList.contains("changed"),
    ]),
    cells: all("#rule-table tbody td.number").map((x) => x.dataset.label + x.textContent).join(),
    listed: all("#rule-list :is(h3, .when, .facts, .omitted)").map((x) =>
      x.textContent.replace(x.querySelector(".tag")?.textContent ?? "", "").trim()).join("\\n"),
    refit: Number(document.querySelector("#refit data")?.value ?? 0),
    live: byCell((x) => Number(x.value)),
    bounds: byCell((x) => [Number(x.dataset.low), Number(x.dataset.high)]),
    notes: byCell((x) => x.nextSibling.textContent),
    tables: all("#outcome-table tbody tr, #source-table tbody tr").map((x) => x.textContent.trim()),
    ranking: all("#ranking data").map((x) => [text(x.closest("tr"), "th"), Number(x.value)]),
  };
}"""


def matrix(classes, extra=(), seed=0):
    """Whole numbers make ties; the other draws have gains and a dear diagonal."""
    rng, shape = np.random.default_rng(seed), (len(classes), len(classes) + len(extra))
    cells = rng.integers(1, 4, shape) * (1 - np.eye(*shape))
    if seed % 2:
        cells = (rng.lognormal(size=shape) - 2 * np.eye(*shape) * rng.random()).round(3)
    cells[:, len(classes) :] /= 4
    return CostMatrix(cells, classes, [*classes, *extra])


def coarse(X, y):
    """Leave so few kinds of row that no leaf is small, and a page need pool nothing."""
    return X.assign(debt=(X["debt"] > 0) * 1.0, amount=(X["amount"] > 25) * 30), y


def enter(page, costs, priors=None):
    entries = [[f"cost-{a}-{d}", repr(float(x))] for (a, d), x in np.ndenumerate(costs.values)]
    shares = [[f"share-{a}", f"{100 * x:g}"] for a, x in enumerate(priors or ())]
    page.evaluate(ENTER, entries + shares[:-1])
    return page.evaluate(READ)


def reopen(page):
    """Load the address afresh. A reload could overtake the browser's note of its last change."""
    address = page.evaluate("location.href")
    page.goto("about:blank")
    page.goto(address)


def holds(bounds, value):
    return bounds[0] - 1e-9 <= value <= bounds[1] + 1e-9


def as_printed(listed):
    """Return the page's list of rules in the words of `Rules.as_list`."""
    text = listed.removesuffix(".")
    text = re.sub(
        r"(?m)^(.* rows?) (?:cost (\S+) a row)? (.*)$", r"(\3: \1, expected cost \2)", text
    )
    return text.split()


def reprice(summary, X, y, costs, priors, relabel=True):
    """Price the folds' decisions with the public metrics, which share no code with the page."""
    actual, decided, weights = [], [], []
    for fold in summary.folds:
        model = fold.model.with_costs(costs, priors=priors) if relabel else fold.model
        actual += list(y[fold.rows])
        decided += list(model.predict(X.iloc[fold.rows]))
        weights += list(fold.weights)
    options = {"sample_weight": weights, "priors": priors}
    return [f(actual, decided, costs, **options) for f in (costhull.mean_cost, costhull.savings)]


@pytest.mark.parametrize(
    ("classes", "extra", "params", "n_matrices"),
    [
        (TWO, (), {}, 20),
        (THREE, ("review",), {"smoothing": "none"}, 8),
        (THREE, (), {"smoothing": "laplace", "multiway": True}, 4),
        (THREE, ("review",), {"smoothing": 5, "max_rules": 6}, 8),
        (TWO, ("review",), {"smoothing": 3, "min_saving": 0.01}, 6),
        (TWO, (), {"smoothing": 3, "priors": [0.1, 0.9], "growth_weight": "costs"}, 4),
        (TWO, (), {"effort": "high"}, 4),
    ],
)
def test_decisions_and_cost_equal_pythons(visit, rows, classes, extra, params, n_matrices):
    X, y = coarse(*rows(600, classes))
    model = plain_tree(matrix(classes, extra, 100), random_state=0, **params)
    summary = evaluate(model, X, y, cv=2)
    page, fitted = visit(summary), summary.model.predict(X)
    assert page.locator("#inexact").count() == 0
    regrown = "growth_weight" in params or "effort" in params
    assert ("splits were chosen for the fitted matrix" in page.inner_text("#meaning")) == regrown
    any_changed = False
    for seed in range(n_matrices):
        costs, priors = matrix(classes, extra, seed), params.get("priors")
        if seed >= n_matrices / 2:
            # Small shares, so that the entries never pass 100% on the way.
            shares = np.random.default_rng(seed).integers(5, 45, len(classes) - 1) / 100
            priors = [*shares, 1 - shares.sum()]
        shown = enter(page, costs, priors if seed >= n_matrices / 2 else None)

        other = summary.model.with_costs(costs, priors=priors)
        changed = set(other.rule_numbers(X)[other.predict(X) != fitted])
        expected = [[x.number, x.when, x.decision, x.number in changed] for x in other.rules()]
        assert sorted(shown["rules"]) == expected
        assert shown["refit"] == pytest.approx(find_rules(other).refit_saving, abs=1e-5)
        cost, savings = reprice(summary, X, y, costs, priors)
        assert shown["live"]["live-cost"] == pytest.approx(cost, abs=1e-9)
        assert shown["live"]["live-savings"] == pytest.approx(savings, abs=1e-9)
        assert shown["live"]["live-rules"] == len(expected)
        any_changed |= bool(changed)
    assert any_changed


def test_a_searched_trees_list_and_advice_are_pythons(visit, rows, monkeypatch):
    for module in ("model._rules", "report._counts"):
        monkeypatch.setattr(f"costhull.{module}.WORTH_A_REFIT", 0.01)
    classes = THREE
    X, y = rows(1500, classes)
    X["amount"] //= 10
    X["debt"] = X["debt"].clip(-1, 1).round()
    model = costhull.CostTreeClassifier(
        matrix(classes, ["review"], 100), max_rules=4, random_state=0
    ).fit(X, y)
    page, advised = visit(evaluate(model, X, y, cv="prefit")), []
    assert as_printed(page.evaluate(READ)["listed"]) == model.rules().as_list().split()
    for seed in range(1, 20, 2):
        costs = matrix(classes, ["review"], seed)
        priors = [0.1, *[0.9 / (len(classes) - 1)] * (len(classes) - 1)] if seed > 10 else None
        shown, other = enter(page, costs, priors), model.with_costs(costs, priors=priors)
        assert as_printed(shown["listed"]) == other.rules().as_list().split()
        assert shown["refit"] == pytest.approx(find_rules(other).refit_saving, abs=1e-5)
        advised.append("Fitting again" in page.inner_text("#edited"))
        assert advised[-1] == (shown["refit"] > 0)
    assert not all(advised)
    assert any(advised)


def test_the_list_drops_the_conditions_that_python_drops(visit, rows):
    X, y = rows(1500, THREE)
    model = plain_tree(matrix(THREE, ["review"], 1), smoothing=5, min_samples_leaf=20).fit(X, y)
    page = visit(evaluate(model, X, y, cv="prefit"))
    for seed in (3, 5, 7):
        costs = matrix(THREE, ["review"], seed)
        rules = model.with_costs(costs).rules()
        assert as_printed(enter(page, costs)["listed"]) == rules.as_list().split()
        entries = [x for group in rules.listing().groups for x in group]
        assert any(len(x.box) < len(x.rules[0].conditions) for x in entries)


def test_ties_go_to_the_likeliest_class_and_then_to_the_most_frequent(visit):
    X, y = [[0]] * 30 + [[1]] * 30 + [[2]] * 30, [*"abb"] * 10 + [*"ab"] * 15 + [*"aaaab"] * 6
    X, y = X + [[3]] * 30, y + ["b"] * 30
    model = plain_tree(matrix("ab", ["ask"], 1), smoothing="none").fit(X, y)
    page = visit(evaluate(model, X, y, cv="prefit"))
    for cells, expected in [
        ([[0, 2, 9], [1, 0, 9]], "baab"),
        ([[0, 1, 9], [1, 0, 9]], "bbab"),
        ([[0, 1, 0.5], [1, 0, 0.5]], "bbab"),
        ([[1, 1, 1], [1, 1, 1]], "bbab"),
    ]:
        costs = CostMatrix(cells, [*"ab"], [*"ab", "ask"])
        other = model.with_costs(costs)
        assert "".join(other.predict([[0], [1], [2], [3]])) == expected
        shown = [rule[:3] for rule in sorted(enter(page, costs)["rules"])]
        assert shown == [[rule.number, rule.when, rule.decision] for rule in other.rules()]


def test_a_tree_with_tuned_cut_offs_is_repriced(visit, rows):
    X, y = rows(200)
    model = plain_tree(matrix(TWO), smoothing=10).fit(X, y)
    model._state = model._state.with_policy(
        replace(model._state.policy, scale=np.array([2.0, 1.0]))
    )
    page = visit(evaluate(model, X, y, cv="prefit"))
    assert "would be tuned again" in page.inner_text("#meaning")
    assert page.locator("#size").count() == 0


def numbers(text):
    return [float(x) for x in re.findall(r"-?\d+\.?\d*", text.replace(",", ""))]


@pytest.mark.parametrize("case", ["plain", "priors", "current", "counts", "test", "pipeline"])
def test_an_edited_page_reads_as_a_report_made_again(visit, rows, case):
    X, y = coarse(*rows(900, THREE))
    costs = CostMatrix(
        [[0, 7.03, 2.11, 0.51], [1.37, -1, 1.01, 0.61], [1.73, 3.07, 0, 0.71]],
        THREE,
        [*THREE, "ask"],
    )
    priors = [0.05, 0.25, 0.7] if case == "priors" else None
    options = {
        "current": {"baseline": np.where(X["amount"] > 25, "mid", "ask")},
        "counts": {"counts": True, "sample_weight": X["amount"] % 3 + 1},
    }.get(case, {})

    def measured(costs, priors=None):
        model = plain_tree(costs, priors=priors, smoothing=10)
        if case == "test":
            return evaluate(model.fit(*coarse(*rows(900, THREE, 1))), X, y, cv="prefit")
        model = make_pipeline(FunctionTransformer(), model) if case == "pipeline" else model
        return evaluate(model, X, y, cv=3, **options)

    again = measured(costs, priors)
    shown = enter(visit(measured(matrix(THREE, ["ask"]))), costs, priors)
    expected = visit(again, javascript=False).evaluate(READ)
    assert shown["tables"] == expected["tables"]
    assert [rule[:3] for rule in shown["rules"]] == [rule[:3] for rule in expected["rules"]]
    assert shown["cells"] == expected["cells"]
    assert shown["listed"] == expected["listed"]
    assert shown["live"]["live-baseline"] == pytest.approx(again.baseline_cost)
    assert shown["live"]["live-savings"] == pytest.approx(again.savings)
    assert numbers(shown["notes"]["live-cost"]) == pytest.approx(
        again.mean_cost_interval, abs=0.006
    )
    savings = np.array(numbers(shown["notes"]["live-savings"])) / 100
    assert savings == pytest.approx(again.savings_interval, abs=0.0051)


@pytest.mark.parametrize("kind", ["groups", "weights"])
def test_no_range_is_shown_where_counts_do_not_give_it(visit, rows, kind):
    X, y = rows(900)
    options = {"groups": X["amount"]} if kind == "groups" else {"sample_weight": X["amount"] / 25}
    X, y = coarse(X, y)
    summary = evaluate(plain_tree(matrix(TWO), smoothing=10), X, y, cv=3, **options)
    page, costs = visit(summary), matrix(TWO, seed=3)
    shown = enter(page, costs)
    assert shown["live"]["live-cost"] == pytest.approx(reprice(summary, X, y, costs, None)[0])
    assert shown["notes"]["live-cost"] == shown["notes"]["live-savings"] == ""
    assert "without a range" in page.inner_text("#costs")


def test_folds_that_lack_a_class(visit, rows):
    X, y = coarse(*rows(1200, THREE))
    X = X[["debt", "amount"]]
    y[:250], y[250:450] = "low", np.where(y[250:450] == "high", "mid", y[250:450])
    times, costs = np.arange(len(y)), matrix(THREE, ["review"], 5)
    model = plain_tree(matrix(THREE, ["review"]), smoothing=3)
    summary = evaluate(model, X, y, cv=costhull.TimeFolds(5), groups=times)
    assert summary.folds[0].model is None
    assert len(summary.folds[1].model.classes_) == 2
    again = evaluate(
        clone(model).set_params(costs=costs), X, y, cv=costhull.TimeFolds(5), groups=times
    )
    assert enter(visit(summary), costs)["live"]["live-cost"] == pytest.approx(again.mean_cost)


def test_under_a_constraint_only_todays_decisions_are_priced(visit, rows):
    X, y = rows(300)
    model = plain_tree(matrix(TWO), constraints=["share(bad) <= 20%"], smoothing=10)
    summary = evaluate(model, X, y, cv=3)
    page, costs = visit(summary), CostMatrix([[0, 30], [1, 0]], TWO)
    assert "its constraints again" in page.inner_text("#meaning")
    before, shown = page.evaluate(READ), enter(page, costs, [0.2, 0.8])
    kept = reprice(summary, X, y, costs, [0.2, 0.8], False)[0]
    assert shown["live"] == {"live-kept": pytest.approx(kept)}
    assert page.inner_text("#live-cost") == "run the command"
    assert shown["tables"] == before["tables"]
    assert page.locator(".as-edited").count() == 0


@pytest.mark.parametrize("classes", [TWO, THREE])
def test_a_forests_cost_lies_within_what_the_page_gives(visit, rows, classes):
    X, y = rows(600, classes)
    model = costhull.CostForestClassifier(matrix(classes), n_estimators=5, random_state=0)
    summary = evaluate(model, X, y, cv=2)
    page, widths = visit(summary), []
    for seed in range(1, 12, 2):
        costs = matrix(classes, seed=seed)
        priors = [0.1, *[0.9 / (len(classes) - 1)] * (len(classes) - 1)] if seed > 6 else None
        bounds, (cost, savings) = (
            enter(page, costs, priors)["bounds"],
            reprice(summary, X, y, costs, priors),
        )
        assert holds(bounds["live-cost"], cost)
        assert holds(bounds["live-savings"], savings)
        widths.append(np.ptp(bounds["live-savings"]))
    assert 0 < max(widths) < 0.25


def test_the_costs_that_rules_were_found_for_give_those_rules_again(visit, rows):
    (X, y), first = rows(400), matrix(TWO, ["review"], 3)
    model = costhull.CostTreeClassifier(first, random_state=0).fit(X, y)
    other = model.with_costs(matrix(TWO, ["review"], 5))
    rules = [[x.number, x.when, x.decision] for x in model.rules()]
    assert [[x.number, x.when, x.decision] for x in other.with_costs(first).rules()] == rules
    page = visit(evaluate(other, X, y, cv="prefit"))
    assert sorted(x[:3] for x in enter(page, first)["rules"]) == rules
    # Cutting these rules back would say nothing of a search for fewer.
    assert "--max-rules" not in page.text_content("main")


def test_how_far_a_cost_can_move_is_what_an_edit_then_shows(visit, rows):
    X, y = rows(600)
    model = plain_tree([[0, 3], [1, 0]], smoothing=5, max_rules=4).fit(X, y)
    page = visit(evaluate(model, X, y, cv="prefit"))
    low, high = numbers(page.text_content("#leeway tr:has(td:text-is('bad')) td:last-child"))

    def changed(miss):
        return np.mean(model.with_costs([[0, miss], [1, 0]]).predict(X) != model.predict(X))

    assert max(map(changed, np.linspace(1.01 * low, 0.99 * high, 9))) <= 0.05
    assert min(changed(0.99 * low), changed(1.01 * high)) > 0.05
    assert costhull.cost_stability(model).range("bad", "good", 0.05) != pytest.approx(
        (low, high), 0.02
    )


def test_a_comparison_is_ranked_again(visit):
    matrices = {"bold": [[700, 300], [10, 90]], "shy": [[980, 20], [50, 50]]}
    page = visit(costhull.compare(matrices, costs=[[0, 1], ["15..40", 0]], n_draws=100))
    names, costs = zip(
        *enter(page, CostMatrix([[0, 2], [3, 0]]), [0.8, 0.2])["ranking"], strict=True
    )
    assert names == ("shy", "bold", "best single decision")
    assert costs == pytest.approx(
        [0.8 * 0.02 * 2 + 0.2 * 0.5 * 3, 0.8 * 0.3 * 2 + 0.2 * 0.1 * 3, 0.6]
    )
    assert "“shy” is the cheapest" in page.inner_text("#edited")
