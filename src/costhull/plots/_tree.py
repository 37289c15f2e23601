"""The figure of a tree."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from costhull._types import Label
from costhull.decisions import FEWEST_ROWS
from costhull.model import Classifier, require_rules
from costhull.plots._branches import Branch, outline
from costhull.plots._display import Display
from costhull.plots._style import FAINT, GREY, INK, Axes, colours, literal, name, short
from costhull.roc import check_count
from costhull.tree import Choice

# Positions across the figure are in characters.
_INDENT, _LONGEST, _BAR, _DECISION = 2.5, 64, 10, 44
_INCHES_A_CHARACTER, _INCHES_A_LINE = 0.075, 0.23


class TreeDisplay(Display):
    """A tree as an indented outline, with each branch's rows and each rule's decision.

    Attributes
    ----------
    branches : the lines, from the top.
    decisions : the model's decisions, which fix the colours.
    """

    def __init__(self, branches: Sequence[Branch], decisions: Sequence[Label]) -> None:
        self.branches, self.decisions = branches, decisions
        # Where the counts of rows end, where the decisions start, and the width.
        texts = max(x.depth * _INDENT + len(short(x.text, _LONGEST)) for x in branches)
        rows = texts + len(f"{branches[0].rows:,.0f}") + 4
        decision = rows + _BAR + 4
        width = decision + max(10, *(len(self._outcome(x)) + 3 for x in branches))
        self._columns = rows, decision, width
        self.size = width * _INCHES_A_CHARACTER + 0.2, (len(branches) + 1.5) * _INCHES_A_LINE + 0.1

    @classmethod
    def from_estimator(
        cls, model: Classifier, *, max_rules: int = 20, ax: Axes | None = None
    ) -> Self:
        """Draw a fitted model's tree, folding its smallest branches past `max_rules`."""
        rules = require_rules(model, "TreeDisplay")
        decisions = rules.policy.costs.decisions
        return cls(outline(rules, check_count(max_rules, "max_rules", 1, 1000)), decisions).plot(ax)

    def _draw(self, ax: Axes) -> None:
        rows_at, decision_at, width = self._columns
        colour_of = dict(zip(self.decisions, colours(len(self.decisions)), strict=True))
        # On a smaller Axes than the outline needs, the text shrinks with it.
        fills = ax.figure.get_constrained_layout() and len(ax.figure.axes) == 1
        pixels = (ax.figure if fills else ax).bbox.size
        room = np.divide(pixels, self.size) / ax.figure.dpi
        font: dict[str, Any] = {"fontsize": 9 * min(1.0, *room), "va": "center"}
        line_at_depth, total = {}, self.branches[0].rows
        for line, branch in enumerate(self.branches):
            x, line_at_depth[branch.depth] = branch.depth * _INDENT, line
            if branch.depth:
                corner, above = x - _INDENT + 0.6, line_at_depth[branch.depth - 1] + 0.45
                ax.plot([corner, corner, x - 0.5], [above, line, line], color=GREY, linewidth=0.6)
            ax.text(x, line, name(branch.text, _LONGEST), color=INK, **font)
            size = f"<{FEWEST_ROWS}" if branch.few else f"{branch.rows:,.0f}"
            ax.text(rows_at, line, size, ha="right", color=GREY, **font)
            colour = FAINT
            if branch.rule is not None:
                fixed = not isinstance(branch.rule.decision, Choice)
                colour = colour_of[branch.rule.decision] if fixed else GREY
                ax.plot(
                    decision_at + 0.6, line, "s", color=colour, markersize=font["fontsize"] * 0.7
                )
            length = 0.1 if branch.few else max(_BAR * branch.rows / total, 0.1)
            ax.barh(line, length, 0.55, rows_at + 1, color=colour)
            ink = GREY if branch.rule is None else INK
            ax.text(decision_at + 2, line, literal(self._outcome(branch)), color=ink, **font)
        ax.text(rows_at, -1, "Training rows", ha="right", color=INK, weight="bold", **font)
        ax.text(decision_at, -1, "Decision", color=INK, weight="bold", **font)
        ax.set(xlim=(0, width), ylim=(len(self.branches) - 0.4, -1.6))
        ax.set_axis_off()
        for text in ax.texts:
            text.set_in_layout(False)

    def _outcome(self, branch: Branch) -> str:
        if branch.rule is not None:
            return f"{short(branch.rule.decision, _DECISION)}  (rule {branch.rule.number})"
        if branch.opened:
            return ""
        text, top = f"{branch.n_rules:,} rules", int(branch.decided.argmax())
        if not branch.few and (share := branch.decided[top] / branch.rows):
            text += f"; {min(share, 0.99):.0%} {short(self.decisions[top])}"
        return text
