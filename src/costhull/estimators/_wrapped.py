"""Fitting any scikit-learn classifier on some of the rows, and reading its probabilities."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from costhull._errors import InputError, listing
from costhull._inputs import count_rows, take_rows
from costhull._types import Array, ColumnLike, Floats, Ints, Label, TableLike
from costhull.costs import match_labels
from costhull.decisions import read_probabilities
from costhull.estimators._folds import Fold


def probabilities_of(model: Any, X: TableLike, classes: Sequence[Label]) -> Floats:
    """Return a fitted model's probabilities for `classes`, 0 for any that it has not seen."""
    own = np.asarray(model.classes_).tolist()
    found = match_labels(own, classes)
    if None in found:
        raise InputError(
            f"The estimator's classes are {listing(own)}, but y's are {listing(classes)}. "
            "Use the same labels for both."
        )
    given = read_probabilities(np.asarray(model.predict_proba(X)), own)
    if found == list(range(len(classes))):
        return given
    proba = np.zeros((len(given), len(classes)))
    proba[:, np.array(found, dtype=int)] = given
    return proba


@dataclass(frozen=True, eq=False)
class Training:
    """An unfitted estimator, with all that its `fit` takes."""

    estimator: Any
    X: TableLike
    y: Array
    weights: Floats | None
    groups: ColumnLike | None
    params: dict[str, Any]

    def fit(self, rows: Ints | None = None) -> Any:
        """Return a clone fitted on `rows`, or on all."""
        params = dict(self.params)
        if self.weights is not None:
            params[_weight_parameter(self.estimator)] = self.weights
        if self.groups is not None and has_fit_parameter(self.estimator, "groups"):
            params["groups"] = self.groups
        model = clone(self.estimator)
        if rows is None:
            model.fit(self.X, self.y, **params)
        else:
            cut = {k: take_rows(v, rows) if self._by_row(v) else v for k, v in params.items()}
            model.fit(self._features(rows, rows), self.y[rows], **cut)
        return model

    def test(self, fold: Fold, classes: Sequence[Label], keep: bool) -> tuple[Any, Floats]:
        """Return the fold's model, if it is to be kept, and its probabilities for the test rows."""
        model = self.fit(fold.train)
        proba = probabilities_of(model, self._features(fold.test, fold.train), classes)
        return model if keep else None, proba

    def _by_row(self, value: Any) -> bool:
        sized = isinstance(value, list) or len(getattr(value, "shape", ())) > 0
        return sized and count_rows(value) == len(self.y)

    def _features(self, rows: Ints, train: Ints) -> TableLike:
        if get_tags(self.estimator).input_tags.pairwise:
            kernel = self.X.tocsr() if hasattr(self.X, "tocsr") else np.asarray(self.X)
            return kernel[rows][:, train]
        return take_rows(self.X, rows)


def _weight_parameter(estimator: Any) -> str:
    """Return the name under which `estimator.fit` takes the rows' weights."""
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    parameters = inspect.signature(estimator.fit).parameters.values()
    if any(x.name == "sample_weight" or x.kind is x.VAR_KEYWORD for x in parameters):
        return "sample_weight"
    raise InputError(
        f"{type(estimator).__name__} takes no sample_weight. Leave the weights out, or fit it "
        "yourself and wrap it in FrozenEstimator, so that they weigh only the decisions."
    )
