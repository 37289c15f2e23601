"""Draw the pictures in docs/images. The report's needs chromium on PATH, and playwright."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

import costhull

IMAGES = Path(__file__).parents[1] / "docs" / "images"
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


def save(png: bytes, name: str) -> None:
    """Keep the file small, with a palette of few colours."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(IMAGES / name, optimize=True)


def draw_report(folder: Path) -> None:
    """Show the demo's report after the reader has made a false alarm dearer."""
    path = folder / "report.html"
    fit = "fit breast_cancer.csv --target diagnosis --costs costs.csv --max-rules 4 --report"
    for words in (["demo", "--dir", "."], [*fit.split(), path.name]):
        command = [sys.executable, "-m", "costhull.cli", *words]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET.split())
        page = browser.new_page(viewport={"width": 1040, "height": 900}, device_scale_factor=1.5)
        page.goto(path.as_uri())
        page.fill("[name=cost-0-1]", "100")
        rules, bar = (page.locator(x).bounding_box() for x in ("#rule-table", "#edited"))
        height = rules["y"] + rules["height"] + bar["height"] + page.evaluate("scrollY") + 4
        page.set_viewport_size({"width": 1040, "height": round(height)})
        page.evaluate("scrollTo(0, 0)")
        save(page.screenshot(), "report.png")
        browser.close()


def draw_figures(folder: Path) -> None:
    """Show six of the figures, on the demo's table, three kinds of wine and made-up counts."""
    table = costhull.read_table(folder / "breast_cancer.csv", target="diagnosis")
    X, y = table.features, table.frame["diagnosis"]
    X, X_test, y, y_test = train_test_split(X, y, random_state=0)
    costs = {"benign": {"malignant": 1}, "malignant": {"benign": 5}}
    tree = costhull.CostTreeClassifier(costs, max_rules=6, random_state=0).fit(X, y)
    models = {"tree": tree, "naive Bayes": GaussianNB().fit(X, y)}
    figure, axes = plt.subplots(2, 3, figsize=(15, 9), layout="constrained", width_ratios=(6, 5, 5))
    costhull.TreeDisplay.from_estimator(tree, ax=axes[0, 0])
    costhull.ROCHullDisplay.from_estimator(models, X_test, y_test, costs=costs, ax=axes[0, 1])
    costhull.CostCurveDisplay.from_estimator(models, X_test, y_test, costs=costs, ax=axes[0, 2])

    X, y = load_wine(return_X_y=True)
    X, X_test, y, y_test = train_test_split(
        X[:, :3], [["A", "B", "C"][k] for k in y], random_state=0
    )
    cells = [[0, 1, 4, 0.6], [1, 0, 2, 0.6], [5, 2, 0, 0.6]]
    costs = costhull.CostMatrix(cells, [*"ABC"], [*"ABC", "review"])
    forest = costhull.CostForestClassifier(costs, random_state=0).fit(X, y)
    matrices = {
        "bold": [[70, 20, 10], [5, 90, 5], [2, 3, 95]],
        "shy": [[90, 4, 6], [25, 65, 10], [20, 12, 68]],
    }
    hull = costhull.ROCHull.from_confusions(matrices, classes=[*"ABC"])
    costhull.MatrixDisplay.from_costs(costs, ax=axes[1, 0])
    costhull.DecisionRegionDisplay.from_estimator(forest, X_test, ax=axes[1, 1])
    costhull.CobwebDisplay.from_hull(hull, ax=axes[1, 2])
    figure.savefig(png := io.BytesIO(), dpi=90)
    save(png.getvalue(), "figures.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        draw_report(Path(temporary))
        draw_figures(Path(temporary))
