"""The experiments of Ferri, Flach and Hernández-Orallo (2002) and of Ciraco and others (2005)."""

from costhull.studies._data import (
    METHODS_TABLES,
    TRAINING_TABLES,
    Dataset,
    load_datasets,
    one_against_the_rest,
)
from costhull.studies._methods import run_methods
from costhull.studies._methods_report import report_methods
from costhull.studies._results import Results
from costhull.studies._training import run_training_costs
from costhull.studies._training_report import report_training_costs

__all__ = [
    "METHODS_TABLES",
    "TRAINING_TABLES",
    "Dataset",
    "Results",
    "load_datasets",
    "one_against_the_rest",
    "report_methods",
    "report_training_costs",
    "run_methods",
    "run_training_costs",
]
