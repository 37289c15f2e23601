"""Constraints beside a plain linear programme, and on new rows: `python benchmarks/constraints.py`.

The second part reads `adult.csv.gz` from the folder given as an argument.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy import sparse
from scipy.optimize import linprog
from sklearn.model_selection import StratifiedKFold
from tables import TABLES

import costhull
from costhull.decisions import HeldOut, Policy, as_constraints, constrain

THREE = ["recall(1) >= 85%", "share(review) <= 5%", "rate(3 -> 4) <= 1%"]
EIGHT = [*(f"recall({label}) >= 50%" for label in range(7)), "share(review) <= 5%"]


def timed(work, *args, **options):
    start = time.process_time()
    return work(*args, **options), time.process_time() - start


def random_leaves(n, c=7):
    rng = np.random.default_rng(0)
    proba = rng.dirichlet(np.full(c, 0.3), n)
    cells = np.column_stack([rng.uniform(1, 10, (c, c)) * (1 - np.eye(c)), np.full(c, 1.5)])
    costs = costhull.CostMatrix(cells, range(c), [*range(c), "review"])
    return costs, proba, proba * rng.integers(1, 50, (n, 1))


def by_linprog(costs, counts, constraints):
    """Return the least cost a row, with one variable for each leaf and decision."""
    n, d = len(counts), len(costs.decisions)
    rows, limits = [], []
    for constraint in constraints:
        among, column = constraint.cells(costs.classes, costs.decisions)
        sign = 1 if constraint.is_cap else -1
        rows.append(sign * np.outer(counts @ among, np.eye(d)[column]).ravel())
        limits.append(sign * constraint.bound * counts[:, among].sum())
    one_each = sparse.kron(sparse.eye(n), np.ones((1, d)))
    result = linprog((counts @ costs.values).ravel(), rows, limits, one_each, np.ones(n))
    return result.fun / counts.sum()


def speed():
    print("Seven classes and `review`")
    for n, texts, with_peer in [
        (10_000, THREE, True),
        (10_000, EIGHT, True),
        (50_000, THREE, False),
    ]:
        costs, proba, counts = random_leaves(n)
        constraints = as_constraints(texts)
        policy = Policy(costs, costs.classes, counts.sum(axis=0))
        solved, ours = timed(constrain, policy, constraints, HeldOut(proba, counts, {}))
        decided = solved.decide(proba, costs.values)
        cost = (counts * costs.values.T[decided]).sum() / counts.sum()
        line = (
            f"  {n:,} leaves, {len(texts)} constraints: {ours:.2f} s, gap {solved.gap / cost:.4%}"
        )
        if with_peer:
            bound, theirs = timed(by_linprog, costs, counts, constraints)
            line += f"; linprog {theirs / ours:.1f}x as long, {1 - bound / cost:.4%} cheaper"
        print(line)
    costs, proba, _ = random_leaves(1_000_000)
    _, plain = timed(costhull.cheapest_decisions, proba, costs)
    for capacity in ({"review": 0.05}, {"review": 0.05, 0: 0.02, 1: 0.02}):
        _, capped = timed(costhull.cheapest_decisions, proba, costs, capacity=capacity)
        print(f"  a million rows within {capacity}: {capped:.2f} s, {capped / plain:.1f}x uncapped")


def on_new_rows(folder):
    X = pd.read_csv(folder / "adult.csv.gz", keep_default_na=False, na_values=[""])
    y = X.pop("class").to_numpy()
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    costs = {"<=50K": {">50K": 1, "review": 0.3}, ">50K": {"<=50K": 2, "review": 0.3}}
    asked = [
        ["recall(>50K) >= 95%"],
        ["share(review) <= 10%"],
        ["rate(>50K -> <=50K) <= 10%", "share(review) <= 15%"],
    ]
    options = {"costs": costs, "constraints": asked[0], "random_state": 0}
    models = {
        "tree": costhull.CostTreeClassifier(**options),
        "LightGBM": costhull.MinimumCostClassifier(LGBMClassifier(verbose=-1, n_jobs=1), **options),
    }
    print("adult: the share on five held-out folds, as mean (least to most)")
    for name, model in models.items():
        shares = {}
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
            model.fit(X.iloc[train], y[train])
            for texts in asked:
                table = pd.crosstab(
                    y[test], model.with_costs(constraints=texts).predict(X.iloc[test])
                )
                table = table.reindex(columns=model.decisions_, fill_value=0)
                for constraint in as_constraints(texts):
                    share = constraint.measure(table.to_numpy(), table.index, table.columns)
                    shares.setdefault(constraint, []).append(share)
        for constraint, x in shares.items():
            print(f"  {name}, {constraint}: {np.mean(x):.1%} ({min(x):.1%} to {max(x):.1%})")


if __name__ == "__main__":
    speed()
    on_new_rows(Path(sys.argv[1]) if len(sys.argv) > 1 else TABLES)
