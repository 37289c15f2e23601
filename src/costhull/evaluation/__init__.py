"""What a model's decisions cost on rows that it has not seen, and how sure that is."""

from costhull.evaluation._evaluate import evaluate
from costhull.evaluation._given import GivenProbabilities
from costhull.evaluation._measurement import Measurement
from costhull.evaluation._rows import Batch
from costhull.evaluation._shuffling import reads_probabilities
from costhull.evaluation._summary import Baseline, ClassResult, ConstraintCheck, FoldResult, Summary

__all__ = [
    "Baseline",
    "Batch",
    "ClassResult",
    "ConstraintCheck",
    "FoldResult",
    "GivenProbabilities",
    "Measurement",
    "Summary",
    "evaluate",
    "reads_probabilities",
]
