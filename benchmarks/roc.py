"""ROC hulls beside their peers: `python benchmarks/roc.py [--all]`, on one thread.

One fresh `linprog` for each of 1,000 classifiers takes minutes, so by default it is timed, and
its verdicts compared, on a random tenth of them. `--all` runs it on every one.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import multiprocessing
import sys
import time

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import ConvexHull
from sklearn.metrics import roc_curve

import costhull

QHULL_SECONDS = 10


def timed(work):
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def random_rates(rng, count, c):
    return np.stack([rng.dirichlet(1 + 3 * c * row, count) for row in np.eye(c)], axis=1)


def mostly_beaten(rng, count, c):
    """A fifth are random. Each other is a mixture of five of those, made a little worse."""
    good = random_rates(rng, count // 5, c)
    parents = good[rng.integers(len(good), size=(count - len(good), 5))]
    mixed = np.einsum("kp,kpad->kad", rng.dirichlet(np.ones(5), len(parents)), parents)
    worse = mixed + 0.02 * rng.dirichlet(np.ones(c), (len(mixed), c))
    worse[:, range(c), range(c)] -= 0.02
    return rng.permutation(np.concatenate([good, worse]))


def kept_by_linprog(points, index):
    others = np.delete(points, index, axis=0)
    ones = np.ones((1, len(others)))
    return linprog(0 * ones[0], A_ub=others.T, b_ub=points[index], A_eq=ones, b_eq=[1]).status != 0


def filtering(title, rates, rng):
    hull, ours = timed(lambda: costhull.ROCHull.from_confusions(dict(enumerate(rates))))
    count = len(rates)
    sample = range(count) if "--all" in sys.argv else rng.choice(count, count // 10, replace=False)
    verdicts, theirs = timed(lambda: [kept_by_linprog(hull.coordinates, at) for at in sample])
    theirs *= count / len(sample)
    same = verdicts == hull.on_hull[list(sample)].tolist()
    print(
        f"{title}: {hull.on_hull[:count].sum()} kept in {ours:.2f} s; linprog {theirs:.1f} s; "
        f"{theirs / ours:.0f}x (target 10x); same verdicts on {len(sample)}: {same}"
    )
    return same


def qhull(points):
    """Give Qhull a process of its own, as it cannot be interrupted."""
    worker = multiprocessing.get_context("fork").Process(target=ConvexHull, args=(points,))
    start = time.perf_counter()
    worker.start()
    worker.join(QHULL_SECONDS)
    finished = worker.exitcode == 0
    worker.kill()
    return f"{time.perf_counter() - start:.2f} s" if finished else None


def beside_qhull(rng):
    for c in (3, 4):
        rates = random_rates(rng, 1000, c)
        hull, ours = timed(lambda x=rates: costhull.ROCHull.from_confusions(dict(enumerate(x))))
        theirs = qhull(hull.coordinates) or f"no answer in {QHULL_SECONDS} s"
        print(f"  {c} classes, {c * (c - 1)} dimensions: {ours:.2f} s; Qhull {theirs}")


def two_classes(rng, n=10_000_000):
    y = (rng.random(n) < 0.3).astype(np.int8)
    scores = rng.normal(size=n) + y
    hull, ours = timed(lambda: costhull.ROCHull.from_scores(y, scores))
    (fpr, tpr, _), theirs = timed(lambda: roc_curve(y, scores))
    gap = abs(hull.curve("model").auc - np.trapezoid(tpr, fpr))
    print(
        f"{n:,} scores: a hull of {hull.on_hull.sum()} vertices in {ours:.2f} s; roc_curve "
        f"{theirs:.2f} s; {theirs / ours:.1f}x (target 1x); the AUCs differ by {gap:.0e}"
    )


def large_tree(rng):
    shares = rng.dirichlet(np.full(7, 0.3), 10_000)
    tree = costhull.TreeHull.from_counts(shares * rng.integers(1, 50, (10_000, 1)))
    costs, direction = rng.uniform(1, 9, (7, 7)) * (1 - np.eye(7)), rng.uniform(0.5, 1, 42)
    print("A tree of 10,000 leaves and 7 classes")
    for title, work in {
        "best labelling": lambda: tree.best(costs),
        "reachable": lambda: tree.reachable(direction / 10),
        "steered, randomised": lambda: tree.steer(direction, randomised=True),
        "steered, plain": lambda: tree.steer(direction),
        "to a profile, randomised": lambda: tree.steer_to_profile(costs=costs, randomised=True),
    }.items():
        print(f"  {title}: {timed(work)[1]:.2f} s")


def main():
    rng = np.random.default_rng(0)
    print("1,000 classifiers, beside Qhull")
    beside_qhull(rng)
    print("1,000 classifiers of 10 classes (90 dimensions)")
    same = filtering("  nearly all kept", random_rates(rng, 1000, 10), rng)
    same &= filtering("  80% discarded", mostly_beaten(rng, 1000, 10), rng)
    two_classes(rng)
    large_tree(rng)
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
