"""The blend's time and size, beside one LightGBM fit of 300 rounds.

python benchmarks/blend.py peer threads scale
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from tables import TABLES

import costhull


def read(name):
    X = pd.read_csv(TABLES / f"{name}.csv.gz", dtype={"class": str})
    y = X.pop("class")
    return X.astype({name: "category" for name in X if X[name].dtype.kind not in "if"}), y


def timed(repeats, *calls):
    """Run the calls in turns, and return each one's least time."""
    times = np.empty((repeats, len(calls)))
    for repeat, at in np.ndindex(times.shape):
        start = time.perf_counter()
        calls[at]()
        times[repeat, at] = time.perf_counter() - start
    return times.min(axis=0)


def blend(n_jobs=1):
    return costhull.CostBlendClassifier(n_jobs=n_jobs, random_state=0)


def megabytes(model):
    with tempfile.TemporaryDirectory() as folder:
        costhull.save(model, path := Path(folder) / "model.json")
        return path.stat().st_size / 1e6


def beside_lightgbm(name, repeats):
    X, y = read(name)
    ours, theirs = blend(), lightgbm.LGBMClassifier(n_estimators=300, n_jobs=1, verbose=-1)
    fit = timed(repeats, lambda: ours.fit(X, y), lambda: theirs.fit(X, y))
    use = timed(repeats, lambda: ours.predict_proba(X), lambda: theirs.predict_proba(X))
    print(
        f"{name}: fit {fit[0]:.2f} s, {fit[0] / fit[1]:.2f}× LightGBM's; predict {use[0]:.2f} s, "
        f"{use[0] / use[1]:.2f}×; file {megabytes(ours):.1f} MB; {ours.members_}"
    )


def peer():
    beside_lightgbm("adult", 3)
    beside_lightgbm("letter", 1)
    forest = costhull.CostForestClassifier(random_state=0).fit(*read("adult"))
    print(f"adult: the forest's file {megabytes(forest):.1f} MB")


def threads():
    (X, y), one, two = read("adult"), blend(), blend(2)
    times = timed(3, lambda: one.fit(X, y), lambda: two.fit(X, y))
    same = np.array_equal(one.predict_proba(X), two.predict_proba(X))
    print(f"adult: two threads are {times[0] / times[1]:.2f}× faster; the same result: {same}")


def scale():
    X, y = make_classification(1_000_000, 20, n_informative=10, flip_y=0.1, random_state=0)
    times = timed(1, lambda: blend().fit(X[:100_000], y[:100_000]), lambda: blend().fit(X, y))
    print(f"a million rows take {times[1]:.0f} s, {times[1] / times[0]:.1f}× the time of 100,000")


if __name__ == "__main__":
    measures = {x.__name__: x for x in (peer, threads, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="+", choices=measures)
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    for measure in parser.parse_args().measures:
        measures[measure]()
