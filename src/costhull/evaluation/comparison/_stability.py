"""How far each cost can move, the others staying as they are, before decisions change."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from costhull._errors import InputError, advice, quote
from costhull._inputs import check_weights
from costhull._types import ColumnLike, Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix, fixed_values, format_number
from costhull.decisions import Policy, prior_weights
from costhull.model import Classifier, find_fitted, require_fitted
from costhull.output import grid, label_text, paragraph, percent, without_nan
from costhull.tree import Rule

# The shares of the rows that may change their decision.
_SHARES = (0.0, 0.01, 0.05)
_CELLS_SHOWN, _RULES_SHOWN = 30, 12
# An end that is further off than this many times the spread of the costs is written as none.
_FAR = 20
_MAX_CELLS = 200_000_000
_HELD = "{} held fixed. with_costs chooses again, so it may change decisions within these ranges."
_NOT_LEAST_COST = (
    "The model that this search chose does not decide by least expected cost under the true "
    "costs, so their ranges cannot be worked out. Try other costs with search.with_costs."
)


@dataclass(frozen=True, eq=False)
class RuleStability:
    """The costs over which one rule, taken whole, keeps its decision.

    Attributes
    ----------
    number, decision, rows, few : as in the model's `rules()`.
    low, high : (classes, decisions), the ends of each cost's range. They may be infinite.
    """

    number: int
    decision: Label
    rows: float
    few: bool
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """How far each cost can move on its own. It prints as a table.

    Attributes
    ----------
    costs : the model's costs, with a row for each of its classes.
    rules : for a tree, each rule's ranges.
    notes : what is held fixed, in words, which `with_costs` would choose again.
    """

    costs: CostMatrix
    rules: tuple[RuleStability, ...]
    notes: tuple[str, ...]
    _margins: "_Margins"
    _weights: Floats

    def range(self, actual: Label, decision: Label, share: float = 0.0) -> tuple[float, float]:
        """Return the values of one cost between which at most `share` of the rows decide anew."""
        if not 0 <= share < 1:
            raise InputError(
                f"share is {quote(share)}. Give a share from 0 to below 1: 5% is 0.05."
            )
        if actual not in self.costs.classes or decision not in self.costs.decisions:
            raise InputError(
                f"The costs have no cell for deciding {quote(decision)} when it is {quote(actual)}."
            )
        cell = self.costs.classes.index(actual), self.costs.decisions.index(decision)
        room = []
        for moves in self._margins.room(*cell):
            order = np.argsort(moves)
            changed = np.cumsum(self._weights[order]) / self._weights.sum()
            room.append(moves[order[np.argmax(changed > share)]])
        return float(self.costs.values[cell] - room[0]), float(self.costs.values[cell] + room[1])

    def worded(self, actual: Label, decision: Label, share: float) -> str:
        """Write a cell's `range` with the reader's signs, leaving far-off ends open."""
        say, cost = self.costs.wording, float(self.costs[actual, decision])
        far = _FAR * float(np.ptp(self.costs.values))
        ends, now = say.interval(self.range(actual, decision, share)), say.amount(cost)
        low, high = (None if abs(x - now) > far else format_number(x, 3) for x in ends)
        if high is None:
            return "anything" if low is None else f"{low} or more"
        return f"{low or 'up'} to {high}"

    def to_dict(self) -> dict[str, Any]:
        """Return the ranges as JSON holds them, with None for an end that is infinite."""
        costs = self.costs
        cells = [
            {
                "actual": actual,
                "decision": decision,
                "cost": costs[actual, decision],
                "ranges": [{"share": x, "range": self.range(actual, decision, x)} for x in _SHARES],
            }
            for actual in costs.classes
            for decision in costs.decisions
        ]
        rules = [vars(x) | {"low": x.low.tolist(), "high": x.high.tolist()} for x in self.rules]
        hidden = dict.fromkeys(("rows", "low", "high"))
        rules = [rule | hidden if rule["few"] else rule for rule in rules]
        labels = {"classes": costs.classes, "decisions": costs.decisions}
        return dict(without_nan(labels | {"costs": cells, "rules": rules, "notes": self.notes}))

    def __repr__(self) -> str:
        costs, say = self.costs, self.costs.wording
        cell_name = say("cost", "gain")
        cells = [(a, d) for a in costs.classes for d in costs.decisions if a != d or costs[a, d]]
        dearest = sorted(cells, key=lambda cell: -abs(float(costs[cell])))[:_CELLS_SHOWN]
        rows = [
            [
                "actual",
                "decision",
                cell_name,
                "no row",
                *(f"at most {percent(x)}" for x in _SHARES[1:]),
            ]
        ]
        for cell in dearest:
            now = format_number(say.amount(float(costs[cell])))
            rows.append([*map(label_text, cell), now, *(self.worded(*cell, x) for x in _SHARES)])
        text = f"Where each {cell_name} may lie, the others fixed, by how many rows would change "
        text += f"decision\n{grid(rows, (0, 1))}"
        if len(cells) > len(dearest):
            text += f"\n  {len(cells) - len(dearest):,} smaller cells are not shown."
        notes = "\n".join(paragraph(f"Note: {note}") for note in self.notes)
        return "\n\n".join(filter(None, [text, _rules_text(self), notes]))


class _Margins:
    """By how much each decision is dearer than the one made, for some probabilities."""

    def __init__(self, policy: Policy, proba: Floats, chosen: Ints | None = None) -> None:
        cells = policy.true_costs.values
        self.chosen = policy.decide(proba, cells) if chosen is None else chosen
        self.proba = proba if policy.scale is None else proba * policy.scale
        expected, rows = self.proba @ cells, np.arange(len(proba))
        extra = expected - expected[rows, self.chosen, None]
        self.cheapest = bool(extra.min() >= -1e-9 * np.abs(cells).max())
        self.extra = extra.clip(0)
        self.extra[rows, self.chosen] = np.inf
        self.least = self.extra.min(axis=1)

    def room(self, actual: int, decision: int) -> tuple[Floats, Floats]:
        """Return how far a cost can fall before its decision wins, and rise before it loses."""
        chance = self.proba[:, actual]
        margins = self.extra[:, decision], np.where(self.chosen == decision, self.least, np.inf)
        fall, rise = (
            np.divide(x, chance, out=np.full(len(x), np.inf), where=chance > 0) for x in margins
        )
        return fall, rise


def cost_stability(
    model: Classifier, X: TableLike = None, *, sample_weight: ColumnLike | None = None
) -> Stability:
    """Find how far each cost can move, the others fixed, before a fitted model decides otherwise.

    A tree needs no rows: its leaves stand for the training rows, and each rule gets ranges of its
    own. Any other costhull model needs rows X, without their classes. Tuned weights, a search's
    choice, and the rules that `min_saving` or `max_rules` left are held fixed, and the result's
    `notes` say so. `with_costs` chooses them again, and so may change decisions sooner.
    """
    fitted = require_fitted(model, "cost_stability")
    policy, tree, made = fitted.policy, fitted.rules, None
    notes = [_HELD.format(f"The {fitted.chosen} is")] if fitted.chosen else []
    if fitted.proxy is not None:
        if find_fitted(fitted.proxy) or not hasattr(model, "predict_proba"):
            raise InputError(_NOT_LEAST_COST)
        made = None if X is None else fitted.decide(X).index
    fixed_values(policy.costs, "Finding how far the costs can move")
    if policy.constraints:
        raise InputError(
            "This model has constraints, whose prices move with the costs. Ask about "
            "model.with_costs(constraints=None), or try other costs with with_costs."
        )
    if X is not None:
        proba = fitted.deciding_proba(X)
        weights = check_weights(sample_weight, len(proba))
    elif tree is not None:
        proba, counts = tree.labelling.proba[tree.tree.leaves], tree.tree.leaf_counts
        shift = 1 if policy.priors is None else prior_weights(policy.class_counts, policy.priors)
        weights = (counts * shift).sum(axis=1)
    else:
        raise InputError("This model has no rules, so pass the rows to decide as X.")
    if not len(proba):
        raise InputError("X has no rows. Give some.")
    rules = () if tree is None else _by_rule(list(tree.rules), policy)
    margins = _Margins(policy, proba, made)
    if made is not None and not margins.cheapest:
        raise InputError(_NOT_LEAST_COST)
    if tree is not None and tree.limits:
        notes.append(_HELD.format("The present rules are"))
    elif policy.scale is not None and not notes:
        notes.append(_HELD.format("The tuned weights are"))
    return Stability(policy.true_costs, rules, tuple(notes), margins, weights)


def _by_rule(rules: list[Rule], policy: Policy) -> tuple[RuleStability, ...]:
    cells = policy.true_costs.values
    if len(rules) * cells.size > _MAX_CELLS:
        raise InputError(
            f"{len(rules):,} rules and {cells.size:,} costs are too many to list. ",
            advice("Set {max_rules}."),
        )
    proba = np.array([[rule.proba[label] for label in policy.classes] for rule in rules])
    chosen = np.array([policy.costs.decisions.index(rule.decision) for rule in rules])
    margins = _Margins(policy, proba, chosen)
    room = np.array([margins.room(*cell) for cell in np.ndindex(cells.shape)])
    fall, rise = room.transpose(1, 2, 0).reshape(2, len(rules), *cells.shape)
    return tuple(
        RuleStability(
            rule.number, rule.decision, rule.rows, rule.few, cells - fall[at], cells + rise[at]
        )
        for at, rule in enumerate(rules)
    )


def _rules_text(stability: Stability) -> str:
    largest = sorted((x for x in stability.rules if not x.few), key=lambda x: -x.rows)[
        :_RULES_SHOWN
    ]
    if not largest:
        return ""
    verb = stability.costs.wording("costs", "earns")
    rows = [["rule", "rows", "decision", "when it is", "deciding", verb, "changes it"]]
    rows += [
        [str(x.number), format_number(x.rows), label_text(x.decision), *_nearest(stability, x)]
        for x in largest
    ]
    which = "each rule" if len(largest) == len(stability.rules) else "each of the largest rules"
    return f"The smallest move that changes {which} as a whole\n{grid(rows, (2, 3, 4, 6))}"


def _nearest(stability: Stability, rule: RuleStability) -> list[str]:
    """Describe the least move as a factor, among the costs that are not 0."""
    costs, ends = stability.costs, np.array([rule.low, rule.high])
    with np.errstate(divide="ignore", invalid="ignore"):
        factors = np.nan_to_num(np.abs(np.log(ends / costs.values)), nan=np.inf, posinf=np.inf)
    if not np.isfinite(factors).any():
        return ["", "", "", "no factor does"]
    side, row, column = np.unravel_index(factors.argmin(), factors.shape)
    say = costs.wording
    end = format_number(say.amount(ends[side, row, column]), 3)
    return [
        label_text(costs.classes[row]),
        label_text(costs.decisions[column]),
        format_number(say.amount(costs.values[row, column])),
        f"{'above' if bool(side) != say.benefits else 'below'} {end}",
    ]
