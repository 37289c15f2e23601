"""Edit a page at random, take the edits to the command, and hold the page to its answer."""

import shlex
from functools import wraps
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import costhull
from tests.cli.conftest import Command
from tests.report.test_live_costs import ENTER, READ, coarse, holds, reopen

pytestmark = pytest.mark.usefixtures("no_figures")

CLASSES = ("a b", "c", "d$")
RANKING = """() => [...document.querySelectorAll("#ranking data")].map((x) => [
  x.closest("tr").firstChild.textContent, Number(x.dataset.low), Number(x.dataset.high)])"""
VALUES = """() => [...document.querySelectorAll("#matrix input")].map(
  (x) => Number(x.value) || x.value)"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The hull takes much of a comparison's time, and plays no part in who is cheapest.
    for module in ("_on_rows", "_on_confusions"):
        monkeypatch.setattr(f"costhull.evaluation.comparison.{module}.HULL_CLASSES", 0)
    return Command()


@pytest.fixture
def searching_once(monkeypatch):
    """Remember each tree by its settings and rows, as a rerun would only search for it again."""
    fit, known = costhull.CostTreeClassifier.fit, {}

    @wraps(fit)
    def remembered(model, X, y, *more, **options):
        if (key := (str(model.get_params()), str(list(y)))) not in known:
            known[key] = fit(model, X, y, *more, **options)._state
        model._state = known[key]
        return model

    monkeypatch.setattr(costhull.CostTreeClassifier, "fit", remembered)


def write_table(name, X, y):
    X.assign(y=y).to_csv(name, index=False)


def first_costs(classes, gains):
    cells = np.column_stack([1 - np.eye(len(classes)), np.full(len(classes), 0.4)])
    cells = pd.DataFrame(1 - cells if gains else cells, classes, [*classes, "ask"])
    cells.to_csv("first.csv", index_label="actual\\predicted")
    return "--costs first.csv" + " --benefits" * gains


def edits(run, visit, command, classes, *, gains=False, ranges=False, n=20):
    """Yield the one page after each further edit, with what the command then says as JSON."""
    first = first_costs(classes, gains)
    run(f"{command} {first} --report page.html")
    page, rng, c = visit(Path("page.html")), np.random.default_rng(0), len(classes)

    def spelt(value):
        return f"{value:g}..{abs(value) * 2:g}" if ranges and rng.random() < 0.4 else f"{value:g}"

    for step in range(n):
        actual, decided = rng.integers(c), rng.integers(c + 1)
        cost = round(rng.uniform(-1, 0.2) if actual == decided else rng.lognormal(), 3)
        entries = [[f"cost-{actual}-{decided}", spelt(-cost if gains else cost)]]
        if step >= n / 2:
            entries.append([f"share-{rng.integers(c - 1)}", spelt(rng.integers(20, 240) / 10)])
        page.evaluate(ENTER, entries)
        if step % 10 == 9:
            before = page.evaluate(VALUES), page.inner_text("#edited"), page.inner_text("#options")
            reopen(page)
            after = page.evaluate(VALUES), page.inner_text("#edited"), page.inner_text("#options")
            assert after == before
        with page.expect_download() as download:
            page.evaluate("document.getElementById('download').click()")
        download.value.save_as(download.value.suggested_filename)
        options = page.text_content("#options")
        yield page, run.json(f"{command} {first * options.startswith('--new-')} {options}")


@pytest.mark.parametrize(
    ("command", "gains"), [("fit t.csv", False), ("evaluate m.json u.csv", True)]
)
def test_a_trees_page_has_the_commands_rules_and_cost(run, visit, rows, command, gains):
    for name, seed in (("t.csv", 0), ("u.csv", 1)):
        X, y = coarse(*rows(400, CLASSES, seed))
        write_table(name, X[["debt", "amount"]], y)
    model = "--effort normal --smoothing 5 --folds 2"
    if gains:
        run(f"fit t.csv --target y {model} {first_costs(CLASSES, gains)} --out m.json")
    command = f"{command} --target y {model * (not gains)}"
    for page, said in edits(run, visit, command, CLASSES, gains=gains, n=4 if gains else 20):
        shown = page.evaluate(READ)
        rules = [[x["number"], x["when"], x["decision"]] for x in said["rules"]]
        assert sorted(x[:3] for x in shown["rules"]) == rules
        assert shown["live"]["live-cost"] * (-1) ** gains == pytest.approx(said["mean_cost"])
        assert shown["live"]["live-savings"] == pytest.approx(said["savings"])


def test_searched_rules_are_those_of_the_offered_command(run, visit, rows, searching_once):
    write_table("t.csv", *rows(200, CLASSES))
    command, exact = "fit t.csv --target y --folds 2", []
    for page, said in edits(run, visit, command, CLASSES):
        shown = page.evaluate(READ)
        rules = [[x["number"], x["when"], x["decision"]] for x in said["rules"]]
        assert sorted(x[:3] for x in shown["rules"]) == rules
        assert holds(shown["bounds"]["live-cost"], said["mean_cost"])
        assert holds(shown["bounds"]["live-savings"], said["savings"])
        exact.append(np.ptp(shown["bounds"]["live-cost"]) == 0)
    assert any(exact)
    assert page.inner_text("#options").startswith("--new-costs new-costs.csv --new-priors")
    refit = page.text_content("#refit-options")
    assert run.json(f"fit t.csv --target y --folds 2 {refit}")["rules"] != said["rules"]


@pytest.mark.parametrize("saved", [False, True])
def test_another_models_scores(run, visit, saved):
    rng = np.random.default_rng(0)
    chance = rng.random(300)
    y = np.where(rng.random(300) < chance**2, "bad", "good")
    write_table("p.csv", pd.DataFrame({"p_bad": chance**2}), y)
    if saved:
        costs = first_costs(["bad", "good"], gains=False)
        run(f"fit p.csv --target y --model policy {costs} --folds 2 --out m.json")
    command = f"evaluate {'m.json' * saved} p.csv --target y"
    for page, said in edits(run, visit, command, ["bad", "good"], n=2 if saved else 4):
        # A policy tunes its cut-offs, which only the command can do.
        bounds = page.evaluate(READ)["bounds"]
        assert "live-cost" not in bounds if saved else holds(bounds["live-cost"], said["mean_cost"])


def ranked_as_the_command(page, said, gains=False):
    """Check every figure that the page gives, and tell whether it named a winner."""
    costs = {x["name"]: x["mean_cost"] for x in said["models"]}
    shown = page.evaluate(RANKING)
    for name, low, high in shown:
        assert holds((low, high), costs[name] * (-1) ** gains)
    if "cannot rank" in page.text_content("#edited"):
        return False
    assert costs[shown[0][0]] == pytest.approx(min(costs.values()))
    return True


def test_confusion_matrices_with_ranges_and_gains(run, visit):
    counts = {"bold": [70, 30, 10, 90], "shy": [98, 2, 50, 50], "poor": [80, 20, 45, 55]}
    lines = [
        f"{k},{x},{n[at]},{n[at + 1]}" for k, n in counts.items() for at, x in ((0, "a"), (2, "b"))
    ]
    Path("m.csv").write_text("\n".join(["model,actual,a,b", *lines]))
    command = "compare m.csv --draws 100"
    for page, said in edits(run, visit, command, ["a", "b"], gains=True, ranges=True):
        assert ranked_as_the_command(page, said, gains=True)
        assert all(low == high for _, low, high in page.evaluate(RANKING))
        typed = sum(".." in str(x) for x in page.evaluate(VALUES))
        assert typed == sum(len(said["uncertainty"][x]) for x in ("cost_ranges", "prior_ranges"))


def test_the_leader_over_a_range_is_named_if_it_is_not_that_at_its_middle(visit):
    matrices = {"bold": [[700, 300], [10, 90]], "shy": [[980, 20], [50, 50]]}
    page = visit(costhull.compare(matrices, costs=[[0, 1], [1, 0]], n_draws=100))
    page.fill("[name=cost-1-0]", "2..20")
    said = costhull.compare(matrices, costs=[[0, 1], ["2..20", 0]])
    assert (next(iter(said.results)), said.best) == ("shy", "bold")
    assert "“shy” is the cheapest" in page.inner_text("#edited")
    assert "“bold” looks better" in page.inner_text("#edited")


@pytest.mark.parametrize("kind", ["probabilities", "saved", "cross-validated", "searched"])
def test_models_that_decide_again(run, visit, rows, searching_once, kind):
    (X, y), rng = rows(300), np.random.default_rng(0)
    write_table("t.csv", X, y)
    own = {
        "stump": "--effort normal --max-depth 1 --smoothing 5",
        "forest": "--model forest --trees 4",
    }
    command, n = f"compare t.csv --folds 2 --model tree {own['stump']} {own['forest']}", 2
    if kind == "searched":
        command, n = "compare t.csv --folds 2 --model tree --model tree:max-rules=3", 4
    elif kind == "saved":
        for name, model in own.items():
            costs = first_costs(["bad", "good"], gains=False)
            run(f"fit t.csv --target y {costs} {model} --folds 2 --out {name}.json")
        write_table("u.csv", *rows(300, seed=1))
        command, n = "compare stump.json forest.json u.csv", 4
    elif kind == "probabilities":
        odds = {
            k: rng.normal(x * ((y == "bad") - 0.5), 1) * x - 0.85 for k, x in (("a", 1), ("b", 2))
        }
        write_table(
            "p.csv", pd.DataFrame({f"{k}:bad": 1 / (1 + np.exp(-x)) for k, x in odds.items()}), y
        )
        command, n = "compare p.csv", 20
    found = edits(run, visit, f"{command} --target y --draws 100", ["bad", "good"], n=n)
    ranked = [ranked_as_the_command(page, said) for page, said in found]
    assert sum(ranked) >= {"probabilities": 10, "searched": 1}.get(kind, 0)


@pytest.mark.parametrize(
    ("option", "reason"), [("--max-rules 4", "its rules anew"), ("--capacity bad=10%", "would ")]
)
def test_what_only_the_command_can_work_out_is_not_ranked(run, visit, rows, option, reason):
    write_table("t.csv", *rows(200))
    command = f"compare t.csv --target y --model tree --effort normal {option} --folds 2"
    for page, said in edits(run, visit, f"{command} --draws 100", ["bad", "good"], n=1):
        assert not ranked_as_the_command(page, said)
        assert reason in page.inner_text("#edited")


def test_a_search_ranks_nothing_and_hands_over_its_edits(run, visit, rows):
    write_table("t.csv", *rows(100))
    command = "tune-costs t.csv --target y --effort normal --smoothing 5 --folds 2"
    for page, said in edits(run, visit, command, ["bad", "good"], n=2):
        assert "cannot rank" in page.inner_text("#edited")
        cells = np.reshape(page.evaluate(VALUES), (2, 4))[:, :3].astype(float)
        assert [[*row.values()] for row in said["costs"].values()] == cells.tolist()
    assert "--priors" in shlex.split(page.inner_text("#options"))
