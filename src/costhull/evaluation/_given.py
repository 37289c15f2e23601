"""Another model's probabilities, standing in for a model."""

from typing import Any, Self

import numpy as np

from costhull._inputs import label_array
from costhull._types import CostsLike, Floats, TableLike
from costhull.costs import CostMatrix
from costhull.decisions import check_priors, read_probabilities
from costhull.estimators._base import CostClassifier


class GivenProbabilities(CostClassifier):
    """Decides by the probabilities that X itself holds, in a column for each class of `costs`.

    `training_priors` are the class shares of the rows from which they were learnt.
    """

    constraints, confidence = None, 0.5

    def __init__(self, costs: CostsLike, *, priors: Any = None, training_priors: Any = None):
        self.costs = costs
        self.priors = priors
        self.training_priors = training_priors

    def fit(self, X: TableLike = None, y: Any = None) -> Self:
        """Take the classes from the costs. There is nothing to learn."""
        costs = CostMatrix(self.costs)
        classes = costs.match(costs.classes).classes
        self.classes_ = label_array(classes)
        self.class_counts_ = np.ones(len(classes))
        if self.training_priors is not None:
            self.class_counts_ = check_priors(self.training_priors, classes, "training_priors")
        self._end_fit(None)
        return self

    def _proba(self, X: TableLike) -> Floats:
        return read_probabilities(X, self.classes_.tolist())
