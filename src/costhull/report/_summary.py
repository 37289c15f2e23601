"""The page of an evaluation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from costhull._errors import InputError, Notice
from costhull._types import ColumnLike, Floats, Label, TableLike
from costhull.costs import Wording, format_number
from costhull.decisions import are_few
from costhull.evaluation import (
    Summary,
    diagnostics,
    summary_opening,
    with_groups,
)
from costhull.evaluation.diagnostics import ColumnWorth, Outcomes
from costhull.output import amounts_like, plural, quoted
from costhull.plots import ReliabilityDisplay
from costhull.report._advice import first_step, sizes
from costhull.report._counts import summary_editor
from costhull.report._leeway import SHARES, leeway
from costhull.report._render import View
from costhull.report._rules import LIMITS, rule_views
from costhull.report._segments import segments
from costhull.report._views import roc_views


def summary_page(summary: Summary, X: TableLike, by: ColumnLike | None) -> dict[str, Any]:
    """Run the analyses that a summary's page shows."""
    if not summary.folds:
        raise InputError("This summary kept no held-out rows to report on. Use evaluate.")
    summary = summary if by is None else with_groups(summary, by, X)
    outcomes = Outcomes.of(summary)
    if X is not None:
        outcomes.check_table(X)
    columns = [] if X is None else diagnostics.column_worth(outcomes, X)
    calibration = diagnostics.reliability(outcomes)
    description = "How often each class came true, against the chance that it was given"
    say = summary.costs.wording
    seen = any(Notice(warning).code == "same_rows" for warning in summary.warnings)
    sized = sizes(outcomes)
    return {
        "title": f"What these decisions {say('cost', 'earn')}",
        "say": say,
        "seen": seen,
        "summary": summary,
        "write": amounts_like(summary.mean_cost_interval),
        "opening": summary_opening(summary),
        "steps": [first_step(summary, seen), *sized["size_advice"]],
        "method": _method(summary, seen),
        "warnings": summary.warnings,
        "editor": summary_editor(outcomes),
        "limits": LIMITS,
        "mix": _mix,
        "outcomes": _outcomes(outcomes),
        **_sources(outcomes),
        **segments(summary),
        "dearer": outcomes.dearer,
        "columns": columns,
        "worth": columns and _worth_verdict(columns, say),
        "reversals": [] if X is None else diagnostics.reversals(summary, X),
        "has_table": X is not None,
        "views": roc_views(outcomes),
        "leeway": leeway(summary, X),
        "leeway_shares": SHARES,
        **rule_views(summary),
        **sized,
        "calibration": calibration,
        "calibration_figure": calibration and View(ReliabilityDisplay(calibration), description),
    }


def _counts(outcomes: Outcomes) -> Floats:
    """Return (classes, decisions): the rows as they would be at the assumed class shares."""
    confusion = outcomes.summary.confusion
    if outcomes.summary.priors is None:
        return confusion.counts
    return np.nan_to_num(confusion.rates) * outcomes.class_shares[:, None] * confusion.total


def _mix(shares: dict[Label, float]) -> list[tuple[Label, float]]:
    """Return the largest few of some classes' shares."""
    largest = sorted(shares.items(), key=lambda item: -item[1])[: LIMITS["mix"]]
    return [(label, share) for label, share in largest if share >= 0.005]


def _outcomes(outcomes: Outcomes) -> list[dict[str, Any]]:
    summary, confusion = outcomes.summary, outcomes.summary.confusion
    by_decision = zip(confusion.decisions, _counts(outcomes).T, strict=True)
    return [
        {
            "decision": decision,
            "share": summary.decision_shares[decision],
            "rows": counts.sum(),
            "counts": sorted(
                ((x, n) for x, n in zip(confusion.classes, counts, strict=True) if n > 0),
                key=lambda item: -item[1],
            ),
        }
        for decision, counts in by_decision
    ]


def _sources(outcomes: Outcomes) -> dict[str, Any]:
    costs, lost = outcomes.summary.costs, outcomes.avoidable()
    total, hidden = lost.sum(), np.zeros(lost.shape, dtype=bool)
    if outcomes.by_row:
        # What a few rows cost would then be their own amounts.
        cells = outcomes.actual * lost.shape[1] + outcomes.decided
        rows = np.bincount(cells, outcomes.sizes, lost.size).reshape(lost.shape)
        hidden = are_few(rows) & (lost > 0)
        lost = np.where(hidden, 0, lost)
    largest = np.argsort(-lost, axis=None, kind="stable")[: LIMITS["sources"]]
    counts = _counts(outcomes)
    sources = [
        {
            "actual": costs.classes[row],
            "decision": costs.decisions[column],
            "rows": counts[row, column],
            "cost": lost[row, column],
            "share": lost[row, column] / total,
        }
        for row, column in zip(*np.unravel_index(largest, lost.shape), strict=True)
        if lost[row, column] > 0
    ]
    return {"sources": sources, "hidden_sources": int(hidden.sum())}


def _method(summary: Summary, seen: bool) -> str:
    """Say how the costs were measured, on rows that the model may have `seen`."""
    if seen:
        return "The model was measured on rows that seem to be those that it learnt from."
    if summary.method == "test":
        return "The model was fitted first, and then measured on separate test rows."
    parts = plural(len(summary.folds), "part")
    if summary.method == "time":
        return (
            f"The later rows were cut into {parts} by time, and each was decided by a model that "
            "had learnt only from earlier rows. The final model learnt from them all."
        )
    whole = ", keeping each group whole" * (summary.method == "groups")
    return (
        f"The rows were cut into {parts}{whole}, and each was decided by a model that had learnt "
        "from the others (cross-validation). The final model learnt from them all."
    )


def _worth_verdict(columns: Sequence[ColumnWorth], say: Wording) -> str:
    """Name the column that is worth most."""
    top = columns[0]
    if top.worth <= top.margin:
        return "No single column clearly matters by itself."
    return (
        f"The decisions lean most on {quoted(top.name)}. With its values shuffled among the "
        f"rows, they would {say('cost', 'earn')} {format_number(top.worth, 2)} a row "
        f"{say('more', 'less')}."
    )
