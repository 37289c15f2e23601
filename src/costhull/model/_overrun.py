"""Batches whose decisions are far past a cap that the model was fitted to keep."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from costhull._errors import Notice, advice, quote, warn
from costhull._types import Array, Floats, TableLike
from costhull.decisions import Constraint
from costhull.model._drift import in_fitting
from costhull.model._fitted import Fitted

# A batch is far past a cap at this multiple of it, if chance would seldom take it there.
FAR, _SELDOM = 1.2, 1e-3
_LEAST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Usage:
    """What some rows took of each cap that needs no outcomes: the sums, and those of squares."""

    n_rows: int
    sums: Floats

    @classmethod
    def of(cls, model: Fitted, decided: Array, X: TableLike) -> Self:
        """Count one batch's decisions, given as labels."""
        sums, policy = [], model.policy
        for cap in _caps(model):
            label = model.decisions[cap.cells(policy.classes, policy.costs.decisions)[1]]
            taken = np.asarray(decided == label, dtype=np.float64)
            if cap.total is not None:
                taken *= cap.amounts(model.prepare(X)) * cap.per
            sums.append([taken.sum(), taken @ taken])
        return cls(len(decided), np.reshape(sums, (-1, 2)))

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        """Count several batches together."""
        batches = list(parts)
        return cls(sum(x.n_rows for x in batches), np.sum([x.sums for x in batches], axis=0))

    def overruns(self, model: Fitted) -> list[Notice]:
        """Say which caps the rows are far past."""
        found, n = [], self.n_rows
        for cap, (total, squares) in zip(_caps(model), self.sums.tolist(), strict=True):
            if n < _LEAST_ROWS or (mean := total / n) <= FAR * cap.bound:
                continue
            if cap.total is None:
                chance = special.betainc(total, n - total + 1, cap.bound)
                kept = {cap.decision: f"{100 * cap.bound:.6g}%"}
                remedy = advice("To keep it exactly, give {capacity=}.", capacity=kept)
            else:
                error = np.sqrt(max(squares / n - mean**2, 0.0) / (n - 1))
                chance = special.stdtr(n - 1, (cap.bound - mean) / error) if error else 0.0
                remedy = Notice("Fit again on recent rows.")
            if chance < _SELDOM:
                found.append(
                    Notice(
                        f"the decisions come to {cap.show(mean)}, far past {quote(str(cap))}, "
                        "which holds only for rows like those that the model learnt from. ",
                        remedy,
                        code="past_cap",
                    )
                )
        return found


def watch_caps(model: Fitted, decided: Array, X: TableLike) -> None:
    """Warn an estimator's caller of any overrun."""
    if len(decided) >= _LEAST_ROWS and _caps(model):
        notices = Usage.of(model, decided, X).overruns(model)
        for notice in notices if notices and not in_fitting() else ():
            warn(notice, source="X")


def _caps(model: Fitted) -> list[Constraint]:
    """A total that never bound is left out, as new rows need not have its column."""
    policy = model.policy
    caps = (x for result in policy.constraints if (x := result.constraint).is_cap)
    return [x for x in caps if x.actual is None and x.total in (None, *policy.columns)]
