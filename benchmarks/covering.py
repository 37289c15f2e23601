"""What several trees save over relabelling one: `python benchmarks/covering.py [--data DIR]`.

Each table is split in half, with at most 3,000 rows to train on. Each figure is the test cost
over that of the first tree, relabelled, summed over 100 random cost matrices, and averaged over
`--splits` splits. "bound" lets the test rows choose among the trees of "regret".
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from tables import TABLES

import costhull

NAMES = (
    "adult",
    "bank_marketing",
    "german_credit",
    "pima_diabetes",
    "cmc",
    "car",
    "vehicle",
    "satimage",
)
STRATEGIES = ("regret", "random", "midpoint", "normal")
COLUMNS = (*STRATEGIES, "bound")


def measure(X, y, seed, max_depth):
    size = min(3000, len(y) // 2)
    X, X_test, y, y_test = train_test_split(X, y, train_size=size, stratify=y, random_state=seed)
    classes, actual = np.unique(y_test, return_inverse=True)
    c, rng = len(classes), np.random.default_rng(1000 + seed)
    matrices = np.zeros((100, c, c))
    matrices[:, ~np.eye(c, dtype=bool)] = rng.dirichlet(np.ones(c * (c - 1)), 100)
    matrices /= np.bincount(actual)[:, None]
    ratios = {}
    for strategy in STRATEGIES if c == 2 else STRATEGIES[:2]:
        cover = costhull.CoverClassifier(
            costhull.CostTreeClassifier(max_depth=max_depth),
            n_estimators=6,
            strategy=strategy,
            random_state=seed,
        ).fit(X, y)
        probas = [tree.predict_proba(X_test) for tree in cover.estimators_.values()]
        paid = np.array(
            [[m[actual, (p @ m).argmin(axis=1)].sum() for p in probas] for m in matrices]
        )
        chosen = [[*cover.estimators_].index(cover.with_costs(m).best_name_) for m in matrices]
        ratios[strategy] = paid[np.arange(100), chosen].sum() / paid[:, 0].sum()
        ratios.setdefault("bound", paid.min(axis=1).sum() / paid[:, 0].sum())
    return [ratios.get(column, np.nan) for column in COLUMNS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=TABLES)
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--max-depth", type=int)
    options = parser.parse_args()
    print(f"{'':16}{'classes':>8}" + "".join(f"{column:>10}" for column in COLUMNS))
    results = []
    for name in NAMES:
        path = options.data / f"{name}.csv.gz"
        X = pd.read_csv(path, dtype={"class": str}, keep_default_na=False, na_values=[""])
        y = X.pop("class")
        results.append([measure(X, y, seed, options.max_depth) for seed in range(options.splits)])
        figures = "".join(f"{x:10.3f}" for x in np.mean(results[-1], axis=0))
        print(f"{name:16}{y.nunique():8}{figures}".replace("nan", "  -"), flush=True)
    by_split = np.nanmean(results, axis=0)
    print(f"{'mean':24}" + "".join(f"{x:10.3f}" for x in by_split.mean(axis=0)))
    if options.splits > 1:
        errors = by_split.std(axis=0, ddof=1) / np.sqrt(options.splits)
        print(f"{'standard error':24}" + "".join(f"{x:10.3f}" for x in errors))


if __name__ == "__main__":
    main()
