"""The cheapest decisions from any classifier's probabilities."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Self, cast

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils.parallel import Parallel, delayed

from costhull._errors import InputError, listing, quote, warn
from costhull._inputs import count_rows, label_array, sort_labels
from costhull._progress import track
from costhull._types import ColumnLike, CostsLike, Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix, RowCostsLike, match_labels
from costhull.data.rows import Fold, Target, read_examples
from costhull.decisions import (
    Calibration,
    HeldOut,
    Policy,
    calibration_pays,
    check_priors,
    fit_calibration,
    has_columns_for,
    score_columns,
    tune,
    without_flukes,
)
from costhull.estimators._base import required, restored
from costhull.estimators._booster import FrozenBooster, booster_library, is_frozen, thawed
from costhull.estimators._wrapped import Trainer, WrappingClassifier, check_nothing_dropped
from costhull.model import Classifier, Fitted, InOrder, Wrapped, holding, require_fitted

# Tuning takes time in proportion to the square of the number of classes.
MAX_TUNED_CLASSES = 100
# Settings by which scikit-learn, LightGBM, XGBoost and CatBoost tilt their probabilities.
_TILTS = ("class_weight", "class_weights", "scale_pos_weight", "is_unbalance", "priors")


@dataclass(eq=False, repr=False)
class MinimumCostClassifier(WrappingClassifier):
    """Turns any classifier's probabilities into the decisions of least expected cost.

    Parameters
    ----------
    estimator : a classifier with `predict_proba`, which is cloned and fitted. A fitted one in a
        `FrozenEstimator` is never refitted; give `fit` rows that it has not seen. Nor is a booster
        of LightGBM or XGBoost, bare if y's classes are 0, 1, ..., or else in a `FrozenBooster`.
        With None, X itself holds probabilities, as `cheapest_decisions` takes them.
    costs : any form that `CostMatrix` takes; None is 0/1 loss.
    priors : `{class: share}` in use, if they differ from those of y.
    training_priors : `{class: share}` that the estimator learnt from, if they differ from those
        of y, as when it was trained on a resample.
    scores : `{class: column}`, where a table holds the probabilities, if not as `p_fraud`: in X
        with no estimator, and for `policy_` and the exports. Of two classes, one is enough.
    constraints : a list of `Constraint`s or their text, set on out-of-fold probabilities.
    confidence : how sure it must be that each constraint truly holds; 0.5 aims at the bound.
    counts : whether `sample_weight` counts cases, and so acts as repeated rows.
    calibration : whether to correct the probabilities on out-of-fold rows. "auto" does if that
        lowers the log loss by more than fitting its few numbers would by chance.
    tune : whether to move the thresholds to where they are cheapest on out-of-fold rows. "auto"
        does only where the saving is beyond chance.
    cv : a number of folds, a share of rows to hold out once, or a scikit-learn splitter.
    refit : whether to fit the estimator again on all rows. False keeps the one that was fitted
        on the only split of `cv`. Under constraints, one that overfits is not fitted again, as its
        probabilities would shift: the last fold's is kept.
    n_jobs : the number of folds to fit at once.
    random_state : seeds the folds. The estimator keeps its own.

    Attributes
    ----------
    estimator_ : the fitted estimator, or None.
    policy_ : all of this but the estimator, as a model that reads the estimator's probabilities.
    calibration_ : the `floor`, `power` and `bias` of the calibration, or None if there is none.
    tuned_weights_ : `{class: weight}` by which tuning multiplies the costs, or None.
    constraints_, constraint_gap_ : each constraint's share and price, and the gap to the bound.
    classes_, decisions_, costs_ : the labels, and the costs in those labels.
    """

    estimator: Classifier | None
    costs: CostsLike = None
    _: KW_ONLY
    priors: Any = None
    training_priors: Any = None
    scores: Mapping[Label, str] | None = None
    constraints: Any = None
    confidence: float = 0.9
    counts: bool = False
    calibration: Literal["auto"] | bool = "auto"
    tune: Literal["auto"] | bool = "auto"
    cv: Any = 5
    refit: bool = True
    n_jobs: int | None = None
    random_state: Any = None

    _tunes = True

    def fit(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        groups: ColumnLike | None = None,
        row_costs: RowCostsLike = None,
        **fit_params: Any,
    ) -> Self:
        """Fit the estimator, then set the calibration and the decisions on held-out rows.

        Rows of one of `groups` stay in one fold. `row_costs`, a `RowCosts`, replaces the costs.
        `fit_params` go to the estimator's `fit`.
        """
        self._check_parameters()
        if fit_params and self._is_given():
            raise InputError(
                f"No estimator is fitted here, so nothing takes {listing(fit_params)}."
            )
        check_nothing_dropped(self, self.estimator)
        estimator = thawed(self.estimator) if is_frozen(self.estimator) else None
        if self.estimator is None:
            # Rows with the same probabilities need not be the same rows.
            n_rows = count_rows(next(iter(X.values())) if isinstance(X, Mapping) and X else X)
            target = read_examples(
                None, y, sample_weight, groups, counts=self.counts, n_rows=n_rows
            )
        else:
            X, target = self._read(X, y, sample_weight, groups)
        if self._is_given():
            known = self._given_classes(X, target.classes.tolist(), estimator)
            target = _with_classes(target, known, estimator)
        fitting, classes = self._begin(X, target, row_costs), target.classes.tolist()
        learnt_on = None
        if self.training_priors is not None:
            learnt_on = check_priors(
                fitting.by_code(self.training_priors), classes, "training_priors"
            )
        wrapped = rebalanced(estimator, classes, learnt_on, target.class_counts)
        columns = score_columns(X if self.estimator is None else None, classes, self.scores)
        wrapped = replace(wrapped, columns=columns)
        wanted = self.calibration or self.tune or fitting.constrained
        folds: list[Fold] = []
        if self._is_given():
            rows: Ints = np.arange(len(target.codes))
            proba, weights = wrapped.raw(X), target.weights
            if wanted:
                _warn_if_seen(proba, target.codes)
        else:
            forced = any(x and x != "auto" for x in (self.calibration, self.tune))
            needed = forced or fitting.constrained
            folds = self._folds(X, target, groups, needed) if wanted or not self.refit else []
            given = cast(Classifier, self.estimator)
            trainer = Trainer.of(given, X, target, sample_weight is not None, groups, fit_params)
            estimator, last, rows, proba, weights = self._cross_fit(trainer, folds, classes)
            wrapped = replace(wrapped, estimator=estimator)

        held_out = None
        if len(rows):
            calibration = self._calibrate(wrapped.corrected(proba), target.codes[rows], weights)
            wrapped = replace(wrapped, calibration=calibration)
            tested = wrapped.corrected(proba), rows, weights
            if fitting.policy is not None and folds and self.refit:
                wrapped, held_out = self._kept(wrapped, last, folds[-1], fitting, tested)
            elif fitting.policy is not None:
                held_out = fitting.hold_out(*tested)
        steps = () if self.estimator is None else InOrder.of(X)
        self._state = self._priced(replace(fitting.fitted(wrapped, held_out), steps=steps))
        return self

    def _check_parameters(self) -> None:
        for name in ("calibration", "tune"):
            value = getattr(self, name)
            if not isinstance(value, bool | np.bool_) and value != "auto":
                raise InputError(f"{name} is {quote(value)}. Use 'auto', True or False.")
        if self.estimator is None:
            return
        frozen, inner = is_frozen(self.estimator), thawed(self.estimator)
        if isinstance(inner, type) or not hasattr(inner, "fit"):
            raise InputError(
                f"estimator is {quote(inner)}. Pass a classifier, such as LogisticRegression(), "
                "first and the costs second."
            )
        if not hasattr(inner, "predict_proba"):
            raise InputError(
                f"{type(inner).__name__} has no predict_proba, and costs need probabilities. "
                "Wrap it in sklearn.calibration.CalibratedClassifierCV, or use another classifier."
            )
        if frozen and not hasattr(inner, "classes_"):
            raise InputError(
                f"The frozen {type(inner).__name__} is not fitted. Fit it first, or pass it "
                "without FrozenEstimator."
            )
        if not self.calibration and self.training_priors is None and hasattr(inner, "get_params"):
            _warn_if_tilted(inner.get_params())

    def _is_given(self) -> bool:
        """Tell whether the probabilities come ready made, so that every row is held out."""
        return self.estimator is None or is_frozen(self.estimator)

    def _given_classes(
        self, X: TableLike, present: list[Label], estimator: Classifier | None
    ) -> list[Label]:
        """Return the classes of the ready-made probabilities, of which y may lack some."""
        if estimator is not None:
            return list(np.asarray(estimator.classes_).tolist())
        if self.costs is None or not CostMatrix(self.costs).labelled:
            return present
        named = list(CostMatrix(self.costs).match(present).classes)
        if isinstance(self.scores, Mapping):
            return named if len(self.scores) == len(named) else present
        return named if has_columns_for(X, named) else present

    def _cross_fit(
        self, trainer: Trainer, folds: list[Fold], classes: list[Label]
    ) -> tuple[Classifier, Classifier, Ints, Floats, Floats]:
        """Return the estimator, the last fold's, and the tested rows, probabilities and weights."""
        final: Any = trainer.fit() if self.refit else None
        if not folds:
            return final, final, np.empty(0, dtype=int), np.empty(0), np.empty(0)
        jobs = Parallel(self.n_jobs, return_as="generator")(
            delayed(trainer.test)(fold, classes, fold is folds[-1]) for fold in folds
        )
        models, proba = zip(*track(jobs, "Fitting the folds", len(folds)), strict=True)
        return (
            models[-1] if final is None else final,
            models[-1],
            np.concatenate([fold.test for fold in folds]),
            np.concatenate(proba),
            np.concatenate([fold.test_weights for fold in folds]),
        )

    def _priced(self, fitted: Fitted) -> Fitted:
        priced = super()._priced(fitted)
        self._check_sure(cast(Wrapped, fitted.forecaster).overfits)
        return priced

    def _calibrate(self, proba: Floats, codes: Ints, weights: Floats) -> Calibration | None:
        if not self.calibration:
            return None
        weights = without_flukes(proba, codes, weights)
        found = fit_calibration(proba, codes, weights)
        kept = self.calibration != "auto" or calibration_pays(found, proba, codes, weights)
        return found if kept else None

    def _tuned(self, policy: Policy, held_out: HeldOut | None) -> Policy:
        if not self.tune:
            return policy
        small = len(policy.classes) <= MAX_TUNED_CLASSES
        if self.tune == "auto":
            if held_out is None or not small or held_out.lacks(policy.costs.columns):
                return policy
            return tune(policy, held_out, guarded=True)
        if not small:
            raise InputError(
                f"Tuning is limited to {MAX_TUNED_CLASSES} classes, and there are "
                f"{len(policy.classes):,}. Set tune='auto' or False."
            )
        return tune(policy, required(held_out, "A tuned rule is"), guarded=False)

    def _wrapped(self) -> list[Any]:
        # A FrozenEstimator cannot speak for a booster, which has no tags.
        return (
            [] if booster_library(getattr(self.estimator, "estimator", None)) else [self.estimator]
        )

    @property
    def estimator_(self) -> Any:
        """The fitted estimator, or None."""
        return self._in_use()

    @property
    def policy_(self) -> Self:
        """This model without its estimator: it makes the same decisions from that one's scores."""
        fitted = self._fitted
        if fitted.inner is not None and fitted.inner.priors is not None:
            raise AttributeError(
                "The estimator's probabilities already follow its priors. Give those only to the "
                "MinimumCostClassifier, and fit again."
            )
        wrapped = replace(cast(Wrapped, fitted.forecaster), estimator=None)
        return holding(self, replace(fitted, forecaster=wrapped, steps=()), estimator=None)

    @property
    def calibration_(self) -> Calibration | None:
        """The calibration in use, if any."""
        return cast(Wrapped, self._fitted.forecaster).calibration

    @property
    def tuned_weights_(self) -> dict[Label, float] | None:
        """The weight that tuning put on each class's costs, or None if it changed nothing."""
        policy = self._fitted.policy
        if policy.scale is None:
            return None
        return dict(zip(policy.classes, policy.scale.tolist(), strict=True))


def rebalanced(
    estimator: Classifier | None, classes: list[Label], learnt_on: Floats | None, counts: Floats
) -> Wrapped:
    """Wrap probabilities that were `learnt_on` some class shares, for rows with these counts."""
    # A class that y happens to lack is rare, not impossible.
    counts = np.where(counts > 0, counts, min(0.5, counts[counts > 0].min() / 2))
    return Wrapped(estimator, classes, learnt_on, counts / counts.sum())


def around(policy: object, estimator: Any) -> MinimumCostClassifier:
    """Return a policy over scores as a model that gets them from this fitted estimator."""
    if not isinstance(policy, MinimumCostClassifier) or policy.estimator is not None:
        raise InputError("This is a whole model, and not a policy over scores. Give no estimator.")
    frozen = estimator if is_frozen(estimator) else FrozenEstimator(estimator)
    fitted, inner = require_fitted(policy, "This"), thawed(frozen)
    wrapped = replace(cast(Wrapped, fitted.forecaster), estimator=inner)
    model = holding(policy, fitted, estimator=frozen)
    model = restored(model, replace(fitted, forecaster=wrapped))
    known = np.asarray(inner.classes_).tolist()
    if len(known) > len(wrapped.classes) or None in match_labels(wrapped.classes, known):
        raise _other_classes("The policy", wrapped.classes, known, inner)
    return model


def _other_classes(owner: str, own: list[Label], known: list[Label], model: object) -> InputError:
    remedy = "Use the same labels for both."
    if isinstance(model, FrozenBooster) and model.classes is None:
        remedy = "Say which is which: FrozenBooster(booster, [label of 0, label of 1, ...])."
    return InputError(
        f"{owner} has the classes {listing(own)}, but the frozen estimator knows only "
        f"{listing(known)}. {remedy}"
    )


def _with_classes(target: Target, known: list[Label], estimator: Classifier | None) -> Target:
    """Return the target with every one of the `known` classes, in y's own labels."""
    present = target.classes.tolist()
    found = match_labels(present, known)
    if None in found:
        raise _other_classes("y", present, known, estimator)
    if len(present) == len(known):
        return target
    classes = sort_labels(present + [x for at, x in enumerate(known) if at not in found])
    codes = np.array([classes.index(label) for label in present])[target.codes]
    counts = np.bincount(codes, target.weights, len(classes)).astype(np.float64)
    return replace(target, classes=label_array(classes), codes=codes, class_counts=counts)


def _warn_if_tilted(params: dict[str, Any]) -> None:
    for name, value in params.items():
        # A costhull model, known by its costs, gives its probabilities without its priors.
        if name.endswith("priors") and name.removesuffix("priors") + "costs" in params:
            continue
        neutral = str(value) in ("None", "False", "1", "1.0")
        if name.rpartition("__")[2] in _TILTS and not neutral:
            warn(
                f"The estimator's {name} tilts its probabilities, and the costs then count a "
                "second time. Remove it, or leave calibration on to undo it."
            )


def _warn_if_seen(proba: Floats, codes: Ints) -> None:
    if len(codes) >= 100 and (proba.argmax(axis=1) == codes).all():
        warn(
            f"The probabilities are right about all {len(codes):,} rows, as if the model had been "
            "trained on them. If it was, fit on other rows, or the decisions will be too bold."
        )
