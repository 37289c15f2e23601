"""The protocol of Ciraco, Rogalewski and Weiss (2005), for several learners."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from costhull._errors import InputError, advice, quote
from costhull._types import Array, Bools, Floats, Ints
from costhull.estimators import CostTreeClassifier
from costhull.estimators.search import ratio_costs, ratio_grid
from costhull.model import require_rules
from costhull.studies._data import Dataset
from costhull.studies._methods import count_at_nodes
from costhull.studies._results import run_jobs

SPLITS = 10
_SHARES = (0.4, 0.3, 0.3)
RATIOS = ratio_grid()
# The paper's ratios for its second learner.
FEW_RATIOS = ratio_grid((2, 5, 10))
LEAF_SIZES = {"1-4": 1, "5-19": 5, "20-99": 20, "100+": 100}
CELLS = ("tn", "fp", "fn", "tp")
# scikit-learn's tree is ten times as slow as the others on a large table.
MOST_SKLEARN_ROWS = 20_000
_MOST_DUMMIES = 50
_LEAST_ROWS = 5
_QUICK_SPLITS, _QUICK_ROWS = 2, 1_500
# Trees that are grown once, without costs, and labelled again for each ratio.
_RELABELLED = {
    "C4.5 relabelled": CostTreeClassifier.c45(),
    "C4.5 smoothed": CostTreeClassifier.c45(smoothing="auto"),
    "costhull Laplace": CostTreeClassifier(smoothing="laplace"),
    "costhull": CostTreeClassifier(),
}


def run_training_costs(
    datasets: Sequence[Dataset], *, quick: bool = False, seed: int = 0, n_jobs: int | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Train on two-class tables at every ratio; return confusion matrices, and counts of leaves.

    The `quick` form takes two splits of a sample, and seven ratios.
    """
    jobs = []
    for number, dataset in enumerate(datasets):
        sizes = np.bincount(dataset.codes, minlength=2)
        if sizes.min() < _LEAST_ROWS:
            raise InputError(
                f"{dataset.name} has {sizes.min()} rows of {quote(dataset.classes[sizes.argmin()])}"
                f", and three parts need {_LEAST_ROWS}. ",
                advice("Name another class with {positive=}."),
            )
        rng = np.random.default_rng([seed, number])
        if quick:
            share = min(1.0, max(_QUICK_ROWS / sizes.sum(), _LEAST_ROWS / sizes.min()))
            (rows,) = dataset.split([share], rng)
            dataset = replace(dataset, X=dataset.X[rows], codes=dataset.codes[rows])
        streams = rng.spawn(_QUICK_SPLITS if quick else SPLITS)
        ratios = FEW_RATIOS if quick else RATIOS
        jobs += [(dataset, split, ratios, stream) for split, stream in enumerate(streams, start=1)]
    confusions, leaves = zip(*run_jobs(_run, jobs, n_jobs), strict=True)
    return pl.concat(confusions), pl.concat(leaves)


def _run(
    dataset: Dataset, number: int, ratios: list[str], rng: np.random.Generator
) -> tuple[pl.DataFrame, pl.DataFrame]:
    split = _Split(dataset, dataset.split(_SHARES, rng), rng)
    confusions, leaves = [], []
    for learner, ratio, outcome in split.outcomes(ratios):
        about = {"table": dataset.name, "learner": learner, "split": number, "ratio": ratio}
        for part, counts in zip(("holdout", "test"), outcome.confusions(), strict=True):
            confusions.append(about | {"part": part} | dict(zip(CELLS, counts, strict=True)))
        leaves += [about | row for row in outcome.leaves(ratio)]
    return pl.DataFrame(confusions), pl.DataFrame(leaves)


@dataclass(frozen=True, eq=False)
class Tested:
    """A tree's labels, and the rows (2 parts, nodes, 2 classes) that end at each node.

    `sizes` are the nodes' training rows, if its leaves are to be counted.
    """

    labels: Ints
    counts: Floats
    sizes: Floats | None = None

    def confusions(self) -> list[list[int]]:
        """Return CELLS for the hold-out and for the test rows."""
        positive = self.labels == 1
        matrices = self.counts.transpose(0, 2, 1) @ np.column_stack([~positive, positive])
        cells: list[list[int]] = matrices.reshape(2, 4).astype(int).tolist()
        return cells

    def leaves(self, ratio: str) -> list[dict[str, Any]]:
        """Count, by size, the leaves whose unseen rows would cost less under the other label."""
        if self.sizes is None:
            return []
        unseen = self.counts.sum(axis=0)
        costs = unseen @ ratio_costs(ratio).values
        wrong = np.where(self.labels == 1, costs[:, 1] > costs[:, 0], costs[:, 0] > costs[:, 1])
        band = np.digitize(self.sizes, list(LEAF_SIZES.values())) - 1
        among = [unseen.any(axis=1) & (band == at) for at in range(len(LEAF_SIZES))]
        return [
            {"size": size, "leaves": int(these.sum()), "mislabelled": int(wrong[these].sum())}
            for size, these in zip(LEAF_SIZES, among, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class _Split:
    """A table's training, hold-out and test rows."""

    dataset: Dataset
    rows: list[Ints]
    rng: np.random.Generator

    @cached_property
    def parts(self) -> list[tuple[Floats, Ints]]:
        return [(self.dataset.X[rows], self.dataset.codes[rows]) for rows in self.rows]

    def outcomes(self, ratios: list[str]) -> Iterator[tuple[str, str, Tested]]:
        """Yield each learner's outcome at each of its training ratios."""
        X, y = self.parts[0]
        kinds = {"categorical_features": self.dataset.categorical}
        for ratio in ratios:
            model = CostTreeClassifier.c45(ratio_costs(ratio), growth_weight="costs", **kinds)
            yield "C4.5", ratio, self._outcome(model.fit(X, y))
        for learner, grow in (("C4.5 undersampled", False), ("C4.5 oversampled", True)):
            for ratio in FEW_RATIOS:
                copies = resample(y, ratio, grow, self.rng)
                kept = np.flatnonzero(copies)
                model = CostTreeClassifier.c45(**kinds).fit(X[kept], y[kept], copies[kept])
                yield learner, ratio, replace(self._outcome(model), sizes=None)
        yield from self._scikit_learn()
        seed = int(self.rng.integers(2**31))
        for learner, tree in _RELABELLED.items():
            model = clone(tree).set_params(random_state=seed, **kinds).fit(X, y)
            outcome = self._outcome(model)
            for ratio in ratios:
                labels = _labels(model.with_costs(ratio_costs(ratio)))
                yield learner, ratio, replace(outcome, labels=labels)

    def _outcome(self, model: CostTreeClassifier) -> Tested:
        counts = np.array([count_at_nodes(model, X, y) for X, y in self.parts[1:]])
        return Tested(_labels(model), counts, model.tree_.counts.sum(axis=1))

    def _scikit_learn(self) -> Iterator[tuple[str, str, Tested]]:
        (X, y), *others = self.parts
        kept = np.sort(self.rng.permutation(len(y))[:MOST_SKLEARN_ROWS])
        tables = (X[kept], *(part for part, _ in others))
        numbers, *unseen = (one_hot(part, X, self.dataset.categorical) for part in tables)
        tree = DecisionTreeClassifier(
            min_samples_leaf=5, random_state=int(self.rng.integers(2**31))
        )
        for ratio in FEW_RATIOS:
            tree.fit(numbers, y[kept], ratio_costs(ratio).values.sum(axis=1)[y[kept]])
            counts = [
                np.bincount(2 * tree.predict(part) + codes, minlength=4).reshape(2, 2)
                for part, (_, codes) in zip(unseen, others, strict=True)
            ]
            yield "scikit-learn", ratio, Tested(np.arange(2), np.array(counts, dtype=np.float64))


def _labels(model: CostTreeClassifier) -> Ints:
    return require_rules(model, "A study").labelling.decision


def resample(codes: Ints, ratio: str, grow: bool, rng: np.random.Generator) -> Ints:
    """Return each row's copies, so that the classes' shares carry the ratio.

    Either the dear class's rows are drawn again (`grow`), or the cheap class's are thinned.
    """
    weights = ratio_costs(ratio).values.sum(axis=1)
    copies = np.ones(len(codes), dtype=np.intp)
    rows = np.flatnonzero(codes == (weights.argmax() if grow else weights.argmin()))
    times = weights.max() / weights.min()
    if grow:
        np.add.at(copies, rng.choice(rows, round(len(rows) * (times - 1))), 1)
    else:
        copies[rng.permutation(rows)[max(1, round(len(rows) / times)) :]] = 0
    return copies


def one_hot(X: Floats, training: Floats, categorical: Bools) -> Array:
    """Return numbers for scikit-learn, with a column for each of the commonest categories."""
    # It takes 32-bit floats, and checks that they have a finite sum.
    largest = float(np.finfo(np.float32).max) / X.size
    columns = [X[:, ~categorical].clip(-largest, largest)]
    for at in np.flatnonzero(categorical):
        values, counts = np.unique(training[:, at], return_counts=True)
        columns.append(X[:, [at]] == values[np.argsort(-counts, kind="stable")[:_MOST_DUMMIES]])
    return np.hstack(columns, dtype=np.float32)
