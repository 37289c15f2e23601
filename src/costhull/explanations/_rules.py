"""A row's rule in words that are true of that row.

Rows of one rule share their words but for missing values, new categories and amounts, so each
distinct wording is written once.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from costhull._errors import quote
from costhull._inputs import all_whole
from costhull._types import Floats, Ints, Label, TableLike
from costhull.costs import format_number
from costhull.model import RuleModel
from costhull.output import printable
from costhull.tree import OTHER, Choice, Condition, Rule, Source, plain

# A cell's state is 0 if its condition's own words fit it, 1 if it is missing, and else 2 more
# than its category's position among the column's labels.
_FITS, _MISSING, _FIRST_LABEL = 0, 1, 2
# A condition that lists more than this gives way to the row's own category.
_LONGEST = 100
# The powers of ten that a float holds exactly.
_POWERS = np.array([float(10**x) for x in range(23)])


def texts(values: Sequence[str | None]) -> pl.Series:
    """Hold text, even if there is none."""
    return pl.Series(values, dtype=pl.String)


def figures(values: Floats, digits: int | None = None, decimals: int = 0) -> pl.Series:
    """Write numbers, in full or to `digits`, though with no fewer than some `decimals`."""
    if np.abs(values).max(initial=0) < 2**53 and all_whole(values):
        return pl.Series(values.astype(np.int64)).cast(pl.String)
    if digits is not None:
        with np.errstate(all="ignore"):
            kept = np.maximum(digits - 1 - np.floor(np.log10(np.abs(values))), decimals)
            scale = _POWERS.take(np.fmin(kept, len(_POWERS) - 1).astype(np.intp))
            values = np.where(np.abs(values) < 2**46, np.rint(values * scale) / scale, values)
    words = pl.Series(values + 0.0).cast(pl.String)
    return words.str.strip_suffix(".0") if (values == np.floor(values)).any() else words


def rule_reasons(ruleset: RuleModel, X: TableLike) -> pl.Series:
    """Return, for each row, its rule's conditions and any amount that chose among decisions."""
    indices, cells = ruleset.rule_indices(X), _Cells(ruleset, X)
    policy = ruleset.policy
    amounts = policy.amounts(X) if policy.columns else np.empty((len(indices), 0))
    conditions, outcomes = _Phrases(len(indices)), _Phrases(len(indices))
    order = np.argsort(indices, kind="stable")
    met, starts = np.unique(indices[order], return_index=True)
    for index, rows in zip(met.tolist(), np.split(order, starts[1:]), strict=False):
        rule = ruleset.rules[index]
        conditions.add(rows, *cells.describe(rule, rows))
        if policy.columns:
            outcomes.add(rows, *_outcomes(rule, amounts[rows, 0]))
    if not policy.columns:
        return conditions.column()
    at = [f"{plain(name)} " + figures(x) for name, x in zip(policy.columns, amounts.T, strict=True)]
    parts = (conditions.column(), pl.concat_str(at, separator=" and "), outcomes.column())
    return pl.select(pl.format("{} At {}{}.", *parts)).to_series()


class _Phrases:
    """A column of text, held as its distinct phrases and each row's index among them."""

    def __init__(self, n_rows: int) -> None:
        self.phrases: list[str] = []
        self.which = np.zeros(n_rows, dtype=np.intp)

    def add(self, rows: Ints, phrases: list[str], which: Ints) -> None:
        self.which[rows] = len(self.phrases) + which
        self.phrases += phrases

    def column(self) -> pl.Series:
        return texts(self.phrases).gather(self.which)


class _Cells:
    """The state of each cell in the columns that the rules test."""

    def __init__(self, ruleset: RuleModel, X: TableLike) -> None:
        source, schema = Source(X), ruleset.schema
        where = dict(zip(schema.kinds, schema.locate(source, "the model"), strict=True))
        self.states: dict[str, Ints] = {}
        self.labels: dict[str, list[Label]] = {}
        # Whether each state is one that the words of a condition leave out.
        self.unusual: dict[str, Ints] = {}
        for feature in ruleset.tested:
            column, name = source.column(where[feature.name]), feature.name
            seen = feature.encode(column)
            if feature.kind == "category":
                self.labels[name], codes = column.coded()
                self.states[name] = codes.astype(np.int32) + _FIRST_LABEL
                self.unusual[name] = np.zeros(len(self.labels[name]) + _FIRST_LABEL, np.int32)
                self.unusual[name][_MISSING] = 1
                self.unusual[name][self.states[name][seen == OTHER]] = 1
            else:
                self.states[name] = np.isnan(seen).view(np.int8)

    def describe(self, rule: Rule, rows: Ints) -> tuple[list[str], Ints]:
        """Return a rule's distinct wordings, and which of them each of its `rows` has."""
        if not rule.conditions:
            return ["The model has one rule, for every row."], np.zeros(len(rows), dtype=np.intp)
        usual = [str(replace(condition, missing=False)) for condition in rule.conditions]
        states = np.empty((len(rows), len(usual)), dtype=np.int32)
        for at, condition in enumerate(rule.conditions):
            own = self.states[condition.column][rows]
            short = condition.column in self.labels and len(usual[at]) <= _LONGEST
            states[:, at] = own * self.unusual[condition.column][own] if short else own
        cases, which = _distinct_rows(states)
        columns = []
        for condition, words, column in zip(rule.conditions, usual, cases.T.tolist(), strict=True):
            said = {state: printable(self._say(condition, words, state)) for state in set(column)}
            columns.append([said[state] for state in column])
        joined = map(" and ".join, zip(*columns, strict=True))
        return [f"Rule {rule.number}: {words}." for words in joined], which

    def _say(self, condition: Condition, usual: str, state: int) -> str:
        if state == _FITS:
            return usual
        feature, name, count = condition.feature, plain(condition.column), len(condition.categories)
        if len(usual) > _LONGEST and feature.kind == "category":
            usual = f"{count} of its {len(feature.categories)} categories"
        has_company = count > 0 if feature.kind == "category" else condition.low < condition.high
        company = f"goes with {usual}" if has_company else ""
        if state == _MISSING:
            return f"{name} is missing" + f" ({company})" * has_company
        label = self.labels[feature.name][state - _FIRST_LABEL]
        if not self.unusual[feature.name][state]:
            return f"{name} is {plain(label)} (one of {usual})"
        if feature.pooled:
            return f"{name} is rare or new" + f" ({company})" * has_company
        return f"{name} is {quote(label)} (new{f', so it {company}' * has_company})"


def _distinct_rows(states: Ints) -> tuple[Ints, Ints]:
    """Return the distinct rows, the first all 0, and each row's index among them."""
    odd = np.flatnonzero(states.any(axis=1))
    # As bytes, rows sort many times faster than they do along an axis.
    keys = states[odd].view(f"V{states.shape[1] * states.itemsize}").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    which = np.zeros(len(states), dtype=np.intp)
    which[odd] = inverse + 1
    return np.vstack([np.zeros_like(states[:1]), states[odd[first]]]), which


def _outcomes(rule: Rule, amounts: Floats) -> tuple[list[str], Ints]:
    """Return the ways in which a rule goes on from "At amount 5", and which each row takes."""
    decision, first = rule.decision, np.zeros(len(amounts), dtype=np.intp)
    if not isinstance(decision, Choice):
        return [f", as at any other, the rule gives {plain(decision)}"], first
    if not decision.cutoffs:
        among = ", ".join(map(plain, decision.decisions))
        return [f", the rule gives the {rule.wording.best} of {among}"], first
    cutoffs = decision.cutoffs[:-1]
    rounded = [format_number(cutoff, 6).replace(",", "") for cutoff in cutoffs]
    phrases = []
    for shown in (rounded, [repr(cutoff) for cutoff in cutoffs]):
        for at, label in enumerate(decision.decisions):
            sides = [f"above the cut-off {shown[at - 1]}"] if at else []
            if decision.cutoffs[at] < math.inf:
                sides.append(f"not above {'the cut-off ' * (not at)}{shown[at]}")
            phrases.append(f", {' and '.join(sides)}, the rule gives {plain(label)}")
    piece = np.searchsorted(cutoffs, amounts)
    # A row that rounding would put on the wrong side of a cut-off sees it in full.
    misleads = piece != np.searchsorted([*map(float, rounded)], amounts)
    return phrases, piece + misleads * len(decision.decisions)
