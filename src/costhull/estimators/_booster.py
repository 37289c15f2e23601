"""Classifiers that come ready fitted, among them LightGBM's and XGBoost's own boosters."""

import json
import sys
from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator

from costhull._errors import InputError, listing, quote
from costhull._inputs import as_frame, label_array, sort_labels
from costhull._types import Array, ColumnLike, Floats, Label, TableLike
from costhull.model import Classifier

# By library, the objectives whose predictions are probabilities that sum to 1.
_OBJECTIVES = {
    "lightgbm": ("binary", "multiclass", "cross_entropy"),
    "xgboost": ("binary:logistic", "multi:softprob", "reg:logistic"),
}


class FrozenBooster(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A booster from `lightgbm.train` or `xgboost.train`, as a classifier that is never refitted.

    It gives the booster's own predictions. Of a frame it reads the columns that the booster was
    trained on, by name, so the frame may also hold the amounts that costs and constraints need.

    Parameters
    ----------
    booster : a trained `lightgbm.Booster` or `xgboost.Booster`.
    classes : the labels that it knows as 0, 1 and so on, in that order; by default those numbers.
    """

    def __init__(self, booster: Any, classes: Sequence[Label] | None = None) -> None:
        self.booster, self.classes = booster, classes
        self._library = booster_library(booster)
        if self._library is None:
            raise InputError(
                f"booster is a {type(booster).__name__}. Give a Booster of LightGBM or XGBoost; "
                "put a scikit-learn classifier in sklearn.frozen.FrozenEstimator."
            )
        objective, n_classes, self._names = self._describe()
        if objective not in _OBJECTIVES[self._library]:
            raise InputError(
                f"The booster's objective is {quote(objective)}, which gives no probabilities. "
                f"Train it with one of {listing(_OBJECTIVES[self._library])}."
            )
        labels = list(range(n_classes)) if classes is None else label_array(classes).tolist()
        if len(set(labels)) != n_classes or len(labels) != n_classes:
            raise InputError(
                f"The booster has {n_classes} classes, but classes is {listing(labels)}. Give "
                "each one's label, in the order of the numbers that it was trained on."
            )
        self.classes_ = label_array(sort_labels(labels))
        self._order = [labels.index(label) for label in self.classes_.tolist()]

    def _describe(self) -> tuple[str, int, list[str]]:
        """Return the objective, the number of classes, and the columns' names if it has any."""
        if self._library == "xgboost":
            learner = json.loads(self.booster.save_config())["learner"]
            n_classes = max(int(learner["learner_model_param"]["num_class"]), 2)
            return learner["objective"]["name"], n_classes, self.booster.feature_names or []
        about = self.booster.dump_model(num_iteration=1)
        names = about["feature_names"]
        unnamed = names == [f"Column_{at}" for at in range(len(names))]
        objective = about.get("objective", "custom").split()[0]
        return objective, max(about["num_class"], 2), [] if unnamed else names

    def __sklearn_clone__(self) -> Self:
        return self

    def fit(self, X: TableLike, y: ColumnLike, **params: Any) -> Self:
        """Do nothing."""
        return self

    def predict_proba(self, X: TableLike) -> Floats:
        """Return the probabilities, in the order of `classes_`."""
        X = self._features(X)
        if self._library == "xgboost":
            from xgboost import DMatrix

            names = self._names if self._names and as_frame(X) is None else None
            X = DMatrix(X, feature_names=names, enable_categorical=True)
        scores = np.asarray(self.booster.predict(X), dtype=np.float64)
        proba = np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores
        return proba[:, self._order]

    def predict(self, X: TableLike) -> Array:
        """Return each row's likeliest class."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def _features(self, X: TableLike) -> TableLike:
        if (frame := as_frame(X)) is None:
            return X
        if self._names:
            # LightGBM writes a space in a name as an underscore.
            found = {str(x).replace(" ", "_"): x for x in frame.columns}
            found |= {str(x): x for x in frame.columns}
            if absent := [name for name in self._names if name not in found]:
                raise InputError(
                    f"The booster was trained on the column {listing(absent)}, but the table has "
                    f"{listing(frame.columns)}. Add it, or rename one."
                )
            frame = frame[:, [frame.columns.index(found[name]) for name in self._names]]
        if not getattr(self.booster, "pandas_categorical", None):
            return frame.to_native()
        # LightGBM finds a category by its label only in a pandas column of that type.
        table = frame.to_pandas()
        texts = table.select_dtypes(exclude=["number", "bool", "category"])
        return table.astype(dict.fromkeys(texts, "category"))


def booster_library(model: object) -> str | None:
    """Return the library of which this is a booster, if it is one."""
    loaded = (name for name in _OBJECTIVES if sys.modules.get(name))
    return next((name for name in loaded if isinstance(model, sys.modules[name].Booster)), None)


def is_frozen(estimator: object) -> bool:
    """Tell whether a classifier comes ready fitted, and no copy of it is fitted again."""
    return (
        isinstance(estimator, FrozenEstimator | FrozenBooster)
        or booster_library(estimator) is not None
    )


def thawed(estimator: Any) -> Classifier:
    """Return the classifier itself, out of any FrozenEstimator, and a bare booster as one."""
    inner = estimator.estimator if isinstance(estimator, FrozenEstimator) else estimator
    return cast(Classifier, FrozenBooster(inner) if booster_library(inner) else inner)
