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
from itertools import product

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


def sizes(X, rows, found):
    """Return each change's columns, and its distance in standard deviations; infinite if none."""

    def distance(at, name, value):
        own = rows.at[at, name]
        return abs(value - own) / X[name].std() if X[name].dtype.kind in "if" and own == own else 1

    each = found["changes"].dropna().map(json.loads)
    known = {at: (len(x), sum(distance(at, *y) for y in x.items())) for at, x in each.items()}
    return np.array([known.get(at, (np.inf, np.inf)) for at in rows.index]).T


def changes():
    """Set the default's changes beside those of high effort, which need not be the least either."""
    kinds = costhull.CostForestClassifier, costhull.CostBlendClassifier
    for name, kind in product(("adult", "german_credit", "wine_quality"), kinds):
        model, X, _ = fitted(name, kind)
        rows, each = X.sample(200, random_state=0), []
        for effort in ("normal", "high"):
            took = time.process_time()
            found = model.explain(rows, effort=effort)
            took = (time.process_time() - took) / len(rows)
            each.append(sizes(X, rows, found))
            found = found.dropna(subset="changes")
            changed = [rows.loc[at].to_dict() | json.loads(x) for at, x in found.changes.items()]
            print(
                f"{name}, {kind.__name__}, {effort} effort: a change for "
                f"{len(found) / len(rows):.1%} of rows, in {took * 1e3:.1f} ms a row; "
                f"{np.mean(model.predict(changed) == found.would_decide):.0%} give their decision"
            )
        (columns, far), (fewest, near) = each
        nearer = (fewest == columns) & (near < 0.99 * far)
        print(
            f"  High effort needs fewer columns for {np.mean(fewest < columns):.0%} of rows. For "
            f"{nearer.mean():.0%} more it moves less, by a median factor of "
            f"{np.median(far[nearer] / near[nearer]):.1f}",
            flush=True,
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
