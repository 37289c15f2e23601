"""How often the 95% intervals of a backtest hold the truth, when periods differ.

    python benchmarks/periods.py [--repeats N]

A fixed model is measured on a few periods, each of which shifts the log odds by a draw of its own.
The truth is its mean over very many such periods. `rows alone` takes the rows as independent.
"""

import argparse
import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

import costhull
from costhull.evaluation import given_probabilities

COSTS = costhull.CostMatrix({"no": {"no": 0, "yes": 8}, "yes": {"no": 0, "yes": -72}})
MODEL = given_probabilities(COSTS)
ROWS, TRUTH_PERIODS = 1000, 4000


@dataclass(frozen=True)
class Case:
    name: str
    sizes: tuple[int, ...] = (ROWS,) * 5
    spread: float = 0.3
    skewed: bool = False
    # How much of one period's shift carries over to the next.
    memory: float = 0.0
    cap: float | None = None


CASES = (
    Case("5 periods, alike", spread=0),
    Case("5 periods"),
    Case("3 periods", (ROWS,) * 3),
    Case("12 periods", (ROWS,) * 12),
    Case("5 periods, of 200 to 4,000 rows", (4000, 1000, 500, 300, 200)),
    Case("5 periods, under a capacity", cap=0.15),
    Case("5 periods, a few far better", skewed=True),
    Case("5 periods, each like the last", memory=0.5),
    Case("12 periods, each like the last", (ROWS,) * 12, memory=0.5),
)


def draw(case, sizes, rng):
    """Return the model's probabilities, the classes and the periods."""
    shifts = rng.exponential(size=len(sizes)) - 1 if case.skewed else rng.normal(size=len(sizes))
    for at in range(1, len(sizes)):
        shifts[at] = case.memory * shifts[at - 1] + np.sqrt(1 - case.memory**2) * shifts[at]
    period = np.repeat(np.arange(len(sizes)), sizes)
    odds = rng.normal(size=len(period)) - 2.5
    chance = expit(odds)
    yes = rng.random(len(period)) < expit(odds + case.spread * shifts[period])
    return np.column_stack([1 - chance, chance]), yes, period


def truth(case, rng):
    """Return the cost per row, and what is saved against the first baseline, also as a share."""
    proba, yes, _ = draw(case, (ROWS,) * TRUTH_PERIODS, rng)
    chance, cost = proba[:, 1].reshape(-1, ROWS), np.where(yes, -72, 8).reshape(-1, ROWS)
    called = chance > 0.1
    theirs = min(cost.mean(), 0)
    if case.cap is not None:
        called &= (-chance).argsort(axis=1).argsort(axis=1) < case.cap * ROWS
        theirs = (called.mean(axis=1) * cost.mean(axis=1)).mean()
    own = (called * cost).mean()
    return own, theirs - own, (theirs - own) / (theirs - cost.clip(max=0).mean())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=400)
    repeats = parser.parse_args().repeats
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    print("| Test rows | Rows alone | Cost | Saved | Savings | Width |\n|---|---|---|---|---|---|")
    for case in CASES:
        rng, found = np.random.default_rng(0), []
        cost, *saved = truth(case, rng)
        for _ in range(repeats):
            proba, yes, period = draw(case, case.sizes, rng)
            given = {"cv": "prefit", "capacity": case.cap and {"yes": case.cap}}
            y = np.where(yes, "yes", "no")
            alone = costhull.evaluate(MODEL, proba, y, **given).mean_cost_interval
            timed = costhull.evaluate(MODEL, proba, y, time=period, **given)
            intervals = alone, timed.mean_cost_interval, timed.baselines[0].saved_interval
            intervals += (timed.savings_interval,)
            held = [a <= x <= b for (a, b), x in zip(intervals, (cost, cost, *saved), strict=True)]
            found.append([*held, np.ptp(intervals[1]) / np.ptp(alone)])
        *shares, width = np.mean(found, axis=0)
        cells = [case.name, *(f"{100 * x:.0f}" for x in shares), f"{width:.1f}×"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
