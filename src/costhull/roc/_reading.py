"""Checks that turn what users pass into classifiers with the same classes and decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from costhull._errors import InputError, about, listing, quote, warn
from costhull._inputs import as_frame, check_weights, encode_labels, sort_labels
from costhull._types import ColumnLike, Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix, match_labels, positive_of
from costhull.decisions import named_class
from costhull.metrics import Confusion
from costhull.roc._space import Space, as_numbers, first_unsorted


@dataclass(frozen=True, eq=False)
class Truth:
    """The sorted classes that have rows, each row's index among them, and its weight if any."""

    classes: tuple[Label, ...]
    codes: Ints
    weights: Floats | None

    @property
    def class_counts(self) -> Floats:
        return np.bincount(self.codes, self.weights, len(self.classes)).astype(np.float64)

    def counts(self) -> Floats:
        """Return (rows, classes), with each row's weight under its class."""
        counts = np.zeros((len(self.codes), len(self.classes)))
        counts[np.arange(len(counts)), self.codes] = 1 if self.weights is None else self.weights
        return counts

    def confusion(self, decided: Ints, decisions: Sequence[Label]) -> Confusion:
        """Count the rows by class and by their position among `decisions`."""
        c, d = len(self.classes), len(decisions)
        counts = np.bincount(self.codes * d + decided, self.weights, c * d)
        return Confusion(counts.reshape(c, d), self.classes, decisions)


def read_truth(y: ColumnLike, sample_weight: ColumnLike | None) -> Truth:
    classes, codes = encode_labels(y)
    if len(classes) < 2:
        found = f"only the class {quote(classes[0])}" if classes else "no rows"
        raise InputError(f"y has {found}. ROC analysis needs rows of two or more classes.")
    weights = None if sample_weight is None else check_weights(sample_weight, len(codes))
    rows = Truth(tuple(classes), codes, weights)
    if weights is not None and not rows.class_counts.all():
        empty = classes[int(rows.class_counts.argmin())]
        raise InputError(
            f"Every row of the class {quote(empty)} has weight 0, so its rates are undefined. "
            "Drop those rows."
        )
    return rows


def by_name(things: Any, default: str, what: str) -> dict[Label, Any]:
    """Return `{name: thing}`, naming a lone thing `default`."""
    named = dict(things) if isinstance(things, Mapping) else {default: things}
    if not named:
        raise InputError(f"There are no {what}. Give one or more, as {{name: ...}}.")
    return named


def positive_last(classes: tuple[Label, ...], positive: Label | None) -> list[int]:
    """Return the order of the classes in which `positive` is the second of two."""
    if positive is None:
        return list(range(len(classes)))
    at = classes.index(positive_of(classes, positive, "The curve"))
    return [1 - at, at]


def scored_class(
    scores: Mapping[Label, TableLike], rows: Truth, positive: Label | None
) -> Label | None:
    """Return the class that lone columns of scores are for, if one has no class in its name."""
    for name, given in scores.items():
        lone = len(rows.classes) == 2 and _is_column(given)
        if lone and named_class(given, rows.classes) is None:
            return positive_of(rows.classes, positive, f"The score of {quote(name)}")
    return positive


def _is_column(scores: TableLike) -> bool:
    shape = scores.shape if hasattr(scores, "shape") else np.asarray(scores, dtype=object).shape
    return len(shape) == 1 or tuple(shape[1:]) == (1,)


def dear_class(classes: Sequence[Label], costs: CostMatrix, cells: Floats) -> Label | None:
    """Of two classes, return the dearer to miss, by the `cells` of the costs' typical rows."""
    if len(classes) != 2:
        return None
    first, second = np.ptp(cells[[costs.classes.index(label) for label in classes]], axis=1)
    return classes[0] if first > second else classes[1]


def read_scores(
    name: Label, scores: TableLike, rows: Truth, classes: Sequence[Label] | None
) -> tuple[Floats, tuple[Label, ...], list[Label]]:
    """Return one column, or one for each class of `rows`.

    With it come the classes that have no rows, and all the classes in the order given.
    """
    subject = f"The scores of {quote(name)}"
    frame = as_frame(scores)
    values = as_numbers(scores if frame is None else frame.to_numpy(), subject)
    if values.ndim not in (1, 2) or len(values) != len(rows.codes):
        raise InputError(
            f"{subject} have shape {values.shape}, but y has {len(rows.codes):,} rows. Give a "
            "row of scores for each."
        )
    if not np.isfinite(values).all():
        position = np.argwhere(~np.isfinite(values))[0, 0]
        raise InputError(
            f"{subject} are missing or infinite at position {position}. Fill that in, or drop "
            "the row for every model."
        )
    if values.size == len(values):
        if len(rows.classes) > 2:
            raise InputError(
                f"{subject} are one column, but there are {len(rows.classes)} classes "
                f"({listing(rows.classes)}). Give a column for each."
            )
        return values.reshape(-1), (), [] if classes is None else list(classes)
    if frame is not None and (
        classes is None or None not in match_labels(rows.classes, frame.columns)
    ):
        classes = frame.columns
    labels = list(rows.classes if classes is None else np.asarray(classes, dtype=object))
    found = match_labels(rows.classes, labels)
    if len(labels) != values.shape[1] or None in found:
        named = "" if classes is None else f" for {listing(labels)}"
        raise InputError(
            f"{subject} have {values.shape[1]} columns{named}, but the classes of y are "
            f"{listing(rows.classes)}. Give a column for each, and name them with classes=."
        )
    absent = tuple(label for at, label in enumerate(labels) if at not in found)
    own = dict(zip(found, rows.classes, strict=True))
    given = [own.get(at, label) for at, label in enumerate(labels)]
    return values[:, np.array(found, dtype=int)], absent, given


def as_probabilities(name: Label, values: Floats) -> Floats:
    """Scale each row of scores to sum 1, which changes no least-cost decision."""
    if (values < 0).any():
        position = np.argwhere(values < 0)[0, 0]
        raise InputError(
            f"The scores of {quote(name)} are negative at position {position}. Deciding by cost "
            "needs probabilities: use predict_proba, or calibrate the scores."
        )
    totals = values.sum(axis=1, keepdims=True)
    return np.where(totals > 0, values / np.where(totals > 0, totals, 1), 1 / values.shape[1])


def warn_absent(absent: Sequence[Label]) -> None:
    if absent:
        warn(
            f"No row is of the class {listing(absent)}, so its rates are undefined. The hull is "
            "that of the other classes."
        )


def count_decisions(name: Label, decisions: ColumnLike, rows: Truth) -> Confusion:
    """Return the confusion, whose columns are the classes and then any other decisions made."""
    made, codes = encode_labels(decisions, f"The decision of {quote(name)}")
    if len(codes) != len(rows.codes):
        raise InputError(
            f"{quote(name)} has {len(codes):,} decisions, but y has {len(rows.codes):,} rows. "
            "They must be equal."
        )
    found = match_labels(made, rows.classes)
    others = [label for label, at in zip(made, found, strict=True) if at is None]
    if len(others) > 20 or (len(others) == len(made) > 1):
        raise InputError(
            f"The decisions of {quote(name)} are {listing(made)}, but the classes are "
            f"{listing(rows.classes)}. Spell them as the classes are, or pass scores as scores."
        )
    labels = [*rows.classes, *others]
    index = [labels.index(x) if at is None else at for x, at in zip(made, found, strict=True)]
    return rows.confusion(np.array(index)[codes], labels)


def read_confusion(
    name: Label, matrix: Any, classes: Sequence[Label] | None, decisions: Sequence[Label] | None
) -> Confusion:
    """Take a Confusion, `{actual: {decision: count}}`, a labelled pandas frame or an array."""
    if isinstance(matrix, Confusion):
        return matrix
    with about(quote(name)):
        if isinstance(matrix, Mapping) and all(isinstance(row, Mapping) for row in matrix.values()):
            columns = list(dict.fromkeys(label for row in matrix.values() for label in row))
            counts = [[row.get(label, 0) for label in columns] for row in matrix.values()]
            return Confusion(counts, list(matrix), columns)
        if hasattr(matrix, "iloc") and classes is None:
            return Confusion(matrix.to_numpy(), list(matrix.index), list(matrix.columns))
        return Confusion(matrix, classes, decisions)


def align(
    confusions: Mapping[Label, Confusion], classes: Sequence[Label] | None = None
) -> tuple[Space, dict[Label, Confusion]]:
    """Give the matrices the same rows, and the same columns: the classes, then the others."""
    rows = tuple(classes or sort_labels(list(next(iter(confusions.values())).classes)))
    if len(rows) < 2:
        raise InputError("ROC analysis needs two or more classes.")
    columns = list(rows)
    for confusion in confusions.values():
        found = match_labels(confusion.decisions, columns)
        columns += [x for x, at in zip(confusion.decisions, found, strict=True) if at is None]
    aligned = {}
    for name, confusion in confusions.items():
        found = match_labels(confusion.classes, rows)
        if None in found or len(found) != len(rows):
            raise InputError(
                f"The classes of {quote(name)} are {listing(confusion.classes)}, but the others' "
                f"are {listing(rows)}. Every matrix needs the same."
            )
        if not confusion.class_counts.all():
            empty = confusion.classes[int(confusion.class_counts.argmin())]
            raise InputError(
                f"{quote(name)} has no rows of the class {quote(empty)}, so its rates are "
                "undefined. Test on rows of every class, or leave out that row of every matrix."
            )
        counts = np.zeros((len(rows), len(columns)))
        places = np.array(found, dtype=int), np.array(match_labels(confusion.decisions, columns))
        counts[np.ix_(*places)] = confusion.counts
        aligned[name] = Confusion(counts, rows, columns)
    unsorted = first_unsorted(confusion.classes for confusion in confusions.values())
    return Space(rows, tuple(columns), (), unsorted), aligned
