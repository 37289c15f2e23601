"""The search for rules beside LightGBM, scikit-learn and an optimal-tree solver, on one thread.

python benchmarks/rules.py adult scale solver
"""

import argparse
import warnings

import lightgbm
import numpy as np
from blend import read, timed
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

import costhull
from costhull.data.rows import read_target
from costhull.learners import Training
from costhull.tree import Ground, Search, Slots, Source

COSTS = {">50K": {"<=50K": 3}, "<=50K": {">50K": 1}}


def adult():
    X, y = read("adult")
    ours = costhull.CostTreeClassifier(COSTS, random_state=0)
    theirs = lightgbm.LGBMClassifier(n_estimators=300, n_jobs=1, verbose=-1)
    times = timed(4, lambda: ours.fit(X, y), lambda: theirs.fit(X, y))
    print(
        f"adult: {times[0]:.2f} s, {times[0] / times[1]:.2f}× LightGBM; {ours.get_n_leaves()} rules"
    )


def scale():
    X, y = make_classification(1_000_000, 20, n_informative=10, flip_y=0.1, random_state=0)
    ours = costhull.CostTreeClassifier([[0, 1], [5, 0]], random_state=0)
    times = timed(1, lambda: ours.fit(X, y), lambda: DecisionTreeClassifier().fit(X, y))
    print(f"a million rows: {times[0]:.1f} s, {times[0] / times[1]:.2f}× one scikit-learn tree")


def _best_splits(X, y, count):
    """Return a small booster's most useful splits, as columns of 0 and 1."""
    booster = lightgbm.LGBMClassifier(n_estimators=30, num_leaves=8, n_jobs=1, verbose=-1).fit(X, y)
    splits = booster.booster_.trees_to_dataframe().groupby(["split_feature", "threshold"])
    best = splits["split_gain"].sum().nlargest(count).index
    return np.column_stack([X[:, int(name.split("_")[1])] <= cut for name, cut in best]) * 1


def solver():
    """Both get the same 48 splits and the rows' actual classes, for 8 rules at depth 4."""
    from pystreed import STreeDInstanceCostSensitiveClassifier

    X, y = read("adult")
    X = X.apply(lambda x: x.cat.codes if x.dtype == "category" else x).to_numpy(float)
    y = (y == ">50K").to_numpy() * 1
    X, regrets = _best_splits(X, y, 48), np.array([[0, 1], [3, 0.0]])[y]
    binned = Training.of(Source(X * 1.0), read_target(y, None, len(y)), None, 1).binned
    found = {}

    def search():
        slots = Slots.of(binned.codes, binned.bins, np.arange(X.shape[1]))
        nodes = Search(Ground(slots, np.ones(len(y)), 4, 8, 0.0, False, False), regrets).best()
        found["ours"] = nodes["decision"][slots.on_bins(nodes).apply(binned.codes)]

    def solve():
        model = STreeDInstanceCostSensitiveClassifier(max_depth=4, max_num_nodes=7)
        found["theirs"] = model.fit(X, regrets).predict(X)

    times = timed(1, search, solve)
    ours, theirs = (regrets[np.arange(len(y)), x].sum() for x in found.values())
    speed, cost = times[1] / times[0], ours / theirs
    print(f"8 rules: {speed:.0f}× pystreed's speed, at {cost:.3f}× its cost on these rows")


if __name__ == "__main__":
    measures = {x.__name__: x for x in (adult, scale, solver)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="+", choices=measures)
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    for measure in parser.parse_args().measures:
        measures[measure]()
