"""Training rows and a policy in; trees and their probabilities out."""

from costhull.learners._blend import BlendPlan, fair_folds
from costhull.learners._forest import FOREST_PENALTY, ForestPlan
from costhull.learners._greedy import Greedy, enough_folds
from costhull.learners._learner import Course, FoldTree, Learner, Learnt, Training
from costhull.learners._registry import LEARNERS, limits_of, reads_costs
from costhull.learners._taught import TAUGHT

__all__ = [
    "FOREST_PENALTY",
    "LEARNERS",
    "TAUGHT",
    "BlendPlan",
    "Course",
    "FoldTree",
    "ForestPlan",
    "Greedy",
    "Learner",
    "Learnt",
    "Training",
    "enough_folds",
    "fair_folds",
    "limits_of",
    "reads_costs",
]
