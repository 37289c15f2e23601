"""Total cost, mean cost and savings."""

from typing import Any

import numpy as np

from costhull._errors import InputError
from costhull._types import ColumnLike, CostsLike, Floats, TableLike
from costhull.costs import RowCostsLike, costs_for_rows
from costhull.metrics._outcomes import read_outcomes, weights_for_priors


def total_cost(
    y: ColumnLike,
    decisions: ColumnLike,
    costs: CostsLike,
    *,
    sample_weight: ColumnLike | None = None,
    priors: Any = None,
    X: TableLike = None,
    row_costs: RowCostsLike = None,
) -> float:
    """Return the sum, over the rows, of `costs[actual, decision]`. Lower is better.

    Parameters
    ----------
    y, decisions : each row's actual class, and what was decided for it.
    costs : any form that `CostMatrix` accepts, or None for a cost of 1 for each mistake.
    sample_weight : the number of cases that each row stands for.
    priors : `{class: share}`. The rows are reweighted to these shares, keeping their total.
    X : the table, if the costs are formulas of its columns.
    row_costs : a `RowCosts`, which replaces the costs' values.

    Examples
    --------
    >>> costs = {"bad": {"good": 5}, "good": {"bad": 1}}
    >>> total_cost(["bad", "bad", "good"], ["good", "bad", "bad"], costs)
    6.0
    """
    incurred, _, weights = _price(y, decisions, costs, sample_weight, priors, X, row_costs)
    return float(weights @ incurred)


def mean_cost(
    y: ColumnLike,
    decisions: ColumnLike,
    costs: CostsLike,
    *,
    sample_weight: ColumnLike | None = None,
    priors: Any = None,
    X: TableLike = None,
    row_costs: RowCostsLike = None,
) -> float:
    """Return the cost per row: `total_cost`, whose arguments it takes, over the rows' weight.

    Examples
    --------
    >>> costs = {"bad": {"good": 5}, "good": {"bad": 1}}
    >>> mean_cost(["bad", "bad", "good"], ["good", "bad", "bad"], costs)
    2.0
    """
    incurred, _, weights = _price(y, decisions, costs, sample_weight, priors, X, row_costs)
    return float(weights @ incurred / weights.sum())


def savings(
    y: ColumnLike,
    decisions: ColumnLike,
    costs: CostsLike,
    *,
    sample_weight: ColumnLike | None = None,
    priors: Any = None,
    X: TableLike = None,
    row_costs: RowCostsLike = None,
) -> float:
    """Return the share of the best single decision's avoidable cost that `decisions` avoid.

    That is 1 − regret ÷ the regret of making one decision for every row, where regret is the
    cost less that of each row's cheapest decision. 1 is perfect, 0 is no better than a constant,
    and there is no lower limit. If a constant is already perfect, savings are 0 for decisions
    that are perfect too, and otherwise NaN. The arguments are those of `total_cost`.

    Examples
    --------
    >>> costs = {"bad": {"good": 5}, "good": {"bad": 1}}
    >>> savings(["bad", "good", "good"], ["bad", "good", "bad"], costs)
    0.5
    """
    incurred, options, weights = _price(y, decisions, costs, sample_weight, priors, X, row_costs)
    floor = options.min(axis=1)
    constant = (weights @ (options - floor[:, None])).min()
    return saved_share(float(weights @ (incurred - floor)), float(constant))


def saved_share(regret: float, baseline_regret: float) -> float:
    """Return 1 − regret ÷ baseline_regret, with 0 for 0 ÷ 0, and NaN for a loss against 0."""
    if baseline_regret > 0:
        return 1 - regret / baseline_regret
    return 0.0 if regret <= 0 else float("nan")


def _price(
    y: ColumnLike,
    decisions: ColumnLike,
    costs: CostsLike,
    sample_weight: ColumnLike | None,
    priors: Any,
    X: TableLike,
    row_costs: RowCostsLike,
) -> tuple[Floats, Floats, Floats]:
    """Return each row's cost, the cost of each decision for it, and its weight."""
    outcomes = read_outcomes(y, decisions, costs, sample_weight)
    actual, classes = outcomes.actual, outcomes.costs.classes
    cells, rows = costs_for_rows(outcomes.costs, X, row_costs), np.arange(len(actual))
    if cells.ndim == 3 and len(cells) != len(actual):
        source = "X" if row_costs is None else "row_costs"
        raise InputError(f"{source} has {len(cells):,} rows, but y has {len(actual):,}.")
    options = cells[actual] if cells.ndim == 2 else cells[rows, actual]
    class_counts = np.bincount(actual, outcomes.weights, len(classes)).astype(np.float64)
    weights = outcomes.weights * weights_for_priors(priors, classes, class_counts)[actual]
    return options[rows, outcomes.decided], options, weights
