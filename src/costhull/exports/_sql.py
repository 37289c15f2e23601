"""The rules as one SQL expression: a CASE, and beneath it how each cell is read."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

from costhull._errors import InputError, quote
from costhull._types import Label
from costhull.costs import spelling
from costhull.exports._dialects import DIALECTS, Dialect, case, chain, finished
from costhull.exports._exact import last_moment, native, terms
from costhull.exports._sql_categories import read_category
from costhull.exports._sql_values import read_boolean, read_moment, read_number
from costhull.model import RuleModel
from costhull.tree import Choice, Condition, Feature, Rule

_ALWAYS, _NEVER = "1 = 1", "1 = 0"
_READING = "/* The rest reads each cell as costhull does, or stops at one that is in doubt. */"
# More rules than this are nested, so that each split is written once and a row tries few.
_FLAT = 100
# SQLite's parser overflows at about 15 CASEs within one another, the user's own included.
_DEEPEST = 6


def to_sql(ruleset: RuleModel, dialect: Dialect = DIALECTS["sqlite"]) -> str:
    """Return the expression. However deep the tree is, it stays within the engines' limits."""
    used = {feature.name for feature in ruleset.tested} | set(ruleset.floors)
    check_distinct([*ruleset.schema.kinds, *ruleset.floors], used, dialect)
    writer = _Writer(ruleset, dialect)
    body = case(*(writer.flat() if len(ruleset.rules) <= _FLAT else writer.nested(0, [], 1)))
    cells = dict(writer.cells())
    return finished(dialect.let(f"{body}\n{_READING}", cells) if cells else body)


def check_distinct(names: Sequence[str], used: set[str], dialect: Dialect) -> None:
    """Refuse columns that the engine takes for one, if either is `used`."""
    first: dict[bytes, str] = {}
    for name in names:
        other = first.setdefault(dialect.identity(name), name)
        if other != name and {name, other} & used:
            raise InputError(
                f"{dialect.title} cannot tell the columns {quote(other)} and {quote(name)} apart. "
                "Rename one, and fit again."
            )


class _Writer:
    def __init__(self, ruleset: RuleModel, dialect: Dialect) -> None:
        self.ruleset, self.dialect = ruleset, dialect
        self.rules = {rule.node: rule for rule in ruleset.rules}
        self.condition = cache(self._condition)
        decisions = ruleset.policy.costs.decisions
        self.decision = cache(lambda label: decision_text(label, decisions, dialect))

    def cells(self) -> Iterator[tuple[str, str]]:
        """Yield the name of each value that the rules use, and the SQL that reads it."""
        ruleset, dialect, notation = self.ruleset, self.dialect, self.ruleset.notation
        for feature in ruleset.tested:
            if feature.kind == "category":
                tests = ruleset.tests[feature.name]
                yield feature.name, read_category(dialect, feature, notation, tests)
            elif feature.kind in ("date", "datetime"):
                yield feature.name, read_moment(dialect, feature, notation)
            elif feature.name not in ruleset.floors:
                yield feature.name, self._read(feature, None)
        for feature in ruleset.amounts:
            yield self._amount_name(feature.name), self._read(feature, ruleset.floors[feature.name])

    def _read(self, feature: Feature, floor: float | None) -> str:
        dialect, name, notation = self.dialect, feature.name, self.ruleset.notation
        if feature.kind == "boolean":
            return read_boolean(dialect, name, notation, required=floor is not None)
        return read_number(dialect, name, notation, floor, self.ruleset.bounds(name), feature.unit)

    def _amount_name(self, name: str) -> str:
        return f"amount in {name}" if self.ruleset.schema.kinds.get(name) == "category" else name

    def amount(self, name: str) -> str:
        return self.dialect.use(self._amount_name(name))

    def flat(self) -> Iterator[str]:
        """Yield a WHEN for each rule that is complete, and holds without those before it."""
        for rule in self.ruleset.rules:
            yield from self._whens(rule, [*map(self.condition, rule.conditions)])

    def nested(self, node: int, tests: list[str], depth: int) -> Iterator[str]:
        """Yield the WHENs beneath a node. Each holds only if those before it did not."""
        while node not in self.rules:
            side, smaller, node = self.ruleset.fork(node)
            test = self.condition(side)
            if smaller in self.rules or depth == _DEEPEST:
                yield from self.nested(smaller, [*tests, test], depth)
            else:
                yield f"WHEN {test} THEN {case(*self.nested(smaller, [], depth + 1))}"
        yield from self._whens(self.rules[node], tests)

    def _whens(self, rule: Rule, tests: list[str]) -> Iterator[str]:
        for more, label in self.outcomes(rule.decision):
            when = chain("AND", [test for test in tests + more if test != _ALWAYS]) or _ALWAYS
            yield f"WHEN {when} THEN {self.decision(label)} /* rule {rule.number} */"

    def _condition(self, condition: Condition) -> str:
        """Write a test that is true for just the values that pass, and else false or NULL."""
        value = self.dialect.use(condition.column)
        write = self._categories if condition.feature.kind == "category" else self._range
        test = write(condition, value)
        if test == _NEVER:
            return f"{value} IS NULL" if condition.missing else _NEVER
        if test == _ALWAYS:
            return _ALWAYS if condition.missing else f"{value} IS NOT NULL"
        return f"({test} OR {value} IS NULL)" if condition.missing else test

    def _range(self, condition: Condition, value: str) -> str:
        if condition.feature.kind == "boolean":
            flags = condition.flags
            return f"{value} = {flags[0]:d}" if len(flags) == 1 else _ALWAYS if flags else _NEVER
        tests = [f"{value} {s} {self._bound(condition.feature, x)}" for s, x in condition.bounds]
        return _NEVER if condition.low >= condition.high else " AND ".join(tests) or _ALWAYS

    def _bound(self, feature: Feature, bound: float) -> str:
        if feature.kind == "number":
            return self.dialect.bound(bound)
        return self.dialect.text(last_moment(feature, bound))

    def _categories(self, condition: Condition, value: str) -> str:
        labels = condition.excluded if condition.other else condition.categories
        texts = (spelling(native(label)) for label in labels)
        listed = [self.dialect.text(text) for text in texts if self.dialect.holds(text)]
        if not listed:
            return _ALWAYS if condition.other else _NEVER
        if len(listed) == 1:
            return f"{value} {'<>' if condition.other else '='} {listed[0]}"
        return f"{value} {'NOT ' * condition.other}IN ({', '.join(listed)})"

    def outcomes(self, decision: Label | Choice) -> Iterator[tuple[list[str], Label]]:
        """Yield a rule's decisions, each with the tests that choose it if no earlier ones did."""
        if not isinstance(decision, Choice):
            yield [], decision
        elif decision.cutoffs:
            amount = self.amount(decision.columns[0])
            for cutoff, label in zip(decision.cutoffs, decision.decisions, strict=True):
                last = cutoff == math.inf
                yield [] if last else [f"{amount} <= {self.dialect.bound(cutoff)}"], label
        else:
            costs = [self._line(decision, line) for line in decision.lines]
            for at, label in enumerate(decision.decisions):
                yield [f"{costs[at]} <= {later}" for later in costs[at + 1 :]], label

    def _line(self, choice: Choice, line: tuple[float, ...]) -> str:
        number = self.dialect.number
        products = (f"{number(slope)} * {self.amount(name)}" for slope, name in terms(choice, line))
        return " + ".join([number(line[0]), *products])


def decision_text(label: Label, decisions: Sequence[Label], dialect: Dialect) -> str:
    """Write one of the decisions: in its own type, if one CASE can give them all so."""
    if not dialect.holds(str(label)):
        raise InputError(
            f"{dialect.title} cannot hold the decision {quote(label)} as text. Rename it."
        )
    kinds = {type(native(x)) for x in decisions}
    typed = dialect.mixes_types or len(kinds) == 1 or kinds == {int, float}
    return dialect.label(native(label) if typed else str(label))
