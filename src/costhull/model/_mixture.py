"""Whether new rows are a mixture of the training rows' classes, as after a change of shares."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.special import expit, logit

from costhull._types import Floats, TableLike
from costhull.decisions import HeldOut
from costhull.model._fitted import Fitted
from costhull.model._trees import Trees

# A gap counts beyond this many standard errors. They are many, as the widest of many gaps is
# taken, and a tree chose its nodes for their training rows' classes.
ERRORS = 4.0
_MOST_TREES = 9
# Bands of a class's log-odds begin this many standard deviations from their mean.
_BANDS = (-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0)
_MOST_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Regions:
    """Some kinds of row, which may overlap.

    Attributes
    ----------
    found : (regions,), the share of the new rows that lies in each.
    by_class : (regions, classes), the same for each class's training rows.
    """

    found: Floats
    by_class: Floats


@dataclass(frozen=True, order=True)
class Misfit:
    """The share of rows `found` in a region, that `expected`, and their gap beyond chance."""

    excess: float
    found: float
    expected: float


def training_sizes(fitted: Fitted) -> Floats | None:
    """Return the rows of each class that a model keeps a record of, if it keeps any."""
    if (held_out := fitted.held_out) is not None:
        evidence = held_out.evidence
        return np.asarray(held_out.counts.sum(axis=0) if evidence is None else evidence)
    return within[-1].class_counts if (within := _within(fitted)) else None


def find_misfit(
    fitted: Fitted, X: TableLike, weights: Floats, shares: Floats, noise: float
) -> Misfit:
    """Return where rows depart most from a mixture in `shares`, for a model with a record.

    `noise` is the variance of a share of the rows, over that of a single row's.
    """
    if not (within := _within(fitted)):
        bands = _bands(cast(HeldOut, fitted.held_out), fitted.learnt_proba(X), weights)
        return _widest(bands, shares, noise)
    for wrapper in within:
        X = wrapper.prepare(X)
    model = cast(Trees, within[-1].forecaster)
    # Each tree of a forest saw its own sample, so the middle one speaks for them.
    each = sorted(_widest(nodes, shares, noise) for nodes in _nodes(model, X, weights))
    return each[len(each) // 2]


def _widest(regions: Regions, shares: Floats, noise: float) -> Misfit:
    found, expected = regions.found, regions.by_class @ shares
    middle = np.clip((found + expected) / 2, 0, 1)
    excess = np.abs(found - expected) - ERRORS * np.sqrt(middle * (1 - middle) * noise)
    at = excess.argmax()
    return Misfit(float(excess[at]), float(found[at]), float(expected[at]))


def _within(fitted: Fitted) -> list[Fitted]:
    """List a model and those inside it, down to a tree or forest of its classes; or else none."""
    chain = [fitted]
    while (inner := chain[-1].inner) is not None:
        chain.append(inner)
    same = chain[-1].classes.tolist() == fitted.classes.tolist()
    last = chain[-1].forecaster
    return chain if same and isinstance(last, Trees) and last.trees else []


def _nodes(model: Trees, X: TableLike, weights: Floats) -> Iterator[Regions]:
    trees = model.trees[:_MOST_TREES]
    blocks = [[tree.apply(block) for tree in trees] for block in model.matrices(X)]
    for tree, leaves in zip(trees, zip(*blocks, strict=True), strict=True):
        reached = np.bincount(np.concatenate(leaves), weights / weights.sum(), tree.n_nodes)
        yield Regions(tree.sum_up(reached[tree.leaves]), _per_class(tree.counts, tree.counts[0]))


def _bands(held_out: HeldOut, proba: Floats, weights: Floats) -> Regions:
    """Take the rows above some probabilities. The edges are soft, as each fold's model differs."""
    totals = held_out.counts.sum(axis=0)
    sizes, found, counts = held_out.counts.sum(axis=1), [], []
    for column in np.argsort(-totals)[:_MOST_CLASSES]:
        old, new = (logit(np.clip(p[:, column], 1e-3, 1 - 1e-3)) for p in (held_out.proba, proba))
        mean = np.average(old, weights=sizes)
        spread = max(np.sqrt(np.average((old - mean) ** 2, weights=sizes)), 0.5)
        for edge in mean + spread * np.array(_BANDS):
            found.append(np.average(expit(4 * (new - edge) / spread), weights=weights))
            counts.append(expit(4 * (old - edge) / spread) @ held_out.counts)
    return Regions(np.array(found), _per_class(np.array(counts), totals))


def _per_class(counts: Floats, totals: Floats) -> Floats:
    return counts / np.where(totals > 0, totals, 1)
