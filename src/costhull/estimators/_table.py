"""What the estimators that bin a raw table share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
from sklearn.utils import Tags, check_random_state

from costhull._threads import count_threads
from costhull._types import Array, ColumnLike, Floats, Label, TableLike
from costhull.costs import RowCostsLike
from costhull.data.rows import is_lazy, read_examples
from costhull.estimators._base import CostClassifier
from costhull.estimators._fitting import Fitting, Thinning
from costhull.estimators._monotone import with_directions
from costhull.learners import Training
from costhull.model import Reference, Trees
from costhull.tree import Source, check_size


class TableClassifier(CostClassifier):
    """An estimator made of costhull's trees, which takes columns of any kind as they come."""

    monotone: Any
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
        gains = self._grown.gains
        return np.asarray(gains / (gains.sum() or 1.0))

    def _read(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None,
        groups: ColumnLike | None,
        row_costs: RowCostsLike,
    ) -> tuple[Source, Fitting]:
        """Check the data against the costs, before any long work. A Dask frame is sampled."""
        if not is_lazy(X):
            return self._take(X, y, sample_weight, groups, row_costs)
        from costhull.cluster import as_parts, gather_sample

        parts = as_parts(X, y, row_costs, sample_weight=sample_weight, groups=groups)
        rows, totals = gather_sample(parts.parts, self.counts, self._seed())
        return self._take(rows.X, rows.y, rows.sample_weight, rows.groups, None, totals)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _take(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None,
        groups: ColumnLike | None,
        row_costs: RowCostsLike,
        totals: Mapping[Label, float] | None = None,
    ) -> tuple[Source, Fitting]:
        """Read rows in memory. Of a sample, `totals` is each class's weight in the table."""
        source = Source(X)
        check_size(source.n_rows)
        cv = getattr(self, "cv", None)
        target = read_examples(
            source, y, sample_weight, groups, counts=self.counts, cv=cv, n_rows=source.n_rows
        )
        thinning = None if totals is None else Thinning.of(target, totals)
        fitting = self._begin(X, target if thinning is None else thinning.whole, row_costs)
        return source, replace(fitting, target=target, groups=groups, thinning=thinning)

    def _bin(self, source: Source, fitting: Fitting) -> Training:
        n_threads = count_threads(self.n_jobs)
        training = Training.of(source, fitting.target, self.categorical_features, n_threads)
        bins = training.binned.bins
        bins = replace(bins, schema=with_directions(bins.schema, self.monotone, fitting))
        training = replace(training, binned=replace(training.binned, bins=bins))
        fitting.described.append(Reference.of(training.binned, training.target, training.by_class))
        return training
