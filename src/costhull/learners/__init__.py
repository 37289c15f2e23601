"""Training rows and a policy in; trees and their probabilities out."""

from costhull.learners._blend import BlendPlan, fair_folds
from costhull.learners._forest import FOREST_PENALTY, ForestPlan
from costhull.learners._greedy import Greedy, enough_folds
from costhull.learners._learner import Course, FoldTree, Learner, Training
from costhull.learners._registry import LEARNERS, reads_costs

__all__ = [
    "FOREST_PENALTY",
    "LEARNERS",
    "BlendPlan",
    "Course",
    "FoldTree",
    "ForestPlan",
    "Greedy",
    "Learner",
    "Training",
    "enough_folds",
    "fair_folds",
    "reads_costs",
]
