"""`costhull compare`: which model to use, when the costs are known only roughly."""

from dataclasses import dataclass
from typing import Annotated

import typer

from costhull._errors import InputError
from costhull.cli import _options as shared
from costhull.cli._console import say, say_json
from costhull.cli._learning import Contenders
from costhull.cli._measuring import Budgeting
from costhull.cli._options import Text, Texts, member, option
from costhull.cli._reporting import Report

_BY_ROW = ("X", "y", "sample_weight", "groups", "baseline")
_DOUBT = "Uncertainty (a cost or a share may also be a range: 2..8, 1%..5%)"


@dataclass(frozen=True)
class Doubt:
    """How roughly the costs and the class shares are known."""

    cost_factor: float = member(_DOUBT, "X", "Each cost may be off by up to this factor.", 1)
    prior_factor: float = member(_DOUBT, "X", "So may the ratio of any two classes' shares.", 1)
    draws: int = member(_DOUBT, "N", "How many to draw.", 1000, min=100, max=100_000)


def compare(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="One table, on which to cross-validate each --model; or saved models and a table "
            "of rows that they have not seen; or one table of "
            "models' probabilities (columns such as forest:bad), scores or decisions; or one of "
            "confusion matrices (columns model, actual, predicted, count).",
        ),
    ],
    contenders: Contenders,
    costs: shared.Costs,
    doubt: Doubt,
    budgeting: Budgeting,
    reading: shared.Reading,
    columns: shared.Evidence,
    priors: shared.PriorsOption = None,
    training_priors: shared.TrainingPriors = None,
    positive: Annotated[
        Text,
        option("--positive", "CLASS", "Of two classes, the one that high scores mean.", "Columns"),
    ] = None,
    ignore: Annotated[
        Texts, option("--ignore", "COLUMN", "A column that is no model's. Repeatable.", "Columns")
    ] = None,
    time: Annotated[
        Text, option("--time", "COLUMN", "Test only on rows later than those learnt.", "Columns")
    ] = None,
    baseline: shared.BaselineOption = None,
    folds: Annotated[
        int | None, option("--folds", "N", "The folds for --model; by default 5.", min=2, max=100)
    ] = None,
    report: shared.ReportOption = None,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = -1,
    as_json: shared.AsJson = False,
) -> None:
    """Say which model to use, how sure that is, and which to drop."""
    from costhull.cli._contestants import load_contestants, ranged_priors, to_cross_validate
    from costhull.cli._loading import n_jobs, parse_priors
    from costhull.evaluation import comparison
    from costhull.jobs import Roles

    page = Report(report)
    page.check([*files, costs.costs])
    budgeting.check(time)
    shares, learnt_on = ranged_priors(priors), parse_priors(training_priors, "--training-priors")
    roles = Roles(**vars(columns), ignore=ignore, baseline=baseline, time=time)
    models = contenders.estimators(cv=roles.folds(), n_jobs=n_jobs(jobs), random_state=seed)
    if models:
        field = to_cross_validate(models, files, roles, costs, reading)
    elif (time is not None and not budgeting.capacity) or folds is not None:
        raise InputError(
            "--time and --folds are for cross-validating. Add --model, or leave them out."
        )
    else:
        field = load_contestants(files, roles, costs, reading, positive, budgeting.capacity)
    field.check_shares(shares, learnt_on)
    rows = {} if field.rows is None else {name: vars(field.rows)[name] for name in _BY_ROW}
    if time is not None and columns.group is None and not models:
        # Times are not groups, though a table to learn from holds them in that place.
        rows["groups"] = None
    result = comparison.compare(
        field.models,
        **rows,
        **budgeting.arguments(field.rows and field.rows.time),
        costs=field.costs,
        priors=shares,
        training_priors=learnt_on,
        cost_factor=doubt.cost_factor,
        prior_factor=doubt.prior_factor,
        counts=roles.count is not None,
        cv=roles.folds(folds or 5) if models else None,
        positive=positive,
        n_draws=doubt.draws,
        random_state=seed,
    )
    if as_json:
        say_json(result.to_dict())
    else:
        say(result)
    page.write(result)
