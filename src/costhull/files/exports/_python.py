"""The rules as one Python function that needs only the standard library."""

import math
from collections import Counter
from collections.abc import Iterator

from costhull._types import Label
from costhull.files.exports._moments import last_moment
from costhull.files.exports._ruleset import Ruleset, native, terms
from costhull.tree import Choice, Condition, Feature

_INDENT = "    "
_HEAD = '''\
def decide(row):
    """Return the decision for one row, which maps column names to values. Made by costhull.

    None and NaN are missing. A value that the rules do not cover raises ValueError.
    """
'''
_UNNAMED = """\
    if not hasattr(row, "keys"):
        row = {f"x{index}": value for index, value in enumerate(row)}
"""
_READERS = {
    "cell": """
    def cell(name):
        value = row[name]
        try:
            return value if value == value else None
        except TypeError:  # pandas' NA
            return None
""",
    "number": """
    def number(name):
        value = cell(name)
        if value is None:
            return None
        if isinstance(value, (str, bytes)) or abs(float(value)) == float("inf"):
            raise ValueError(f"{name!r} is {value!r}, which is not a finite number.")
        return float(value)
""",
    "amount": """
    def amount(name, least=None):
        value = number(name)
        if value is None or (least is not None and value < least):
            raise ValueError(f"The costs depend on {name!r}, and no rule covers {value!r}.")
        return value
""",
    "boolean": """
    def boolean(name):
        value = cell(name)
        if value not in (None, False, True):
            raise ValueError(f"{name!r} is {value!r}, which is neither true nor false.")
        return value if value is None else bool(value)
""",
    "moment": """
    def moment(name):
        from datetime import datetime, timezone

        value = cell(name)
        if value is None:
            return None
        try:
            time = datetime.fromisoformat(str(value))
        except ValueError:
            raise ValueError(f"{name!r} is {value!r}, which is not an ISO date.") from None
        if time.tzinfo:
            time = time.astimezone(timezone.utc).replace(tzinfo=None)
        return time.isoformat(" ", "microseconds")
""",
    "day": """
    def day(name):
        value = moment(name)
        return value and value[:10]
""",
    "category": """
    def category(name, known):
        def spelt(label):
            return str(int(label) if isinstance(label, float) and label.is_integer() else label)

        value = cell(name)
        if value is None or value in known:
            return value
        return next((label for label in known if spelt(label) == spelt(value)), value)
""",
}
# What reads each kind of column, after the readers that it calls.
_READ_BY = {
    "number": ("cell", "number"),
    "amount": ("cell", "number", "amount"),
    "boolean": ("cell", "boolean"),
    "datetime": ("cell", "moment"),
    "date": ("cell", "moment", "day"),
    "category": ("cell", "category"),
}


def to_python(ruleset: Ruleset) -> str:
    """Return the source of `decide(row)`."""
    kinds = [feature.kind for feature in ruleset.tested] + ["amount"] * bool(ruleset.floors)
    needed = {reader for kind in kinds for reader in _READ_BY[kind]}
    readers = "".join(source for reader, source in _READERS.items() if reader in needed)
    body = "".join(f"{_INDENT}{line}\n" for line in (*_readings(ruleset), *_branches(ruleset)))
    return f"{_HEAD}{_UNNAMED * (not ruleset.schema.named)}{readers}\n{body}"


def _literal(value: object) -> str:
    return repr(native(value))


def _readings(ruleset: Ruleset) -> Iterator[str]:
    if ruleset.tested:
        yield "x = {"
        yield from (f"{_INDENT}{_literal(f.name)}: {_reading(f)}," for f in ruleset.tested)
        yield "}"
    if ruleset.floors:
        yield "amounts = {"
        for name, floor in ruleset.floors.items():
            least = f", least={floor!r}" if floor > -math.inf else ""
            yield f"{_INDENT}{_literal(name)}: amount({_literal(name)}{least}),"
        yield "}"


def _reading(feature: Feature) -> str:
    known = f", {tuple(map(native, feature.categories))!r}" if feature.kind == "category" else ""
    return f"{_READ_BY[feature.kind][-1]}({_literal(feature.name)}{known})"


def _branches(ruleset: Ruleset) -> Iterator[str]:
    """Indent each split's smaller side, and let the larger follow it.

    Python allows 100 levels, and this needs at most the base-2 logarithm of the number of rules.
    """
    tree, rules = ruleset.tree, {rule.node: rule for rule in ruleset.rules}
    parents, sizes = tree.parent.tolist(), Counter(rules.keys())
    for node in range(tree.n_nodes - 1, 0, -1):
        sizes[parents[node]] += sizes[node]
    pending = [(0, "")]
    while pending:
        node, indent = pending.pop()
        if node in rules:
            for line in _returns(rules[node].decision, f"  # rule {rules[node].number}"):
                yield indent + line
            continue
        child = int(tree.left[node])
        left = sizes[child] <= sizes[child + 1]
        anything = Condition.anything(ruleset.schema.features[tree.feature[node]])
        yield f"{indent}if {_test(anything.narrowed(tree, node, left))}:"
        pending += [(child + left, indent), (child + (not left), indent + _INDENT)]


def _test(side: Condition) -> str:
    """Write one side of one split, which has at most one bound."""
    feature, value = side.feature, f"x[{_literal(side.column)}]"
    if feature.kind == "category":
        listed = [*(side.excluded if side.other else side.categories)]
        listed += [None] * (side.missing != side.other)
        return f"{value} {'not ' * side.other}in {tuple(map(native, listed))!r}"
    sign, bound = (">", side.low) if side.low > -math.inf else ("<=", side.high)
    if feature.kind == "boolean":
        passing = [flag for flag in (False, True) if side.low < flag <= side.high]
        return f"{value} in {(*passing, *[None] * side.missing)!r}"
    if bound == math.inf and sign == ">":
        return f"{value} is None" if side.missing else "False"
    if bound == math.inf:
        return "True" if side.missing else f"{value} is not None"
    test = f"{value} {sign} {bound if feature.kind == 'number' else last_moment(feature, bound)!r}"
    return f"{value} is None or {test}" if side.missing else f"{value} is not None and {test}"


def _returns(decision: Label | Choice, comment: str) -> Iterator[str]:
    if not isinstance(decision, Choice):
        yield f"return {_literal(decision)}{comment}"
    elif decision.cutoffs:
        for cutoff, label in zip(decision.cutoffs[:-1], decision.decisions, strict=False):
            yield f"if amounts[{_literal(decision.columns[0])}] <= {cutoff!r}:"
            yield f"{_INDENT}return {_literal(label)}{comment}"
        yield f"return {_literal(decision.decisions[-1])}{comment}"
    else:
        yield "costs = {"
        for label, line in zip(decision.decisions, decision.lines, strict=True):
            products = [f"{x!r} * amounts[{_literal(name)}]" for x, name in terms(decision, line)]
            yield f"{_INDENT}{_literal(label)}: {' + '.join([repr(line[0]), *products])},"
        yield "}"
        yield f"return min(costs, key=costs.get){comment}"
