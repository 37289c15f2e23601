"""How far one model's costs can move, as plain text."""

import math

import numpy as np

from costhull.costs import format_number
from costhull.evaluation.comparison import RuleStability, Stability
from costhull.output import grid, label_text, paragraph, percent

# The shares of the rows that may change their decision.
SHARES = (0.0, 0.01, 0.05)
_MOST_CELLS = 30
_MOST_RULES = 12


def stability_text(stability: Stability) -> str:
    """Show each cost's range, and the move that would first change each of the largest rules."""
    costs = stability.costs
    cells = [(a, d) for a in costs.classes for d in costs.decisions if a != d or costs[a, d]]
    dearest = sorted(cells, key=lambda cell: -abs(float(costs[cell])))[:_MOST_CELLS]
    rows = [
        ["actual", "decision", "cost", "no row", *(f"at most {percent(x)}" for x in SHARES[1:])]
    ]
    for cell in dearest:
        ranges = (_range(*stability.range(*cell, share)) for share in SHARES)
        rows.append([*map(label_text, cell), format_number(float(costs[cell])), *ranges])
    text = "Where each cost may lie, the others fixed, by how many rows would change decision\n"
    text += grid(rows, (0, 1))
    if len(cells) > len(dearest):
        text += f"\n  {len(cells) - len(dearest):,} cheaper cells are not shown."
    notes = "\n".join(paragraph(f"Note: {note}") for note in stability.notes)
    return "\n\n".join(filter(None, [text, _rules(stability), notes]))


def _rules(stability: Stability) -> str:
    largest = sorted((x for x in stability.rules if not x.few), key=lambda x: -x.rows)[:_MOST_RULES]
    if not largest:
        return ""
    rows = [["rule", "rows", "decision", "when it is", "deciding", "costs", "changes it"]]
    rows += [
        [str(x.number), format_number(x.rows), label_text(x.decision), *_nearest(stability, x)]
        for x in largest
    ]
    which = "each rule" if len(largest) == len(stability.rules) else "each of the largest rules"
    return f"The smallest move that changes {which} as a whole\n{grid(rows, (2, 3, 4, 6))}"


def _range(low: float, high: float) -> str:
    if math.isinf(low):
        return "any" if math.isinf(high) else f"up to {format_number(high, 3)}"
    return (
        f"from {format_number(low, 3)}"
        if math.isinf(high)
        else f"{format_number(low, 3)} to {format_number(high, 3)}"
    )


def _nearest(stability: Stability, rule: RuleStability) -> list[str]:
    """Describe the least move as a factor, among the costs that are not 0."""
    costs, ends = stability.costs, np.array([rule.low, rule.high])
    with np.errstate(divide="ignore", invalid="ignore"):
        factors = np.nan_to_num(np.abs(np.log(ends / costs.values)), nan=np.inf, posinf=np.inf)
    if not np.isfinite(factors).any():
        return ["", "", "", "no factor does"]
    side, row, column = np.unravel_index(factors.argmin(), factors.shape)
    return [
        label_text(costs.classes[row]),
        label_text(costs.decisions[column]),
        format_number(costs.values[row, column]),
        f"{'above' if side else 'below'} {format_number(ends[side, row, column], 3)}",
    ]
