"""What three monotone columns cost each model on `adult`, beside what they cost LightGBM."""

import warnings

import lightgbm
import numpy as np
from blend import read

import costhull

COLUMNS = dict.fromkeys(["capital-gain", "hours-per-week", "education-num"], ">50K")
MATRICES = [np.array([[0, 1], [miss, 0]]) for miss in (1, 3, 8)]
MODELS = {
    "plain tree": lambda **x: costhull.CostTreeClassifier(effort="normal", **x),
    "forest": costhull.CostForestClassifier,
    "blend": costhull.CostBlendClassifier,
}


def decisions(name, monotone, X, y, new):
    """Return the decisions under each matrix, as whether they are '>50K'."""
    if name == "LightGBM":
        signs = [int(column in monotone) for column in X]
        model = lightgbm.LGBMClassifier(n_estimators=300, learning_rate=0.05, n_jobs=1, verbose=-1)
        proba = model.set_params(monotone_constraints=signs).fit(X, y).predict_proba(new)
        return [(proba @ costs).argmin(axis=1) for costs in MATRICES]
    if name == "rules":
        models = [
            costhull.CostTreeClassifier(x, monotone=monotone, random_state=0).fit(X, y)
            for x in MATRICES
        ]
    else:
        model = MODELS[name](monotone=monotone, random_state=0).fit(X, y)
        models = [model.with_costs(costs) for costs in MATRICES]
    return [(model.predict(new) == ">50K") * 1 for model in models]


if __name__ == "__main__":
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    X, y = read("adult")
    folds = np.random.default_rng(0).integers(3, size=len(y))
    for name in ("LightGBM", "rules", *MODELS):
        paid = np.zeros((2, len(MATRICES)))
        for fold, at in np.ndindex(3, 2):
            test = folds == fold
            made = decisions(name, COLUMNS if at else {}, X[~test], y[~test], X[test])
            actual = (y[test] == ">50K").to_numpy() * 1
            paid[at] += [costs[actual, x].sum() for costs, x in zip(MATRICES, made, strict=True)]
        print(f"{name}: {np.exp(np.log(paid[1] / paid[0]).mean()) - 1:+.1%}", flush=True)
