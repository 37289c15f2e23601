"""Another model's probabilities, standing in for a model."""

from typing import Any

import numpy as np

from costhull._inputs import label_array
from costhull.costs import CostMatrix
from costhull.decisions import check_priors
from costhull.estimators import MinimumCostClassifier
from costhull.model import Fitted, Wrapped, holding


def given_probabilities(costs: CostMatrix, training_priors: Any = None) -> MinimumCostClassifier:
    """Return a model that decides by the probabilities that X holds for each class of `costs`.

    `training_priors` are the class shares of the rows from which they were learnt.
    """
    classes = costs.match(costs.classes).classes
    counts = np.ones(len(classes))
    if training_priors is not None:
        counts = check_priors(training_priors, classes, "training_priors")
    fitted = Fitted(label_array(classes), counts, Wrapped(None, list(classes)), None)
    model = MinimumCostClassifier(None, costs, calibration=False, tune=False)
    return holding(model, fitted).with_costs()
