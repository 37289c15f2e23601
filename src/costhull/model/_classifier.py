"""What is asked of any library's classifier, and how its probabilities are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from costhull._errors import InputError, listing
from costhull._inputs import as_frame
from costhull._types import Array, ColumnLike, Floats, Label, TableLike
from costhull.costs import match_labels
from costhull.decisions import read_probabilities


class Classifier(Protocol):
    """Any scikit-learn classifier, pipeline or search. Not all have probabilities."""

    @property
    def classes_(self) -> Array: ...
    def fit(self, X: TableLike, y: ColumnLike, /) -> Self: ...
    def predict(self, X: TableLike, /) -> Array: ...
    def predict_proba(self, X: TableLike, /) -> Floats: ...
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...


def probabilities_of(model: Classifier, X: TableLike, classes: Sequence[Label]) -> Floats:
    """Return a fitted model's probabilities for `classes`, 0 for any that it has not seen."""
    own = np.asarray(model.classes_).tolist()
    return spread_over(read_probabilities(np.asarray(model.predict_proba(X)), own), own, classes)


def spread_over(given: Floats, own: Sequence[Label], classes: Sequence[Label]) -> Floats:
    """Move columns from a model's `own` classes to their places among `classes`."""
    found = match_labels(own, classes)
    if None in found:
        raise InputError(
            f"The estimator's classes are {listing(own)}, but y's are {listing(classes)}. "
            "Use the same labels for both."
        )
    if found == list(range(len(classes))):
        return given
    spread = np.zeros((len(given), len(classes)))
    spread[:, np.array(found, dtype=int)] = given
    return spread


@dataclass(frozen=True)
class InOrder:
    """A step that orders columns whose names are not all text, as scikit-learn ignores those."""

    names: list[Any]

    @classmethod
    def of(cls, X: TableLike) -> tuple[Self, ...]:
        """Return the step for a training table, if it needs one."""
        frame = as_frame(X)
        checked = frame is None or all(isinstance(name, str) for name in frame.columns)
        return () if frame is None or checked else (cls(frame.columns),)

    def transform(self, X: TableLike) -> TableLike:
        """Return X with its columns in the training order."""
        if (frame := as_frame(X)) is None or frame.columns == self.names:
            return X
        if set(frame.columns) != set(self.names):
            raise InputError(
                f"The model was trained on the columns {listing(self.names)}, but these are "
                f"{listing(frame.columns)}. Rename them, or pass an array in the training order."
            )
        return X[self.names]
