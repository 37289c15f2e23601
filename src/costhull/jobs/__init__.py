"""Fitting, deciding and measuring on a table's file: whole, streamed or on Dask."""

from costhull.jobs._deciding import write_decisions
from costhull.jobs._files import TableFile
from costhull.jobs._job import Job
from costhull.jobs._labelled import Labelled, Roles
from costhull.jobs._models import as_in_training, model_types, shared_types, time_types
from costhull.jobs._watching import watched_rows

__all__ = [
    "Job",
    "Labelled",
    "Roles",
    "TableFile",
    "as_in_training",
    "model_types",
    "shared_types",
    "time_types",
    "watched_rows",
    "write_decisions",
]
