"""Which model to use, when the costs and the class shares are known only roughly."""

from collections.abc import Mapping
from typing import Any

from costhull._errors import InputError, quote
from costhull._types import ColumnLike, CostsLike, Label, TableLike
from costhull.evaluation.comparison._entries import is_model
from costhull.evaluation.comparison._on_confusions import compare_confusions
from costhull.evaluation.comparison._on_rows import compare_on_rows
from costhull.evaluation.comparison._result import Comparison
from costhull.evaluation.comparison._terms import (
    BASELINE,
    Terms,
)
from costhull.roc import (
    check_count,
    make_rng,
    read_rows,
)

MAX_MODELS = 1000


def compare(
    models: Mapping[Label, Any],
    X: TableLike = None,
    y: ColumnLike | None = None,
    *,
    costs: CostsLike = None,
    priors: Any = None,
    cost_factor: float = 1,
    prior_factor: float = 1,
    sample_weight: ColumnLike | None = None,
    groups: ColumnLike | None = None,
    positive: Label | None = None,
    n_draws: int = 1000,
    random_state: int | None = 0,
) -> Comparison:
    """Say which model is cheapest and how surely, drawing the costs, shares and rows together.

    Parameters
    ----------
    models : `{name: contestant}`. With y, each is a fitted classifier, its probabilities, its
        decisions, or for two classes one column of scores. Without y, each is a confusion matrix.
    X, y : rows that no model has seen. X is needed for classifiers, and for costs with formulas.
    costs : any form that `CostMatrix` takes, in which a cell may be a range such as `"2..8"`.
        None is the models' own costs, or 0/1 loss if they have none.
    priors : `{class: share}` in use; a share may be a range such as `"1%..5%"`.
    cost_factor : each cost that is no range may be off by up to this factor, either way.
    prior_factor : the ratio of any two classes' shares may be off by up to this factor.
    sample_weight : whole numbers count cases; other weights say how much each row matters.
    groups : rows that belong together, and so are resampled together.
    positive : the class that one column of scores is for; by default the second, sorted.
        A column that is named for a class, such as `p_bad`, is for that class.
    n_draws, random_state : the number of draws, and their seed.

    Examples
    --------
    >>> matrices = {"bold": [[700, 300], [10, 90]], "shy": [[980, 20], [50, 50]]}
    >>> compare(matrices, costs=[[0, 1], ["15..40", 0]]).winner
    'bold'
    """
    if not isinstance(models, Mapping) or not 0 < len(models) <= MAX_MODELS:
        raise InputError(f"Give from 1 to {MAX_MODELS:,} models with names, as {{name: model}}.")
    if BASELINE in models:
        raise InputError(f"{quote(BASELINE)} is the name of the baseline. Rename that model.")
    n_draws = check_count(n_draws, "n_draws", 100, 100_000)
    rng = make_rng(random_state)
    terms = Terms(costs, priors, (cost_factor, prior_factor), n_draws, positive, rng, [])
    if y is not None:
        return compare_on_rows(models, X, read_rows(y, sample_weight), groups, terms)
    if any(map(is_model, models.values())) or any(
        x is not None for x in (X, sample_weight, groups)
    ):
        raise InputError("y is needed: pass the rows' actual classes as y=.")
    return compare_confusions(models, terms)
