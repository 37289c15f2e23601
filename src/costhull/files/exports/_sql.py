"""The rules as one flat CASE expression: nested ones overflow SQLite's parser."""

import math
from collections.abc import Iterator
from functools import cache

from costhull._errors import InputError, quote
from costhull._types import Label
from costhull.costs import spelling
from costhull.files.exports._dialects import Dialect, chain
from costhull.files.exports._moments import last_moment
from costhull.files.exports._ruleset import Ruleset, native, terms
from costhull.tree import Choice, Condition, Feature

_ALWAYS, _NEVER = "1 = 1", "1 = 0"
# From here on, not every integer is a double.
_LARGE = 2**53


def to_sql(ruleset: Ruleset, dialect: Dialect) -> str:
    """Return the expression. Each rule's WHEN is complete, and holds without those before it."""
    _check_names(ruleset, dialect)
    writer = _Writer(ruleset, dialect)
    lines = [f"WHEN {test} THEN NULL /* {why} */" for test, why in writer.refusals()]
    condition = cache(writer.condition)
    for rule in ruleset.rules:
        tests = [test for test in map(condition, rule.conditions) if test != _ALWAYS]
        for more, label in writer.outcomes(rule.decision):
            when = chain("AND", tests + more) or _ALWAYS
            lines.append(f"WHEN {when} THEN {writer.decision(label)} /* rule {rule.number} */")
    return "\n  ".join(["CASE", *lines]) + "\nEND\n"


def _check_names(ruleset: Ruleset, dialect: Dialect) -> None:
    used = {feature.name for feature in ruleset.tested} | set(ruleset.floors)
    first: dict[bytes, str] = {}
    for name in [*ruleset.schema.kinds, *ruleset.floors]:
        other = first.setdefault(dialect.identity(name), name)
        if other != name and {name, other} & used:
            raise InputError(
                f"{dialect.title} cannot tell the columns {quote(other)} and {quote(name)} apart. "
                "Rename one, and fit again."
            )


class _Writer:
    def __init__(self, ruleset: Ruleset, dialect: Dialect) -> None:
        self.ruleset, self.dialect = ruleset, dialect
        kinds = {type(native(label)) for label in ruleset.policy.costs.decisions}
        self.typed = dialect.mixes_types or len(kinds) == 1 or kinds == {int, float}
        self.category_column = cache(self._category_column)

    def refusals(self) -> Iterator[tuple[str, str]]:
        """Yield the tests for a row that `predict` would refuse, each with the reason."""
        dialect, floors = self.dialect, self.ruleset.floors
        for name, floor in floors.items():
            column, amount = dialect.name(name), self.amount(name)
            tests = [f"{self.present(amount)} IS NULL"]
            tests += filter(None, [dialect.refused(column, self._amount_kind(name))])
            tests += [f"{amount} < {dialect.number(floor)}"] if floor > -math.inf else []
            yield " OR ".join(tests), "no amount that the rules cover"
        for feature in self.ruleset.tested:
            test = dialect.refused(dialect.name(feature.name), feature.kind)
            if test and feature.name not in floors:
                yield test, f"not a {'finite ' * (feature.kind == 'number')}{feature.kind}"

    def _amount_kind(self, name: str) -> str:
        return "boolean" if self.ruleset.schema.kinds.get(name) == "boolean" else "number"

    def amount(self, name: str) -> str:
        column = self.dialect.name(name)
        flag = self._amount_kind(name) == "boolean"
        return self.dialect.real(self.dialect.flag(column) if flag else column)

    def present(self, number: str) -> str:
        """Turn NaN into NULL."""
        return f"NULLIF({number}, 'NaN')" if self.dialect.has_nan else number

    def condition(self, condition: Condition) -> str:
        """Write a test that is true for just the values that pass, and else false or NULL."""
        is_category = condition.feature.kind == "category"
        value, test = self._categories(condition) if is_category else self._range(condition)
        if test == _NEVER:
            return f"{value} IS NULL" if condition.missing else _NEVER
        if test == _ALWAYS:
            return _ALWAYS if condition.missing else f"{value} IS NOT NULL"
        return f"({test} OR {value} IS NULL)" if condition.missing else test

    def _range(self, condition: Condition) -> tuple[str, str]:
        dialect, feature = self.dialect, condition.feature
        column, low, high = dialect.name(feature.name), condition.low, condition.high
        bounds = {sign: x for sign, x in ((">", low), ("<=", high)) if math.isfinite(x)}
        if feature.kind == "boolean":
            passing = [flag for flag in (0, 1) if low < flag <= high]
            if len(passing) == 1:
                return column, f"{dialect.flag(column)} = {passing[0]}"
            return column, _ALWAYS if passing else _NEVER
        if feature.kind == "number":
            value = dialect.real(column, large=any(abs(x) >= _LARGE for x in bounds.values()))
            # NaN is above every number, which is often the side on which missing values belong.
            if low >= high or (high == math.inf) != condition.missing:
                value = self.present(value)
            tests = [f"{value} {sign} {dialect.number(x)}" for sign, x in bounds.items()]
        else:
            value, moment = column, dialect.moment(column, feature.kind)
            tests = [
                f"{moment} {sign} {dialect.moment_bound(last_moment(feature, x), feature.kind)}"
                for sign, x in bounds.items()
            ]
        return value, _NEVER if low >= high else " AND ".join(tests) or _ALWAYS

    def _categories(self, condition: Condition) -> tuple[str, str]:
        value, literals = self.category_column(condition.feature)
        labels = condition.excluded if condition.other else condition.categories
        listed = [literals[label] for label in labels if label in literals]
        if not listed:
            return value, _ALWAYS if condition.other else _NEVER
        if len(listed) == 1:
            return value, f"{value} {'<>' if condition.other else '='} {listed[0]}"
        return value, f"{value} {'NOT ' * condition.other}IN ({', '.join(listed)})"

    def _category_column(self, feature: Feature) -> tuple[str, dict[Label, str]]:
        """Return how to read a column, and how to write each category that it can hold."""
        dialect, labels = self.dialect, [*map(native, feature.categories)]
        column = dialect.name(feature.name)
        if all(isinstance(label, bool) for label in labels):
            return dialect.flag(column), {label: str(int(label)) for label in labels}
        if all(not isinstance(label, str) and float(label) == label for label in labels):
            value = self.present(dialect.real(column, large=max(map(abs, labels)) >= _LARGE))
            return value, {label: dialect.number(float(label)) for label in labels}
        texts = {label: spelling(label) for label in labels}
        literals = {x: dialect.text(text) for x, text in texts.items() if dialect.holds(text)}
        return dialect.category(column), literals

    def outcomes(self, decision: Label | Choice) -> Iterator[tuple[list[str], Label]]:
        """Yield a rule's decisions, each with the tests that choose it if no earlier ones did."""
        if not isinstance(decision, Choice):
            yield [], decision
        elif decision.cutoffs:
            amount = self.amount(decision.columns[0])
            for cutoff, label in zip(decision.cutoffs, decision.decisions, strict=True):
                last = cutoff == math.inf
                yield [] if last else [f"{amount} <= {self.dialect.number(cutoff)}"], label
        else:
            costs = [self._line(decision, line) for line in decision.lines]
            for at, label in enumerate(decision.decisions):
                yield [f"{costs[at]} <= {later}" for later in costs[at + 1 :]], label

    def _line(self, choice: Choice, line: tuple[float, ...]) -> str:
        number = self.dialect.number
        products = (f"{number(slope)} * {self.amount(name)}" for slope, name in terms(choice, line))
        return " + ".join([number(line[0]), *products])

    def decision(self, label: Label) -> str:
        if not self.dialect.holds(str(label)):
            raise InputError(
                f"{self.dialect.title} cannot hold the decision {quote(label)} as text. Rename it."
            )
        return self.dialect.label(native(label) if self.typed else str(label))
