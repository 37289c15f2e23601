"""Grows one library's tree on a table that speed.py saved, in a process of its own.

    python tree_peers.py LIBRARY FOLDER LEAVES

Each library gets the same rows, two rows a leaf, no pruning and one thread. The boosters, which
need a number of leaves, get costhull's. Categories come as codes, and are declared as categories
to every library that takes them. The last line printed is the result, as JSON.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def costhull(X, y, categorical, leaves):
    from costhull import CostTreeClassifier

    model = CostTreeClassifier(
        smoothing=30, split_penalty=0, min_samples_leaf=2, categorical_features=categorical
    )
    return lambda: model.fit(X, y), model.predict, lambda: model.tree_.n_leaves


def sklearn(X, y, categorical, leaves):
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    return lambda: model.fit(X, y), model.predict, model.get_n_leaves


def lightgbm(X, y, categorical, leaves):
    from lightgbm import LGBMClassifier

    model = LGBMClassifier(
        n_estimators=1, num_leaves=leaves, learning_rate=1, min_child_samples=2, n_jobs=1
    ).set_params(min_child_weight=0, verbose=-1, force_col_wise=True)
    return (
        lambda: model.fit(X, y, categorical_feature=categorical),
        model.predict,
        lambda: model.predict(X, pred_leaf=True).max() + 1,
    )


def xgboost(X, y, categorical, leaves):
    from xgboost import XGBClassifier

    types = ["c" if j in categorical else "q" for j in range(X.shape[1])]
    model = XGBClassifier(
        n_estimators=1, max_depth=0, max_leaves=leaves, learning_rate=1, reg_lambda=0, n_jobs=1
    ).set_params(feature_types=types, enable_categorical=True)
    # The weight of a row is p(1 - p), so this asks for two rows.
    model.set_params(min_child_weight=1.5 * y.mean() * (1 - y.mean()))
    return lambda: model.fit(X, y), model.predict, lambda: len(np.unique(model.apply(X)))


def ydf(X, y, categorical, leaves):
    import ydf

    def columns(rows):
        return {
            f"x{j}": np.char.add(b"c", x.astype(bytes)) if j in categorical else x
            for j, x in enumerate(np.asfortranarray(rows, np.float32).T)
        }

    ydf.verbose(0)
    learner = ydf.CartLearner(
        "y", max_depth=-1, min_examples=2, validation_ratio=0.0, num_threads=1
    )
    data, fitted = columns(X) | {"y": y}, []

    def predict(rows):
        return np.array(fitted[-1].predict_class(columns(rows))).astype(int)

    return (
        lambda: fitted.append(learner.train(data)),
        predict,
        lambda: len(np.unique(fitted[-1].predict_leaves(data))),
    )


def peak_bytes():
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def measure(library, folder, leaves):
    X, y, new, truth, categorical = (
        np.load(folder / f"{part}.npy") for part in ("X", "y", "new", "truth", "categorical")
    )
    if library in ("rpart", "c50"):
        return measure_in_r(library, folder, X, y, new, truth, categorical)
    fit, predict, count = globals()[library](X, y, categorical.tolist(), leaves)
    before, times, peaks = peak_bytes(), [], []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        fit()
        times.append(time.process_time() - start)
        peaks.append(peak_bytes())
    memory, accuracy = peaks[0] - before, float(np.mean(predict(new) == truth))
    return {"seconds": min(times), "bytes": memory, "leaves": int(count()), "accuracy": accuracy}


def measure_in_r(library, folder, X, y, new, truth, categorical):
    rows = np.column_stack([np.vstack([X, new]), np.append(y, truth)])
    rows.T.astype("<f8").tofile(folder / "rows.bin")
    script = Path(__file__).with_suffix(".R")
    arguments = [library, folder / "rows.bin", len(rows), len(X), *(categorical + 1)]
    output = subprocess.check_output(["Rscript", script, *map(str, arguments)], text=True)
    seconds, leaves, accuracy = map(float, output.split()[-3:])
    return {"seconds": seconds, "bytes": None, "leaves": int(leaves), "accuracy": accuracy}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))))
