import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import costhull

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
# No test waits for time to pass, so this limit only ends a hang, also on a slow machine.
PATIENCE = 180_000


def draw(n=600, classes=("bad", "good"), seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": rng.normal(size=n).round(1),
            "region": rng.choice(["north", "south", "east", "west"], n),
            "amount": rng.integers(1, 50, n),
        }
    )
    score = X["debt"] + (X["region"] == "south") + X["amount"] / 40 + rng.normal(size=n)
    cuts = np.quantile(score, np.linspace(0.3, 1, len(classes))[:-1])
    X.loc[rng.random(n) < 0.05, "debt"] = np.nan
    return X, np.array(classes, dtype=object)[np.searchsorted(cuts, score)]


@pytest.fixture(scope="session")
def rows():
    """A function that draws a table with numbers, categories and gaps, and its classes."""
    return draw


@pytest.fixture(autouse=True)
def _random_costs_are_often_odd():
    with warnings.catch_warnings(action="ignore", category=costhull.CostHullWarning):
        yield


@pytest.fixture
def no_figures(monkeypatch):
    """Leave the figures blank, as they take most of a small report's time."""
    blank = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
    monkeypatch.setattr("costhull.plots.Display.svg", lambda self: blank)


@pytest.fixture(scope="package")
def windows():
    """A window with JavaScript and one without, shared because a window is slow to open."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    with api.sync_playwright() as playwright:
        running = playwright.chromium.launch(
            executable_path=program, args=QUIET.split(), timeout=PATIENCE
        )
        made = {x: running.new_context(offline=True, java_script_enabled=x) for x in (True, False)}
        # A window closes with its last page, so a blank one keeps it open.
        for window in made.values():
            window.set_default_timeout(PATIENCE)
            window.new_page()
        yield made
        running.close()


@pytest.fixture
def visit(windows, tmp_path):
    """Open a result's report, or a file. A request or a console message then fails the test."""
    pages, faults = [], []

    def open_report(result, *, javascript=True, **options):
        path = tmp_path / f"report{len(pages)}.html"
        if isinstance(result, Path):
            path = result.resolve()
        else:
            costhull.write_report(result, path, **options)
        pages.append(windows[javascript].new_page())
        page, own = pages[-1], (path.as_uri(), "data:", "blob:")
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert faults == []
