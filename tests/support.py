"""The papers' worked examples, and the public tables for tests that skip without them."""

import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from costhull import CostTreeClassifier
from costhull.model import holding

SHARED = Path(__file__).parents[2] / "shared"
WORKED_EXAMPLES = Path(__file__).with_name("worked_examples.json")
MISS_COSTS = {"good": {"bad": 1}, "bad": {"good": 5}}
# The tree that grows without the costs, and in a moment.
plain_tree = partial(CostTreeClassifier, effort="normal")


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}")
    return path


def table(name):
    """Return a public table's features and classes, in pandas."""
    import pandas as pd

    path = shared(f"data/tables/{name}.csv.gz")
    X = pd.read_csv(path, dtype={"class": str}, keep_default_na=False, na_values=[""])
    return X, X.pop("class")


def shows(shown, output):
    """Tell whether a page shows this output, but for spacing and what `...` leaves out."""
    words = (r"(?:\S+ )*?" if word == "..." else re.escape(f"{word} ") for word in shown.split())
    return re.fullmatch("".join(words), "".join(f"{word} " for word in output.split())) is not None


def weight_checks(estimator):
    """Return the scikit-learn checks that hold only where weights are declared to be counts."""
    names = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    return {} if estimator.counts else dict.fromkeys(names, "weights are not counts")


def risks(n_rows, base=-2, seed=0):
    """Return five normal columns, of which three set the log-odds of "bad", and the classes."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 5))
    bad = rng.logistic(size=n_rows) < base + X[:, :3] @ [1.5, 1, -0.7]
    return pd.DataFrame(X).add_prefix("x"), np.where(bad, "bad", "good")


class Example:
    """One worked example: `given` is its input, and `check` compares named results."""

    def __init__(self, name):
        document = json.loads(WORKED_EXAMPLES.read_text(encoding="utf-8"))
        entry = next(entry for entry in document["examples"] if entry["id"] == name)
        self.given, self.expected = entry["inputs"], entry["expected"]
        self.tolerance = entry["tolerance"]

    def check(self, **results):
        """Compare with the expected values, every one of which must be given."""
        assert set(results) == set(self.expected)
        for key, result in results.items():
            self._compare(result, self.expected[key], key)

    def _compare(self, result, expected, where):
        if isinstance(expected, dict):
            assert set(result) == set(expected), where
            for key in expected:
                self._compare(result[key], expected[key], f"{where}[{key}]")
        elif isinstance(expected, list):
            assert len(result) == len(expected), where
            for at, (ours, theirs) in enumerate(zip(result, expected, strict=True)):
                self._compare(ours, theirs, f"{where}[{at}]")
        elif isinstance(expected, str | bool):
            assert result == expected, where
        else:
            np.testing.assert_allclose(result, expected, 0, self.tolerance, err_msg=where)


def with_tree(model, tree):
    """Return a fitted tree with a hand-made structure. Call `with_costs` to label it."""
    proba = tree.counts / tree.counts.sum(axis=1, keepdims=True)
    grown = replace(model._state.forecaster, trees=[tree], node_probas=[proba])
    return holding(model, replace(model._state, forecaster=grown))
