"""What a comparison's page needs to price an edit as the command would, without holding rows."""

from functools import partial
from typing import Any

import numpy as np

from costhull._types import Floats, Ints, Label
from costhull.costs import CostMatrix
from costhull.decisions import FEWEST_ROWS, neighbours, positions
from costhull.evaluation.comparison import (
    BASELINE,
    Answers,
    Comparison,
    cost_writer,
)
from costhull.metrics import Confusion
from costhull.output import printable, quoted
from costhull.report._editor import Editor, why_off

MOST_RANKED = 25
# The bands of all the models hold about this many numbers, or else each model has the fewest.
_NUMBERS, _FEWEST_BANDS, _MOST_BANDS = 100_000, 20, 2_000
_DIGITS = 4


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
    if any("bands" in x for x in entries):
        meaning += (
            " A model with probabilities decides again. The page knows those only in bands of "
            f"{FEWEST_ROWS} rows or more, so it may give a span in which the command's figure lies."
        )
    measured = comparison.results[BASELINE].confusion
    present = [costs.classes.index(label) for label in measured.classes]
    return editor(meaning, data, ("ranking",), present=present)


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
    if entry is not None and entry.redone:
        return {"redone": entry.redone}
    if answers is None or entry is None or entry.proba is None or entry.even is None:
        return {"rates": _rates(comparison.results[name].confusion, costs).tolist()}
    own = None if comparison.priors_given else entry.proba
    return {"bands": _bands(answers, own, entry.even)}


def _bands(answers: Answers, own: Floats | None, even: Floats) -> list[dict[str, Any]]:
    """Pool rows of alike probabilities, and give each band's part of each class and its limits.

    The limits are those of a model's `own` probabilities, and of those for `even` class shares.
    """
    used, c = answers.weights > 0, even.shape[1]
    weights, cases, even = answers.weights[used], answers.cases[used], even[used]
    most = np.clip(_NUMBERS // (5 * c * len(answers.entries)), _FEWEST_BANDS, _MOST_BANDS)
    rows = cases * min(1.0, FEWEST_ROWS * most / cases.sum())
    # Rows of one leaf stay together, so that their band has no width.
    points, point = np.unique(even, axis=0, return_inverse=True)
    point = point.ravel()
    sizes = np.bincount(point, rows).astype(np.float64)
    band = neighbours(positions([points], [], sizes), sizes)[point]
    parts = np.bincount(band * c + answers.actual[used], weights, (band.max() + 1) * c)
    parts = parts.reshape(-1, c) / parts.reshape(-1, c).sum(axis=0).clip(1e-300)
    columns = {"part": parts.tolist(), "even": _limits(even, band)}
    if own is not None:
        columns["own"] = _limits(own[used], band)
    return [dict(zip(columns, x, strict=True)) for x in zip(*columns.values(), strict=True)]


def _limits(proba: Floats, band: Ints) -> list[Any]:
    """Return each band's lowest and highest probabilities, rounded outward."""
    order, sizes = np.argsort(band, kind="stable"), np.bincount(band)
    ends = []
    for extreme, outward in ((np.minimum, np.floor), (np.maximum, np.ceil)):
        values = extreme.reduceat(proba[order], sizes.cumsum() - sizes)
        unit = 10.0 ** (np.floor(np.log10(values.clip(1e-30))) + 1 - _DIGITS)
        ends.append(outward(values / unit) * unit)
    return [
        [[float(f"{x:.{_DIGITS}g}") for x in end] for end in pair]
        for pair in zip(*ends, strict=True)
    ]


def _rates(confusion: Confusion, costs: CostMatrix) -> Floats:
    rates = np.zeros(costs.values.shape)
    for (row, column), rate in np.ndenumerate(np.nan_to_num(confusion.rates)):
        if rate:
            actual, decision = confusion.classes[row], confusion.decisions[column]
            rates[costs.classes.index(actual), costs.decisions.index(decision)] = rate
    return rates
