"""Fitting any scikit-learn classifier on some of the rows, and reading its probabilities."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from costhull._errors import InputError, quote, warn
from costhull._inputs import count_rows, encode_labels, label_array, take_rows
from costhull._types import Array, ColumnLike, Floats, Ints, Label, TableLike
from costhull.data.rows import Fold, Target, check_counts, hold_out, make_folds, read_examples
from costhull.decisions import ON_AVERAGE, HeldOut, as_constraints, decider
from costhull.estimators._base import CostClassifier
from costhull.estimators._fitting import Fitting
from costhull.model import Classifier, Wrapped

# A refitted model's squared error on its own rows may be lower than the folds' by this share, over
# the root of the rows. Its drift is then small beside a constraint's margin, which shrinks alike.
_OPTIMISM = 2.0
# A coarse model's own rows are fair if that error is at least this share of the folds'.
_FAIR_LEAVES = 0.8


def check_nothing_dropped(
    outer: CostClassifier, estimator: Classifier | None, subject: str = "The estimator"
) -> None:
    """Refuse settings of `estimator` that `outer`, which takes only probabilities, would lose."""
    inner = decider(estimator)
    while not isinstance(inner, CostClassifier):
        if getattr(inner, "estimator", None) is None:
            return
        inner = decider(inner.estimator)
    given = [name for name in ("costs", "priors") if getattr(inner, name) is not None]
    lost = [name for name in given if getattr(outer, name) is None]
    kept = {str(x) for x in as_constraints(outer.constraints)}
    if any(str(x) not in kept for x in as_constraints(inner.constraints)):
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


@dataclass(frozen=True, eq=False)
class Trainer:
    """An unfitted estimator, with all that its `fit` takes."""

    estimator: Classifier
    X: TableLike
    y: Array
    weights: Floats | None
    counted: bool
    groups: ColumnLike | None
    params: dict[str, Any]

    @classmethod
    def of(
        cls,
        estimator: Classifier,
        X: TableLike,
        target: Target,
        weighted: bool,
        groups: ColumnLike | None,
        params: dict[str, Any],
    ) -> Self:
        """Hand on the classes and, if they were given, the weights with their meaning."""
        estimator = with_counts(estimator) if target.units.counted else estimator
        y, weights = target.classes[target.codes], target.weights if weighted else None
        return cls(estimator, X, y, weights, target.units.counted, groups, params)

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
            X, y = self.features(rows, rows), y[rows]
            class_weights = take_rows(class_weights, rows)
            weights = None if weights is None else fold.train_weights[fold.train_weights > 0]
        if class_weights is not None:
            weights = class_weights if weights is None else class_weights * weights
        if weights is not None:
            params[_weight_parameter(self.estimator)] = weights
        return fit_classifier(clone(self.estimator), X, y, params)

    def test(self, fold: Fold, classes: Sequence[Label], keep: bool) -> tuple[Any, Floats]:
        """Return the fold's model, if it is to be kept, and its probabilities for the test rows."""
        model, X = self.fit(fold), self.features(fold.test, fold.train[fold.train_weights > 0])
        return model if keep else None, Wrapped(model, list(classes)).raw(X)

    def _by_row(self, value: Any) -> bool:
        sized = isinstance(value, list) or len(getattr(value, "shape", ())) > 0
        return sized and count_rows(value) == len(self.y)

    def features(self, rows: Ints, train: Ints) -> TableLike:
        """Return some rows of X; of a kernel matrix, only the columns of the `train` rows."""
        if get_tags(self.estimator).input_tags.pairwise:
            kernel = self.X.tocsr() if hasattr(self.X, "tocsr") else np.asarray(self.X)
            return kernel[rows][:, train]
        return take_rows(self.X, rows)


def _count_settings(estimator: Classifier) -> dict[str, Any]:
    params = estimator.get_params() if isinstance(estimator, BaseEstimator) else {}
    owners = {"": estimator} | {f"{key}__": value for key, value in params.items()}
    # costhull's estimators are known by having both.
    return {
        key + "counts": params[key + "counts"]
        for key in owners
        if key + "counts" in params and key + "costs" in params
    }


def declares_counts(estimator: Classifier) -> bool:
    """Tell whether a costhull model, or one inside this, takes its weights for counts."""
    settings = _count_settings(estimator).values()
    for value in settings:
        check_counts(value)
    return any(settings)


def with_counts(estimator: Classifier, counts: bool = True) -> Any:
    """Return a copy in which costhull's models take their weights so, or itself if they do."""
    changed = {key: counts for key, value in _count_settings(estimator).items() if value != counts}
    return clone(estimator).set_params(**changed) if changed else estimator


def fit_classifier(
    model: Classifier, X: TableLike, y: ColumnLike, params: dict[str, Any]
) -> Classifier:
    """Fit a model; XGBoost's, which takes only the classes 0, 1, ..., through their positions."""
    parts = [model, *model.get_params().values()]
    if any(type(part).__module__.startswith("xgboost") for part in parts):
        classes = encode_labels(y)[0]
        if classes != list(range(len(classes))) and not isinstance(decider(model), CostClassifier):
            model = ByPosition(model)
    model.fit(X, y, **params)
    return model


class ByPosition(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that sees each class's position among the sorted classes, and not its label."""

    def __init__(self, estimator: Classifier) -> None:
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


def fit_keyword(estimator: Classifier, name: str) -> str | None:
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
        wanted = not routed or get_routing_for_object(estimator).consumes("fit", [name])
        return name if wanted else None
    if (inner := getattr(estimator, "estimator", None)) is not None:
        return fit_keyword(inner, name)
    return name if name == "sample_weight" else None


def _weight_parameter(estimator: Classifier) -> str:
    if key := fit_keyword(estimator, "sample_weight"):
        return key
    raise InputError(
        f"{type(decider(estimator)).__name__} takes no sample_weight. Leave the weights out, or "
        "fit it yourself and wrap it in FrozenEstimator, so that they weigh only the decisions."
    )


class WrappingClassifier(CostClassifier):
    """An estimator around other classifiers, which takes the input that they all take."""

    cv: Any
    random_state: Any

    def _wrapped(self) -> list[Any]:
        """List the classifiers as they were given."""
        raise NotImplementedError

    def _in_use(self) -> Any:
        """Return the fitted classifier that reads the rows."""
        return cast(Wrapped, self._fitted.forecaster).estimator

    def _read(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None,
        groups: ColumnLike | None,
    ) -> tuple[TableLike, Target]:
        X = X if hasattr(X, "shape") or hasattr(X, "__len__") else np.asarray(X)
        unfitted = [x for x in self._wrapped() if not hasattr(x, "classes_")]
        check_counts(self.counts)
        counts = self.counts or any(map(declares_counts, unfitted))
        return X, read_examples(X, y, sample_weight, groups, counts=counts, cv=self.cv)

    def _folds(
        self, X: TableLike, target: Target, groups: ColumnLike | None, needed: bool = True
    ) -> list[Fold]:
        """Cut the rows as `cv` says, leaving out any fold that would learn from one class."""
        seed, refit = self.random_state, getattr(self, "refit", True)
        cv = hold_out(self.cv, target, seed) if isinstance(self.cv, float) else self.cv
        folds = [
            fold
            for fold in make_folds(cv, X, target, groups, seed)
            if len(np.unique(target.codes[fold.train[fold.train_weights > 0]])) > 1
        ]
        if not folds and (needed or not refit):
            raise InputError("There are too few rows or groups to hold any out. Add some.")
        if not refit and len(folds) > 1:
            raise InputError(
                f"refit=False keeps what was fitted on one split, but cv gives {len(folds)}. Set "
                "cv to the share of rows to hold out, such as 0.25."
            )
        return folds

    def _kept(
        self,
        refitted: Wrapped,
        last: Classifier,
        fold: Fold,
        fitting: Fitting,
        tested: tuple[Floats, Ints, Floats],
    ) -> tuple[Wrapped, HeldOut]:
        """Return the model to keep, and the rows on which constraints can be set for it.

        The folds stand for a refitted model that fits its own rows hardly better than new ones. A
        coarse one must keep the constraints on its own leaves too. Any other gives probabilities
        unlike the folds', and no row is left to show how. So the `last` fold's model is kept, and
        must keep the constraints on that fold too.
        """
        held, rows, weights = tested
        own, truth = refitted.proba(fitting.X), np.eye(held.shape[1])[fitting.target.codes[rows]]
        inside, outside = (((proba - truth) ** 2).sum() for proba in (own[rows], held))
        if len(np.unique(held[:, 0])) <= len(held) / 2 and inside >= _FAIR_LEAVES * outside:
            return refitted, fitting.hold_out(*tested, own)
        held_out = fitting.hold_out(*tested)
        if inside >= (1 - _OPTIMISM / np.sqrt(len(rows))) * outside:
            return refitted, held_out
        # A kernel matrix has a column for every training row, which a fold's model cannot read.
        if not self._must_be_sure() or get_tags(self).input_tags.pairwise:
            return replace(refitted, overfits=True), held_out
        at = slice(-len(fold.test), None)
        alone = fitting.hold_out(held[at], rows[at], weights[at])
        if len(fold.test) < len(rows) and alone.counts.any(axis=0).all():
            held_out = replace(held_out, trained=alone)
        return replace(refitted, estimator=last), held_out

    def _must_be_sure(self) -> bool:
        return bool(as_constraints(self.constraints)) and self.confidence > ON_AVERAGE

    def _check_sure(self, overfits: bool) -> None:
        if overfits and self._must_be_sure():
            raise InputError(
                "The estimator was fitted again on all rows, which shifted its probabilities, so "
                "the folds cannot make sure of a constraint. Fit again with any constraint and a "
                "confidence over 0.5, after which with_costs can set others, or pass "
                "confidence=0.5."
            )

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the classifier in use was fitted on."""
        return int(self._in_use().n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        """The names of those columns."""
        return self._in_use().feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = [get_tags(x) for x in self._wrapped() if isinstance(x, BaseEstimator)]
        if len(inner) == 1:
            tags.input_tags = replace(inner[0].input_tags)
            if inner[0].classifier_tags is not None:
                tags.classifier_tags = replace(inner[0].classifier_tags, multi_label=False)
        for kind in ("allow_nan", "sparse", "string", "categorical") if len(inner) > 1 else ():
            setattr(tags.input_tags, kind, all(getattr(x.input_tags, kind) for x in inner))
        return tags
