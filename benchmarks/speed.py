"""The tree's speed and memory beside other libraries', all measured in one run, on Linux.

    python benchmarks/speed.py [peers] [use] [threads] [forest] [scale] [--tables a,b] [--data DIR]

`peers` grows a full tree with each library that is installed (`pip install '.[benchmark]'`; R's
rpart and C50 if Rscript is on the path). `use` times the default fit and prediction, `threads`
two threads, `forest` the forest, and `scale` ten million rows. Without a part, all run.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from tables import TABLES
from tree_peers import peak_bytes

from costhull import CostForestClassifier, CostTreeClassifier
from costhull.tree import Criterion, EdgeSample, Plan, Recipe, Sample, Source, bin_table, group_rows
from costhull.tree._growth_kernel import Grower

ROWS = 200_000
FULL = {"smoothing": 30, "split_penalty": 0, "min_samples_leaf": 2}
# Rows, columns and classes.
SYNTHETIC = {
    "2-classes": (ROWS, 20, 2),
    "5-classes": (ROWS, 20, 5),
    "26-classes": (ROWS, 20, 26),
    "wide": (10_000, 1_000, 2),
}
REAL = ("covertype", "kdd99", "adult")


def synthetic(n, d, c):
    """Return n training rows, and a tenth as many more."""
    X, y = make_classification(
        n + n // 10, d, n_informative=10, n_classes=c, flip_y=0.05, random_state=0
    )
    return X[:n], y[:n], X[n:], y[n:]


def load(name, folder):
    if name in SYNTHETIC:
        return *synthetic(*SYNTHETIC[name]), np.empty(0, int)
    frame = pd.read_csv(folder / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
    frame = frame.sample(min(len(frame), ROWS * 11 // 10), random_state=0)
    y = frame.pop("class").factorize()[0]
    text = list(frame.select_dtypes(exclude="number"))
    frame[text] = frame[text].apply(lambda column: column.factorize()[0]).replace(-1, np.nan)
    X, n = np.ascontiguousarray(frame, float), len(frame) * 10 // 11
    return X[:n], y[:n], X[n:], y[n:], frame.columns.get_indexer(text)


def least(work, repeats=3, clock=time.process_time):
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def in_turns(works, repeats):
    """Return wall times (repeats, works). Taking turns gives them the same share of any noise."""
    return np.array([[least(work, 1, time.perf_counter) for work in works] for _ in range(repeats)])


def run_library(library, folder, leaves, limit):
    command = [sys.executable, Path(__file__).with_name("tree_peers.py"), library, folder, leaves]
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, process_group=0) as child:
        try:
            output = child.communicate(timeout=limit)[0]
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            return f"stopped after {limit} s"
    return "failed" if child.returncode else json.loads(output.splitlines()[-1])


def peers(args):
    found = [name for name in ("sklearn", "lightgbm", "xgboost", "ydf") if find_spec(name)]
    found += ["rpart", "c50"] if shutil.which("Rscript") else []
    for name in args.tables:
        parts = dict(
            zip(("X", "y", "new", "truth", "categorical"), load(name, args.data), strict=True)
        )
        (n, d), c = parts["X"].shape, parts["y"].max() + 1
        print(f"\n{name}: {n:,} x {d}, {c} classes, {parts['X'].nbytes / 1e6:.0f} MB")
        with tempfile.TemporaryDirectory() as folder:
            for part, array in parts.items():
                np.save(Path(folder, part), array)
            ours = run_library("costhull", folder, 0, args.limit)
            for library in ["costhull", *found]:
                if c > 2 and library in ("lightgbm", "xgboost"):
                    continue
                leaves = ours["leaves"]
                r = (
                    ours
                    if library == "costhull"
                    else run_library(library, folder, leaves, args.limit)
                )
                if isinstance(r, dict):
                    r = (
                        f"{r['seconds']:7.3f} s {r['seconds'] / ours['seconds']:6.1f}x  "
                        f"{r['leaves']:7,} leaves  accuracy {r['accuracy']:.4f}"
                    ) + ("" if r["bytes"] is None else f"  +{r['bytes'] / 1e6:.0f} MB")
                print(f"  {library:9}{r}", flush=True)


def use(args):
    for c in (2, 5):
        X, y, _, _ = synthetic(ROWS, 20, c)
        peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
        theirs = least(partial(peer.fit, X, y), 1)
        full, default = CostTreeClassifier(**FULL), CostTreeClassifier(random_state=0)
        print(f"\n{c} classes; scikit-learn's tree takes {theirs:.1f} s")
        for name, model in (("full tree", full), ("default fit", default)):
            one = least(partial(model.fit, X, y), 7)
            tracemalloc.start()
            model.fit(X, y)
            memory = tracemalloc.get_traced_memory()[1] / X.nbytes
            tracemalloc.stop()
            print(
                f"  {name}: {one:.3f} s, {theirs / one:.1f}x faster; "
                f"arrays at their peak {memory:.2f}x the input"
            )
        costs = np.random.default_rng(0).uniform(1, 9, (c, c)) * (1 - np.eye(c))
        print(f"  with_costs: {least(partial(default.with_costs, costs)) / one:.2%} of that fit")
        weights = np.random.default_rng(0).uniform(0.5, 1.5, ROWS)
        weighted = least(partial(CostTreeClassifier(**FULL).fit, X, y, weights))
        print(f"  full tree with fractional weights: {weighted:.3f} s")
        for name, rows, repeats in (("batch", X, 5), ("one row", X[:1], 2000)):
            for method in ("predict", "predict_proba"):
                mine, other = (
                    least(partial(getattr(model, method), rows), repeats, time.perf_counter)
                    for model in (full, peer)
                )
                print(f"  {method}, {name}: {mine * 1e3:.3f} ms, {other / mine:.1f}x faster")
    histogram_rate()


def kernel_input(n):
    X, y, _, _ = synthetic(n, 20, 2)
    ones = np.ones(len(y))
    by_class = group_rows(y, (0, 1))
    binned = bin_table(Source(X), EdgeSample.draw(by_class, ones, np.bincount(y)), ones, None, 1)
    sample = partial(Sample.of, binned.codes, by_class, ones)
    return X, sample, Plan.of(Recipe(Criterion()), binned.bins, sample().class_counts, 1.0)


def threads(args):
    """Two separate trees, timed in the same turns, show what the second core gives just then."""
    _, sample, plan = kernel_input(ROWS)

    def grow(rows):
        Grower(plan).grow(rows, 0, rows.sizes, 0, 0, lambda: None)

    def two_trees(n_threads):
        with ThreadPoolExecutor(n_threads) as pool:
            list(pool.map(grow, [sample(), sample()]))

    print("\nTwo threads beside one: the least times, and the medians")
    for c in (2, 5):
        X, y, _, _ = synthetic(ROWS, 20, c)
        for name, params, turns in (("full tree", FULL, 41), ("default fit", {}, 15)):
            models = (CostTreeClassifier(**params, n_jobs=n, random_state=0) for n in (1, 2))
            works = [partial(model.fit, X, y) for model in models]
            times = in_turns([*works, partial(two_trees, 1), partial(two_trees, 2)], turns)
            best, usual = (x[::2] / x[1::2] for x in (times.min(axis=0), np.median(times, axis=0)))
            print(
                f"  {c} classes, {name}: {best[0]:.2f}x and {usual[0]:.2f}x; two separate trees "
                f"{best[1]:.2f}x and {usual[1]:.2f}x",
                flush=True,
            )


def histogram_rate():
    X, sample, plan = kernel_input(2_000_000)
    rows = sample()
    counting = X.size / least(partial(Grower(plan).histogram, rows, 0, rows.sizes))
    copying = X.nbytes / least(partial(np.copyto, X.copy(), X))
    print(f"\nHistograms: {counting / 1e9:.2f} GB of bins a second; a copy {copying / 1e9:.1f} GB")


def forest(args):
    X, y, new, truth = synthetic(ROWS, 20, 2)
    times = []
    print("\nForests of 100 trees, on one thread")
    for model in (CostForestClassifier(random_state=0), RandomForestClassifier(random_state=0)):
        times.append(least(partial(model.fit, X, y), 1))
        print(
            f"  {type(model).__name__:23}{times[-1]:6.1f} s {times[-1] / times[0]:5.1f}x  "
            f"accuracy {model.score(new, truth):.4f}"
        )


def fit_rows(path, n, max_depth):
    X = np.fromfile(path / "X", count=n * 20).reshape(n, 20)
    y = np.fromfile(path / "y", np.int64, count=n)
    before, model = peak_bytes(), CostTreeClassifier(**FULL, max_depth=max_depth)
    seconds = least(partial(model.fit, X, y), 1)
    memory = (peak_bytes() - before) / X.nbytes
    return min(seconds, least(partial(model.fit, X, y), 1)), memory


def scale(args):
    print("\nTen million rows beside one million")
    with tempfile.TemporaryDirectory() as folder:
        for part, array in zip("Xy", synthetic(10_000_000, 20, 2), strict=False):
            array.tofile(Path(folder, part))
        with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            for depth in (None, 12):
                small, _ = pool.apply(fit_rows, (Path(folder), 1_000_000, depth))
                large, memory = pool.apply(fit_rows, (Path(folder), 10_000_000, depth))
                print(
                    f"  max_depth={depth}: {small:.2f} s and {large:.1f} s, {large / small:.1f}x; "
                    f"peak memory beyond the input {memory:.2f}x its size"
                )


def main():
    parts = {part.__name__: part for part in (peers, use, threads, forest, scale)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--tables", type=lambda text: text.split(","), default=[*SYNTHETIC, *REAL])
    parser.add_argument("--data", type=Path, default=TABLES)
    parser.add_argument("--limit", type=int, default=240, help="seconds for one library's run")
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
