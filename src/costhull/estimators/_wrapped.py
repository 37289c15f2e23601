"""Fitting any scikit-learn classifier on some of the rows, and reading its probabilities."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import get_tags

from costhull._errors import InputError, listing, quote, warn
from costhull._inputs import as_frame, count_rows, encode_labels, label_array, take_rows
from costhull._types import Array, ColumnLike, Floats, Ints, Label, TableLike
from costhull.costs import match_labels
from costhull.decisions import as_constraints, decider, read_probabilities, shift_priors
from costhull.estimators._base import CostClassifier
from costhull.estimators._folds import Fold
from costhull.estimators._target import Target, check_counts


def probabilities_of(model: Any, X: TableLike, classes: Sequence[Label]) -> Floats:
    """Return a fitted model's probabilities for `classes`, 0 for any that it has not seen."""
    own = np.asarray(model.classes_).tolist()
    return _spread(read_probabilities(np.asarray(model.predict_proba(X)), own), own, classes)


def learnt_probabilities(model: Any, X: TableLike, classes: Sequence[Label]) -> Floats:
    """Do as `probabilities_of`, but without the `priors` of a costhull model that is inside."""
    inner = _forecaster(model)
    if inner is None or (priors := inner._priors_in_use()) is None:
        return probabilities_of(model, X, classes)
    own = inner.classes_.tolist()
    if inner is model:
        return _spread(inner._proba(X), own, classes)
    shares = inner.class_counts_ / inner.class_counts_.sum()
    return _spread(shift_priors(probabilities_of(model, X, own), priors, shares), own, classes)


def unchecked_names(X: TableLike) -> list[Any] | None:
    """Return a frame's column names if they are not all text, as scikit-learn then ignores them."""
    frame = as_frame(X)
    return (
        None if frame is None or all(isinstance(x, str) for x in frame.columns) else frame.columns
    )


def in_order(X: TableLike, names: list[Any] | None) -> TableLike:
    """Return X with its columns in the order of the `unchecked_names` of training."""
    if names is None or (frame := as_frame(X)) is None or frame.columns == names:
        return X
    if set(frame.columns) != set(names):
        raise InputError(
            f"The model was trained on the columns {listing(names)}, but these are "
            f"{listing(frame.columns)}. Rename them, or pass an array in the training order."
        )
    return X[names]


def learnt_counts(model: Any, classes: Sequence[Label]) -> Floats | None:
    """Return the rows of each class that a model learnt from, if it is costhull's and so knows."""
    if (inner := _forecaster(model)) is None:
        return None
    return np.asarray(_spread(inner.class_counts_[None], inner.classes_.tolist(), classes)[0])


def _forecaster(model: Any) -> CostClassifier | None:
    """Return the costhull model that gives a fitted model's probabilities, if one does."""
    inner = decider(model)
    if hasattr(inner, "_pricing"):
        return _forecaster(inner._pricing or inner.best_estimator_)
    return inner if isinstance(inner, CostClassifier) else None


def check_nothing_dropped(outer: Any, estimator: Any, subject: str = "The estimator") -> None:
    """Refuse settings of `estimator` that `outer`, which takes only probabilities, would lose."""
    inner = decider(estimator)
    while not hasattr(inner, "with_costs"):
        if getattr(inner, "estimator", None) is None:
            return
        inner = decider(inner.estimator)
    given = [name for name in ("costs", "priors") if getattr(inner, name) is not None]
    lost = [name for name in given if getattr(outer, name) is None]
    kept = {str(x) for x in as_constraints(outer.constraints)}
    if any(str(x) not in kept for x in as_constraints(getattr(inner, "constraints", None))):
        lost.append("constraints")
    wrapper = type(outer).__name__
    if lost:
        raise InputError(
            f"{subject} has {' and '.join(lost)} that the {wrapper} lacks, and would drop. Pass "
            f"them to it: {wrapper}(..., {', '.join(f'{name}=...' for name in lost)})."
        )
    for name in ("max_rules", "min_saving"):
        if getattr(inner, name, None):
            warn(
                f"{subject} has {name}={quote(getattr(inner, name))}, but the {wrapper} decides "
                "by all of its leaves. To keep the tree small, use max_depth or min_samples_leaf."
            )


def _spread(given: Floats, own: list[Label], classes: Sequence[Label]) -> Floats:
    found = match_labels(own, classes)
    if None in found:
        raise InputError(
            f"The estimator's classes are {listing(own)}, but y's are {listing(classes)}. "
            "Use the same labels for both."
        )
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
    counted: bool
    groups: ColumnLike | None
    params: dict[str, Any]

    @classmethod
    def of(
        cls,
        estimator: Any,
        X: TableLike,
        target: Target,
        weighted: bool,
        groups: ColumnLike | None,
        params: dict[str, Any],
    ) -> Self:
        """Hand on the classes and, if they were given, the weights with their meaning."""
        estimator = with_counts(estimator) if target.units.counted else estimator
        weights = target.weights if weighted else None
        return cls(
            estimator,
            X,
            target.classes[target.codes],
            weights,
            target.units.counted,
            groups,
            params,
        )

    def fit(self, fold: Fold | None = None, class_weights: Floats | None = None) -> Any:
        """Return a clone fitted on a fold's training rows, or on all.

        `class_weights` has a factor for each row of the table.
        """
        params, X, y, weights = dict(self.params), self.X, self.y, self.weights
        if self.groups is not None and (key := fit_keyword(self.estimator, "groups")):
            params[key] = self.groups
        if fold is not None:
            rows = fold.train[fold.train_weights > 0]
            params = {k: take_rows(v, rows) if self._by_row(v) else v for k, v in params.items()}
            X, y, class_weights = (
                self._features(rows, rows),
                y[rows],
                take_rows(class_weights, rows),
            )
            weights = None if weights is None else fold.train_weights[fold.train_weights > 0]
        if class_weights is not None:
            weights = class_weights if weights is None else class_weights * weights
        if weights is not None:
            params[_weight_parameter(self.estimator)] = weights
        return fit_classifier(clone(self.estimator), X, y, params)

    def test(self, fold: Fold, classes: Sequence[Label], keep: bool) -> tuple[Any, Floats]:
        """Return the fold's model, if it is to be kept, and its probabilities for the test rows."""
        model, X = self.fit(fold), self._features(fold.test, fold.train[fold.train_weights > 0])
        return model if keep else None, learnt_probabilities(model, X, classes)

    def _by_row(self, value: Any) -> bool:
        sized = isinstance(value, list) or len(getattr(value, "shape", ())) > 0
        return sized and count_rows(value) == len(self.y)

    def _features(self, rows: Ints, train: Ints) -> TableLike:
        if get_tags(self.estimator).input_tags.pairwise:
            kernel = self.X.tocsr() if hasattr(self.X, "tocsr") else np.asarray(self.X)
            return kernel[rows][:, train]
        return take_rows(self.X, rows)


def _count_settings(estimator: Any) -> dict[str, Any]:
    params = estimator.get_params() if isinstance(estimator, BaseEstimator) else {}
    owners = {"": estimator} | {f"{key}__": value for key, value in params.items()}
    # costhull's estimators are known by having both.
    return {
        key + "counts": params[key + "counts"]
        for key in owners
        if key + "counts" in params and key + "costs" in params
    }


def declares_counts(estimator: Any) -> bool:
    """Tell whether a costhull model, or one inside this, takes its weights for counts."""
    settings = _count_settings(estimator).values()
    for value in settings:
        check_counts(value)
    return any(settings)


def with_counts(estimator: Any, counts: bool = True) -> Any:
    """Return a copy in which costhull's models take their weights so, or itself if they do."""
    changed = {key: counts for key, value in _count_settings(estimator).items() if value != counts}
    return clone(estimator).set_params(**changed) if changed else estimator


def fit_classifier(model: Any, X: TableLike, y: ColumnLike, params: dict[str, Any]) -> Any:
    """Fit a model; XGBoost's, which takes only the classes 0, 1, ..., through their positions."""
    parts = [model, *model.get_params().values()]
    if any(type(part).__module__.startswith("xgboost") for part in parts):
        classes = encode_labels(y)[0]
        if classes != list(range(len(classes))) and not hasattr(decider(model), "with_costs"):
            model = ByPosition(model)
    model.fit(X, y, **params)
    return model


class ByPosition(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that sees each class's position among the sorted classes, and not its label."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: TableLike, y: ColumnLike, **params: Any) -> Self:
        """Fit `estimator` itself."""
        classes, codes = encode_labels(y)
        self.classes_ = label_array(classes)
        self.estimator.fit(X, codes, **params)
        return self

    def predict_proba(self, X: TableLike) -> Floats:
        """Return the probabilities, in the order of `classes_`."""
        return np.asarray(self.estimator.predict_proba(X))

    def predict(self, X: TableLike) -> Array:
        """Return the labels."""
        return np.asarray(self.classes_[self.estimator.predict(X)])

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_"):
            return getattr(self.estimator, name)
        raise AttributeError(name)


def fit_keyword(estimator: Any, name: str) -> str | None:
    """Return the keyword under which `estimator.fit` takes `name`, or None if it does not."""
    if hasattr(estimator, "steps"):
        step, last = estimator.steps[-1]
        key = fit_keyword(last, name)
        return key if key is None or get_config()["enable_metadata_routing"] else f"{step}__{key}"
    parameters = inspect.signature(estimator.fit).parameters
    if name in parameters:
        return name
    if not any(x.kind is x.VAR_KEYWORD for x in parameters.values()):
        return None
    # A search keeps the groups for its own folds, and hands the rest to its estimator.
    if name == "groups" and hasattr(estimator, "scoring"):
        routed = get_config()["enable_metadata_routing"]
        wanted = not routed or estimator.get_metadata_routing().consumes("fit", [name])
        return name if wanted else None
    if (inner := getattr(estimator, "estimator", None)) is not None:
        return fit_keyword(inner, name)
    return name if name == "sample_weight" else None


def _weight_parameter(estimator: Any) -> str:
    if key := fit_keyword(estimator, "sample_weight"):
        return key
    raise InputError(
        f"{type(decider(estimator)).__name__} takes no sample_weight. Leave the weights out, or "
        "fit it yourself and wrap it in FrozenEstimator, so that they weigh only the decisions."
    )
