"""The editor of a summary's page: what it works out, and how the command gives the same."""

from typing import Any

import numpy as np

from costhull._types import Floats
from costhull.decisions import FEWEST_ROWS, single_decisions_within
from costhull.evaluation import Summary
from costhull.evaluation.diagnostics import Outcomes, interval_widening
from costhull.model import WORTH_A_REFIT, Fitted, find_fitted
from costhull.monitoring import is_bare
from costhull.report._editor import Editor, why_off
from costhull.report._held import TOO_FINE, PagePlaces, Run, follow, is_shaped, why_redone
from costhull.report._page_tree import PageTree, fits_a_page
from costhull.report._rules import LIMITS

_SCRIPTS = ("labelling", "held", "intervals", "pricing", "listing", "rules", "summary")
_FOLLOWED = (
    "Change any figure in the matrix. The {} decides afresh, {}and the result is measured again on "
    "the same rows."
)
_KEPT = " Its splits were chosen for the fitted matrix and stay, so fitting again may do better."
_STALE = (
    "Change any figure in the matrix, and take it back to the command. This page can price only "
    "today’s decisions, as {}."
)
_FOREIGN = "Change any figure in the matrix to see what these same decisions would then come to."


def summary_editor(outcomes: Outcomes) -> Editor:
    """Follow an edit as `with_costs` would if the page can, or else price today's decisions."""
    summary = outcomes.summary
    costs, shares, fitted = summary.costs, outcomes.class_shares, find_fitted(summary.model)
    if reason := why_off(costs, any(fold.row_costs is not None for fold in summary.folds)):
        return Editor(costs, shares, reason)
    bounds = [*(x.constraint for x in summary.constraints), *(x.limit for x in summary.capacity)]
    overall = [x.overall for x in summary.constraints] + [1.0] * len(summary.capacity)
    allowed = single_decisions_within(bounds, costs, overall)
    measured = summary.confusion.class_counts
    learnt_on = None
    if fitted is not None and is_bare(fitted):
        learnt_on = measured if fitted.priors is None else fitted.class_counts

    reason, places, data = _why_stale(summary, shares), None, dict[str, Any](tree=None, exact=True)
    if fitted is not None and reason is None:
        data |= _rules(fitted, summary)
        places = _places(outcomes, learnt_on)
        reason = f"the model {TOO_FINE}" if places is None else None
    shaped = is_shaped(summary.model)
    meaning = _FOREIGN if reason is None else _STALE.format(reason)
    if places is None:
        places = PagePlaces([*range(len(costs.decisions))], outcomes.decided.astype(np.intp))
    else:
        words = ("tree", "the rules that change are marked, ") if data["tree"] else ("model", "")
        meaning = _FOLLOWED.format(*words) + _KEPT * shaped
    kinds, width = outcomes.actual, 1 if outcomes.current is None else len(costs.decisions)
    kinds = kinds if outcomes.current is None else kinds * width + outcomes.current
    data |= {
        "held": places.counted(kinds, len(costs.classes) * width, outcomes.cases),
        "stale": reason is not None,
        "assumed": summary.priors is not None,
        "current": outcomes.current is not None,
        "allowed": np.flatnonzero(allowed | ~allowed.any()).tolist(),
        "widening": interval_widening(outcomes),
        "limits": LIMITS,
        "learntOn": None if learnt_on is None else (learnt_on / learnt_on.sum()).tolist(),
    }
    refits = "" if not shaped else "evaluate" if summary.method == "test" else "fit"
    present = np.flatnonzero(measured).tolist()
    return Editor(costs, shares, meaning, data, _SCRIPTS, present, relabelled_by=refits)


def _why_stale(summary: Summary, shares: Floats) -> str | None:
    """Say why the page cannot decide as the command would, whatever the model's branches."""
    if summary.capacity:
        return "under a capacity the rows compete for places, and the page holds no rows"
    if (fitted := find_fitted(summary.model)) is None:
        return None
    if redone := why_redone(summary.model):
        return f"the model {redone}"
    policy, own = fitted.policy, fitted.shares
    if (
        policy.costs != summary.costs
        or (own is None) != (summary.priors is None)
        or (own and not np.allclose([own.get(x, 0) for x in summary.costs.classes], shares))
    ):
        return "the model decides by another matrix or other shares than those that price it here"
    if any(x.policy.costs != summary.costs for f in summary.folds if (x := find_fitted(f.model))):
        return "each fold’s model decides by a matrix of its own"
    if any(fold.proba is None for fold in summary.folds) or (own and not all(own.values())):
        return "the measured rows have no chance for some class"
    if summary.confusion.total < FEWEST_ROWS:
        return "too few rows were measured"
    return None


def _rules(fitted: Fitted, summary: Summary) -> dict[str, Any]:
    """Describe the tree that the page shows, and what `RuleModel.refit_saving` reads."""
    if (rules := fitted.rules) is None or not fits_a_page(rules):
        return {}
    shown, outlook = PageTree.of(rules), rules.grown.outlook
    # Such a tree's rules are mostly in the branches that the page lacks.
    if not shown.exact and rules.limits and rules.limits.max_rules is None:
        return {}
    data = {"tree": shown.figures(summary.costs, fitted) | shown.words(), "exact": shown.exact}
    if outlook is None or not shown.exact:
        return data
    mass = outlook.mass.tolist()
    return data | {"outlook": {"mass": mass, "excess": outlook.excess, "worth": WORTH_A_REFIT}}


def _places(outcomes: Outcomes, learnt_on: Floats | None) -> PagePlaces | None:
    summary, runs, own, even = outcomes.summary, [], [], []
    for fold in summary.folds:
        assert fold.proba is not None
        counts = fold.class_counts if learnt_on is None else learnt_on
        odds = fold.proba / (1 if counts is None else np.where(counts > 0, counts, np.inf))
        runs.append(Run(find_fitted(fold.model), fold.leaves, len(odds)))
        own.append(fold.proba)
        even.append(odds / odds.sum(axis=1, keepdims=True).clip(1e-300))
    proba = np.concatenate(own) if summary.priors is None else None
    return follow(runs, proba, np.concatenate(even), outcomes.sizes, summary.costs)
