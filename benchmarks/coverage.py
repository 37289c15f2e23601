"""How often the 95% intervals of `evaluate` hold the truth, beside other methods.

    python benchmarks/coverage.py [fixed tree plain forest blend logistic] [--repeats N] [--jobs N]

`fixed` measures a fixed classifier on fresh test rows. The others cross-validate a model, and
their truth is what the model fitted on all rows does on a very large sample. They also count how
often that model truly meets a constraint, and what the confidence costs.
"""

import argparse
import re
import warnings
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import costhull
from costhull.evaluation._priced import MODEL, Regrets
from costhull.evaluation._tally import Tally
from costhull.tree._growth import Sample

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
    tally = Tally()
    tally.add(actual, [decided], weights, np.ones(len(actual)), cells, groups)
    priced = Regrets(tally.cells(), case.costs)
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


@dataclass(frozen=True)
class Table:
    """Five normal columns, of which three move the log-odds of the dear class from `centre`.

    `weights` are lognormal, and `copies` is the share of `rows` that then stand 20 times each.
    """

    name: str
    rows: int = 3000
    centre: float = -2.0
    miss_cost: float = 5
    constraint: str | None = None
    weights: bool = False
    copies: float = 0.0

    def draw(self, rng, rows):
        X = rng.normal(size=(rows, 5))
        chance = expit(self.centre + X[:, :3] @ [1.5, 1, -0.7])
        return X, (rng.random(rows) < chance).astype(int), chance

    def sample(self, rng):
        X, y, _ = self.draw(rng, self.rows)
        times = np.where(rng.random(self.rows) < self.copies, 20, 1)
        rows = rng.permutation(np.arange(self.rows).repeat(times))
        return X[rows], y[rows], rng.lognormal(0, 1, len(rows)) if self.weights else None


FLOOR, CAP = "recall(1) >= 95%", "share(1) <= 10%"
LEARNT = [
    Table("70 dear rows in 200", 200, -1.0),
    Table("50 dear rows in 2,000", 2000, -5.4, 50),
    Table("12 dear rows in 2,000", 2000, -7.0, 200),
    Table("3,000 rows"),
    Table("uneven weights", weights=True),
    Table("copied rows", copies=0.05),
    Table("floor", constraint=FLOOR),
    Table("cap", constraint=CAP),
    Table("floor, uneven weights", constraint=FLOOR, weights=True),
    Table("cap, uneven weights", constraint=CAP, weights=True),
    Table("floor, copied rows", constraint=FLOOR, copies=0.05),
    Table("cap, copied rows", constraint=CAP, copies=0.05),
]
MODELS = {
    "tree": costhull.CostTreeClassifier,
    "plain": partial(costhull.CostTreeClassifier, effort="normal"),
    "forest": costhull.CostForestClassifier,
    "blend": costhull.CostBlendClassifier,
    "logistic": partial(costhull.MinimumCostClassifier, LogisticRegression()),
}
HEADINGS = ["cost", "saved", "savings", "recall", "share", "met", "met at 0.5", "extra cost"]


def one_run(kind, table, seed):
    """Return whether each interval held the truth, and then how the constraint fared."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(seed)
    X, y, weights = table.sample(rng)
    large, _, chance = table.draw(rng, 100_000)
    expected = np.column_stack([chance * table.miss_cost, 1 - chance])

    def truth(model):
        decided = model.predict(large)
        cost = np.where(decided, expected[:, 1], expected[:, 0]).mean()
        recall = chance @ decided / chance.sum()
        return cost, recall, recall if table.constraint == FLOOR else decided.mean()

    costs = [[0, 1], [table.miss_cost, 0]]
    model = MODELS[kind](costs, constraints=table.constraint, random_state=seed)
    summary = costhull.evaluate(model, X, y, sample_weight=weights, random_state=seed)
    (cost, recall, share), baseline = truth(summary.model), summary.baselines[0]
    constant = expected[:, baseline.decision].mean()
    found = [
        inside(cost, summary.mean_cost_interval),
        inside(constant - cost, baseline.saved_interval),
        inside(1 - cost / constant, baseline.savings_interval),
        inside(recall, summary.class_results[1].recall_interval),
    ]
    for check in summary.constraints:
        plain, _, on_average = truth(summary.model.with_costs(confidence=0.5))
        found += [inside(share, check.share_interval)]
        found += [*map(check.constraint.holds, (share, on_average)), cost / plain - 1]
    return found


def learnt_model(kind, options):
    print(f"\nA cross-validated {kind}. Coverage in %, for the one that is fitted on all rows.")
    print(f"{'':24}" + "".join(f"{name:>11}" for name in HEADINGS))
    seeds = range(options.seed, options.seed + options.repeats)
    for table in LEARNT:
        if re.search(options.only, table.name):
            runs = Parallel(options.jobs)(delayed(one_run)(kind, table, seed) for seed in seeds)
            cells = "".join(f"{x:11.1f}" for x in 100 * np.mean(runs, axis=0))
            print(f"{table.name:24}{cells}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["fixed", "tree"])
    parser.add_argument("--repeats", type=int, default=200, help="samples of each case")
    parser.add_argument("--seed", type=int, default=0, help="the first learnt sample's seed")
    parser.add_argument("--only", default="", help="a pattern that the tables' names must hold")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in options.parts:
        if part == "fixed":
            fixed_classifier(options.repeats)
        else:
            learnt_model(part, options)
