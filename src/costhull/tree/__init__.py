"""Trees of class counts: binning, growth, smoothing, pruning and rules."""

from costhull.tree._amounts import AmountRules, Profile, amount_profiles
from costhull.tree._binning import Binned, Bins, bin_table
from costhull.tree._conditions import Condition, plain
from costhull.tree._criteria import COST_BLIND, CRITERIA, Criterion, make_criterion
from costhull.tree._edges import PROFILE_POINTS, rows_by_class
from costhull.tree._growth import Grown, Plan, Recipe, Sample, grow, node_masses
from costhull.tree._imitation import Lesson, imitate
from costhull.tree._labelling import Labelling, expected_rows, in_use, pool
from costhull.tree._node_kernel import add_votes
from costhull.tree._pruning import PRUNINGS, Pruning, make_pruning
from costhull.tree._rules import Choice, Rule, Rules, list_rules, paths
from costhull.tree._schema import KINDS, MISSING, OTHER, Feature, Schema
from costhull.tree._simplifying import node_regrets, simplify
from costhull.tree._smoothing import (
    STRENGTHS,
    brier_scores,
    node_probabilities,
    shrunk_probabilities,
)
from costhull.tree._source import Source
from costhull.tree._structure import LEAF, Tree
from costhull.tree._synthetic import make_up_rows

__all__ = [
    "COST_BLIND",
    "CRITERIA",
    "KINDS",
    "LEAF",
    "MISSING",
    "OTHER",
    "PROFILE_POINTS",
    "PRUNINGS",
    "STRENGTHS",
    "AmountRules",
    "Binned",
    "Bins",
    "Choice",
    "Condition",
    "Criterion",
    "Feature",
    "Grown",
    "Labelling",
    "Lesson",
    "Plan",
    "Profile",
    "Pruning",
    "Recipe",
    "Rule",
    "Rules",
    "Sample",
    "Schema",
    "Source",
    "Tree",
    "add_votes",
    "amount_profiles",
    "bin_table",
    "brier_scores",
    "expected_rows",
    "grow",
    "imitate",
    "in_use",
    "list_rules",
    "make_criterion",
    "make_pruning",
    "make_up_rows",
    "node_masses",
    "node_probabilities",
    "node_regrets",
    "paths",
    "plain",
    "pool",
    "rows_by_class",
    "shrunk_probabilities",
    "simplify",
]
