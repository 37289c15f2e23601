"""Fitting any scikit-learn classifier on some of the rows, and reading its probabilities."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils import get_tags

from costhull._errors import InputError, listing, quote, warn
from costhull._inputs import count_rows, take_rows
from costhull._types import Array, ColumnLike, Floats, Ints, Label, TableLike
from costhull.costs import match_labels
from costhull.decisions import as_constraints, decider, read_probabilities, shift_priors
from costhull.estimators._base import CostClassifier
from costhull.estimators._folds import Fold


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
    groups: ColumnLike | None
    params: dict[str, Any]

    def fit(self, rows: Ints | None = None) -> Any:
        """Return a clone fitted on `rows`, or on all."""
        params = dict(self.params)
        if self.weights is not None:
            params[_weight_parameter(self.estimator)] = self.weights
        if self.groups is not None and (key := fit_keyword(self.estimator, "groups")):
            params[key] = self.groups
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
        proba = learnt_probabilities(model, self._features(fold.test, fold.train), classes)
        return model if keep else None, proba

    def _by_row(self, value: Any) -> bool:
        sized = isinstance(value, list) or len(getattr(value, "shape", ())) > 0
        return sized and count_rows(value) == len(self.y)

    def _features(self, rows: Ints, train: Ints) -> TableLike:
        if get_tags(self.estimator).input_tags.pairwise:
            kernel = self.X.tocsr() if hasattr(self.X, "tocsr") else np.asarray(self.X)
            return kernel[rows][:, train]
        return take_rows(self.X, rows)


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
        return name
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
