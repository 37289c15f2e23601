"""Probabilities and costs in, decisions out."""

from costhull.decisions._calibration import (
    Calibration,
    calibration_pays,
    fit_calibration,
    log_loss,
    without_flukes,
)
from costhull.decisions._capacity import check_capacity, fill_places, losses, read_capacity
from costhull.decisions._confidence import ON_AVERAGE, exception_share
from costhull.decisions._constrain import charged_cells, constrain, with_results
from costhull.decisions._constraint import (
    Constraint,
    ConstraintResult,
    as_constraints,
    is_capacity,
    read_share,
    single_decisions_within,
)
from costhull.decisions._decide import (
    Decisions,
    beside_capacity,
    bids,
    cheapest_decisions,
    check_rows,
    period_rows,
    within_capacity,
)
from costhull.decisions._elkan import elkan_threshold, elkan_weight
from costhull.decisions._held_out import HeldOut
from costhull.decisions._least_cost import TOLERANCE, expected_costs, least_cost
from costhull.decisions._nesting import check_amounts_arrive, decider, reach, unwrap
from costhull.decisions._policy import Policy
from costhull.decisions._pooling import FEWEST_ROWS, are_few, group_means, neighbours, positions
from costhull.decisions._priors import check_priors, check_reachable, prior_weights, shift_priors
from costhull.decisions._probabilities import (
    Columns,
    are_probabilities,
    has_columns_for,
    named_class,
    probability_columns,
    read_probabilities,
    rounding_slack,
    score_columns,
)
from costhull.decisions._sharing import alike_rows, share_places, tied_places
from costhull.decisions._tuning import tune

__all__ = [
    "FEWEST_ROWS",
    "ON_AVERAGE",
    "TOLERANCE",
    "Calibration",
    "Columns",
    "Constraint",
    "ConstraintResult",
    "Decisions",
    "HeldOut",
    "Policy",
    "alike_rows",
    "are_few",
    "are_probabilities",
    "as_constraints",
    "beside_capacity",
    "bids",
    "calibration_pays",
    "charged_cells",
    "cheapest_decisions",
    "check_amounts_arrive",
    "check_capacity",
    "check_priors",
    "check_reachable",
    "check_rows",
    "constrain",
    "decider",
    "elkan_threshold",
    "elkan_weight",
    "exception_share",
    "expected_costs",
    "fill_places",
    "fit_calibration",
    "group_means",
    "has_columns_for",
    "is_capacity",
    "least_cost",
    "log_loss",
    "losses",
    "named_class",
    "neighbours",
    "period_rows",
    "positions",
    "prior_weights",
    "probability_columns",
    "reach",
    "read_capacity",
    "read_probabilities",
    "read_share",
    "rounding_slack",
    "score_columns",
    "share_places",
    "shift_priors",
    "single_decisions_within",
    "tied_places",
    "tune",
    "unwrap",
    "with_results",
    "within_capacity",
    "without_flukes",
]
