"""MinimumCostClassifier around scikit-learn's forest, in the cost league.

    python benchmarks/any_model.py [--all] [--league DIR]

By default it plays the two-class tables, beside TunedThresholdClassifierCV. `--all` plays every
table, which takes several minutes. It ends with class shares estimated from unlabelled rows.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import json
import runpy
import warnings
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

import costhull

REMEMBERED = {}


class Forest(ClassifierMixin, BaseEstimator):
    """The league's forest. It ignores costs, so each distinct question is answered only once."""

    def fit(self, X, y):
        self.classes_, self.codes_ = np.unique(np.asarray(y), return_inverse=True)
        self.X_, self.forest_ = X, None
        return self

    def predict_proba(self, X):
        key = joblib.hash([np.ascontiguousarray(x) for x in (self.X_, self.codes_, X)])
        if key not in REMEMBERED:
            if self.forest_ is None:
                self.forest_ = RandomForestClassifier(random_state=0).fit(self.X_, self.codes_)
            REMEMBERED[key] = self.forest_.predict_proba(X)
        return REMEMBERED[key]


def league(folder, play_all):
    score = runpy.run_path(str(folder / "score.py"))
    tasks = json.loads((folder / "tasks.json").read_text())
    two = [name for name, task in tasks.items() if len(task["classes"]) == 2]

    def tuned_threshold(costs):
        scoring = make_scorer(lambda y, decided: -score["total"](costs, y, decided))
        return TunedThresholdClassifierCV(Forest(), scoring=scoring, random_state=0)

    ours = partial(costhull.MinimumCostClassifier, Forest(), random_state=0)
    makers = {
        "default": ours,
        "tune=True": partial(ours, tune=True),
        "bare": partial(ours, calibration=False, tune=False),
    }
    play = partial(score["play"], folder=folder, one_hot=True)
    results = [play(make, name, names=None if play_all else two) for name, make in makers.items()]
    results.append(play(tuned_threshold, "TunedThreshold", names=two))
    scores, _ = score["standings"](pd.concat(results), folder)
    means = {"two classes": score["geomean"](scores.loc[two])}
    if play_all:
        means["all"] = score["geomean"](scores.drop(columns="TunedThreshold"))
    print(pd.concat([scores, pd.DataFrame(means).T]).round(3).to_string())


def estimated_shares(folder):
    """Train on equal shares, then estimate the real ones from the other rows, unlabelled."""
    print("\nThe rarer class's share and the cost a row, after training on equal shares")
    for name in ("adult", "bank_marketing"):
        X = pd.read_csv(folder / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
        y, new = X.pop("class"), X.pop("fold") == 0
        X = pd.get_dummies(X).astype(float)
        common, rare = y.value_counts().index
        even = y[~new].groupby(y).sample((y[~new] == rare).sum(), random_state=0).index
        costs = {common: {rare: 1}, rare: {common: 2}}
        forest = RandomForestClassifier(random_state=0)
        model = costhull.MinimumCostClassifier(forest, costs, random_state=0)
        priors = costhull.estimate_priors(model.fit(X.loc[even], y[even]), X[new])
        before, after = (
            costhull.mean_cost(y[new], model.with_costs(priors=x).predict(X[new]), costs)
            for x in (None, priors)
        )
        print(
            f"  {name}: really {(y[new] == rare).mean():.1%}, estimated {priors[rare]:.1%}; "
            f"cost {before:.3f} without, {after:.3f} with the estimate"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--league", type=Path, default=Path(__file__).parents[2] / "shared/league")
    args = parser.parse_args()
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    league(args.league, args.all)
    estimated_shares(args.league)
