"""Asking the user's own teacher, which reads rows as the table has them and not as bins."""

from dataclasses import replace
from functools import partial

import narwhals as nw
import numpy as np

from costhull._inputs import as_frame, take_rows
from costhull._types import Array, Floats, Ints, TableLike
from costhull.learners._learner import Training
from costhull.learners._teacher import Teacher
from costhull.model import Forecaster
from costhull.tree import MISSING


def given_teacher(own: Teacher, model: Forecaster, X: TableLike, training: Training) -> Teacher:
    """Put the user's model in the place of our own, which still says which rows are alike."""
    sparse = hasattr(X, "tocsr")
    return replace(own, model=model, ask=partial(_ask, model, X, training), real_only=sparse)


def _ask(model: Forecaster, X: TableLike, training: Training, codes: Array, bases: Ints) -> Floats:
    """Piece each row together from real cells: its first row's, or another's in the same bin."""
    real, rows = training.binned.codes, np.flatnonzero(training.target.weights)
    moved = codes != real[bases]
    if not moved.any():
        return model.proba(take_rows(X, bases))
    donors = np.tile(bases[:, None], (1, codes.shape[1]))
    for column, cells in enumerate(moved.T):
        holder = np.zeros(MISSING + 1, dtype=np.intp)
        holder[real[rows, column]] = rows
        donors[cells, column] = holder[codes[cells, column]]
    if (frame := as_frame(X)) is None:
        table = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
        return model.proba(np.take_along_axis(table, donors, axis=0))
    columns = [nw.maybe_reset_index(frame[:, at : at + 1][x]) for at, x in enumerate(donors.T)]
    return model.proba(nw.concat(columns, how="horizontal").to_native())
