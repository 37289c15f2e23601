"""Whether a policy that is exported around LightGBM decides every row as `predict` does.

    python benchmarks/policy.py FOLDER [--postgresql ADDRESS]

On each table, a booster learns from a third of the rows and the policy from another. The engines
then load a CSV file of all rows' scores. The costs grow with a made-up amount, and the policy has
class shares and two caps. The exit status is 1 if any row differs.
"""

import argparse
import sys
import tempfile
import time
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from exports import engines

import costhull

TABLES = ("adult", "bank_marketing", "satimage")


def differences(file, ways):
    rng = np.random.default_rng(0)
    X = pd.read_csv(file, keep_default_na=False, na_values=[""]).sample(frac=1, random_state=0)
    y = X.pop(X.columns[-1]).astype(str).to_numpy()
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    c, n = len(classes), len(X) // 3
    params = {"objective": "multiclass", "num_class": c} if c > 2 else {"objective": "binary"}
    params |= {"verbose": -1, "num_threads": 1}
    booster = lightgbm.train(params, lightgbm.Dataset(X[:n], codes[:n]), 40)
    scores = booster.predict(X).reshape(len(X), -1)
    table = pd.DataFrame(scores, columns=[f"p_{x}" for x in classes[-scores.shape[1] :]])
    X["amount"] = table["amount"] = rng.lognormal(8, 0.8, len(X)).round(2)
    costs = {
        actual: {x: f"20 + {rng.uniform(0.1, 0.6):.2f} * amount" for x in classes if x != actual}
        | {"review": 60}
        for actual in classes
    }
    cap = round(3_000_000 * counts.max() / len(X) / 2)
    model = costhull.MinimumCostClassifier(
        costhull.FrozenBooster(booster, classes),
        costs,
        priors=np.sqrt(counts) / np.sqrt(counts).sum(),
        constraints=[
            f"total(amount -> {classes[counts.argmax()]}) <= {cap} per 1000",
            "share(review) <= 10%",
        ],
    ).fit(X[n : 2 * n], y[n : 2 * n])
    assert all(x.surcharge for x in model.constraints_)
    expected = model.predict(X)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "scores.csv"), index=False)
        for name, run in ways.items():
            start = time.perf_counter()
            differ = int((np.array(run(model, path)) != expected).sum())
            took = time.perf_counter() - start
            print(f"{file.name:22}{len(X):7,} rows  {name:17}{differ} differ  {took:.1f} s")
            yield differ


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--postgresql", metavar="ADDRESS", help="a connection string")
    options = parser.parse_args()
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    ways = engines(options.postgresql)
    found = [x for name in TABLES for x in differences(options.folder / f"{name}.csv.gz", ways)]
    sys.exit(any(found))
