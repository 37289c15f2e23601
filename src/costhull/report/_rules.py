"""What a summary's page shows of its rules: a list by decision, a table and a tree."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from costhull.costs import regrets_of
from costhull.decisions import FEWEST_ROWS
from costhull.evaluation import Summary, largest_rules
from costhull.model import RuleModel, find_rules
from costhull.plots import outline
from costhull.tree import Rule, expected_rows, in_use

# The script keeps to these too, when it redraws.
LIMITS = {"listed": 60, "rules": 200, "sources": 8, "mix": 3, "few": FEWEST_ROWS}


def rule_views(summary: Summary) -> dict[str, Any]:
    """Return the three views' contents, or no `rules` for a model that has none."""
    model = find_rules(summary.model)
    if model is None:
        return {"rules": [], "small": 0}
    rules = largest_rules(summary)
    return {
        "rules": rules[: LIMITS["rules"]],
        "listing": model.rules.listing(LIMITS["listed"]),
        "open_cost": _open_cost,
        "cost_shares": _cost_shares(model),
        "trained": float(model.tree.leaf_counts.sum()),
        "weighted": model.tree.leaf_rows is not None,
        "branches": outline(model, LIMITS["rules"]),
        "footnote": model.rules.FOOTNOTE,
        "small": sum(rule.few for rule in rules),
    }


def _open_cost(rules: Sequence[Rule]) -> float | None:
    """Average some rules' costs. A small rule has no part, as the table would then give it away."""
    known = [(x.expected_cost, x.rows) for x in rules if x.expected_cost is not None and not x.few]
    rows = sum(size for _, size in known)
    return sum(cost * size for cost, size in known) / rows if rows else None


def _cost_shares(model: RuleModel) -> list[float] | None:
    """Return each rule's share of the avoidable cost, unless costs differ from row to row."""
    costs, nodes = model.policy.true_costs, model.labelling.rule_nodes
    if any(rule.expected_cost is None for rule in model.rules):
        return None
    mass = in_use(expected_rows(model.tree, model.grown.node_proba), model.policy)[nodes]
    regrets = regrets_of(costs.values)
    lost = np.einsum("ra,ar->r", mass, regrets[:, model.labelling.decision[nodes]])
    return [float(x) for x in lost / (lost.sum() or 1)]
