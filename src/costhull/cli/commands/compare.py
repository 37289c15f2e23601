"""`costhull compare`: which model to use, when the costs are known only roughly."""

from costhull._errors import InputError
from costhull.cli import _options as shared
from costhull.cli._learning import Contenders
from costhull.cli._options import COLUMNS, Text, Texts, argument, option
from costhull.cli._reporting import Output

_BY_ROW = ("X", "y", "sample_weight", "groups", "baseline", "time")
_DOUBT = "Uncertainty (a cost or a share may also be a range: 2..8, 1%..5%)"


def compare(
    *,
    files: list[str] = argument(
        "FILE...",
        "One table, on which to cross-validate each --model; or saved models and a table of rows "
        "that they have not seen; or one table of models' probabilities (columns such as "
        "forest:bad), scores or decisions; or one of confusion matrices (columns model, actual, "
        "predicted, count).",
    ),
    contenders: Contenders,
    costs: shared.Costs,
    cost_factor: float = option("X", "Each cost may be off by up to this factor.", _DOUBT, 1),
    prior_factor: float = option("X", "So may the ratio of any two classes' shares.", _DOUBT, 1),
    draws: int = option("N", "How many to draw.", _DOUBT, 1000, min=100, max=100_000),
    budgeting: shared.Budgeting,
    reading: shared.Reading,
    columns: shared.Evidence,
    priors: Texts = shared.PRIORS,
    training_priors: Texts = shared.TRAINING_PRIORS,
    relabelling: shared.Relabelling,
    positive: Text = option("CLASS", "Of two classes, the one that high scores mean.", COLUMNS),
    ignore: Texts = option("COLUMN", "A column that is no model's. Repeatable.", COLUMNS),
    time: Text = option("COLUMN", "Test only on rows later than those learnt.", COLUMNS),
    baseline: Text = shared.TODAY,
    folds: int | None = option("N", "The folds for --model; by default 5.", min=2, max=100),
    running: shared.Running,
    output: Output,
) -> None:
    """Say which model to use, how sure that is, and which to drop."""
    from costhull.cli._contestants import load_contestants, to_cross_validate
    from costhull.cli._loading import check_training_priors, new_terms, parse_priors
    from costhull.evaluation import comparison
    from costhull.jobs import Roles

    output.check([*files, costs.costs, relabelling.new_costs])
    budget = budgeting.arguments(bool(time or budgeting.capacity))
    shares = parse_priors(priors, ranges=True)
    learnt_on = parse_priors(training_priors, "--training-priors")
    roles = Roles(**vars(columns), ignore=ignore, baseline=baseline, time=time)
    if models := contenders.estimators(cv=roles.folds(), **vars(running)):
        field = to_cross_validate(models, files, roles, costs, reading)
    elif (time is not None and not budgeting.capacity) or folds is not None:
        raise InputError(
            "--time and --folds are for cross-validating. Add --model, or leave them out."
        )
    else:
        field = load_contestants(files, roles, costs, reading, positive, budgeting.capacity)
    check_training_priors(field.have_probabilities, shares, learnt_on)
    rows = {} if field.rows is None else {name: vars(field.rows)[name] for name in _BY_ROW}
    if time is not None and columns.group is None and not models:
        # Times are not groups, though a table to learn from holds them in that place.
        rows["groups"] = None
    result = comparison.compare(
        field.models,
        **rows,
        **budget,
        **{f"new_{k}": x for k, x in new_terms(relabelling, costs, ranges=True).items()},
        costs=field.costs,
        priors=shares,
        training_priors=learnt_on,
        cost_factor=cost_factor,
        prior_factor=prior_factor,
        counts=roles.count is not None,
        cv=roles.folds(folds or 5) if models else None,
        positive=positive,
        n_draws=draws,
        random_state=running.random_state,
    )
    output.show(result, result)
    output.write(result)
