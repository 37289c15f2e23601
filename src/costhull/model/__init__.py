"""The fitted model, which every estimator holds and every consumer reads."""

from costhull.model._blend import LEAST_LOG, MEMBERS, Blend, Stack, floored_logs
from costhull.model._capacity import in_text, room_words, rules_caveat, unkept_capacity, with_caveat
from costhull.model._classifier import Classifier, InOrder, probabilities_of, spread_over
from costhull.model._drift import Drift, watched
from costhull.model._estimate_priors import estimate_priors
from costhull.model._fitted import (
    Fitted,
    Forecaster,
    HoldsFitted,
    Wrapped,
    find_fitted,
    find_grown,
    find_rules,
    holding,
    reads_probabilities,
    require_fitted,
    require_rules,
)
from costhull.model._layout import Layout
from costhull.model._outlook import Outlook
from costhull.model._overrun import Usage, is_far_past, watch_caps
from costhull.model._records import as_rows, given_rows
from costhull.model._reference import (
    MOST_CATEGORIES,
    Histogram,
    Measured,
    Reference,
    count_codes,
    is_described,
    rows_a_class,
)
from costhull.model._rules import WORTH_A_REFIT, Limits, RuleModel
from costhull.model._smooth import BLOCK_ROWS, Bumps, Smooth, soft_logs
from costhull.model._trees import Forest, OneTree, Trees, lifted

__all__ = [
    "BLOCK_ROWS",
    "LEAST_LOG",
    "MEMBERS",
    "MOST_CATEGORIES",
    "WORTH_A_REFIT",
    "Blend",
    "Bumps",
    "Classifier",
    "Drift",
    "Fitted",
    "Forecaster",
    "Forest",
    "Histogram",
    "HoldsFitted",
    "InOrder",
    "Layout",
    "Limits",
    "Measured",
    "OneTree",
    "Outlook",
    "Reference",
    "RuleModel",
    "Smooth",
    "Stack",
    "Trees",
    "Usage",
    "Wrapped",
    "as_rows",
    "count_codes",
    "estimate_priors",
    "find_fitted",
    "find_grown",
    "find_rules",
    "floored_logs",
    "given_rows",
    "holding",
    "in_text",
    "is_described",
    "is_far_past",
    "lifted",
    "probabilities_of",
    "reads_probabilities",
    "require_fitted",
    "require_rules",
    "room_words",
    "rows_a_class",
    "rules_caveat",
    "soft_logs",
    "spread_over",
    "unkept_capacity",
    "watch_caps",
    "watched",
    "with_caveat",
]
