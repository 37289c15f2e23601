"""How often `monitor` gives the right verdict, in a made-up world where the truth is known.

    python benchmarks/monitoring.py [--model tree] [--train 20000] [--fits 1] [--batches 200]

Each fitted model meets every batch. A harmful change is made just so large that this model's
decisions cost a tenth more than before, or
than those of the adjusted model.
"""

import argparse
import warnings
from collections import Counter
from functools import partial

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

import costhull

COSTS = {"good": {"bad": 1}, "bad": {"good": 5}}
MODELS = {
    "tree": costhull.CostTreeClassifier,
    "fast-tree": partial(costhull.CostTreeClassifier, effort="normal"),
    "forest": partial(costhull.CostForestClassifier, n_estimators=30),
    "blend": costhull.CostBlendClassifier,
}
SHARES = (
    "more bad: dearer than before",
    "more bad: dearer than adjusted",
    "fewer bad: dearer than adjusted",
)
HARMLESS = ("no change", "an unused column")
RELATIONS = ("one column says less", "all columns say less", "one region is riskier")
LABELS, REGIONS = pl.Series(["good", "bad"]), pl.Series(["north", "south", "east", "west"])


def table(rng, n):
    columns = dict(zip(["debt", "income", "age", "noise"], rng.normal(size=(4, n)), strict=True))
    return pl.DataFrame(columns | {"region": REGIONS.gather(rng.integers(4, size=n))})


def risk(X, change=None, size=0.0):
    """Return each row's true chance of being bad, after a change of relation of some size."""
    debt, income, age = (X[name].to_numpy() for name in ("debt", "income", "age"))
    south, west = ((X["region"] == name).to_numpy() for name in ("south", "west"))
    logit = -2.5 + 1.2 * debt - 0.9 * income + 0.6 * (age < -0.5) + 0.8 * south
    if change == "all columns say less":
        return (1 - size) * expit(logit) + size * expit(logit).mean()
    extra = {"one column says less": 2 * income, "one region is riskier": 4 * west}
    return expit(logit + size * extra.get(change, 0))


def draw(rng, n, change=None, size=0.0):
    X = table(rng, 8 * n if change in SHARES else n)
    bad = rng.random(len(X)) < risk(X, change, size)
    if change in SHARES:
        n_bad = rng.binomial(n, size)
        rows = np.append(np.flatnonzero(bad)[:n_bad], np.flatnonzero(~bad)[: n - n_bad])
        X, bad = X[rows], bad[rows]
    if change == "an unused column":
        X = X.with_columns(pl.col("noise") * 2 + 3)
    return X, LABELS.gather(bad.astype(int))


def size_of(model, change, more=0.1):
    """Return the size of a change at which the model's decisions cost this much `more`."""
    X = table(np.random.default_rng(0), 50_000)
    passed, p = model.predict(X) == "good", risk(X)

    def cost(size, passed=passed):
        if change in SHARES:
            missed, refused = p @ passed / p.sum(), (1 - p) @ ~passed / (1 - p).sum()
            return 5 * size * missed + (1 - size) * refused
        chance = risk(X, change, size)
        return np.where(passed, 5 * chance, 1 - chance).mean()

    def least(size):
        if change not in SHARES[1:]:
            return cost(usual)
        return cost(size, model.with_costs(priors={"bad": size}).predict(X) == "good")

    usual = p.mean() if change in SHARES else 0.0
    end = 0.01 if change == SHARES[2] else 0.9
    return brentq(lambda size: cost(size) - (1 + more) * least(size), usual, end, xtol=1e-3)


def verdicts(model, batches, n, change, rng):
    """Count the verdicts with outcomes; and for a harmless change, those without them too."""
    harmful = change not in HARMLESS
    size, found = size_of(model, change) if harmful else 0.0, Counter()
    for _ in range(batches):
        X, y = draw(rng, n, change, size)
        found["with outcomes", costhull.monitor(model, X, y).verdict] += 1
        if not harmful:
            found["without", costhull.monitor(model, X).verdict] += 1
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default="tree")
    parser.add_argument("--train", type=int, default=20_000)
    parser.add_argument("--fits", type=int, default=1)
    parser.add_argument("--batches", type=int, default=200)
    parser.add_argument("--large", type=int, help="Batches of 200,000 rows; by default as many.")
    options = parser.parse_args()
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    rng, make = np.random.default_rng(1), partial(MODELS[options.model], COSTS, random_state=0)
    models = [make().fit(*draw(rng, options.train)) for _ in range(options.fits)]
    cases = [(change, 5000, "adjust") for change in SHARES]
    cases += [(change, 5000, "refit") for change in RELATIONS]
    cases += [(change, n, "keep") for n in (200, 200_000) for change in HARMLESS]
    for change, n, right in cases:
        batches = options.batches if n < 200_000 or options.large is None else options.large
        found = sum((verdicts(x, batches, n, change, rng) for x in models), Counter())
        for kind in dict.fromkeys(kind for kind, _ in found):
            own = {verdict: count for (x, verdict), count in found.items() if x == kind}
            share = own.get(right, 0) / sum(own.values())
            print(f"{change}, {n:,} rows, {kind}: {right} in {share:.1%} {own}", flush=True)


if __name__ == "__main__":
    main()
