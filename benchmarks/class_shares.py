"""How often estimate_priors refuses, when only the class shares change and when more does.

python benchmarks/class_shares.py [--tables DIR]
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import TABLES

import costhull

TRAINING_ROWS = {"adult": 5000, "bank_marketing": 8000, "satimage": 2000, "hypothyroid": 1800}
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
RNG = np.random.default_rng(0)


def other_shares(y, pool, sizes):
    """Yield batches of the pool in random class shares, smaller where a class runs out."""
    classes, counts = np.unique(y[pool], return_counts=True)
    for size in np.repeat(sizes, 6):
        wanted = RNG.multinomial(size, RNG.dirichlet(np.ones(len(classes))))
        wanted = (wanted * min(1, (counts / np.maximum(wanted, 1)).min())).astype(int)
        drawn = zip(classes, wanted, strict=True)
        yield "shares", np.hstack([RNG.choice(pool[y[pool] == c], n, False) for c, n in drawn])


def cases(folder):
    """Yield a table, its training rows, and its batches with the kind of change in each."""
    for name, n_rows in TRAINING_ROWS.items():
        X = pd.read_csv(folder / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
        y, X = X.pop("class").astype(str).to_numpy(), X.drop(columns="duration", errors="ignore")
        train, pool = np.split(RNG.permutation(len(y)), [n_rows])
        batches = list(other_shares(y, pool, [200, 1000, 5000]))
        if name == "adult":
            kinds = X.age < 30, X.age > 50, X.sex == "Female", X["hours-per-week"] > 45
            batches += [("more", pool[kind.to_numpy()[pool]][:3000]) for kind in kinds]
        yield X, y, train, batches
        if name == "bank_marketing":
            year = 2008 + (X.month.map(MONTHS.index).diff() < 0).cumsum().to_numpy()
            first, second, third = (np.flatnonzero(year == at) for at in (2008, 2009, 2010))
            later = second, second[:5000], second[-2500:], RNG.choice(second, 300), third
            yield X, y, first, [("more", rows) for rows in later]
    X = RNG.normal(size=(200_000, 5))
    y = RNG.random(len(X)) < expit(X @ [1.5, 1, -0.7, 0, 0] - 2)
    batches = list(other_shares(y, np.arange(3000, 150_000), [200, 1000, 30_000]))
    for at, (column, step) in enumerate([(0, 0.5), (0, 1), (0, 2), (1, 1), (1, -1), (2, 2)]):
        rows = np.arange(5000) + 150_000 + 5000 * at
        X[rows, column] += step
        batches.append(("more", rows))
    yield pd.DataFrame(X), y, np.arange(3000), batches


def outcome(truth, *given, **options):
    try:
        found = costhull.estimate_priors(*given, **options)
    except costhull.InputError as error:
        return "refused: changed" if "changed" in str(error) else "refused: uncertain"
    error = max(abs(share - (truth == label).mean()) for label, share in found.items())
    return "within 10 points" if error <= 0.1 else "further off"


def outcomes(X, y, train, batches):
    linear = make_pipeline(StandardScaler(), LogisticRegression())
    numbers = pd.get_dummies(X).astype(float).fillna(0)
    for name, model, table in (
        ("tree", costhull.CostTreeClassifier(random_state=0), X),
        ("forest", costhull.CostForestClassifier(n_estimators=30, random_state=0), X),
        ("wrapped linear", costhull.MinimumCostClassifier(linear, random_state=0), numbers),
    ):
        model.fit(table.iloc[train], y[train])
        learnt = dict(pd.Series(y[train]).value_counts(normalize=True).items())
        for change, rows in batches:
            yield change, name, len(rows), outcome(y[rows], model, table.iloc[rows])
            if name == "forest":
                proba = model.predict_proba(table.iloc[rows])
                bare = outcome(y[rows], None, proba, training_priors=learnt)
                yield change, "bare probabilities", len(rows), bare


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=TABLES)
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    found = [row for case in cases(parser.parse_args().tables) for row in outcomes(*case)]
    results = pd.DataFrame(found, columns=["change", "model", "rows", "outcome"])
    print(pd.crosstab([results.change, results.model], results.outcome).to_string())
    pure = results[results.change == "shares"]
    print(pd.crosstab(pd.cut(pure.rows, [0, 500, 2000, np.inf]), pure.outcome).to_string())
