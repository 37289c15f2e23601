"""The tree, down to its rules, for Graphviz."""

import textwrap
from collections.abc import Iterable, Iterator

from costhull.costs import format_number
from costhull.exports._exact import decision_parts
from costhull.model import RuleModel
from costhull.output import printable
from costhull.tree import Choice, Condition, Rule, plain

# Tints of Okabe and Ito's colours, which stay apart for colour-blind readers. Past the last they
# repeat; every leaf also says its decision.
_FILLS = ("#f5d999", "#bbe1f6", "#99d8c7", "#f9f4b3", "#ebc9dc", "#eebf99", "#99c7e0")
_BY_AMOUNT = "#e8e8e8"
_EDGE_WIDTH, _NODE_WIDTH = 30, 34
_HEAD = """\
digraph rules {
  graph [ordering=out, nodesep=0.3, ranksep=0.3];
  node [shape=box, fontname="Helvetica", fontsize=11];
  edge [fontname="Helvetica", fontsize=10, color="#777777", arrowsize=0.6];
"""


def to_dot(ruleset: RuleModel) -> str:
    """Return the graph: a split names its column, and each edge the values that take it."""
    tree, rules = ruleset.tree, {rule.node: rule for rule in ruleset.rules}
    lines = []
    pending: list[tuple[int, dict[str, Condition]]] = [(0, {})]
    while pending:
        node, path = pending.pop()
        if node in rules:
            lines.append(f"n{node} [{_leaf(rules[node], ruleset)}];")
            continue
        feature = ruleset.schema.features[tree.feature[node]]
        lines.append(f"n{node} [label={_label([plain(feature.name)], _NODE_WIDTH)}];")
        # An edge lists only the values that can arrive.
        arriving = path.get(feature.name) or Condition.anything(feature)
        branches = list(_branches(ruleset, node, arriving))
        for child, passing in branches:
            lines.append(f"n{node} -> n{child} [label={_label(_values(passing), _EDGE_WIDTH)}];")
        pending += [(child, path | {feature.name: passing}) for child, passing in branches[::-1]]
    return _HEAD + "".join(f"  {line}\n" for line in lines) + "}\n"


def _branches(
    ruleset: RuleModel, node: int, arriving: Condition
) -> Iterator[tuple[int, Condition]]:
    """Yield a split's children and what reaches each; a multiway split has more than two."""
    tree, pending = ruleset.tree, [(node, arriving)]
    while pending:
        at, passing = pending.pop()
        if at == node or (tree.chained[at] and ruleset.labelling.rule_of[at] < 0):
            for left in (False, True):
                pending.append((int(tree.left[at]) + (not left), passing.narrowed(tree, at, left)))
        else:
            yield at, passing


def _values(passing: Condition) -> list[str]:
    kind, extras = passing.feature.kind, ["missing"] * passing.missing
    if kind == "category":
        extras += ["any other" if passing.feature.pooled else "new"] * passing.other
        present = ", ".join(map(plain, passing.categories))
    elif kind == "boolean":
        present = ", ".join(str(x).lower() for x in passing.flags)
    elif passing.low >= passing.high:
        present = ""
    else:
        bounds = [f"{sign.replace('<=', '≤')} {passing.spell(x)}" for sign, x in passing.bounds]
        present = " and ".join(bounds) or "any value"
    others = f"({'or ' * bool(present)}{' or '.join(extras)})" if extras else ""
    return [line for line in (present, others) if line]


def _leaf(rule: Rule, ruleset: RuleModel) -> str:
    figures = f"rule {rule.number}, {rule.size}"
    if rule.expected_cost is not None and not rule.few:
        say = ruleset.policy.costs.wording
        figures += f", {say.noun} {format_number(say.amount(rule.expected_cost), 3)}"
    fill = _BY_AMOUNT
    if not isinstance(rule.decision, Choice):
        fill = _FILLS[ruleset.policy.costs.decisions.index(rule.decision) % len(_FILLS)]
    label = _label([*decision_parts(rule), figures], _NODE_WIDTH)
    return f'label={label}, style="rounded,filled", fillcolor="{fill}"'


def _label(paragraphs: Iterable[str], width: int) -> str:
    """Quote lines of text. Graphviz would read backslashes and entities in them."""
    lines = [
        line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        for text in paragraphs
        for line in textwrap.wrap(printable(text), width, break_on_hyphens=False)
    ]
    # One string may have 16,384 bytes, but strings can be added.
    blocks = ["\\n".join(lines[at : at + 40]) for at in range(0, len(lines), 40)]
    return '"' + '\\n" + "'.join(blocks) + '"'
