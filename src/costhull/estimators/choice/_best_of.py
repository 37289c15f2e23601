"""The best of the user's own models."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.frozen import FrozenEstimator

from costhull._errors import InputError, listing, quote, warn
from costhull._progress import track
from costhull._types import ColumnLike, CostsLike, TableLike
from costhull.costs import RowCostsLike
from costhull.estimators._fitting import Fitting
from costhull.estimators._wrapped import Trainer, check_nothing_dropped
from costhull.estimators.choice._chooser import Chooser, Member
from costhull.model import Classifier, find_fitted


@dataclass(eq=False, repr=False)
class BestOfClassifier(Chooser):
    """Several models in one. Given costs, it decides with the member that is cheapest under them.

    Each member makes the least-cost decisions on its own probabilities, and is judged on rows
    that it has not seen. `with_costs` chooses again, without data.

    Parameters
    ----------
    estimators : `{name: classifier}`, or a list of such pairs; each needs `predict_proba`. A
        fitted one is used as it is, so give `fit` rows that it has not seen; a `FrozenEstimator`
        keeps it fitted through `clone`. An unfitted one is fitted, and judged by cross-validation.
    costs : any form that `CostMatrix` takes; None is 0/1 loss.
    priors : `{class: share}` in use, if they differ from those of y.
    constraints : a list of `Constraint`s or their text. Each member is judged under them.
    confidence : how sure it must be that each constraint truly holds; 0.5 aims at the bound.
    counts : whether `sample_weight` counts cases, and so acts as repeated rows.
    cv : a number of folds, or a scikit-learn splitter.
    random_state : seeds the folds.

    Attributes
    ----------
    estimators_ : the fitted members, by name.
    best_name_, best_estimator_ : the member in use.
    held_out_costs_ : each member's cost per held-out row; infinite if it cannot keep the
        constraints. The least is optimistic, since it was chosen for being least.
    """

    estimators: Mapping[str, Classifier] | Sequence[tuple[str, Classifier]]
    costs: CostsLike = None
    _: KW_ONLY
    priors: Any = None
    constraints: Any = None
    confidence: float = 0.9
    counts: bool = False
    cv: Any = 5
    random_state: Any = None

    def fit(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        groups: ColumnLike | None = None,
        row_costs: RowCostsLike = None,
    ) -> Self:
        """Fit the members that are not fitted, and record how each does on unseen rows."""
        members = self._members()
        for name, member in members.items():
            if isinstance(member, type) or not hasattr(member, "predict_proba"):
                raise InputError(
                    f"{quote(name)} is no classifier with predict_proba, and costs need "
                    "probabilities. Wrap it in sklearn.calibration.CalibratedClassifierCV."
                )
            check_nothing_dropped(self, member, quote(name))
        X, target = self._read(X, y, sample_weight, groups)
        fitting, judged = self._begin(X, target, row_costs), {}
        fitted = {name for name, member in members.items() if hasattr(member, "classes_")}
        folds = [] if len(fitted) == len(members) else self._folds(X, target, groups)
        for name, member in track(members.items(), "Judging the models", len(members)):
            if name in fitted:
                judged[name] = self._adopt(name, member, fitting)
            else:
                trainer = Trainer.of(member, X, target, sample_weight is not None, groups, {})
                judged[name] = self._train(trainer, fitting, folds)
        return self._end(fitting, judged)

    def _adopt(self, name: str, member: Classifier, fitting: Fitting) -> Member:
        model = member.estimator if isinstance(member, FrozenEstimator) else member
        target, own = fitting.target, find_fitted(model)
        if len(model.classes_) > len(target.classes):
            raise InputError(
                f"{quote(name)} knows the classes {listing(model.classes_)}, but y has only "
                f"{listing(target.classes)}. The members must be judged on rows of every class."
            )
        if own is not None and np.array_equal(own.class_counts, target.class_counts):
            warn(
                f"{quote(name)} was fitted on as many rows of each class as these. If they are "
                "the same rows, it will look better than it is: pass others, or pass it unfitted."
            )
        rows = np.arange(len(target.codes))
        return Member(model, fitting.hold_out(self._proba_of(model, fitting), rows))

    def _wrapped(self) -> list[Any]:
        try:
            return list(self._members().values())
        except InputError:
            return []

    def _members(self) -> dict[str, Any]:
        given = self.estimators
        pairs = list(given.items()) if isinstance(given, Mapping) else given
        paired = isinstance(pairs, list | tuple) and all(
            isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
            for pair in pairs
        )
        if not paired or not pairs or len(dict(pairs)) < len(pairs):
            raise InputError(
                "estimators must be {name: classifier}, with one or more, and with different "
                "names that are text."
            )
        return dict(pairs)
