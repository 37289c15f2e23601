"""A rule's decision in words, with every digit of its cut-offs and coefficients."""

from costhull.exports._terms import terms
from costhull.tree import Choice, Rule, plain


def decision_parts(rule: Rule) -> list[str]:
    """Return the decision as phrases: one, or one for each outcome if it depends on an amount."""
    choice = rule.decision
    if not isinstance(choice, Choice):
        return [plain(choice)]
    labels = [*map(plain, choice.decisions)]
    if choice.cutoffs:
        name, steps = plain(choice.columns[0]), zip(labels, choice.cutoffs[:-1], strict=False)
        parts = [f"{label} if {name} <= {_number(cutoff)}" for label, cutoff in steps]
        return [parts[0], *(f"else {part}" for part in [*parts[1:], labels[-1]])]
    parts = []
    for label, line in zip(labels, choice.lines, strict=True):
        products = (
            f" {'+-'[x < 0]} {_number(abs(x))} * {plain(n)}" for x, n in terms(choice, line)
        )
        parts.append(f"{label} ({_number(line[0])}{''.join(products)})")
    return [f"the cheapest of {parts[0]}", *parts[1:]]


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
