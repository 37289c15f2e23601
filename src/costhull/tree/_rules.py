"""A labelled tree as a list of rules."""

import html
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np

from costhull._types import Floats, Label
from costhull.costs import Wording, format_number
from costhull.decisions import FEWEST_ROWS, Policy, are_few
from costhull.tree._amounts import AmountRules
from costhull.tree._conditions import Condition, plain
from costhull.tree._labelling import Labels, expected_rows, in_use
from costhull.tree._listing import Listing, nested_lines
from costhull.tree._schema import Schema
from costhull.tree._structure import Tree

_MAX_SHOWN = 200


@dataclass(frozen=True)
class Choice:
    """A decision that depends on the amounts that the costs name.

    With one column it is `decisions[i]` for the first i with amount <= `cutoffs[i]`; the last
    cut-off is infinity. With more, it is the first of the `decisions` whose line, a constant
    followed by a coefficient for each column, is least.
    """

    columns: tuple[str, ...]
    decisions: tuple[Label, ...]
    cutoffs: tuple[float, ...] = ()
    lines: tuple[tuple[float, ...], ...] = ()
    wording: Wording = field(default=Wording(), repr=False, compare=False)

    def __str__(self) -> str:
        names, labels = [*map(plain, self.columns)], [*map(plain, self.decisions)]
        if self.cutoffs:
            steps = zip(labels[:0:-1], self.cutoffs[-2::-1], strict=True)
            tests = [
                f"{label} if {names[0]} > {format_number(cut, 6).replace(',', '')}"
                for label, cut in steps
            ]
            return ", ".join([*tests, f"else {labels[0]}"])
        options = []
        for label, line in zip(labels, self.lines, strict=True):
            constant, *slopes = map(self.wording.amount, line)
            terms = [f"{format_number(s)} * {n}" for s, n in zip(slopes, names, strict=True) if s]
            options.append(f"{label} ({' + '.join([format_number(constant), *terms])})")
        return f"the {self.wording.best} of " + ", ".join(options).replace("+ -", "- ")

    def to_dict(self) -> dict[str, Any]:
        """Return it in JSON's types, without the last, infinite cut-off."""
        result = {"columns": [*self.columns], "decisions": [*self.decisions], "text": str(self)}
        if self.cutoffs:
            return result | {"cutoffs": [*self.cutoffs[:-1]]}
        return result | {"lines": [[*line] for line in self.lines]}


@dataclass(frozen=True)
class Rule:
    """The rows that meet every condition get one decision.

    Attributes
    ----------
    number : from 1, as `rule_numbers` and `costhull predict` give it.
    node : the rule's node in `tree_`.
    conditions : one for each column that the rule tests.
    decision : a label, or a `Choice` if it depends on an amount.
    rows, counts : the weight of the training rows, in all and by class.
    proba : the smoothed probability of each class, under the class shares in use.
    expected_cost : for one row, from `proba`; None if costs differ by row.
    few : whether it has under 5 training rows. Its figures could then describe a person, so they
        are left out of its text and of `to_dict`.
    saving : what it saves over the commonest decision, for each row of the table. With costs that
        differ by row, this is only its share of the rows.
    steps : the tests on its path down the tree.
    wording : that of the costs, so that its text gives a profit if they were gains.
    """

    number: int
    node: int
    conditions: tuple[Condition, ...]
    decision: Label | Choice
    rows: float
    counts: dict[Label, float]
    proba: dict[Label, float]
    expected_cost: float | None
    few: bool
    saving: float = 0.0
    steps: tuple[Condition, ...] = field(default=(), repr=False, compare=False)
    wording: Wording = field(default=Wording(), repr=False, compare=False)

    @property
    def when(self) -> str:
        """The conditions in words."""
        return " and ".join(map(str, self.conditions)) or "always"

    @property
    def then(self) -> str:
        """The decision in words."""
        return str(self.decision) if isinstance(self.decision, Choice) else plain(self.decision)

    @property
    def by_amount(self) -> bool:
        """Whether the decision is a `Choice`."""
        return isinstance(self.decision, Choice)

    @property
    def size(self) -> str:
        """The training rows in words."""
        if self.few:
            return f"under {FEWEST_ROWS} rows"
        rows = max(round(self.rows), 1) if self.rows else 0
        return f"{format_number(rows)} row{'s' * (rows != 1)}"

    @property
    def figures(self) -> str:
        """The training rows and the expected cost in words."""
        if self.expected_cost is None or self.few:
            return self.size
        amount = format_number(self.wording.amount(self.expected_cost), 3)
        return f"{self.size}, expected {self.wording.noun} {amount}"

    def __str__(self) -> str:
        when = f"if {self.when}" if self.conditions else self.when
        indent = " " * len(str(self.number))
        return f"{self.number}. {when}\n{indent}  -> {self.then}  ({self.figures})"

    def to_dict(self) -> dict[str, Any]:
        """Return the rule in JSON's types. `decision` is None where `choice` is not."""
        choice = self.decision.to_dict() if isinstance(self.decision, Choice) else None
        figures = {
            "rows": self.rows,
            "counts": {str(label): count for label, count in self.counts.items()},
            "proba": {str(label): share for label, share in self.proba.items()},
            "expected_cost": self.expected_cost,
        }
        return {
            "number": self.number,
            "when": self.when,
            "conditions": [condition.to_dict() for condition in self.conditions],
            "decision": None if choice else self.decision,
            "choice": choice,
            **(dict.fromkeys(figures) if self.few else figures),
        }


@dataclass(frozen=True, repr=False)
class Rules(Sequence[Rule]):
    """A tree's rules, from left to right. Every row meets exactly one. Print it to read them."""

    _rules: list[Rule]

    FOOTNOTE = (
        "A new category, or a gap in a column that had none, goes the way that most training rows "
        "went."
    )

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> list[Rule]: ...
    def __getitem__(self, index: int | slice) -> Rule | list[Rule]:
        return self._rules[index]

    def __len__(self) -> int:
        return len(self._rules)

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return the rules in JSON's types."""
        return [rule.to_dict() for rule in self]

    def as_list(self, most: int | None = None, width: int = 100) -> str:
        """Write the rules by decision, the most valuable first, and the commonest as "otherwise".

        A condition that changes no decision is left out. Only the `most` valuable are written.
        """
        return "\n".join(self.listing(most).lines(width))

    def listing(self, most: int | None = None) -> Listing:
        """Return the entries that `as_list` writes."""
        return Listing.of(self._rules, most)

    def as_tree(self) -> str:
        """Write the rules as nested tests."""
        return "\n".join(nested_lines(self._rules))

    def __str__(self) -> str:
        overlap = "A row that meets several rules of one decision is counted under one of them."
        return "\n".join([self.as_list(), *[overlap, self.FOOTNOTE] * (len(self) > 1)])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        def line(tag: str, *cells: object) -> str:
            style = ' style="text-align:left"'
            return "<tr>" + "".join(f"<{tag}{style}>{html.escape(str(c))}</{tag}>" for c in cells)

        lines = [line("th", "Rule", "When", "Decision", "Training rows")]
        lines += [line("td", r.number, r.when, r.then, r.figures) for r in self[:_MAX_SHOWN]]
        if len(self) > _MAX_SHOWN:
            lines.append(line("td", "", f"and {len(self) - _MAX_SHOWN:,} more; print them all"))
        return f"<table>{'</tr>'.join(lines)}</tr></table>"


_Path = tuple[Condition, ...]


def _paths(tree: Tree, schema: Schema, ends: set[int]) -> Iterator[tuple[int, _Path, _Path]]:
    """Yield each node of `ends`, from left to right, with its merged conditions and its steps."""
    pending: list[tuple[int, dict[int, Condition], _Path]] = [(0, {}, ())]
    while pending:
        node, conditions, steps = pending.pop()
        if node in ends:
            yield node, tuple(conditions.values()), steps
            continue
        index, child = int(tree.feature[node]), int(tree.left[node])
        before = conditions.get(index) or Condition.anything(schema.features[index])
        for left in (False, True):
            after = before.narrowed(tree, node, left)
            pending.append((child + (not left), conditions | {index: after}, (*steps, after)))


def list_rules(
    tree: Tree, schema: Schema, proba: Floats, labelling: Labels, policy: Policy
) -> Rules:
    """Describe a labelling. `proba` is each node's, under the training rows' class shares."""
    mass, costs = in_use(expected_rows(tree, proba), policy), policy.true_costs
    few = are_few(tree.rows)
    rules: list[Rule] = []
    nodes, savings = labelling.rule_nodes, mass.sum(axis=1) / mass[0].sum()
    if labelling.by_amount is None:
        made, paid = labelling.decision[nodes], mass[nodes] @ policy.deciding_costs.values
        usual = np.bincount(made, tree.counts[nodes].sum(axis=1)).argmax()
        savings[nodes] = (paid[:, usual] - paid[np.arange(len(made)), made]) / mass[0].sum()
    for node, conditions, steps in _paths(tree, schema, set(labelling.rule_nodes.tolist())):
        total, index = mass[node].sum(), labelling.decision[node]
        shares = mass[node] / total if total > 0 else labelling.proba[node]
        by_amount = labelling.by_amount
        rules.append(
            Rule(
                len(rules) + 1,
                node,
                conditions,
                _choice(by_amount, node, policy)
                if by_amount and index < 0
                else costs.decisions[index],
                float(tree.counts[node].sum()),
                dict(zip(policy.classes, tree.counts[node].tolist(), strict=True)),
                dict(zip(policy.classes, shares.tolist(), strict=True)),
                None if costs.columns or index < 0 else float(shares @ costs.values[:, index]),
                bool(few[node]),
                float(savings[node]),
                steps,
                costs.wording,
            )
        )
    return Rules(rules)


def _choice(by_amount: AmountRules, node: int, policy: Policy) -> Choice:
    decisions = policy.costs.decisions
    if len(by_amount.columns) > 1:
        lines = tuple(map(tuple, by_amount.lines[node].T.tolist()))
        return Choice(by_amount.columns, decisions, lines=lines, wording=policy.costs.wording)
    cutoffs = by_amount.cutoffs[node].tolist()
    used = cutoffs.index(math.inf) + 1
    chosen = tuple(decisions[index] for index in by_amount.choices[node, :used])
    return Choice(by_amount.columns, chosen, tuple(cutoffs[:used]))
