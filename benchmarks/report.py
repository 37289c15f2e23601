"""The HTML report's size, what it adds to `costhull fit`, and how fast an edit redraws.

It needs adult.csv.gz in $COSTHULL_TABLES, and for the redrawing chromium and playwright.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import TABLES

ADULT = TABLES / "adult.csv.gz"
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
# From the key to the end of layout, for each of a run of values. The first is the slowest.
EDITS = """() => [9, 2, 30, 4, 0.5, 12, 7, 3, 60, 6].map((value) => {
  const input = document.querySelector("[name=cost-1-0]");
  const start = performance.now();
  input.value = value;
  input.dispatchEvent(new Event("input"));
  document.body.offsetHeight;
  return performance.now() - start;
})"""
LEAVES = "JSON.parse(document.getElementById('data').textContent).tree.splits.split('0').length - 1"


def fit(*flags):
    """Return the processor time that the command takes."""
    costs = ["--cost", "<=50K", ">50K", "1", "--cost", ">50K", "<=50K", "5"]
    command = [sys.executable, "-m", "costhull.cli", "fit", ADULT, "--target", "class", *costs]
    start = sum(os.times()[2:4])
    subprocess.run([*command, "--jobs", "1", *flags], check=True, capture_output=True)
    return sum(os.times()[2:4]) - start


def redraw(paths):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET.split())
        for path in paths:
            page = browser.new_page()
            page.goto(path.as_uri())
            page.wait_for_timeout(1000)
            times = page.evaluate(EDITS)
            print(
                f"An edit, {path.stem}, {page.evaluate(LEAVES):,} leaves: median "
                f"{statistics.median(times):.0f} ms, slowest {max(times):.0f} ms (target: 100)"
            )
            page.close()
        browser.close()


def main():
    if not ADULT.exists():
        sys.exit(f"This needs {ADULT}.")
    with tempfile.TemporaryDirectory() as folder:
        whole, deep = Path(folder, "default.html"), Path(folder, "plain tree.html")
        plain, reported = fit("--by", "sex"), fit("--report", whole, "--by", "sex")
        print(f"fit on adult: {plain:.1f} s, and {reported:.1f} s with --report")
        print(f"The report adds {reported - plain:.1f} s (target: 5), {reported / plain:.2f}×")
        fit("--report", deep, "--effort", "normal")
        for path in (whole, deep):
            print(f"The page, {path.stem}: {path.stat().st_size / 1e6:.2f} MB (target: 2)")
        if shutil.which("chromium") is None:
            sys.exit("Timing an edit needs chromium on PATH.")
        redraw([whole, deep])


if __name__ == "__main__":
    main()
