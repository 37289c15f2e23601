"""What scikit-learn did to the rows before it handed them to `fit`.

Nothing in the arguments shows it: recoded classes 1 and 2 arrive just as 0 and 1 do, and a scaled
amount is still a number. So the calls that led here are looked at.
"""

import inspect
from collections.abc import Iterator, Mapping
from types import FrameType

import numpy as np

from costhull._errors import InputError, quote
from costhull._inputs import as_frame, numeric_column
from costhull._types import Floats, TableLike

# These fit a classifier on the positions of the sorted classes, or on one class against others.
_ENSEMBLES = ("sklearn.ensemble._base", "sklearn.ensemble._bagging")
_BINARISERS = ("sklearn.multiclass",)
_PIPELINES = ("sklearn.pipeline", "imblearn.pipeline")


def _callers(*modules: str) -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_globals.get("__name__") in modules:
            yield frame
        frame = frame.f_back


def classes_are_codes() -> bool:
    """Tell whether an ensemble or `cross_val_predict` has replaced y by 0, 1, and so on."""
    validating = _callers("sklearn.model_selection._validation")
    for_scores = any(x.f_locals.get("method", "predict") != "predict" for x in validating)
    return for_scores or any(_callers(*_ENSEMBLES))


def classes_are_binarised() -> bool:
    """Tell whether y is one class against another, or the rest, of a larger problem."""
    return any(_callers(*_BINARISERS))


def check_amounts(amounts: Mapping[str, Floats], subject: str) -> None:
    """Refuse amounts that a pipeline has changed, or that have plainly been scaled."""
    for name, values in amounts.items():
        given = (_column(x.f_locals.get("X"), name) for x in _callers(*_PIPELINES))
        before = [x for x in given if len(x) == len(values)]
        if before:
            changed = any((abs(x - values) > 1e-5 * abs(x)).any() for x in before)
            how = "which an earlier step of the pipeline changes" if changed else None
        else:
            how = _scaling(values)
        if how is not None:
            raise InputError(
                f"{subject} {quote(name)}, {how}, so the decisions would rest on wrong "
                "amounts. Pass that column through unchanged, or wrap the whole pipeline in "
                "MinimumCostClassifier."
            )


def _column(X: TableLike, name: str) -> Floats:
    """Return a table's column of numbers, or nothing if it has none such."""
    frame = as_frame(X)
    try:
        return (
            numeric_column(frame, name)
            if frame is not None and name in frame.columns
            else np.empty(0)
        )
    except InputError:
        return np.empty(0)


def _scaling(values: Floats) -> str | None:
    # Flags, scores and round shares may look scaled by nature.
    if len(values) < 10 or np.allclose(values, values.round(4), rtol=0, atol=1e-7):
        return None
    low, first, median, third, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    if abs(values.mean()) < 1e-5 and abs(values.std() - 1) < 1e-5 + 1 / len(values):
        return "which is standardised"
    if abs(median) < 1e-6 and abs(third - first - 1) < 1e-6:
        return "which is scaled by its quartiles"
    # A share that is capped at 1 reaches it in many rows, and a scaled amount in one.
    if abs(max(-low, high) - 1) < 1e-6 and np.count_nonzero(abs(values) > 1 - 1e-6) == 1:
        return "which is scaled so that its largest value is 1"
    return None
