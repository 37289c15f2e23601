"""Which model to use, when the costs and the class shares are known only roughly."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from costhull._errors import InputError, advice, quote
from costhull._inputs import check_weights
from costhull._types import ColumnLike, CostsLike, Label, TableLike
from costhull.data.rows import Batch, check_counts, check_period, scale_weights
from costhull.evaluation._cutting import fold_by_time
from costhull.evaluation.comparison._capped import Capacity
from costhull.evaluation.comparison._contest import BASELINE, RANDOM
from costhull.evaluation.comparison._folds import cross_validate, is_model, is_unfitted
from costhull.evaluation.comparison._on_confusions import compare_confusions
from costhull.evaluation.comparison._on_rows import compare_on_rows
from costhull.evaluation.comparison._result import Comparison
from costhull.evaluation.comparison._terms import Terms
from costhull.model import Drift, capacity_times, find_fitted, refuse_idle_times
from costhull.roc import check_count, make_rng, read_truth

MAX_MODELS = 1000


def compare(
    models: Mapping[Label, Any],
    X: TableLike = None,
    y: ColumnLike | None = None,
    *,
    costs: CostsLike = None,
    benefits: bool = False,
    priors: Any = None,
    training_priors: Any = None,
    new_costs: CostsLike = None,
    new_priors: Any = None,
    cost_factor: float = 1,
    prior_factor: float = 1,
    baseline: ColumnLike | None = None,
    sample_weight: ColumnLike | None = None,
    counts: bool = False,
    groups: ColumnLike | None = None,
    cv: Any = None,
    capacity: Any = None,
    time: ColumnLike | None = None,
    period: str | None = None,
    n_jobs: int | None = None,
    positive: Label | None = None,
    n_draws: int = 1000,
    random_state: int | None = 0,
) -> Comparison:
    """Say which model is cheapest and how surely, drawing the costs, shares and rows together.

    Parameters
    ----------
    models : `{name: contestant}`. With y, each is a classifier, its probabilities, its
        decisions, or for two classes one column of scores. Without y, each is a confusion matrix.
        Classifiers that are not fitted are cross-validated, all on the same folds.
    X, y : rows that no model has seen. X is needed for classifiers, and for costs with formulas.
    costs : any form that `CostMatrix` takes, in which a cell may be a range such as `"2..8"`.
        None is the models' own costs, or 0/1 loss if they have none.
    benefits : the cells of `costs` are gains, as for `CostMatrix`.
    priors : `{class: share}` in use; a share may be a range such as `"1%..5%"`. None is the
        models' own, or the rows' if they have none.
    training_priors : the shares from which probabilities, and models that are not costhull's,
        were learnt. None is the rows'.
    new_costs, new_priors : what to compare under, if the models are to be fitted under `costs` and
        `priors` and then given these, as by `with_costs`.
    cost_factor : each cost that is no range may be off by up to this factor, either way.
    prior_factor : the ratio of any two classes' shares may be off by up to this factor.
    baseline : each row's decision under the policy in use today. It takes part, and savings are
        measured against it, and not against the best single decision.
    sample_weight : how much each row matters. Its scale changes nothing.
    counts : whether the weights are numbers of cases, which act as repeated rows.
    groups : rows that belong together, and so share a fold and are resampled together. With
        `TimeFolds`, the rows' times.
    cv, n_jobs : as for `evaluate`; by default 5 folds. Every contestant is then measured on the
        rows that the folds test.
    capacity, time, period : as for `evaluate`. Every model keeps the capacity in each period. Under
        it, or a constraint's cap, savings are measured against spending the budget at random.
    positive : the class that one column of scores is for. It is needed unless the labels are 0
        and 1, -1 and 1, or booleans, or the column is named for a class, such as `p_bad`.
    n_draws, random_state : the number of draws, and the seed of those and of the folds.

    Examples
    --------
    >>> matrices = {"bold": [[700, 300], [10, 90]], "shy": [[980, 20], [50, 50]]}
    >>> compare(matrices, costs=[[0, 1], ["15..40", 0]]).winner
    'bold'
    """
    if not isinstance(models, Mapping) or not 0 < len(models) <= MAX_MODELS:
        raise InputError(f"Give from 1 to {MAX_MODELS:,} models with names, as {{name: model}}.")
    for name in {BASELINE, RANDOM}.intersection(models):
        raise InputError(f"{quote(name)} is the name of a baseline. Rename that model.")
    n_draws = check_count(n_draws, "n_draws", 100, 100_000)
    rng = make_rng(random_state)
    current = None if baseline is None else _name_of(baseline, models)
    factors = cost_factor, prior_factor
    terms = Terms(
        costs, priors, training_priors, factors, n_draws, positive, current, rng, benefits
    )
    unfitted = {name: model for name, model in models.items() if is_unfitted(model)}
    if cv is not None and not unfitted:
        raise InputError(advice("No model is left to fit, so leave out {cv}."))
    new = {k: x for k, x in (("costs", new_costs), ("priors", new_priors)) if x is not None}
    if new and not unfitted:
        raise InputError(
            advice("No model is left to fit, so give {costs} and {priors}, and not "),
            advice("{new_costs} or {new_priors}."),
        )
    fitted = [] if unfitted else [find_fitted(model) for model in models.values()]
    time, period = capacity_times(fitted, X, capacity, time, period)
    if unfitted:
        cv, time, groups = fold_by_time(5 if cv is None else cv, time, groups)
    if capacity is None:
        refuse_idle_times(None if time is groups else time, period)
    check_period(period, time is not None)
    if y is not None:
        models = models if current is None else {**models, current: baseline}
        check_counts(counts)
        for own in map(find_fitted, models.values() if X is not None else ()):
            Drift.of(own, X).judge(own)
        if sample_weight is not None:
            sample_weight = scale_weights(check_weights(sample_weight, len(y)), counts)
        rows, folded = read_truth(y, sample_weight), None
        terms = terms.with_own(models, rows.classes)
        if unfitted:
            if X is None:
                raise InputError("A model needs rows to learn from. Pass X.")
            seed = random_state if isinstance(random_state, int) else int(rng.integers(2**31))
            table = Batch(X, y, sample_weight, groups)
            first, terms = terms if new else None, replace(terms, **new)
            folded = cross_validate(
                unfitted, table, rows, terms, first, cv=cv, counts=counts, n_jobs=n_jobs, seed=seed
            )
        caps = Capacity.of(capacity, rows, counts, time, period, folded)
        return compare_on_rows(models, X, rows, counts, groups, terms, folded, caps)
    if capacity is not None:
        raise InputError(advice("{capacity} needs rows, which confusion matrices do not hold."))
    if any(map(is_model, models.values())) or any(
        x is not None for x in (X, baseline, sample_weight, groups)
    ):
        raise InputError("y is needed: pass the rows' actual classes as y=.")
    if training_priors is not None:
        raise InputError(
            advice("Confusion matrices hold no probabilities. Leave out {training_priors}.")
        )
    return compare_confusions(models, terms)


def _name_of(baseline: ColumnLike, models: Mapping[Label, Any]) -> str:
    """Name the policy in use for its column, if that has a name that is free."""
    own = getattr(baseline, "name", None)
    name = own if isinstance(own, str) and own else "policy in use"
    while name in models or name == BASELINE:
        name += " (baseline)"
    return name
