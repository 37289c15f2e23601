"""What a comparison's page needs to price an edit as the command would, without holding rows."""

from functools import partial
from typing import Any

import numpy as np

from costhull._types import Floats, Label
from costhull.costs import CostMatrix
from costhull.decisions import FEWEST_ROWS
from costhull.evaluation.comparison import (
    BASELINE,
    Comparison,
    cost_writer,
)
from costhull.metrics import Confusion
from costhull.model import find_fitted
from costhull.output import printable, quoted
from costhull.report._editor import Editor, why_off
from costhull.report._held import TOO_FINE, Run, follow, is_shaped, why_redone

MOST_RANKED = 25


def ranking_editor(comparison: Comparison) -> Editor:
    """Give each contestant's way of deciding, or the reason why only the command can tell it."""
    costs, answers, say = comparison.costs, comparison.answers, comparison.costs.wording
    shares = np.array([comparison.priors[label] for label in costs.classes])
    editor = partial(
        Editor,
        costs,
        shares,
        cost_ranges=comparison.cost_ranges,
        share_ranges=comparison.prior_ranges,
    )
    if reason := why_off(costs, by_row=False):
        return editor(reason)
    write = cost_writer(comparison)
    entries = [
        {
            # The single decision is chosen afresh for an edit, so it goes by no decision's name.
            "name": printable(name),
            "cited": f"the {BASELINE}" if name == BASELINE else printable(quoted(name)),
            "original": [*comparison.results].index(name if x.same_as is None else x.same_as),
            "given": write(say.amount(x.mean_cost)),
            **_deciding(comparison, name),
        }
        for name, x in comparison.results.items()
    ]
    given = [] if answers is None else [x.learnt_on for x in answers.entries.values()]
    data = {
        "entries": entries,
        "mostRanked": MOST_RANKED,
        "costFactor": comparison.cost_factor,
        "assumed": comparison.priors_given,
        "learntOn": next((x.tolist() for x in given if x is not None), None),
        "ranges": {"costs": True, "shares": comparison.prior_factor == 1},
    }
    meaning = f"Change a {say('cost', 'gain')} or a share, or write a range such as 2..8, "
    if redone := next((x for x in entries if "redone" in x), None):
        meaning += (
            f"and take it back to the command. This page cannot rank an edit, as {redone['cited']} "
            f"{redone['redone']}."
        )
    else:
        meaning += f"to see which would then be the {say.best}."
    if any("held" in x for x in entries):
        meaning += (
            " A model with probabilities decides again. The page knows the rows only in groups of "
            f"{FEWEST_ROWS} or more, so it may give a span in which the command's figure lies."
        )
    shaped = any(is_shaped(x.model) for x in comparison.summaries.values())
    measured = comparison.results[BASELINE].confusion
    present = [costs.classes.index(label) for label in measured.classes]
    scripts = "labelling", "held", "ranking"
    return editor(meaning, data, scripts, present, relabelled_by="fit" * shaped)


def _deciding(comparison: Comparison, name: Label) -> dict[str, Any]:
    costs, answers = comparison.costs, comparison.answers
    entries = {} if answers is None else answers.entries
    kinds = {x.kind for x in comparison.results.values()}
    if "random" in kinds and comparison.results[name].kind in ("random", "constant"):
        limits = "constraints" if comparison.constrained else "capacity"
        return {"redone": f"would have to keep the {limits}"}
    if name == BASELINE:
        kept = {"redone": "would have to keep the constraints"}
        return kept if comparison.constrained else {"single": True}
    entry = entries.get(name)
    deciders = () if entry is None else entry.deciders
    reasons = [entry and entry.redone, *(why_redone(model) for model, _, _ in deciders)]
    if reason := next(filter(None, reasons), None):
        return {"redone": reason}
    if answers is None or entry is None or entry.proba is None or entry.even is None:
        return {"rates": _rates(comparison.results[name].confusion, costs).tolist()}
    runs = [Run(x := find_fitted(model), x.leaves(X) if x else None, n) for model, X, n in deciders]
    runs = runs or [Run(None, None, len(entry.even))]
    sizes = answers.cases * (answers.weights > 0)
    own = None if comparison.priors_given else entry.proba
    if (places := follow(runs, own, entry.even, sizes, costs, len(entries))) is None:
        return {"redone": TOO_FINE}
    return {"held": places.counted(answers.actual, len(costs.classes), answers.weights)}


def _rates(confusion: Confusion, costs: CostMatrix) -> Floats:
    rates = np.zeros(costs.values.shape)
    for (row, column), rate in np.ndenumerate(np.nan_to_num(confusion.rates)):
        if rate:
            actual, decision = confusion.classes[row], confusion.decisions[column]
            rates[costs.classes.index(actual), costs.decisions.index(decision)] = rate
    return rates
