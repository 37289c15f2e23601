"""Whether a model's constraints still hold."""

from dataclasses import dataclass

import numpy as np

from costhull.decisions import Constraint, are_few
from costhull.monitoring._chance import MATERIAL, equal_cases
from costhull.monitoring._promise import Promise
from costhull.monitoring._rows import Rows
from costhull.monitoring._sums import Sums

_ERRORS = 3.0


@dataclass(frozen=True)
class Limit:
    """A constraint, and the figure that it bounds; None if under five rows count towards it.

    It is `broken` if it is missed by more than chance, and by a twentieth of its leeway.
    """

    constraint: Constraint
    share: float | None
    broken: bool


def limits(rows: Rows, promise: Promise, sums: Sums | None = None) -> list[Limit]:
    """Check each constraint on the rows, or on those of other `sums`."""
    sums, policy, found = sums or rows.sums, rows.model.policy, []
    unit = float(sums["units"] / sums["weight"]) * rows.clustering
    shares = rows.model.class_counts / rows.model.class_counts.sum()
    for result, (total, squares, among) in zip(policy.constraints, sums["limited"], strict=True):
        limit = result.constraint
        if are_few(among * sums["rows"] / sums["weight"]):
            found.append(Limit(limit, None, False))
            continue
        figure, is_total = float(total / among), limit.total is not None
        variance = squares / among - figure**2
        leeway = limit.bound if limit.is_cap else 1 - limit.bound
        if not is_total:
            variance = max(variance, limit.bound * (1 - limit.bound))
        classes = limit.cells(policy.classes, policy.costs.decisions)[0]
        old = equal_cases(shares * classes / (shares @ classes), promise.cases)
        error = np.sqrt(variance * (unit / among + 1 / old))
        miss = figure - limit.bound if limit.is_cap else limit.bound - figure
        found.append(Limit(limit, figure, bool(miss > max(_ERRORS * error, MATERIAL * leeway))))
    return found
