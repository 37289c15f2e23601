"""Reasons beside predictions, the sizes of changes, and one record beside LightGBM.

python benchmarks/reasons.py speed changes record
"""

import argparse
import json
import pickle
import time
import timeit
import warnings
from functools import cache, partial

import lightgbm
import numpy as np
from blend import read

import costhull


@cache
def fitted(name, kind=costhull.CostBlendClassifier):
    """Fit a model for which a miss of the rarest class costs three times any other mistake."""
    X, y = read(name)
    costs = 1 - np.eye(y.nunique())
    costs[y.value_counts().sort_index().argmin()] *= 3
    return kind(costs, random_state=0).fit(X, y), X, y


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def speed():
    for name in ("adult", "german_credit", "wine_quality"):
        model, X, _ = fitted(name)
        rows, times = X.sample(100_000, replace=True, random_state=0), []
        for _ in range(3 if name == "adult" else 1):
            # A copy has kept nothing from an earlier explanation.
            new = pickle.loads(pickle.dumps(model))
            times.append([seconds(partial(x, rows)) for x in (new.predict, new.explain)])
        predicting, explaining = np.min(times, axis=0)
        print(
            f"{name} ({', '.join(model.members_)}): reasons for 100,000 rows take "
            f"{explaining:.2f} s, {explaining / predicting:.1f}× the predictions"
        )


def changes():
    for name in ("adult", "german_credit", "wine_quality"):
        model, X, _ = fitted(name)
        rows = X.sample(300, random_state=0)
        for effort in ("normal", "high"):
            took = time.process_time()
            found = model.explain(rows, effort=effort).dropna(subset="changes")
            took = (time.process_time() - took) / len(rows)
            each = found["changes"].map(json.loads)
            after = model.predict([rows.loc[at].to_dict() | x for at, x in each.items()])
            print(
                f"{name}, {effort} effort: a change for {len(found) / len(rows):.1%} of rows, of "
                f"{each.map(len).mean():.2f} columns; {np.mean(after == found.would_decide):.0%} "
                f"give their decision; {took * 1e3:.1f} ms a row"
            )


def record():
    for name in ("adult", "pima_diabetes"):
        model, X, y = fitted(name, costhull.CostTreeClassifier)
        peer, row = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(X, y), X[:1]
        calls = partial(model.predict, row.to_dict("records")[0]), partial(peer.predict, row)
        timers = [timeit.Timer(call, timer=time.process_time) for call in calls]
        ours, theirs = np.min([[x.timeit(50) / 50 for x in timers] for _ in range(7)], axis=0)
        print(
            f"{name}: one record takes {ours * 1e6:.0f} µs, {theirs / ours:.0f}× faster than one "
            "row of a pandas frame through LightGBM"
        )


if __name__ == "__main__":
    measures = {x.__name__: x for x in (speed, changes, record)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="+", choices=measures)
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    for measure in parser.parse_args().measures:
        measures[measure]()
