"""TrainingCostSearchCV against the same learner trained with the true costs, outside the league.

    python benchmarks/training_costs.py

The tables ship with scikit-learn or are public, and none of them shaped the defaults.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from tables import TABLES

from costhull import CostTreeClassifier, TrainingCostSearchCV, read_table

SHARED = TABLES.parent
FILES = (
    "tables/pima_diabetes.csv.gz formats/saheart.dat formats/breast-cancer.arff formats/cm1.arff"
)
MATRICES, FLOOR = 3, 0.005
TREE = DecisionTreeClassifier(min_samples_leaf=5, random_state=0)
OURS = CostTreeClassifier(effort="normal", random_state=0)


def tables():
    for name in ("digits", "wine", "breast_cancer"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True)
    for path in (SHARED / name for name in FILES.split()):
        if path.exists():
            frame = pd.DataFrame(read_table(path).frame.to_dict(as_series=False))
            y = pd.factorize(frame.pop(frame.columns[-1]))[0]
            yield path.name.split(".")[0], pd.get_dummies(frame).to_numpy(float), y


def models(costs, X, y):
    yield "weighted", clone(TREE).fit(X, y, costs.sum(axis=1)[y])
    yield "search", TrainingCostSearchCV(TREE, costs, random_state=0).fit(X, y)
    own = TrainingCostSearchCV(TREE, costs, use_proba=False, random_state=0)
    yield "use_proba=False", own.fit(X, y)
    yield "costhull tree", clone(OURS).set_params(costs=costs).fit(X, y)
    yield "searched", TrainingCostSearchCV(OURS, costs, random_state=0).fit(X, y)


def main():
    rng, rows = np.random.default_rng(0), []
    for table, X, y in tables():
        c = y.max() + 1
        for matrix in range(MATRICES):
            costs = 30 ** rng.random((c, c)) * (1 - np.eye(c))
            constant = costs[y].sum(axis=0).min()
            for train, test in StratifiedKFold(3, shuffle=True, random_state=matrix).split(X, y):
                for name, model in models(costs, X[train], y[train]):
                    spent = costs[y[test], model.predict(X[test])].sum()
                    rows.append((table, matrix, name, spent / constant))
    shares = pd.DataFrame(rows, columns=["table", "matrix", "model", "share"])
    logs = np.log(shares.groupby(["table", "matrix", "model"])["share"].sum().clip(FLOOR)).unstack()
    ratios = logs[["search", "use_proba=False"]].sub(logs["weighted"], axis=0)
    ratios["around costhull's tree"] = logs["searched"] - logs["costhull tree"]
    ratios = ratios.groupby("table").mean()
    ratios.loc["geometric mean"] = ratios.mean()
    print(np.exp(ratios).round(3).to_string())


if __name__ == "__main__":
    main()
