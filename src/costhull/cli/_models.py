"""A saved model, or a table of probabilities in its place. Import it inside a command."""

from dataclasses import replace
from typing import Any

from costhull._errors import InputError, quote
from costhull.cli._console import note
from costhull.cli._loading import (
    declaring_table,
    is_model_file,
    load_costs,
    parse_priors,
    table_files,
)
from costhull.cli._options import Costs, Reading, Shares
from costhull.estimators import CostClassifier
from costhull.jobs import Job, TableFile
from costhull.persist import load


def open_job(
    source: str,
    path: str | None,
    costs: Costs,
    shares: Shares,
    reading: Reading,
    scheduler: str | None,
    target: str | None = None,
    capacity: Any = None,
) -> Job:
    """Load a model or probabilities, and apply the costs and the class shares that are given."""
    priors = given_priors(shares.priors, shares.priors_from)
    training = parse_priors(shares.training_priors, "--training-priors")
    saved = is_model_file(source)
    scores, rows, unlabelled = table_files(
        reading, None if saved else source, path, shares.priors_from, scheduler=scheduler
    )
    if saved:
        if rows is None:
            raise InputError(f"{source} is a model. Name the table to use it on, after it.")
        if training is not None:
            raise InputError(
                "--training-priors is for a file of probabilities; a model knows them."
            )
        model = load(source)
        table, classes = declaring_table(rows, target, costs), model.classes_.tolist()
        matrix = load_costs(costs, table=table, classes=classes, base=model.costs_)
        job = Job.of(model if matrix is None else model.with_costs(matrix), rows, capacity)
    else:
        if (priors is None and unlabelled is None) != (training is None):
            raise InputError(
                "With a file of probabilities, give both the class shares in use (--priors or "
                "--priors-from) and those that they were learnt on (--training-priors), or neither."
            )
        if (matrix := load_costs(costs)) is None:
            raise InputError(
                f"{source} is no model file, so it is taken to hold probabilities, and those need "
                "costs. Give --costs FILE, or name a model that `costhull fit --out` wrote."
            )
        job = Job.of_probabilities(matrix, training, scores, rows)
    if unlabelled is not None:
        priors = priors_from(job.model, unlabelled)
    return job if priors is None else replace(job, model=job.model.with_costs(priors=priors))


def given_priors(values: list[str] | None, table: str | None) -> dict[str, float] | None:
    """Return the shares of `--priors`, which rules out `--priors-from`."""
    if values and table is not None:
        raise InputError("--priors and --priors-from cannot be used together. Choose one.")
    return parse_priors(values)


def priors_from(model: CostClassifier, file: TableFile) -> dict[Any, float]:
    """Estimate the class shares of a table's rows, and say what they are."""
    priors, n_rows = Job.of(model, replace(file, on_cluster=False)).estimate_priors()
    shown = ", ".join(f"{quote(label)} {share:.2%}" for label, share in priors.items())
    note(f"Class shares estimated from the {n_rows:,} rows of {file.name}: {shown}.")
    return priors
