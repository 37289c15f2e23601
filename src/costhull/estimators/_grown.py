"""What the tree and the forest share: reading a table, and the recipe for growth."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from sklearn.utils import Tags

from costhull._errors import InputError, listing
from costhull._threads import count_threads
from costhull._types import Array, ColumnLike, Floats, TableLike
from costhull.costs import CostMatrix, RowCostsLike, fixed_values, match_labels
from costhull.data.rows import read_examples, refuse_lazy
from costhull.estimators._base import CostClassifier
from costhull.estimators._fitting import Fitting
from costhull.estimators._parameters import check_number
from costhull.learners import Training
from costhull.model import Trees
from costhull.tree import Recipe, Source, check_size, make_criterion


class GrownClassifier(CostClassifier):
    """An estimator made of costhull's trees."""

    criterion: str
    criterion_options: Mapping[str, Any] | None
    split_penalty: float
    min_samples_leaf: float
    max_depth: int | None
    growth_weight: Any
    categorical_features: Any
    n_jobs: int | None
    random_state: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @property
    def _grown(self) -> Trees:
        return cast(Trees, self._fitted.forecaster)

    @property
    def smoothing_(self) -> float | str:
        """The smoothing in use."""
        return self._grown.smoothing

    @property
    def n_features_in_(self) -> int:
        """The number of columns in training."""
        return len(self._grown.schema.features)

    @property
    def feature_names_in_(self) -> Array:
        """Their names, if they had any."""
        if not self._grown.schema.named:
            raise AttributeError("The columns had no names.")
        return np.array(list(self._grown.schema.kinds), dtype=object)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the information that the splits gain, as in scikit-learn.

        It ignores the costs, and favours columns with many values. The report's worth of each
        column is measured in costs, on held-out rows.
        """
        gains = np.sum([x.information_gains(self.n_features_in_) for x in self._grown.trees], 0)
        return np.asarray(gains / (gains.sum() or 1.0))

    def _read(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None,
        groups: ColumnLike | None,
        row_costs: RowCostsLike,
    ) -> tuple[Source, Fitting]:
        """Check the data against the costs, before any long work."""
        refuse_lazy(X, type(self).__name__, "Use CostTreeClassifier, or fit on a sample.")
        source = Source(X)
        check_size(source.n_rows)
        cv = getattr(self, "cv", None)
        target = read_examples(
            source, y, sample_weight, groups, counts=self.counts, cv=cv, n_rows=source.n_rows
        )
        return source, self._begin(X, target, row_costs)

    def _bin(self, source: Source, fitting: Fitting) -> Training:
        n_threads = count_threads(self.n_jobs)
        return Training.of(source, fitting.target, self.categorical_features, n_threads)

    def _growth_costs(self, fitting: Fitting) -> CostMatrix | None:
        """Return the costs that growth may use, with a row for each class of the data."""
        return None if self.costs is None or fitting.policy is None else fitting.policy.true_costs

    def _recipe(self, fitting: Fitting) -> Recipe:
        check_number(self, "split_penalty", 0)
        check_number(self, "min_samples_leaf", 0)
        check_number(self, "max_depth", 0, whole=True, also=(None,))
        return Recipe(
            make_criterion(self.criterion, self.criterion_options, self._growth_costs(fitting)),
            float(self.split_penalty),
            float(self.min_samples_leaf),
            self.max_depth,
            class_weight=self._class_weight(fitting),
        )

    def _class_weight(self, fitting: Fitting) -> Floats | None:
        given, counts = fitting.by_code(self.growth_weight), fitting.target.class_counts
        classes = fitting.target.classes.tolist()
        if given is None:
            return None
        if isinstance(given, str) and given == "balanced":
            return 1 / np.where(counts > 0, counts, np.inf)
        if isinstance(given, str) and given == "costs":
            if (costs := self._growth_costs(fitting)) is None:
                raise InputError("growth_weight='costs' needs costs labelled like y.")
            values = fixed_values(costs, "growth_weight='costs'")
            weights = (values - values.min(axis=1, keepdims=True)).sum(axis=1)
            return weights if weights.any() else None
        found = match_labels(list(given), classes) if isinstance(given, Mapping) else [None]
        weights = np.ones(len(classes))
        try:
            weights[np.array(found, dtype=np.intp)] = list(given.values())
        except (TypeError, ValueError, AttributeError):
            weights[:] = np.nan
        if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
            raise InputError(
                f"growth_weight is {given!r}. Use None, 'costs', 'balanced', or {{class: weight}} "
                f"with weights from 0 up, for the classes {listing(classes)}."
            )
        return weights
