import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.path import Path
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from support import plain_tree

from costhull import (
    CobwebDisplay,
    Confusion,
    CostCurveDisplay,
    CostMatrix,
    DecisionRegionDisplay,
    InputError,
    LatticeDisplay,
    MatrixDisplay,
    ROCHull,
    ROCHullDisplay,
    TreeDisplay,
)

ODD = ["$\\frac{$ <b>", "_under", 'O\'Brien "x"']
MATRICES = {"bold": [[70, 30], [1, 9]], "shy": [[98, 2], [5, 5]], "poor": [[60, 40], [6, 4]]}


@pytest.fixture
def ax():
    return Figure().add_subplot()


def drawn(display):
    """Draw at the display's own size, and return the Axes and its visible texts' boxes."""
    figure = Figure(display.size, layout="constrained")
    canvas = FigureCanvasAgg(figure)
    ax = display.plot(figure.add_subplot()).ax_
    canvas.draw()
    texts = [*ax.texts, *ax.get_yticklabels() * ax.axison]
    return ax, [text.get_window_extent() for text in texts if text.get_text()]


def assert_legible(display):
    ax, boxes = drawn(display)
    page = ax.figure.bbox.padded(1)
    assert all(page.contains(*box.min) and page.contains(*box.max) for box in boxes)
    assert not any(one.padded(-1).overlaps(other) for one, other in combinations(boxes, 2))


@pytest.fixture(scope="module")
def many_classes():
    rng = np.random.default_rng(0)
    labels = np.array(
        [f"{ODD[at % 3]} and then a very long name for class {at}" for at in range(26)]
    )
    X = pd.DataFrame(rng.random((5000, 2)), columns=["$a$ long column name " * 5, "b"])
    y = labels[(X.sum(axis=1) * 13 + rng.normal(size=5000)).astype(int) % 26]
    return plain_tree(smoothing="none", split_penalty=0).fit(X, y), X, y


def test_a_large_tree_is_folded_and_loses_nothing(many_classes, ax):
    model = many_classes[0]
    display = TreeDisplay.from_estimator(model, ax=ax)
    ends = [branch for branch in display.branches if not branch.opened]
    assert len(ends) == 20
    assert sum(branch.n_rules for branch in ends) == model.get_n_leaves() > 1000
    assert sum(branch.rows for branch in ends) == 5000
    assert_legible(display)


def test_a_small_tree_shows_its_rules(ax):
    model = plain_tree({"a": {"b": 1}, "b": {"a": 5}}).fit([[1], [2], [3]] * 9, [*"aba"] * 9)
    branches = TreeDisplay.from_estimator(model, ax=ax).branches
    assert [(x.text, x.rule) for x in branches if x.rule] == [(x.when, x) for x in model.rules()]
    assert "b  (rule 2)" in [text.get_text() for text in ax.texts]


def test_26_classes_with_long_labels(many_classes, ax):
    model, X, y = many_classes
    display = MatrixDisplay.from_estimator(model, X + 0.01, y, ax=ax)
    assert_legible(display)
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 26
    web = CobwebDisplay.from_estimator(model, X + 0.01, y, ax=Figure().add_subplot())
    assert len(web.axes) == 24
    assert web.radii.min() == np.sort(web.hull.cobweb().radii[0])[-24]
    assert "24 most frequent of 650" in drawn(web)[0].get_title()


def test_a_matrix_has_actual_classes_in_its_rows():
    costs = {"good": {"bad": 1}, "bad": {"good": 1000}}
    confusion = Confusion([[565, 20], [54, 204]], ["good", "bad"])
    for show, text in (("counts", "54"), ("rates", "20.9"), ("costs", "54,000")):
        ax = Figure().add_subplot()
        MatrixDisplay.from_confusion(confusion, show=show, costs=costs, ax=ax)
        assert {x.get_position(): x.get_text() for x in ax.texts}[0, 1] == text
        assert ax.get_yticklabels()[1].get_text() == "bad"
    title = MatrixDisplay.from_costs(costs, ax=Figure().add_subplot()).title
    assert title == "Dearest: deciding 'good' when it is 'bad' costs 1000"


@pytest.mark.parametrize("space", ["classic", "inverse"])
def test_the_line_of_equal_cost_passes_through_the_cheapest_point(ax, space):
    hull = ROCHull.from_confusions(MATRICES)
    ROCHullDisplay.from_hull(hull, space=space, costs=[[0, 1], [20, 0]], ax=ax)
    (line,) = [x for x in ax.lines if x.get_linestyle() == "--"]
    fpr, height = line.get_data()
    fnr = 1 - height if space == "classic" else height
    assert 100 * fpr + 20 * 10 * fnr == pytest.approx([30 + 20 * 1] * 2)
    assert "poor (off the hull)" in [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_models_curve_is_scikit_learns(ax, model, positive):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    y = (X[:, 0] + rng.normal(size=60) > 0).astype(int)
    ROCHullDisplay.from_estimator(model.fit(X, y), X, y, positive=positive, ax=ax)
    scores = model.decision_function(X) * (2 * positive - 1)
    expected = roc_curve(y == positive, scores, drop_intermediate=False)[:2]
    assert np.array(ax.lines[-1].get_data()) == pytest.approx(np.array(expected))


def test_cost_curves(ax):
    display = CostCurveDisplay.from_hull(
        ROCHull.from_confusions(MATRICES), costs=[[0, 1], [20, 0]], ax=ax
    )
    assert display.today == pytest.approx(10 * 20 / (10 * 20 + 100))
    assert list(ax.lines[2].get_ydata()) == pytest.approx([0.3, 0.1])


@pytest.mark.parametrize("n_models", [3, 25])
def test_a_lattice_is_legible(ax, n_models):
    rng = np.random.default_rng(0)
    matrices = {
        f"{ODD[at % 3]} {at}": rng.integers(1, 30, (3, 3)) * (at % 3 + 1) + 90 * np.eye(3)
        for at in range(n_models)
    }
    display = LatticeDisplay.from_hull(ROCHull.from_confusions(matrices), ax=ax)
    assert len(ax.texts) == n_models + 2
    assert len(ax.lines[2].get_xdata()) == len(display.lattice.discarded)
    assert_legible(display)


@pytest.mark.parametrize("seed", range(4))
def test_each_region_holds_the_rows_that_get_its_decision(ax, seed):
    rng = np.random.default_rng(seed)
    costs = CostMatrix(rng.random((3, 5)) - 0.5 * np.eye(3, 5), ODD, [*ODD, "review", "wait"])
    proba = rng.dirichlet(np.ones(3), 300)
    display, cheapest = (
        DecisionRegionDisplay(costs, proba).plot(ax),
        (proba @ costs.values).argmin(1),
    )
    for at, decision in enumerate(costs.decisions):
        corners = display.regions.get(decision, np.zeros((3, 3)))
        assert (Path(corners[:, :2]).contains_points(proba[:, :2]) == (cheapest == at)).all()
    assert display.weights @ display.points == pytest.approx(proba.sum(axis=0))


@pytest.mark.parametrize("kind", [ROCHullDisplay, CostCurveDisplay, CobwebDisplay, LatticeDisplay])
def test_labels_are_drawn_as_written(kind):
    matrices = dict(zip(ODD, MATRICES.values(), strict=True))
    svg = kind(ROCHull.from_confusions(matrices, classes=ODD[:2])).svg().decode()
    assert ">$\\frac{$ &lt;b&gt;<" in svg
    assert ">_under<" in svg


def test_refusals(ax):
    three = ROCHull.from_confusions({"a": np.eye(3) + 1})
    for call, message in [
        (lambda: TreeDisplay.from_estimator(LogisticRegression()), "not a LogisticRegression"),
        (lambda: ROCHullDisplay(three), "needs two classes"),
        (lambda: ROCHullDisplay(three, space="up"), "Use 'classic' or 'inverse'"),
        (lambda: CobwebDisplay(MATRICES), "draws a ROCHull, not a dict"),
        (lambda: MatrixDisplay.from_confusion(np.eye(2), show="costs"), "needs the costs"),
        (lambda: DecisionRegionDisplay([[0, 1], [2, 0]]), "need three classes"),
        (lambda: DecisionRegionDisplay(1 - np.eye(3), [[1, 1, 1]]), "sum to 1"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_matplotlib_is_imported_only_to_draw():
    code = (
        "import sys, costhull; display = costhull.DecisionRegionDisplay([[0,1,1],[1,0,1],[1,1,0]]);"
        "assert 'matplotlib' not in sys.modules; import matplotlib; matplotlib.use('agg');"
        "assert display.plot().figure_.axes == [display.ax_]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kind", [ROCHullDisplay, CostCurveDisplay])
def test_the_positive_class_is_the_dearer_to_miss(kind, ax):
    y = np.where(np.arange(200) % 4 == 0, "fraud", "ok")
    X = np.random.default_rng(0).normal(2.0 * (y == "fraud"))[:, None]
    models = {"logistic": LogisticRegression().fit(X, y), "svm": LinearSVC().fit(X, y)}
    costs = {"ok": {"fraud": 1}, "fraud": {"ok": 5}}
    hull = kind.from_estimator(models, X, y, costs=costs, ax=ax).hull
    assert hull.classes == ("ok", "fraud")
    for name in models:
        assert hull.curve(name).auc == pytest.approx(roc_auc_score(y == "fraud", X[:, 0]))
    with pytest.raises(InputError, match="Name it with positive="):
        kind.from_predictions(y, X[:, 0], costs=costs, ax=ax)


def test_a_tree_of_few_rules_is_drawn_by_its_rules(ax):
    X, y = make_classification(900, 5, n_informative=3, n_classes=3, flip_y=0.1, random_state=0)
    few = plain_tree(smoothing=10, max_rules=3)
    assert len(DecisionRegionDisplay.from_estimator(few.fit(X, y), X, ax=ax).points) == 3
    piped = make_pipeline(StandardScaler(), few).fit(X, y == 0)
    curve = ROCHullDisplay.from_estimator({"few": piped}, X, y == 0, ax=ax).hull.curve("few")
    assert len(curve.fpr) == few.get_n_leaves() + 1 < few.tree_.n_leaves
