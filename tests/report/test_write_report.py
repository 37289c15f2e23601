import json
import re

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from support import MISS_COSTS, plain_tree

import costhull
from costhull import InputError, evaluate
from costhull.costs import costs_for_rows

COSTS = {"bad": {"good": 5}, "good": {"bad": 1}}
SECTIONS = "costs rules size groups outcomes sources calibration columns reversals roc leeway"


@pytest.fixture
def html(tmp_path):
    def write(result, **options):
        costhull.write_report(result, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


@pytest.fixture(scope="module")
def table(rows):
    return rows(300)


@pytest.fixture(scope="module")
def summary(table):
    return evaluate(plain_tree(COSTS, smoothing=10), *table, cv=3)


def sections(text):
    return " ".join(re.findall(r'<section id="(\w+)"', text)).removesuffix(" about")


def test_every_section_and_the_same_bytes_again(html, summary, table):
    text = html(summary, X=table[0], by="region")
    assert sections(text) == SECTIONS
    assert f"Deciding by these {summary.n_rules} rules costs {summary.mean_cost:.2f} a row" in text
    assert "always deciding “bad”, which costs 0.70" in text
    assert html(summary, X=table[0], by="region") == text


@pytest.mark.usefixtures("no_figures")
class TestWithoutFigures:
    def test_it_holds_counts_and_never_rows(self, html, rows):
        def data(n):
            X, y = rows(n)
            X["note"] = [f"secret {row % 3}" for row in range(n)]
            model = plain_tree(COSTS, smoothing=10, max_depth=2)
            text = html(evaluate(model, X, y, cv=2), X=X)
            assert "secret" not in text
            return json.loads(re.search(r'id="data">(.*?)</script>', text)[1])

        small, large = data(500), data(5000)
        assert sum(large["held"]["counts"][1::2]) == 5000
        assert len(json.dumps(large)) < 1.2 * len(json.dumps(small))

    def test_it_says_what_to_do(self, html, rows):
        def advice(*arguments, **options):
            text = html(evaluate(*arguments, **options))
            return re.search(r"What to do</h2>\s*<p>(.*?)</p>", text)[1]

        (X, y), (new, truth) = rows(900), rows(800, seed=1)
        model = plain_tree(COSTS, smoothing=10, max_depth=3).fit(X, y)
        assert advice(model, new, truth, cv="prefit").startswith("Use these rules")
        assert "on new rows" in advice(model, X, y, cv="prefit")
        assert "could be chance" in advice(model, new[:12], truth[:12], cv="prefit")
        worse = advice(model, new, truth, cv="prefit", baseline=truth)
        assert worse == "Do not use these rules: the current policy does clearly better."

    def test_the_sizes_are_the_summarys(self, html, rows):
        summary = evaluate(costhull.CostTreeClassifier(COSTS, max_rules=4), *rows(300), cv=2)
        table = html(summary).partition('id="size-table"')[2].partition("</table>")[0]
        shown = [float(x) for x in re.findall(r'"Cost per row">([\d.]+)', table)]
        costs = [summary.mean_cost, *(x.mean_cost for x in summary.sizes)]
        assert sorted(shown) == pytest.approx(sorted(costs), abs=0.0051)
        assert "--model blend" in table

    def test_warnings(self, html, rows):
        X, y = rows(90)
        X["closed"] = np.where(y == "bad", 1.0, np.nan)
        text = html(evaluate(plain_tree(COSTS), X, y, cv=2), X=X)
        assert "alone all but gives the class away. Without it" in text.partition("</header")[0]
        assert "Fit again without “closed”" in text
        assert "is dear to get wrong, but was measured on only 27 rows" in text

    @pytest.mark.parametrize("form", ["formula", "array"])
    def test_editing_is_off_for_costs_by_row(self, html, table, form):
        X, y = table
        costs = {"bad": {"good": "0.2 * amount"}, "good": {"bad": 1}}
        options = (
            {"row_costs": costs_for_rows(costhull.CostMatrix(costs), X)} if form == "array" else {}
        )
        model = plain_tree(COSTS if options else costs, smoothing=10)
        text = html(evaluate(model, X, y, cv=2, **options), X=X, by=X["amount"])
        assert "Editing is off, because the costs differ from row to row" in text
        assert "<input name" not in text
        assert 'id="data"' not in text

    @pytest.mark.parametrize(
        ("model", "expected"),
        [
            (LogisticRegression(), "costs outcomes sources calibration columns roc"),
            (LinearSVC(), "costs outcomes sources columns roc"),
            (
                costhull.MinimumCostClassifier(LogisticRegression(), COSTS),
                "costs outcomes sources calibration columns roc leeway",
            ),
            (
                plain_tree(COSTS, max_depth=0),
                "costs rules outcomes sources calibration roc leeway",
            ),
        ],
    )
    def test_any_classifier(self, html, table, model, expected):
        X = table[0][["debt", "amount"]].fillna(0).to_numpy()
        assert sections(html(evaluate(model, X, table[1], costs=COSTS, cv=2), X=X)) == expected

    @pytest.mark.parametrize("n_classes", [2, 3, 5, 8, 45])
    def test_the_roc_view_suits_the_classes(self, html, rows, n_classes):
        X, y = rows(400, range(n_classes))
        X, y = pl.DataFrame(X.to_dict("list")), y.astype(int)
        text = html(evaluate(plain_tree(smoothing=5, max_depth=3), X, y, cv=2), X=X)
        views = {2: "ROC curve", 3: "mix of chances", 5: "each kind of mistake"}
        assert re.search(f'alt="[^"]*{views.get(n_classes, "share of each class")}', text)
        assert ("too many to show or edit" in text) == (n_classes > 40)

    def test_test_rows_of_one_class_and_costs_that_name_more(self, html, table):
        X, y = table
        costs = costhull.CostMatrix([[0, 5, 1], [1, 0, 1], [9, 9, 0]], ["bad", "good", "ugly"])
        model = plain_tree(costs, smoothing=10).fit(X, y)
        for kept in (y == "bad", y == y):
            text = html(evaluate(model, X[kept], y[kept], cv="prefit"), X=X[kept], by="region")
            assert "No measured row is of the class" in text

    def test_bad_input_leaves_an_earlier_report(self, html, summary, table, tmp_path):
        X, earlier = table[0], html(summary)
        for result, options, message in [
            (summary.model, {}, "cannot be made of a CostTreeClassifier"),
            (summary, {"X": X[:50]}, "X has 50 rows, but 300 were measured"),
            (summary, {"X": X[::-1]}, "in the same order"),
            (summary, {"X": X, "by": "sex"}, "by is 'sex', but X has no such column"),
            (summary, {"by": [1, 2]}, "by has 2 rows"),
            (costhull.compare({"a": [[9, 1], [2, 8]]}), {"by": "x"}, "only to what evaluate"),
        ]:
            with pytest.raises(InputError, match=message):
                html(result, **options)
        assert (tmp_path / "report.html").read_text(encoding="utf-8") == earlier
        with pytest.raises(InputError, match="folder does not exist"):
            costhull.write_report(summary, tmp_path / "absent" / "report.html")

    @pytest.mark.parametrize("classes", [("bad", "good"), ("a", "b", "c")])
    @pytest.mark.parametrize("review", ["0.01 * amount", None])
    def test_comparisons(self, html, rows, classes, review):
        costs = costhull.CostMatrix.zero_one(classes).to_dict()
        costs = {x: row | ({"review": review} if review else {}) for x, row in costs.items()}
        models = {
            f"<b>{depth}": plain_tree(costs, smoothing=5, max_depth=depth).fit(*rows(300, classes))
            for depth in (1, 4)
        }
        result = costhull.compare(models, *rows(200, classes, 1), cost_factor=2, n_draws=100)
        text = html(result)
        assert sections(text).endswith("today costs draws roc")
        assert ("Editing is off" in text) == isinstance(review, str)
        assert ("too close to call" in text) == (result.winner is None)
        assert "<b>" not in text + result._repr_html_()


def test_a_notebook_gets_the_opening_and_the_largest_rules(summary):
    text, largest = summary._repr_html_(), max(summary.rules, key=lambda rule: rule.rows)
    assert f"costs {summary.mean_cost:.2f} a row" in text
    assert largest.when.replace("<", "&lt;").replace(">", "&gt;") in text
    assert "<script" not in text
    assert len(text) < 5000


def test_it_shows_where_an_effect_reverses(html):
    X = np.arange(300.0)[:, None] % 10
    y = np.where((X[:, 0] > 2) & (X[:, 0] != 6), "bad", "good")
    text = html(evaluate(plain_tree(MISS_COSTS), X, y, cv=2), X=X)
    assert "reversals" in sections(text)
    assert "from 5 to 6" in text
    monotone = evaluate(plain_tree(MISS_COSTS, monotone={"x0": "bad"}), X, y, cv=2)
    assert "reversals" not in sections(html(monotone, X=X))
