"""The twelve methods of Ferri, Flach and Hernández-Orallo (2002), and two more."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from costhull._errors import InputError
from costhull._types import Floats, Ints
from costhull.costs import CostMatrix
from costhull.decisions import least_cost
from costhull.estimators import CostTreeClassifier
from costhull.studies._data import Dataset
from costhull.studies._results import run_jobs
from costhull.tree import node_probabilities

# Each scheme of random costs, and its number of runs.
SCHEMES = {"40EX": 40, "50E&S": 50, "20IRR": 20}
REPEATS = 3
_QUICK_RUNS = 3
_RUNS_A_JOB = 10


class Procedure(NamedTuple):
    """How a tree is grown, which costs label it, and how its leaves are smoothed."""

    growth: str
    labels: str
    smoothing: str


METHODS = {
    "ECOST MAJORITY": Procedure("expected cost", "majority", "none"),
    "ECOST WO": Procedure("expected cost", "matrix", "none"),
    "ECOST WI": Procedure("expected cost", "matrix", "laplace"),
    "C45 MAJORITY": Procedure("C4.5", "majority", "none"),
    "C45 STTCLASS WO": Procedure("C4.5", "weights", "none"),
    "C45 STTCLASS WI": Procedure("C4.5", "weights", "laplace"),
    "C45 STTALL WO": Procedure("weighted, smoothed", "weights", "none"),
    "C45 STTALL WI": Procedure("weighted, smoothed", "weights", "laplace"),
    "C45 STTALL WONS": Procedure("weighted", "weights", "none"),
    "C45 STTALL WINS": Procedure("weighted", "weights", "laplace"),
    "C45 WO": Procedure("C4.5", "matrix", "none"),
    "C45 WI": Procedure("C4.5", "matrix", "laplace"),
    "EERROR WI": Procedure("expected error", "matrix", "laplace"),
    "costhull": Procedure("default", "matrix", "auto"),
}


def random_costs(scheme: str, n_classes: int, rng: np.random.Generator) -> Floats:
    """Return a scheme's matrices (runs, classes, classes), each with a zero diagonal and sum 1.

    In run i, from 1, "40EX" raises uniform draws to the power i, and "50E&S" does so in even
    runs and takes their i-th root in odd ones. "20IRR" has only one mistake that costs anything.
    """
    runs, mistakes = np.arange(1.0, SCHEMES[scheme] + 1), ~np.eye(n_classes, dtype=bool)
    shape = (len(runs), int(mistakes.sum()))
    if scheme == "20IRR":
        cells = np.zeros(shape)
        cells[np.arange(len(runs)), rng.integers(shape[1], size=len(runs))] = 1
    else:
        powers = runs if scheme == "40EX" else np.where(runs % 2 == 0, runs, 1 / runs)
        cells = rng.random(shape) ** powers[:, None]
    costs = np.zeros((len(runs), n_classes, n_classes))
    costs[:, mistakes] = cells / cells.sum(axis=1, keepdims=True)
    return costs


def make_tree(growth: str, costs: CostMatrix, pruned: bool, seed: int) -> CostTreeClassifier:
    """Return the unfitted tree of one way of growing. The paper's trees are grown in full."""
    if growth == "default":
        return CostTreeClassifier(costs, effort="normal", random_state=seed)
    params: dict[str, Any] = {"min_samples_leaf": 1, "split_penalty": 0}
    params["pruning"] = "expected_cost" if pruned else None
    if growth.startswith("expected"):
        params["criterion"] = "expected_cost"
    if growth.startswith("weighted"):
        params["growth_weight"] = costs.to_weights()
        params["criterion_options"] = {"smooth": growth.endswith("smoothed")}
    if growth == "expected error":
        costs = CostMatrix.zero_one(costs.classes)
    return CostTreeClassifier.c45(costs, **params)


def run_methods(
    datasets: Sequence[Dataset], *, quick: bool = False, seed: int = 0, n_jobs: int | None = None
) -> pl.DataFrame:
    """Return each method's test accuracy and cost in every run: a matrix, on a split of its own.

    Every scheme is drawn REPEATS times. The `quick` form takes a few runs of one draw.
    """
    jobs = []
    for number, dataset in enumerate(datasets):
        if np.bincount(dataset.codes).max() < 2:
            raise InputError(f"{dataset.name} has one row of each class, so none is left to test.")
        for at, scheme in enumerate(SCHEMES):
            rng, c = np.random.default_rng([seed, number, at]), len(dataset.classes)
            matrices = np.concatenate([random_costs(scheme, c, rng) for _ in range(REPEATS)])
            runs = list(zip(range(len(matrices)), matrices, rng.spawn(len(matrices)), strict=True))
            runs = runs[: SCHEMES[scheme] : SCHEMES[scheme] // _QUICK_RUNS + 1] if quick else runs
            starts = range(0, len(runs), _RUNS_A_JOB)
            jobs += [(dataset, scheme, runs[start : start + _RUNS_A_JOB]) for start in starts]
    return pl.DataFrame([row for rows in run_jobs(_run, jobs, n_jobs) for row in rows])


def _run(dataset: Dataset, scheme: str, runs: list[Any]) -> list[dict[str, Any]]:
    rows = []
    for run, matrix, rng in runs:
        if dataset.n_train is None:
            train, test = dataset.split((0.5, 0.5), rng)
        else:
            train, test = np.split(np.arange(len(dataset.codes)), [dataset.n_train])
        about = {"table": dataset.name, "scheme": scheme, "run": run + 1}
        measured = measure(dataset, train, test, matrix, int(rng.integers(2**31)))
        rows += [about | row for row in measured]
    return rows


def measure(
    dataset: Dataset, train: Ints, test: Ints, matrix: Floats, seed: int
) -> list[dict[str, Any]]:
    """Measure every method, unpruned and pruned, growing each tree once for all its labellings."""
    c = len(matrix)
    costs = CostMatrix(matrix, list(range(c)))
    labels = {
        "majority": 1 - np.eye(c),
        "weights": CostMatrix.from_weights(costs.to_weights()).values,
        "matrix": matrix,
    }
    X, new, trees, rows = dataset.X[train], dataset.X[test], {}, []
    for pruned in (False, True):
        for name, method in METHODS.items():
            key = method.growth, pruned and method.growth != "default"
            if key not in trees:
                model = make_tree(method.growth, costs, pruned, seed)
                model.categorical_features = dataset.categorical
                model.fit(X, dataset.codes[train])
                # The test rows, counted at the nodes, serve any labelling.
                trees[key] = model, count_at_nodes(model, new, dataset.codes[test])
            model, counts = trees[key]
            smoothing = model.smoothing_ if method.smoothing == "auto" else method.smoothing
            proba = node_probabilities(model.tree_, smoothing)
            chosen = least_cost(proba, labels[method.labels], class_counts=model.class_counts_)
            shares = counts.T @ np.eye(c)[chosen] / len(test)
            figures = {"accuracy": np.trace(shares), "cost": np.vdot(shares, matrix)}
            leaves = model.tree_.n_leaves
            rows.append({"pruned": pruned, "method": name, **figures, "leaves": leaves})
    return rows


def count_at_nodes(model: CostTreeClassifier, X: Floats, codes: Ints) -> Floats:
    """Count the rows of each class that end at each node."""
    n, c = model.tree_.n_nodes, len(model.classes_)
    counts = np.bincount(model.apply(X).astype(np.intp) * c + codes, minlength=n * c)
    return counts.reshape(n, c).astype(np.float64)
