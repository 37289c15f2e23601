"""A saved model, or a table of probabilities in its place. Import it inside a command."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from costhull._errors import InputError, quote
from costhull.cli import _loading
from costhull.cli._console import note
from costhull.cli._options import Text, Using
from costhull.estimators import CostClassifier
from costhull.jobs import Job, TableFile
from costhull.persist import load


@contextmanager
def open_job(
    using: Using, capacity: Any, target: Text = None, report: Text = None
) -> Iterator[Job]:
    """Load a model or probabilities, under the costs and class shares given, on any scheduler."""
    source, costs, shares, scheduler = using.model, using.costs, using.shares, using.scheduler
    priors = _loading.parse_priors(shares.priors)
    training = _loading.parse_priors(shares.training_priors, "--training-priors")
    saved = _loading.is_model_file(source)
    if scheduler is not None and not saved:
        raise InputError("--scheduler needs a saved model, and a Parquet file or a folder of them.")
    paths = None if saved else source, using.table, shares.priors_from
    scores, rows, unlabelled = _loading.table_files(using.reading, *paths, scheduler=scheduler)
    _loading.check_training_priors(not saved, priors or unlabelled, training)
    if saved and rows is None:
        raise InputError(f"{source} is a model. Name the table to use it on, after it.")
    with _loading.scheduling(scheduler, using.table, report, capacity):
        if saved:
            model = load(source)
            matrix = _loading.costs_on(costs, model, rows, target)
            job = Job.of(model if matrix is None else model.with_costs(matrix), rows, capacity)
        elif (matrix := _loading.load_costs(costs)) is not None:
            job = Job.of_probabilities(matrix, training, scores, rows)
        else:
            raise InputError(
                f"{source} is no model file, so it is taken to hold probabilities, and those need "
                "costs. Give --costs FILE, or name a model that `costhull fit --out` wrote."
            )
        priors = priors if unlabelled is None else priors_from(job.model, unlabelled)
        yield job if priors is None else replace(job, model=job.model.with_costs(priors=priors))


def priors_from(model: CostClassifier, file: TableFile) -> dict[Any, float]:
    """Estimate the class shares of a table's rows, and say what they are."""
    priors, n_rows = Job.of(model, replace(file, on_cluster=False)).estimate_priors()
    shown = ", ".join(f"{quote(label)} {share:.2%}" for label, share in priors.items())
    note(f"Class shares estimated from the {n_rows:,} rows of {file.name}: {shown}.")
    return priors
