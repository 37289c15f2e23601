"""The page of an evaluation."""

from typing import Any

import numpy as np

from costhull._errors import InputError
from costhull._types import ColumnLike, Label, TableLike
from costhull.decisions import FEWEST_ROWS, are_few
from costhull.evaluation import Summary, diagnostics, largest_rules, summary_opening
from costhull.evaluation.diagnostics import Outcomes
from costhull.model import find_rules
from costhull.output import amounts_like
from costhull.plots import ReliabilityDisplay, SizeCurveDisplay, outline
from costhull.report import _sentences
from costhull.report._counts import summary_editor
from costhull.report._render import Figure, Page
from costhull.report._views import SHARES, leeway, roc_views
from costhull.tree import Rules

# The script keeps to these too, when it redraws.
LIMITS = {"firstRules": 10, "rules": 200, "sources": 8, "mix": 3, "few": FEWEST_ROWS}
_MOST_ENDS = 200


def summary_page(summary: Summary, X: TableLike, by: ColumnLike | None) -> Page:
    """Run the analyses that a summary's page shows."""
    if not summary.folds:
        raise InputError("This summary kept no held-out rows to report on. Use evaluate.")
    if X is not None:
        diagnostics.check_table(summary, X)
    outcomes = Outcomes.of(summary)
    by_name, values = (None, None) if by is None else diagnostics.read_groups(by, X)
    groups = [] if values is None else diagnostics.group_outcomes(outcomes, values)
    columns = [] if X is None else diagnostics.column_worth(outcomes, X)
    editor = summary_editor(outcomes)
    if editor.data is not None:
        editor.data["limits"] = LIMITS
    context = {
        "summary": summary,
        "write": amounts_like(summary.mean_cost_interval),
        "opening": summary_opening(summary),
        "method": _sentences.method(summary),
        "warnings": summary.warnings,
        "editor": editor,
        "limits": LIMITS,
        "mix": _mix,
        "outcomes": _outcomes(summary),
        **_sources(outcomes),
        "by": by_name,
        "groups": groups,
        "dearer": diagnostics.dearer_class(outcomes),
        "columns": columns,
        "worth": columns and _sentences.worth_verdict(columns),
        "has_table": X is not None,
        "views": roc_views(outcomes),
        "leeway": leeway(summary, X),
        "leeway_shares": SHARES,
        **_rules(summary),
        **_curves(outcomes),
    }
    return Page("summary.html", "What these decisions cost", context, editor.scripts)


def _mix(shares: dict[Label, float]) -> list[tuple[Label, float]]:
    """Return the largest few of some classes' shares."""
    largest = sorted(shares.items(), key=lambda item: -item[1])[: LIMITS["mix"]]
    return [(label, share) for label, share in largest if share >= 0.005]


def _rules(summary: Summary) -> dict[str, Any]:
    tree = find_rules(summary.model)
    if tree is None:
        return {"rules": [], "small": 0}
    rules = largest_rules(summary)
    return {
        "rules": rules[: LIMITS["rules"]],
        "trained": float(tree.tree.leaf_counts.sum()),
        "weighted": tree.tree.leaf_rows is not None,
        "branches": outline(tree, _MOST_ENDS),
        "footnote": Rules.FOOTNOTE,
        "small": sum(rule.few for rule in rules),
    }


def _outcomes(summary: Summary) -> list[dict[str, Any]]:
    confusion = summary.confusion
    by_decision = zip(confusion.decisions, confusion.counts.T, strict=True)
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
    if costs.columns or outcomes.summary.folds[0].row_costs is not None:
        # What a few rows cost would then be their own amounts.
        cells = outcomes.actual * lost.shape[1] + outcomes.decided
        rows = np.bincount(cells, outcomes.sizes, lost.size).reshape(lost.shape)
        hidden = are_few(rows) & (lost > 0)
        lost = np.where(hidden, 0, lost)
    largest = np.argsort(-lost, axis=None, kind="stable")[: LIMITS["sources"]]
    sources = [
        {
            "actual": costs.classes[row],
            "decision": costs.decisions[column],
            "rows": outcomes.summary.confusion.counts[row, column],
            "cost": lost[row, column],
            "share": lost[row, column] / total,
        }
        for row, column in zip(*np.unravel_index(largest, lost.shape), strict=True)
        if lost[row, column] > 0
    ]
    return {"sources": sources, "hidden_sources": int(hidden.sum())}


def _curves(outcomes: Outcomes) -> dict[str, Any]:
    summary = outcomes.summary
    size, calibration = diagnostics.size_curve(outcomes), diagnostics.reliability(outcomes)
    context: dict[str, Any] = {"size": None, "calibration": calibration}
    if size is not None:
        display = SizeCurveDisplay(size, summary.n_rules or 1, summary.mean_cost)
        context["size"] = _sentences.size_verdict(size, summary)
        context["size_figure"] = Figure.of(display, "Cost per row against the number of rules")
    if calibration:
        description = "How often each class came true, against the chance that it was given"
        context["calibration_figure"] = Figure.of(ReliabilityDisplay(calibration), description)
    return context
