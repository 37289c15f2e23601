"""A policy over another model's scores, as the arithmetic that `predict` does.

It is written once, as steps that each name a few values, and SQL and Python spell those.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Floats
from costhull.data.cells import Notation
from costhull.decisions import TOLERANCE, Policy, prior_weights, rounding_slack
from costhull.exports._dialects import DIALECTS, Dialect, SQLite, case, chain, finished
from costhull.exports._exact import digits, native
from costhull.exports._python import number_arguments, readers
from costhull.exports._sql import check_distinct, decision_text
from costhull.exports._sql_values import read_number
from costhull.model import Wrapped

# PostgreSQL stops at a product that underflows, so no chance gets smaller than this.
_SMALLEST = 1e-250
# SQLite's functions take few arguments.
_MOST_ARGUMENTS = 32
_NO_PROBABILITIES = "the scores must be probabilities from 0 to 1 that sum to 1"
_HEAD = '''\
def decide(row):
    """Return the decision for one row, which maps column names to values. Made by costhull.

    It reads a model's probabilities, and any amounts, as numbers or as text from a file. A value
    that is missing or out of range raises ValueError.
    """
'''


@dataclass(frozen=True, eq=False)
class ScorePolicy:
    """What is done to a model's scores, and then how they are decided."""

    wrapped: Wrapped
    policy: Policy
    columns: Sequence[str | None]
    notation: Notation

    @classmethod
    def of(cls, wrapped: Wrapped, policy: Policy, notation: Notation) -> Self:
        """Unless it knows its columns, it reads `p_` and the class; of two, only the second."""
        usual: list[str | None] = [f"p_{label}" for label in policy.classes]
        columns = wrapped.columns or (usual if usual[2:] else [None, usual[1]])
        return cls(wrapped, policy, columns, notation)


class _Program:
    """The steps. A subclass spells them, and `steps` holds each one's remark and values."""

    def __init__(self, source: ScorePolicy) -> None:
        self.source, self.policy = source, source.policy
        self.steps: list[tuple[str, dict[str, str]]] = []
        scores, amounts = self._read()
        chances = self._chances(scores)
        self.choices = list(self._choices(chances, *self._costs(chances, amounts)))

    def read(self, column: str, least: float) -> str:
        """Read a number that must be there, and no less than `least`."""
        raise NotImplementedError

    def number(self, value: float) -> str:
        return digits(float(value))

    def use(self, name: str) -> str:
        """Refer to a value of the latest step."""
        return name

    def extreme(self, which: str, parts: Sequence[str]) -> str:
        """Write the `max` or `min`."""
        return f"{which}({', '.join(parts)})"

    def power(self, base: str, exponent: str) -> str:
        return f"({base}) ** {exponent}"

    def either(self, test: str, then: str, otherwise: str) -> str:
        return f"{then} if {test} else {otherwise}"

    def checked(self, tests: Sequence[str], value: str) -> str:
        """Give a value if the scores pass all the tests, or else stop."""
        raise NotImplementedError

    def _step(self, remark: str, **values: Sequence[str]) -> list[str]:
        """Name some values, and return the ways to refer to them."""
        named = {
            f"{name}_{at + 1}" if len(parts) > 1 or not self.steps else name: part
            for name, parts in values.items()
            for at, part in enumerate(parts)
        }
        self.steps.append((remark, named))
        return [self.use(name) for name in named]

    def _read(self) -> tuple[list[str], list[str]]:
        given = [name for name in self.source.columns if name is not None]
        summed = {x.constraint.total for x in self.policy.constraints if x.surcharge}
        floors = {name: 0.0 if name in summed else -math.inf for name in self.policy.columns}
        read = self._step(
            "Read each cell as costhull does, or stop at one that is in doubt.",
            score=[self.read(name, -math.inf) for name in given],
            amount=[self.read(name, floor) for name, floor in floors.items()],
        )
        own = iter(read)
        scores = [f"(1 - {read[0]})" if x is None else next(own) for x in self.source.columns]
        return scores, read[len(given) :]

    def _chances(self, scores: list[str]) -> list[str]:
        """Return numbers in proportion to the probabilities under the class shares in use."""
        wrapped, policy, slack = self.source.wrapped, self.policy, rounding_slack(len(scores))
        given = [x for x, column in zip(scores, self.source.columns, strict=True) if column]
        tests = [f"{x} >= {self.number(-slack)}" for x in given]
        tests += [f"{x} <= {self.number(1 + slack)}" for x in given]
        if given == scores:
            tests.append(f"abs({chain('+', scores)} - 1) <= {self.number(slack)}")
        kept = [self.extreme("max", [x, "0"]) for x in scores]
        (total,) = self._step("Check the scores.", total=[self.checked(tests, chain("+", kept))])
        chances = self._step("Each class's probability.", p=[f"{x} / {total}" for x in kept])
        if wrapped.learnt_on is not None and wrapped.shares is not None:
            remark = "Move from the class shares that the model learnt to the policy's own."
            chances = self._shifted(remark, "moved", chances, wrapped.learnt_on, wrapped.shares)
        if (fit := wrapped.calibration) is not None:
            bases = [f"{x} + {self.number(fit.floor)}" for x in chances]
            if fit.power * math.log(fit.floor) < math.log(_SMALLEST):
                least = self.number(_SMALLEST ** (1 / fit.power))
                bases = [self.extreme("max", [x, least]) for x in bases]
            factors = np.exp(np.array(fit.bias) - max(fit.bias))
            lifted = (self.power(x, self.number(fit.power)) for x in bases)
            chances = self._step("Calibrate.", calibrated=self._times(factors, [*lifted]))
        if policy.priors is not None:
            remark = "Move to the class shares in use."
            chances = self._shifted(remark, "in_use", chances, policy.class_counts, policy.priors)
        return chances

    def _shifted(
        self, remark: str, name: str, chances: list[str], old: Floats, new: Floats
    ) -> list[str]:
        """Do as `shift_priors` does."""
        weights = prior_weights(old, new)
        total, parts = self._sum(weights, chances), self._times(weights, chances)
        values = [f"{part} / ({total})" for part in parts]
        if not weights.all():
            pairs = zip(values, new, strict=True)
            values = [self.either(f"{total} > 0", x, self.number(share)) for x, share in pairs]
        return self._step(remark, **{name: values})

    def _costs(self, chances: list[str], amounts: list[str]) -> tuple[list[str], list[str]]:
        """Return each decision's expected cost, and the size of what was added up in it."""
        matrix = self.policy.deciding_costs
        lines = np.stack([matrix.values, *matrix.slopes.values()], axis=-1)

        def expected(column: Floats, around: Callable[[str], str]) -> str:
            cells = [self._sum(line, ["", *amounts]) for line in column]
            terms = [f"{p} * {around(x)}" for p, x in zip(chances, cells, strict=True) if x != "0"]
            return chain("+", terms) or "0"

        columns = [*lines.transpose(1, 0, 2)]
        signed = bool(amounts) or (lines < 0).any()
        found = self._step(
            "Each decision's expected cost, with any tuning and the prices of any constraints.",
            cost=[expected(x, lambda cell: f"({cell})" if " " in cell else cell) for x in columns],
            size=[expected(x, lambda cell: f"abs({cell})") for x in columns if signed],
        )
        costs = found[: len(columns)]
        if self.policy.wide_ties:
            widest = self.extreme("max", [f"abs({x})" for x in costs])
            return costs, [f"{widest} / 2"] * len(costs)
        return costs, found[-len(columns) :]

    def _choices(
        self, chances: list[str], costs: list[str], sizes: list[str]
    ) -> Iterator[tuple[str, int]]:
        """Yield a test for each decision, of which the first to hold is it. See `least_cost`."""
        policy, slacks = self.policy, [f"{self.number(TOLERANCE)} * {size}" for size in sizes]
        highs = [f"{cost} + {slack}" for cost, slack in zip(costs, slacks, strict=True)]
        (lowest,) = self._step(
            "The least cost, but for rounding.", least=[self.extreme("min", highs)]
        )
        merits = self._step(
            "The cheapest decision wins, and of equals the likeliest class.",
            merit=[
                self.either(f"{cost} - {slack} <= {lowest}", chances[at] if at >= 0 else "-1", "-2")
                for cost, slack, at in zip(costs, slacks, policy.class_of, strict=True)
            ],
        )
        counts = np.where(policy.class_of >= 0, policy.class_counts[policy.class_of], -1)
        order = np.argsort(-counts, kind="stable").tolist()
        for place, at in enumerate(order):
            if later := [merits[x] for x in order[place + 1 :]]:
                rival = self.extreme("max", later) if later[1:] else later[0]
                yield f"{merits[at]} + {self.number(TOLERANCE)} * abs({merits[at]}) >= {rival}", at
            else:
                yield "", at

    def _times(self, factors: Floats, names: Sequence[str]) -> list[str]:
        """Write products, in which an empty name stands for 1."""
        pairs = zip(factors, names, strict=True)
        return [x if f == 1 and x else self.number(f) + f" * {x}" * bool(x) for f, x in pairs]

    def _sum(self, factors: Floats, names: Sequence[str]) -> str:
        terms = zip(self._times(factors, names), factors, strict=True)
        return chain("+", [term for term, factor in terms if factor]) or "0"


class _InPython(_Program):
    def read(self, column: str, least: float) -> str:
        floor = f", least={least!r}" if least > -math.inf else ""
        arguments = ", ".join([repr(column), *number_arguments(self.source.notation, column)])
        return f"amount({column!r}, number({arguments}){floor})"

    def checked(self, tests: Sequence[str], value: str) -> str:
        return f"{value} if {chain('and', tests)} else refuse()"


def scores_to_python(source: ScorePolicy) -> str:
    """Return the source of `decide(row)`."""
    program, decisions = _InPython(source), source.policy.costs.decisions
    message = f"In {', '.join(repr(x) for x in source.columns if x)}, {_NO_PROBABILITIES}."
    lines = ["", "def refuse():", f"    raise ValueError({message!r})", ""]
    for remark, values in program.steps:
        lines += [f"# {remark}", *(f"{name} = {value}" for name, value in values.items())]
    for test, at in program.choices:
        answer = f"return {native(decisions[at])!r}"
        lines += [f"if {test}:", f"    {answer}"] if test else [answer]
    body = "".join(f"    {line}".rstrip() + "\n" for line in lines)
    return _HEAD + readers({"cell", "given", "number", "amount"}, source.notation) + body


class _InSql(_Program):
    def __init__(self, source: ScorePolicy, dialect: Dialect) -> None:
        self.dialect = dialect
        super().__init__(source)

    def read(self, column: str, least: float) -> str:
        return read_number(self.dialect, column, self.source.notation, least)

    def number(self, value: float) -> str:
        # SQLite's misreading of a last bit is within what counts as a tie.
        plain = isinstance(self.dialect, SQLite)
        return digits(float(value)) if plain else self.dialect.number(float(value))

    def use(self, name: str) -> str:
        return self.dialect.use(name, len(self.steps))

    def extreme(self, which: str, parts: Sequence[str]) -> str:
        if len(parts) > _MOST_ARGUMENTS:
            half = len(parts) // 2
            parts = [self.extreme(which, parts[:half]), self.extreme(which, parts[half:])]
        return super().extreme(self.dialect.extremes[which], parts) if parts[1:] else parts[0]

    def power(self, base: str, exponent: str) -> str:
        return f"power({base}, {exponent})"

    def either(self, test: str, then: str, otherwise: str) -> str:
        return f"CASE WHEN {test} THEN {then} ELSE {otherwise} END"

    def checked(self, tests: Sequence[str], value: str) -> str:
        first = next(name for name in self.source.columns if name is not None)
        message = f"costhull: {_NO_PROBABILITIES}, and in this row {first} is "
        refused = self.dialect.fail(message, self.use(next(iter(self.steps[0][1]))), "float8")
        return case(f"WHEN {chain('AND', tests)}\n  THEN {value}", f"ELSE {refused}")


def scores_to_sql(source: ScorePolicy, dialect: Dialect = DIALECTS["sqlite"]) -> str:
    """Return one expression. Its steps are read from the bottom up."""
    names = [*filter(None, source.columns), *source.policy.columns]
    check_distinct(names, set(names), dialect)
    program, decisions = _InSql(source, dialect), source.policy.costs.decisions
    labels = [decision_text(label, decisions, dialect) for label in decisions]
    body = case(
        *(f"WHEN {x} THEN {labels[at]}" if x else f"ELSE {labels[at]}" for x, at in program.choices)
    )
    for depth, (remark, values) in reversed([*enumerate(program.steps, 1)]):
        body = dialect.let(f"{body}\n/* Step {depth}. {remark} */", values, depth)
    return finished(body)
