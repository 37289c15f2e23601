"""How often the 95% intervals of `evaluate` hold the truth, beside other methods.

    python benchmarks/coverage.py [--repeats N]

The first table measures a fixed classifier on fresh test rows. The second cross-validates a tree,
and its truth is what the tree fitted on all rows costs on a very large sample.
"""

import argparse
import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

import costhull
from costhull.evaluation._intervals import Sample
from costhull.evaluation._summarise import MODEL, Priced
from costhull.evaluation._tally import Tally

TRUTH_ROWS = 2_000_000


@dataclass(frozen=True)
class Case:
    """Class 0 is common and cheap. Each other class has this `share`, and is missed this often."""

    name: str
    rows: int
    share: float
    missed: float
    miss_cost: float
    false_alarms: float = 0.05
    dear_classes: int = 1
    group_size: int = 1
    clustered: bool = True
    weights: str = ""
    amounts: bool = False
    prior: float | None = None

    @property
    def costs(self):
        values = 1 - np.eye(self.dear_classes + 1)
        values[1:, 0] = self.miss_cost
        return costhull.CostMatrix(values, range(len(values)))

    @property
    def shares(self):
        return None if self.prior is None else np.array([1 - self.prior, self.prior])

    def draw(self, rng, rows):
        group = np.arange(rows) // self.group_size

        def luck():
            shared = rng.random(group[-1] + 1)[group]
            return shared if self.clustered else rng.random(rows)

        actual = (luck() / self.share).astype(int) + 1
        actual[actual > self.dear_classes] = 0
        wrong = luck() < np.where(actual > 0, self.missed, self.false_alarms)
        decided = np.where(wrong, (actual == 0).astype(int), actual)
        cells = self.costs.values
        if self.amounts:
            cells = np.repeat(cells[None], rows, axis=0)
            cells[:, 1:, 0] *= rng.lognormal(-0.5, 1, (rows, 1))
        weights = rng.lognormal(-0.5, 1, rows) if self.weights == "weights" else np.ones(rows)
        return actual, decided, weights, cells, group if self.group_size > 1 else None


FIXED = [
    Case("300 dear rows in 1,000", 1000, 0.3, 0.1, 5, 0.4),
    Case("30 dear rows in 100", 100, 0.3, 0.1, 5, 0.4),
    Case("50 dear rows in 5,000", 5000, 0.01, 0.1, 200),
    Case("10 dear rows in 2,000", 2000, 0.005, 0.1, 500),
    Case("3 dear rows in 1,000", 1000, 0.003, 0.2, 500),
    Case("5 dear classes of 10 rows", 2000, 0.005, 0.1, 200, dear_classes=5),
    Case("20 dear rows, priors given", 200, 0.1, 0.1, 20, prior=0.3),
    Case("uneven weights", 1000, 0.05, 0.1, 50, weights="weights"),
    Case("skewed amounts", 1000, 0.05, 0.1, 50, amounts=True),
    Case("100 groups that fare alike", 1000, 0.2, 0.1, 10, group_size=10),
    Case("15 groups that fare alike", 600, 0.3, 0.2, 5, 0.2, group_size=40),
    Case("15 groups that do not", 600, 0.3, 0.2, 5, 0.2, group_size=40, clustered=False),
]


def by_unit(case, actual, decided, weights, cells, groups):
    """Return each independent unit's weight, cost and each constant's cost, summed by class."""
    options = cells[actual] if cells.ndim == 2 else cells[np.arange(len(actual)), actual]
    values = np.column_stack([np.ones(len(actual)), options[np.arange(len(actual)), decided]])
    if case.prior is not None:
        weights = weights * (case.shares / np.bincount(actual, weights))[actual]
    values = np.column_stack([values, options]) * weights[:, None]
    if groups is None:
        return values
    return np.column_stack([np.bincount(groups, column) for column in values.T])


def normal(units, best):
    def interval(top, bottom):
        ratio = top.sum() / (bottom.sum() or np.nan)
        error = 1.96 * np.sqrt(((top - ratio * bottom) ** 2).sum()) / (bottom.sum() or np.nan)
        return ratio - error, ratio + error

    return interval(units[:, 1], units[:, 0]), interval(units[:, 1], units[:, 2 + best])


def bootstrap(units, best, rng):
    distinct, counts = np.unique(units[:, [0, 1, 2 + best]], axis=0, return_counts=True)
    sums = rng.multinomial(len(units), counts / len(units), 200) @ distinct
    with np.errstate(all="ignore"):
        return [np.nanquantile(sums[:, 1] / sums[:, at], [0.025, 0.975]) for at in (0, 2)]


def ours(case, rows, best):
    actual, decided, weights, cells, groups = rows
    tally = Tally(counted=not case.weights)
    tally.add(actual, [decided], weights, cells, groups)
    priced = Priced(tally.cells(), case.costs)
    regret = priced.regret(MODEL)
    for unseen in (0.0, 0.5, 1.0):
        sample = Sample(priced.cells, tally.grouped, case.shares, regret.value > 0, unseen=unseen)
        yield sample.interval(regret), sample.ratio_interval(regret, priced.constant(best))


def inside(value, interval):
    return interval[0] <= value <= interval[1]


def fixed_classifier(repeats):
    methods = ["normal", "bootstrap", "no unseen row", "half a row", "costhull"]
    print("A fixed classifier. Coverage in % of the cost / of the savings, and costhull's width.")
    print(f"{'':28}" + "".join(f"{name:>15}" for name in methods) + "  width ÷ normal")
    for case in FIXED:
        rng = np.random.default_rng(0)
        large = replace(case, group_size=1)
        totals = by_unit(large, *large.draw(rng, TRUTH_ROWS // (1 + 3 * case.amounts))).sum(axis=0)
        hits, widths = [], []
        while len(hits) < repeats:
            rows = case.draw(rng, case.rows)
            if len(np.unique(rows[0])) < 2:
                continue
            units = by_unit(case, *rows)
            best = int(units[:, 2:].sum(axis=0).argmin())
            found = [normal(units, best), bootstrap(units, best, rng), *ours(case, rows, best)]
            truths = totals[1] / totals[0], totals[1] / totals[2 + best]
            hits.append([[*map(inside, truths, intervals)] for intervals in found])
            widths.append([np.ptp(found[at][0]) for at in (0, -1)])
        cells = "".join(f"{f'{a:.0f} / {b:.0f}':>15}" for a, b in 100 * np.mean(hits, axis=0))
        narrow, wide = np.mean(widths, axis=0)
        print(f"{case.name:28}{cells}{wide / narrow:10.2f}", flush=True)


# A name, the rows, the log-odds of the dear class at the centre, and the cost of missing it.
LEARNT = [
    ("70 dear rows in 200", 200, -1.0, 5),
    ("350 dear rows in 1,000", 1000, -1.0, 5),
    ("50 dear rows in 2,000", 2000, -5.6, 50),
    ("12 dear rows in 2,000", 2000, -7.4, 200),
]


def draw_table(rng, rows, centre):
    X = rng.normal(size=(rows, 5))
    chance = expit(centre + 2 * X[:, 0] + X[:, 1] * (X[:, 2] > 0))
    return X, (rng.random(rows) < chance).astype(int), chance


def learnt_tree(repeats):
    print("\nA cross-validated tree. Coverage in % for the tree that is fitted on all rows.")
    print(f"{'':28}{'normal: cost':>15}{'cost':>10}{'saved':>10}{'savings':>10}{'recall':>10}")
    for name, rows, centre, miss in LEARNT:
        rng = np.random.default_rng(0)
        large, _, chance = draw_table(rng, 30_000, centre)
        expected = np.column_stack([chance * miss, 1 - chance])
        hits = []
        for seed in range(repeats):
            X, y, _ = draw_table(rng, rows, centre)
            model = costhull.CostTreeClassifier([[0, 1], [miss, 0]], random_state=seed)
            summary = costhull.evaluate(model, X, y, random_state=seed)
            decided, baseline = summary.model.predict(large), summary.baselines[0]
            cost = np.where(decided, expected[:, 1], expected[:, 0]).mean()
            constant = expected[:, baseline.decision].mean()
            paid = np.concatenate(
                [summary.costs.values[f.actual, f.decided] for f in summary.folds]
            )
            hits.append(
                [
                    abs(paid.mean() - cost) <= 1.96 * paid.std() / np.sqrt(rows),
                    inside(cost, summary.mean_cost_interval),
                    inside(constant - cost, baseline.saved_interval),
                    inside(1 - cost / constant, baseline.savings_interval),
                    inside(
                        chance @ decided / chance.sum(), summary.class_results[1].recall_interval
                    ),
                ]
            )
        plain, *rest = 100 * np.mean(hits, axis=0)
        print(f"{name:28}{plain:15.0f}" + "".join(f"{x:10.0f}" for x in rest), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100, help="samples of each case")
    repeats = parser.parse_args().repeats
    warnings.simplefilter("ignore")
    fixed_classifier(repeats)
    learnt_tree(repeats)
