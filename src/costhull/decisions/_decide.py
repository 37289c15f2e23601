"""Decisions for a batch of rows, from a model's policy or from bare probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from costhull._errors import InputError, advice
from costhull._inputs import label_array, take_rows
from costhull._types import Array, CostsLike, Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix, RowCostsLike, as_costs
from costhull.decisions._capacity import check_capacity, fill_places
from costhull.decisions._constrain import surcharges
from costhull.decisions._constraint import ConstraintResult, is_capacity
from costhull.decisions._least_cost import expected_costs
from costhull.decisions._policy import Policy
from costhull.decisions._priors import check_priors, check_reachable
from costhull.decisions._probabilities import check_column_order, read_probabilities


@dataclass(frozen=True, eq=False)
class Decisions:
    """A model's answer for some rows.

    Attributes
    ----------
    labels : each row's decision, as `predict` gives it.
    index : its position in the model's `decisions_`.
    proba : (rows, classes), as `predict_proba` gives it.
    expected_costs : (rows, decisions), what each decision is expected to cost, in true costs.
    wanted : what `index` would be without any capacity.
    """

    labels: Array
    index: Ints
    proba: Floats
    expected_costs: Floats
    wanted: Ints

    def take(self, rows: Ints) -> "Decisions":
        """Return the answer for some of the rows."""
        return Decisions(*(values[rows] for values in vars(self).values()))


def check_rows(cells: Floats, n_rows: int) -> Floats:
    """Return `cells`, having checked that costs which differ by row cover `n_rows`."""
    if cells.ndim == 3 and len(cells) != n_rows:
        raise InputError(
            f"There are costs for {len(cells):,} rows, but {n_rows:,} rows to decide. Give "
            "row_costs, or the columns that the costs name, for the same rows."
        )
    return cells


def within_capacity(
    policy: Policy,
    proba: Floats,
    cells: Floats,
    choice: Ints,
    capacity: Any,
    X: TableLike = None,
    periods: Ints | None = None,
) -> Ints:
    """Change the policy's `choice`, at the least cost, to keep `capacity` in each period."""
    if periods is None or not periods.any():
        return fill_places(*bids(policy, proba, cells, choice, capacity, len(proba), X))
    kept = choice.copy()
    for rows in period_rows(periods):
        own = cells if cells.ndim == 2 else cells[rows]
        amounts = take_rows(X, rows) if policy.columns else None
        kept[rows] = within_capacity(policy, proba[rows], own, choice[rows], capacity, amounts)
    return kept


def period_rows(periods: Ints) -> list[Ints]:
    """Return the rows of each period that has any, in order."""
    order = np.argsort(periods, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(periods[order])) + 1)


def bids(
    policy: Policy,
    proba: Floats,
    cells: Floats,
    choice: Ints,
    capacity: Any,
    n_rows: int,
    X: TableLike,
) -> tuple[Floats, Ints, Ints]:
    """Return the expected costs and first choices by which rows compete, and the places."""
    beside, places = beside_capacity(policy, capacity, n_rows)
    choice = choice if beside is policy else beside.decide(proba, cells, X)
    return expected_costs(proba, beside.adjusted(cells, X)), choice, places


def beside_capacity(policy: Policy, capacity: Any, n_rows: int) -> tuple[Policy, Ints]:
    """Return the policy that holds beside a capacity, and each decision's number of places."""
    decisions = policy.costs.decisions
    places = check_capacity(capacity, decisions, n_rows)

    # A capacity that is as tight as a constraint on the same share takes over from it. The
    # constraint's surcharge would only leave places empty that some rows would gain from.
    def is_taken_over(result: ConstraintResult) -> bool:
        cap = result.constraint
        room = places[cap.cells(policy.classes, decisions)[1]]
        return bool(is_capacity(cap) and result.surcharge and room <= cap.bound * n_rows + 1e-9)

    if policy.surcharge is not None and (taken := [*filter(is_taken_over, policy.constraints)]):
        policy = replace(policy, surcharge=policy.surcharge - surcharges(policy, taken))
    return policy, places


def cheapest_decisions(
    proba: TableLike,
    costs: CostsLike,
    *,
    classes: Sequence[Label] | None = None,
    priors: Any = None,
    training_priors: Any = None,
    X: TableLike = None,
    row_costs: RowCostsLike = None,
    capacity: Any = None,
) -> Array:
    """Return the decision of least expected cost for each row of any model's probabilities.

    Parameters
    ----------
    proba : an array (rows, classes), or a frame or dict with a column for each class, named
        `fraud` or `p_fraud`. Of two classes, one named column is enough.
    costs : any form that `CostMatrix` takes.
    classes : the labels of an array's columns, such as `model.classes_`. By default, the
        classes of `costs` in sorted order. The decisions take these labels' type, and those of
        a cost file are text, so give them if y holds numbers.
    priors, training_priors : `{class: share}` in use, and in the rows that the model learnt from.
    X : the table with the columns that the costs name, if `proba` does not hold them.
    row_costs : a `RowCosts`, which replaces the costs' values.
    capacity : `{decision: cap}`, a share (a float) or a number of rows (an int), kept exactly.
    """
    matrix = CostMatrix(costs)
    if classes is None:
        classes = matrix.match(matrix.classes).classes
        check_column_order(proba, classes)
    labels = tuple(label_array(classes).tolist())
    matrix = as_costs(matrix, labels)
    values = read_probabilities(proba, labels)
    if (priors is None) != (training_priors is None):
        raise InputError(
            advice("{priors} and {training_priors} go together: the class shares in use, and "),
            "those of the rows from which the probabilities were learnt. Give both, or neither.",
        )
    policy = Policy(matrix, labels, np.ones(len(labels)))
    if priors is not None:
        learnt = check_priors(training_priors, labels, "training_priors")
        check_reachable(learnt, shares := check_priors(priors, labels), labels)
        policy = Policy(matrix, labels, learnt, shares)
    values = policy.shift(values)
    cells = check_rows(policy.cells(proba if X is None else X, row_costs), len(values))
    index = policy.decide(values, cells)
    if capacity is not None:
        index = within_capacity(policy, values, cells, index, capacity)
    return label_array(matrix.decisions)[index]
