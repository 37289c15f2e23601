"""What the tree and the forest share: the recipe for growth."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from costhull._errors import InputError, listing
from costhull._types import Floats
from costhull.costs import CostMatrix, fixed_values, match_labels, regrets_of
from costhull.estimators._fitting import Fitting
from costhull.estimators._parameters import check_number
from costhull.estimators._table import TableClassifier
from costhull.tree import Recipe, make_criterion


class GrownClassifier(TableClassifier):
    """An estimator whose trees grow as its parameters say."""

    criterion: str
    criterion_options: Mapping[str, Any] | None
    split_penalty: float
    min_samples_leaf: float | None
    max_depth: int | None
    growth_weight: Any

    @property
    def smoothing_(self) -> float | str:
        """The smoothing in use."""
        return self._grown.smoothing

    def _growth_costs(self, fitting: Fitting) -> CostMatrix | None:
        """Return the costs that growth may use, with a row for each class of the data."""
        return None if self.costs is None or fitting.policy is None else fitting.policy.true_costs

    def _recipe(self, fitting: Fitting) -> Recipe:
        check_number(self, "split_penalty", 0)
        check_number(self, "min_samples_leaf", 0, also=(None,))
        check_number(self, "max_depth", 0, whole=True, also=(None,))
        return Recipe(
            make_criterion(self.criterion, self.criterion_options, self._growth_costs(fitting)),
            float(self.split_penalty),
            1.0 if self.min_samples_leaf is None else float(self.min_samples_leaf),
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
            weights = regrets_of(values).sum(axis=1)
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
