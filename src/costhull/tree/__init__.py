"""Trees of class counts: binning, growth, smoothing, pruning and rules."""

from costhull.tree._amounts import Profile, amount_profiles
from costhull.tree._binning import Binned, Bins, bin_block, bin_table, check_size, settle
from costhull.tree._boost_kernel import SPLIT
from costhull.tree._boosting import Boosted, Boosting, Pace, score_width, scores_as_logs
from costhull.tree._conditions import Condition, plain
from costhull.tree._criteria import COST_BLIND, Criterion, make_criterion
from costhull.tree._edges import PROFILE_POINTS, EdgeSample, sorted_profile
from costhull.tree._grouping import group_rows, weigh_classes
from costhull.tree._growth import (
    ELSEWHERE,
    Grown,
    Piece,
    Plan,
    Recipe,
    Sample,
    assemble,
    choose_unit,
    grow,
)
from costhull.tree._growth_kernel import NODE, Grower
from costhull.tree._inference import (
    IDENTIFIER_SHARE,
    MANY_CATEGORIES,
    CategoryTally,
    check_rounding,
    choose_categories,
    count_categories,
    counts_up,
    declared_categories,
    has_times,
    is_named_like_identifier,
    judge_numbers,
    may_hold_identifiers,
)
from costhull.tree._labelling import Labels, expected_rows, in_use, pool
from costhull.tree._lesson import Lesson
from costhull.tree._monotone import in_order
from costhull.tree._node_kernel import add_votes
from costhull.tree._pruning import Pruning, make_pruning
from costhull.tree._rules import Choice, Rule, Rules, list_rules
from costhull.tree._schema import MISSING, OTHER, Feature, Schema
from costhull.tree._searching import LEAST_SAVING, Ground, Search
from costhull.tree._simplifying import node_regrets, simplify
from costhull.tree._slots import Slots
from costhull.tree._smoothing import (
    STRENGTHS,
    brier_scores,
    node_probabilities,
    shrunk_probabilities,
)
from costhull.tree._source import SECONDS_A_DAY, Source, shared_levels
from costhull.tree._squeezing import squeezed, total_tolls
from costhull.tree._structure import LEAF, Tree
from costhull.tree._synthetic import make_up_rows

__all__ = [
    "COST_BLIND",
    "ELSEWHERE",
    "IDENTIFIER_SHARE",
    "LEAF",
    "LEAST_SAVING",
    "MANY_CATEGORIES",
    "MISSING",
    "NODE",
    "OTHER",
    "PROFILE_POINTS",
    "SECONDS_A_DAY",
    "SPLIT",
    "STRENGTHS",
    "Binned",
    "Bins",
    "Boosted",
    "Boosting",
    "CategoryTally",
    "Choice",
    "Condition",
    "Criterion",
    "EdgeSample",
    "Feature",
    "Ground",
    "Grower",
    "Grown",
    "Labels",
    "Lesson",
    "Pace",
    "Piece",
    "Plan",
    "Profile",
    "Pruning",
    "Recipe",
    "Rule",
    "Rules",
    "Sample",
    "Schema",
    "Search",
    "Slots",
    "Source",
    "Tree",
    "add_votes",
    "amount_profiles",
    "assemble",
    "bin_block",
    "bin_table",
    "brier_scores",
    "check_rounding",
    "check_size",
    "choose_categories",
    "choose_unit",
    "count_categories",
    "counts_up",
    "declared_categories",
    "expected_rows",
    "group_rows",
    "grow",
    "has_times",
    "in_order",
    "in_use",
    "is_named_like_identifier",
    "judge_numbers",
    "list_rules",
    "make_criterion",
    "make_pruning",
    "make_up_rows",
    "may_hold_identifiers",
    "node_probabilities",
    "node_regrets",
    "plain",
    "pool",
    "score_width",
    "scores_as_logs",
    "settle",
    "shared_levels",
    "shrunk_probabilities",
    "simplify",
    "sorted_profile",
    "squeezed",
    "total_tolls",
    "weigh_classes",
]
