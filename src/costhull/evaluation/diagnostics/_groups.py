"""Held-out outcomes, group by group."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._inputs import as_frame, as_vector, factorize, is_missing, sort_labels
from costhull._types import ColumnLike, Floats, Ints, TableLike
from costhull.costs import format_number
from costhull.decisions import are_few
from costhull.evaluation.diagnostics._outcomes import Outcomes

MOST_GROUPS = 20
_BANDS = 5


@dataclass(frozen=True, eq=False)
class GroupOutcome:
    """One group's held-out rows. Shares and costs assume the summary's class shares.

    Attributes
    ----------
    rows : its rows, or cases, with copies counted once.
    decisions, classes : the share of it that got each decision, and that was of each class.
    mean_cost, margin : its cost per row, ± this at 95% if the rows are independent.
    baseline_cost : what it costs under the summary's first baseline.
    """

    name: str
    rows: float
    decisions: Floats
    classes: Floats
    mean_cost: float
    margin: float
    baseline_cost: float


def read_groups(by: ColumnLike, X: TableLike) -> tuple[str, ColumnLike]:
    """Return the name and the values of `by`, which is a column or the name of one of X."""
    if not isinstance(by, str):
        return str(getattr(by, "name", None) or "group"), by
    frame = None if X is None else as_frame(X)
    if frame is None or by not in frame.columns:
        has = "" if frame is None else f" Its columns are {listing(frame.columns)}."
        raise InputError(
            f"by is {quote(by)}, but X has no such column.{has} Pass X as a DataFrame with it, or "
            "pass the column's values as by."
        )
    return by, frame.get_column(by).to_native()


def group_outcomes(outcomes: Outcomes, by: ColumnLike) -> list[GroupOutcome]:
    """Split the outcomes by a column. Numbers with many values are cut into bands."""
    summary = outcomes.summary
    outcomes.check_length(by, "by")
    values = np.array(by.to_list(), dtype=object) if hasattr(by, "to_list") else by
    names, codes = _groups(as_vector(values, "by")[outcomes.rows], outcomes.sizes)
    if (theirs := outcomes.current) is None:
        theirs = np.full(len(codes), summary.costs.decisions.index(summary.baselines[0].decision))
    ours, baseline = outcomes.price(outcomes.decided), outcomes.price(theirs)
    (c, d), results = summary.costs.values.shape, []
    for code, name in enumerate(names):
        among = (codes == code) & (outcomes.shares > 0)
        if are_few(outcomes.sizes[among].sum()):
            continue
        shares, cases = outcomes.shares[among] / outcomes.shares[among].sum(), outcomes.cases[among]
        cost = float(shares @ ours[among])
        variance = (shares**2 / cases.clip(1)) @ (ours[among] - cost) ** 2
        results.append(
            GroupOutcome(
                name,
                float(outcomes.sizes[among].sum()),
                np.bincount(outcomes.decided[among], shares, d).astype(np.float64),
                np.bincount(outcomes.actual[among], shares, c).astype(np.float64),
                cost,
                1.96 * float(np.sqrt(variance)),
                float(shares @ baseline[among]),
            )
        )
    return results


def _groups(values: ColumnLike, rows: Floats) -> tuple[list[str], Ints]:
    distinct, codes = factorize(values)
    present = [value for value in distinct if not is_missing(value)]
    try:
        present = sort_labels(present)
    except TypeError:
        present.sort(key=str)
    rank = {value: at for at, value in enumerate(present)}
    codes = np.array([-1 if is_missing(x) else rank[x] for x in distinct], dtype=np.intp)[codes]
    names = [format_number(x, 10) if isinstance(x, float) else str(x) for x in present]
    if len(present) > MOST_GROUPS and not any(isinstance(value, str) for value in present):
        cuts = np.quantile(codes[codes >= 0], np.arange(1, _BANDS) / _BANDS, method="lower")
        cuts = np.unique(cuts[cuts < len(present) - 1]).astype(np.intp)
        if len(cuts):
            codes = np.where(codes < 0, -1, np.searchsorted(cuts, codes))
            ends = [names[cut] for cut in cuts]
            inner = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
            names = [f"up to {ends[0]}", *inner, f"over {ends[-1]}"]
    names, codes = [*names, "(missing)"], np.where(codes < 0, len(names), codes)
    sizes = np.bincount(codes, rows, len(names))
    largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
    kept = np.sort(largest[~are_few(sizes[largest])])
    position = np.full(len(names), len(kept))
    position[kept] = np.arange(len(kept))
    others = int(np.count_nonzero(sizes)) - len(kept)
    names, pooled = [names[at] for at in kept], f"{others:,} small group{'s' * (others != 1)}"
    if others and len(kept) and are_few(sizes[position == len(kept)].sum()):
        # Left out, they could be worked out from the totals.
        host = int(sizes[kept].argmin())
        position[position == len(kept)] = host
        names[host] += f" (with {pooled})"
    return [*names, f"({pooled})"], position[codes]
