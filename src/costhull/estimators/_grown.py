"""What the tree and the forest share: reading a table, and the recipe for growth."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from costhull._errors import InputError, listing
from costhull._threads import count_threads
from costhull._types import Array, ColumnLike, Floats, Ints, TableLike
from costhull.costs import CostMatrix, RowCostsLike, fixed_values, match_labels
from costhull.estimators._base import CostClassifier
from costhull.estimators._folds import Fold
from costhull.estimators._lazy import refuse_lazy
from costhull.estimators._parameters import check_number
from costhull.estimators._target import Target, read_examples
from costhull.tree import (
    Binned,
    EdgeSample,
    Recipe,
    Sample,
    Schema,
    Source,
    Tree,
    bin_table,
    check_size,
    group_rows,
    make_criterion,
)


@dataclass(frozen=True, eq=False)
class Training:
    """A binned table with its classes; `by_class` lists each class's rows."""

    binned: Binned
    target: Target
    by_class: list[Ints]

    def sample(self, weights: Floats | None = None) -> Sample:
        """Return the rows to grow on, with other weights or by default their own."""
        weights = self.target.weights if weights is None else weights
        return Sample.of(self.binned.codes, self.by_class, weights)

    def weights_in(self, fold: Fold) -> Floats:
        """Return every row's weight in a fold's training."""
        weights = np.bincount(fold.train, fold.train_weights, len(self.target.codes))
        return weights.astype(np.float64, copy=False)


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

    _schema: Schema

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _trees(self) -> list[Tree]:
        raise NotImplementedError

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the information that the splits gain, as in scikit-learn.

        It ignores the costs, and favours columns with many values. The report's worth of each
        column is measured in costs, on held-out rows.
        """
        check_is_fitted(self, "_schema")
        gains = np.sum([tree.information_gains(self.n_features_in_) for tree in self._trees()], 0)
        return np.asarray(gains / (gains.sum() or 1.0))

    def _read(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None,
        groups: ColumnLike | None,
        row_costs: RowCostsLike,
    ) -> tuple[Source, Target]:
        """Check the data against the costs, before any long work."""
        refuse_lazy(X, type(self).__name__, "Use CostTreeClassifier, or fit on a sample.")
        source = Source(X)
        check_size(source.n_rows)
        cv = getattr(self, "cv", None)
        target = read_examples(
            source, y, sample_weight, groups, counts=self.counts, cv=cv, n_rows=source.n_rows
        )
        self._begin_fit(X, target, row_costs)
        return source, target

    def _bin(self, source: Source, target: Target) -> Training:
        n_threads = count_threads(self.n_jobs)
        by_class = group_rows(target.codes, range(len(target.classes)))
        sample = EdgeSample.draw(by_class, target.weights, target.class_counts)
        binned = bin_table(
            source,
            sample,
            target.weights,
            self.categorical_features,
            n_threads,
            counts=target.units.counted,
        )
        self._set_schema(binned.bins.schema)
        return Training(binned, target, by_class)

    def _set_schema(self, schema: Schema) -> None:
        self._schema, self.n_features_in_ = schema, len(schema.features)
        self.__dict__.pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array(list(schema.kinds), dtype=object)

    def _growth_costs(self) -> CostMatrix | None:
        """Return the costs that growth may use, with a row for each class of the data."""
        return None if self.costs is None or self._policy is None else self._policy.true_costs

    def _recipe(self) -> Recipe:
        check_number(self, "split_penalty", 0)
        check_number(self, "min_samples_leaf", 0)
        check_number(self, "max_depth", 0, whole=True, also=(None,))
        return Recipe(
            make_criterion(self.criterion, self.criterion_options, self._growth_costs()),
            float(self.split_penalty),
            float(self.min_samples_leaf),
            self.max_depth,
            class_weight=self._class_weight(),
        )

    def _class_weight(self) -> Floats | None:
        given, classes = self._by_code(self.growth_weight), self.classes_.tolist()
        if given is None:
            return None
        if isinstance(given, str) and given == "balanced":
            return 1 / np.where(self.class_counts_ > 0, self.class_counts_, np.inf)
        if isinstance(given, str) and given == "costs":
            if (costs := self._growth_costs()) is None:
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

    def _matrices(self, X: TableLike, used: list[int]) -> Iterator[Array]:
        check_is_fitted(self, "_schema")
        refuse_lazy(X, "This method")
        return self._schema.matrices(Source(X), used, type(self).__name__)
