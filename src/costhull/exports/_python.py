"""The rules as one Python function that needs only the standard library."""

import math
from collections.abc import Iterator

from costhull._types import Label
from costhull.data.cells import Notation
from costhull.data.typing import FALSE, NO_VALUE, TRUE
from costhull.exports._dialects import GROUPED
from costhull.exports._exact import last_moment, native, terms
from costhull.exports._spellings import (
    doubtful_cells,
    finite_marks,
    iso_marks,
    largest_share,
    stored_labels,
)
from costhull.model import RuleModel
from costhull.tree import Choice, Condition, Feature

_INDENT = "    "
_HEAD = '''\
def decide(row):
    """Return the decision for one row, which maps column names to values. Made by costhull.

    Values may be typed, or text from a file. None, NaN and an empty cell are missing. A value
    that is in doubt, or that the rules do not cover, raises ValueError.
    """
'''
_UNNAMED = """\
    if not hasattr(row, "keys"):
        row = {f"x{index}": value for index, value in enumerate(row)}
    row = {key if isinstance(key, str) else f"x{key}": row[key] for key in row.keys()}
"""
# A model knows a frame's columns 3 and 7 as "3" and "7".
_NUMBER_NAMES = """\
    row = {str(key): row[key] for key in row.keys()}
"""
_MISSING = """\
    missing = {!r}
    row = {{key: None if str(row[key]).strip() in missing else row[key] for key in row.keys()}}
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
    "given": f"""
    def given(name):
        value = cell(name)
        if not isinstance(value, str):
            return value
        marks = {sorted(NO_VALUE)!r}
        return None if value.strip().lower() in marks else value.strip()
""",
    "number": """
    def number(name, largest_share=None, missing=(), commas=None):
        import re

        value = given(name)
        if value is None:
            return None
        if commas and isinstance(value, str):
            if not re.fullmatch(commas, value):
                raise ValueError(f"{name!r} is {value!r}, but its decimal mark is a comma.")
            value = value.replace(".", "").replace(",", ".")
        percent = largest_share and str(value).endswith("%")
        try:
            result = float(value[:-1].strip() + "e-2" if percent else value)
        except (TypeError, ValueError):
            raise ValueError(f"{name!r} is {value!r}, which is not a plain number.") from None
        if result - result != 0 or "_" in str(value):
            raise ValueError(f"{name!r} is {value!r}, which is not a plain, finite number.")
        if result in missing:
            return None
        if largest_share and not percent and abs(result) > largest_share:
            raise ValueError(f"{name!r} is {value!r}. Give a share, or a percentage with its sign.")
        return result
""",
    "amount": """
    def amount(name, value, least=None):
        if value is None or (least is not None and value < least):
            raise ValueError(f"The decision depends on {name!r}, which cannot be {value!r}.")
        return value
""",
    "boolean": f"""
    def boolean(name):
        value = given(name)
        if value is None:
            return None
        if str(value).lower() not in {TRUE + FALSE!r}:
            raise ValueError(f"{{name!r}} is {{value!r}}, which is neither true nor false.")
        return str(value).lower() in {TRUE!r}
""",
    "moment": r"""
    def moment(name, order=None, missing=()):
        import re
        from datetime import datetime, timezone

        value = given(name)
        if value is None:
            return None
        found = re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(.*)", str(value))
        if found and order:
            month, day = found.group(1, 2) if order == "mdy" else found.group(2, 1)
            value = f"{found[3]}-{month:0>2}-{day:0>2}{found[4]}"
        try:
            time = datetime.fromisoformat(str(value))
        except ValueError:
            raise ValueError(f"{name!r} is {value!r}, which is not an ISO date.") from None
        if time.tzinfo:
            time = time.astimezone(timezone.utc).replace(tzinfo=None)
        text = time.isoformat(" ", "microseconds")
        return None if text in missing else text
""",
    "day": """
    def day(name, **notation):
        value = moment(name, **notation)
        return value and value[:10]
""",
    "category": r"""
    def category(name, known, stored=(), doubtful=()):
        import re
        import unicodedata

        def cased(label):
            return " ".join(unicodedata.normalize("NFKC", str(label)).split())

        def loose(label):
            return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", cased(label).casefold())

        value = cell(name)
        if value is None or (isinstance(value, str) and value in known):
            return value
        if isinstance(value, str):
            value = re.sub(r'''^'([-+=@])|^="([^"]*)"$''', r"\1\2", value.strip())
            if not value:
                return None
            found = [label for label in known if loose(label) == loose(value)]
            found = [label for label in found if cased(label) == cased(value)] or found
            doubt = re.fullmatch("'.*'", value) or value.lower().lstrip("0") in doubtful
        else:
            # A reader has made a boolean or a number of the cell.
            text = re.sub(r"\.0*$|(\.[0-9]*[1-9])0+$", r"\1", str(value).lower())
            found = [label for form, label in stored if form == text]
            doubt = stored and not re.fullmatch("true|false|[-.e0-9]+", text)
        if len(found) > 1 or (doubt and not found):
            raise ValueError(f"{name!r} is {value!r}. Give a category's own spelling, or None.")
        return found[0] if found else value
""",
}
# What reads each kind of column, after the readers that it calls.
_READ_BY = {
    "number": ("cell", "given", "number"),
    "boolean": ("cell", "given", "boolean"),
    "datetime": ("cell", "given", "moment"),
    "date": ("cell", "given", "moment", "day"),
    "category": ("cell", "category"),
}


def to_python(ruleset: RuleModel) -> str:
    """Return the source of `decide(row)`."""
    needed = {reader for x in (*ruleset.tested, *ruleset.amounts) for reader in _READ_BY[x.kind]}
    needed.update(["amount"] * bool(ruleset.amounts))
    body = "".join(f"{_INDENT}{line}\n" for line in (*_readings(ruleset), *_branches(ruleset)))
    numbers = any(name.lstrip("-")[:1].isdecimal() for name in ruleset.schema.kinds)
    keys = _NUMBER_NAMES * numbers if ruleset.schema.named else _UNNAMED
    return f"{_HEAD}{keys}{readers(needed, ruleset.notation)}\n{body}"


def readers(needed: set[str], notation: Notation) -> str:
    """Return the source of the functions, of these names, that read a row's cells."""
    marks = _MISSING.format([*notation.missing]) if notation.missing else ""
    return marks + "".join(source for reader, source in _READERS.items() if reader in needed)


def number_arguments(notation: Notation, name: str) -> list[str]:
    """Return what the reader of numbers must know of how a column is written."""
    marks, commas = finite_marks(notation), notation.way(name) == ","
    return [f"missing={marks!r}"] * bool(marks) + [f"commas={GROUPED!r}"] * commas


def _literal(value: object) -> str:
    return repr(native(value))


def _readings(ruleset: RuleModel) -> Iterator[str]:
    if ruleset.tested:
        yield "x = {"
        yield from (f"{_INDENT}{_literal(f.name)}: {_reading(ruleset, f)}," for f in ruleset.tested)
        yield "}"
    if ruleset.amounts:
        yield "amounts = {"
        for feature in ruleset.amounts:
            name, floor = _literal(feature.name), ruleset.floors[feature.name]
            least = f", least={floor!r}" if floor > -math.inf else ""
            yield f"{_INDENT}{name}: amount({name}, {_reading(ruleset, feature)}{least}),"
        yield "}"


def _reading(ruleset: RuleModel, feature: Feature) -> str:
    arguments, notation = [_literal(feature.name)], ruleset.notation
    if feature.kind == "category":
        labels = tuple(map(native, feature.categories))
        arguments.append(repr(labels))
        if stored := stored_labels(labels, notation.missing):
            arguments.append(f"stored={stored!r}")
        if doubtful := doubtful_cells(feature, ruleset.tests[feature.name]):
            arguments.append(f"doubtful={doubtful!r}")
    elif feature.kind == "number":
        arguments += number_arguments(notation, feature.name)
        if feature.unit == "%":
            arguments.append(f"largest_share={largest_share(ruleset.bounds(feature.name))!r}")
    elif feature.kind != "boolean":
        order, marks = notation.way(feature.name), iso_marks(notation)
        arguments += [f"order={order!r}"] * (order in ("dmy", "mdy"))
        arguments += [f"missing={marks!r}"] * bool(marks)
    return f"{_READ_BY[feature.kind][-1]}({', '.join(arguments)})"


def _branches(ruleset: RuleModel) -> Iterator[str]:
    """Indent each split's smaller side, and let the larger follow it. Python allows 100 levels."""
    rules = {rule.node: rule for rule in ruleset.rules}
    pending = [(0, "")]
    while pending:
        node, indent = pending.pop()
        if node in rules:
            for line in _returns(rules[node].decision, f"  # rule {rules[node].number}"):
                yield indent + line
            continue
        side, smaller, larger = ruleset.fork(node)
        yield f"{indent}if {_test(side)}:"
        pending += [(larger, indent), (smaller, indent + _INDENT)]


def _test(side: Condition) -> str:
    """Write one side of one split, which has at most one bound."""
    feature, value = side.feature, f"x[{_literal(side.column)}]"
    if feature.kind == "category":
        listed = [*(side.excluded if side.other else side.categories)]
        listed += [None] * (side.missing != side.other)
        return f"{value} {'not ' * side.other}in {tuple(map(native, listed))!r}"
    sign, bound = (">", side.low) if side.low > -math.inf else ("<=", side.high)
    if feature.kind == "boolean":
        return f"{value} in {(*side.flags, *[None] * side.missing)!r}"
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
