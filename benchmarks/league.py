"""What costhull's decisions cost beside tuned peers', on any folder of tables.

    python benchmarks/league.py FOLDER [--target class] [--tables car,tae] [--methods tree,lightgbm]

Each CSV file (it may be gzipped) gets three folds and four cost matrices, drawn from the seed and
the file's name. A score is the cost on the held-out folds as a share of the best single decision's,
so lower is better. Scores are averaged geometrically, over the matrices and then over the tables.
"""

import argparse
import warnings
import zlib
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from scipy.stats import gmean
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import costhull

# Without a floor, one task that is solved perfectly would make a geometric mean 0.
LEAST_SCORE = 0.005
LEAF_SIZES = (1, 2, 5, 10, 20, 50, 100)


def read(path, target, most_rows, rng):
    """Return some rows, with text as categories, and their classes as 0, 1, and so on."""
    X = pd.read_csv(path, dtype={target: str}, keep_default_na=False, na_values=[""])
    if target not in X:
        raise SystemExit(f"{path} has no column {target!r}. Name the classes' with --target.")
    X = X.dropna(subset=target)
    X = X.iloc[rng.permutation(len(X))[:most_rows]].reset_index(drop=True)
    y = np.unique(X.pop(target), return_inverse=True)[1]
    text = X.select_dtypes(exclude="number").columns
    return X.astype(dict.fromkeys(text, "category")), y


def deal(y, n_folds, rng):
    """Return (training, held-out) rows for each fold, with each class dealt out evenly."""
    fold = np.empty(len(y), dtype=int)
    fold[np.lexsort((rng.random(len(y)), y))] = np.arange(len(y)) % n_folds
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]


def draw_costs(y, rng):
    """Return four matrices, [actual, decision]: mild, steep, by rarity, and one dear class."""
    rows = np.bincount(y)
    shape = len(rows), len(rows)
    one_class = np.ones(shape)
    one_class[rows.argmin()] = 15
    rarity = rng.uniform(0.5, 2, shape) * rows / rows[:, None]
    matrices = rng.uniform(1, 10, shape), 100 ** rng.random(shape), rarity, one_class
    return [matrix * (1 - np.eye(len(rows))) for matrix in matrices]


def cheapest(proba, costs):
    return (proba @ costs).argmin(axis=1)


def one_hot(X, new):
    both = pd.get_dummies(pd.concat([X, new])).to_numpy(float)
    return both[: len(X)], both[len(X) :]


# A method learns from X and y, and yields its decisions for `new` under each of the matrices.


def tree(X, y, new, matrices, seed, **settings):
    for costs in map(costhull.CostMatrix, matrices):
        model = costhull.CostTreeClassifier(costs, random_state=seed, **settings)
        yield model.fit(X, y).predict(new)


def blend(X, y, new, matrices, seed):
    model = costhull.CostBlendClassifier(random_state=seed).fit(X, y)
    for costs in map(costhull.CostMatrix, matrices):
        yield model.with_costs(costs).predict(new)


def sklearn_forest(X, y, new, matrices, seed, **settings):
    """scikit-learn's forest inside MinimumCostClassifier."""
    X, new = one_hot(X, new)
    forest = RandomForestClassifier(random_state=seed)
    model = costhull.MinimumCostClassifier(forest, random_state=seed, **settings).fit(X, y)
    for costs in map(costhull.CostMatrix, matrices):
        yield model.with_costs(costs).predict(new)


def sklearn_tree(X, y, new, matrices, seed):
    """An entropy tree with Laplace's correction, whose leaf size is cross-validated on cost."""
    (X, new), n_classes = one_hot(X, new), len(matrices[0])

    def proba(rows, others, size):
        grown = DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=size, random_state=seed
        ).fit(X[rows], y[rows])
        counts = np.ones((grown.tree_.node_count, n_classes))
        np.add.at(counts, (grown.apply(X[rows]), y[rows]), 1)
        return (counts / counts.sum(axis=1, keepdims=True))[grown.apply(others)]

    held_out = np.empty((len(LEAF_SIZES), len(y), n_classes))
    for train, test in deal(y, 5, np.random.default_rng(seed)):
        held_out[:, test] = [proba(train, X[test], size) for size in LEAF_SIZES]
    for costs in matrices:
        paid = [costs[y, cheapest(each, costs)].sum() for each in held_out]
        yield cheapest(proba(slice(None), new, LEAF_SIZES[np.argmin(paid)]), costs)


def tuned_lightgbm(X, y, new, matrices, seed):
    """The mean of five folds' early-stopped models, calibrated, with the better of two sizes."""
    # LightGBM refuses some characters in a column's name.
    X, new = (frame.set_axis(range(frame.shape[1]), axis=1) for frame in (X, new))
    n_classes, folds = len(matrices[0]), deal(y, 5, np.random.default_rng(seed))
    settings = {"objective": "multiclass", "num_class": n_classes, "learning_rate": 0.05}
    settings |= {"lambda_l2": 1, "early_stopping_round": 30, "seed": seed, "verbose": -1}

    def trial(leaves):
        data, own = lightgbm.Dataset(X, y), settings | {"num_leaves": leaves}
        found = lightgbm.cv(own, data, 1000, folds, return_cvbooster=True)["cvbooster"]
        score = partial(
            lightgbm.Booster.predict, num_iteration=found.best_iteration, raw_score=True
        )
        held_out = np.empty((len(y), n_classes))
        for booster, (_, test) in zip(found.boosters, folds, strict=True):
            held_out[test] = score(booster, X.iloc[test])
        best = minimize_scalar(
            lambda power: -log_softmax(power * held_out, axis=1)[np.arange(len(y)), y].mean(),
            bounds=(0.2, 5),
        )
        return best.fun, np.mean([softmax(best.x * score(b, new), 1) for b in found.boosters], 0)

    _, proba = min(map(trial, (8, 48)), key=lambda result: result[0])
    return [cheapest(proba, costs) for costs in matrices]


METHODS = {
    "tree": tree,
    "tree-8": partial(tree, max_rules=8),
    "plain-tree": partial(tree, effort="normal"),
    "sklearn-tree": sklearn_tree,
    "blend": blend,
    "lightgbm": tuned_lightgbm,
    "sklearn-forest": partial(sklearn_forest, calibration=False, tune=False),
    "wrapped": sklearn_forest,
    "wrapped-tuned": partial(sklearn_forest, tune=True),
}


def scores(path, target, methods, most_rows, seed):
    """Return each method's score on one table."""
    rng = np.random.default_rng([seed, zlib.crc32(name(path).encode())])
    X, y = read(path, target, most_rows, rng)
    folds, matrices = deal(y, 3, rng), draw_costs(y, rng)
    single = np.array([costs[y].sum(axis=0).min() for costs in matrices])
    paid = np.zeros((len(methods), len(matrices)))
    for train, test in folds:
        for row, method in zip(paid, methods, strict=True):
            decided = METHODS[method](X.iloc[train], y[train], X.iloc[test], matrices, seed)
            row += [costs[y[test], x].sum() for costs, x in zip(matrices, decided, strict=True)]
    return gmean(np.maximum(paid / single, LEAST_SCORE), axis=1)


def name(path):
    return path.name.removesuffix(".gz").removesuffix(".csv")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    words = partial(str.split, sep=",")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", default="class", help="the column of classes in every table")
    parser.add_argument("--tables", type=words, help="only these, by name without the ending")
    parser.add_argument(
        "--methods", type=words, default="tree,sklearn-tree,blend,lightgbm", help=", ".join(METHODS)
    )
    parser.add_argument("--rows", type=int, default=9000, help="sample longer tables down to this")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    found = [*given.folder.glob("*.csv"), *given.folder.glob("*.csv.gz")]
    paths = {name(path): path for path in sorted(found)}
    if not paths:
        parser.error(f"{given.folder} holds no .csv or .csv.gz file")
    for asked, known in ((given.methods, METHODS), (given.tables or (), paths)):
        if unknown := [x for x in asked if x not in known]:
            parser.error(f"there is no {unknown[0]}; choose from {', '.join(known)}")

    def show(first, cells):
        print(f"{first:20}", *(f"{cell:>13}" for cell in cells), flush=True)

    warnings.simplefilter("ignore", costhull.CostHullWarning)
    show("table", given.methods)
    rows = []
    for table in given.tables or paths:
        rows.append(scores(paths[table], given.target, given.methods, given.rows, given.seed))
        show(table, map("{:.3f}".format, rows[-1]))
    show("all", map("{:.3f}".format, gmean(rows)))


if __name__ == "__main__":
    main()
