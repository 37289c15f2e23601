"""How often a constraint truly holds, when it is set with 90% confidence.

    python benchmarks/confidence.py [MODEL ...] [--repeats N] [--case NAME]

Each run fits on a fresh sample of made-up loans. The truth is what the fitted model does on
15 times as many new ones, whose chances are known; their noise adds a little to the share
that is broken. The models are tree, rules, forest, blend, lightgbm (wrapped, unfitted) and scores
(a policy around scores that are too sure). With `--intervals`, it also counts how often the 95%
interval of `evaluate` holds that truth.
"""

import argparse
import warnings
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier
from scipy.special import expit, logit

import costhull

TRUTH = 15
FIXED = {"bad": {"good": 3}, "good": {"bad": 1}}
BY_ROW = {"bad": {"good": "0.6 * amount"}, "good": {"bad": "0.2 * amount - 50"}}
REVIEWED = {"bad": {"good": 3, "review": 0.3}, "good": {"bad": 1, "review": 0.3}}
PRECISE = "precision(bad) >= 60%"
CAP = "total(amount -> good) <= 1,000,000 per 1,000"


@dataclass(frozen=True)
class Case:
    """`spread` is that of the amounts' logarithm, and no row's chance is above `ceiling`."""

    name: str
    constraints: tuple[str, ...]
    costs: dict = field(default_factory=lambda: FIXED)
    rows: int = 3000
    spread: float = 0.7
    ceiling: float = 1.0
    prior: float | None = None
    weighted: bool = False

    def draw(self, rng, rows):
        x, z = rng.normal(size=(2, rows))
        amount = 3000 * np.exp(self.spread * z - self.spread**2 / 2)
        chance = np.minimum(expit(1.8 * x + 0.3 * z - 1.2), self.ceiling)
        score = expit(1.3 * logit(chance) + rng.normal(0, 0.3, rows))
        return pl.DataFrame({"x": x, "amount": amount, "p_bad": score}), chance


CASES = [
    Case("recall", ("recall(bad) >= 90%",)),
    Case("share", ("share(bad) <= 15%",)),
    Case("review", ("share(review) <= 20%",), costs=REVIEWED),
    Case("precision", (PRECISE,)),
    Case("precision, 600 rows", (PRECISE,), rows=600),
    Case("precision, costs by row", (PRECISE,), costs=BY_ROW),
    Case("precision, class shares", (PRECISE,), prior=0.15),
    Case("precision, weights", (PRECISE,), weighted=True),
    Case("precision just out of reach", (PRECISE,), ceiling=0.595),
    Case("total", (CAP,)),
    Case("total, 600 rows", (CAP,), rows=600),
    Case("total, costs by row", (CAP,), costs=BY_ROW),
    Case("total, long tail", (CAP,), costs=BY_ROW, spread=1.3),
    Case("total, class shares", (CAP,), costs=BY_ROW, prior=0.15),
    Case("total, weights", (CAP,), costs=BY_ROW, weighted=True),
    Case("both", ("precision(good) >= 94%", CAP), costs=BY_ROW),
]
MODELS = {
    "scores": lambda *a, **k: costhull.MinimumCostClassifier(None, *a, **k),
    "tree": lambda *a, **k: costhull.CostTreeClassifier(*a, effort="normal", **k),
    "rules": costhull.CostTreeClassifier,
    "forest": costhull.CostForestClassifier,
    "blend": costhull.CostBlendClassifier,
    "lightgbm": lambda *a, **k: costhull.MinimumCostClassifier(
        LGBMClassifier(n_jobs=1, verbose=-1), *a, **k
    ),
}


def truth(case, constraint, decided, X, chance):
    counts = np.column_stack([chance, 1 - chance])
    counts /= len(X) if case.prior is None else counts.sum(axis=0) / [case.prior, 1 - case.prior]
    made, at = decided == constraint.decision, int(constraint.decision == "good")
    if constraint.total:
        return constraint.per * (counts.sum(axis=1) * made) @ X["amount"].to_numpy()
    if constraint.actual is None:
        return counts[made].sum()
    return counts[made, at].sum() / (counts[made] if constraint.precision else counts[:, at]).sum()


def run(name, case, repeats, intervals):
    rng, columns = np.random.default_rng(0), ["p_bad" if name == "scores" else "x", "amount"]
    figures, covered, refused = {text: [] for text in case.constraints}, [], 0
    for seed in range(repeats):
        (X, chance), (new, chances) = (case.draw(rng, n) for n in (case.rows, TRUTH * case.rows))
        X, y = X[columns], np.where(rng.random(case.rows) < chance, "bad", "good")
        weights = rng.lognormal(0, 0.8, case.rows) if case.weighted else None
        model = MODELS[name](
            case.costs,
            constraints=case.constraints,
            priors=case.prior and {"bad": case.prior},
            random_state=seed,
        )
        try:
            decided = model.fit(X, y, weights).predict(new[columns])
            summary = intervals and costhull.evaluate(model, X, y, sample_weight=weights)
        except costhull.InputError:
            refused += 1
            continue
        for at, (text, found) in enumerate(figures.items()):
            found.append(truth(case, costhull.Constraint(text), decided, new, chances))
            if intervals:
                low, high = summary.constraints[at].share_interval
                covered.append(low <= found[-1] <= high)
    for text, found in figures.items():
        constraint = costhull.Constraint(text)
        broken = sum(not constraint.holds(x) for x in found) / repeats
        line = f"{name:9}{case.name:29}{constraint.name:22} broken in {broken:5.1%}"
        line += f", mean {constraint.show(np.mean(found))}" if found else ""
        line += f", refused in {refused / repeats:.0%}" if refused else ""
        print(line + (f", covered in {np.mean(covered):.0%}" if covered else ""), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["scores", "tree"])
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--case", action="append", choices=[x.name for x in CASES])
    parser.add_argument("--intervals", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    for model_name in options.models:
        for each in CASES:
            if not options.case or each.name in options.case:
                run(model_name, each, options.repeats, options.intervals)
