"""The rules as a table, in CSV or Markdown."""

import re

import polars as pl

from costhull.costs import format_number
from costhull.exports._exact import decision_parts, digits
from costhull.model import RuleModel
from costhull.output import csv_rows, printable
from costhull.tree import Choice, Rule, plain

# Whatever could start emphasis, a link, a tag, an entity, mathematics or another cell.
_MARKUP = re.compile(
    r"[\\`\[\]|&~$@]|\*(?! )|(?<! )\*|<(?!=? )|:(?=//)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])", re.I
)
_NAMED = {"<": "&lt;", "&": "&amp;"}
_FOOTNOTE = (
    "Every row meets exactly one rule. A missing value, or a category that training did not show, "
    "meets a condition only if its column is listed as allowed."
)


def to_csv(ruleset: RuleModel) -> str:
    """Return a row for each rule, with figures at full precision."""
    classes, gains = ruleset.policy.classes, ruleset.policy.costs.benefits
    header = ["rule", "when", "missing_allowed", "new_allowed", "decision", "rows", "expected_cost"]
    rows: list[list[object]] = [[*header, *(f"{kind}_{x}" for kind in "pn" for x in classes)]]
    rows[0] += ["expected_profit"] * gains
    for rule in ruleset.rules:
        chosen = isinstance(rule.decision, Choice)
        decision = ", ".join(decision_parts(rule)) if chosen else rule.decision
        figures = [rule.rows, rule.expected_cost, *rule.proba.values(), *rule.counts.values()]
        figures += [None if rule.expected_cost is None else 0.0 - rule.expected_cost] * gains
        numbers = [None if x is None or rule.few else digits(x) for x in figures]
        rows.append([rule.number, rule.when, *(x or None for x in _allowed(rule)), decision])
        rows[-1] += numbers
    cells = [[None if cell is None else _encodable(cell) for cell in row] for row in rows]
    schema = {f"c{at}": pl.String for at in range(len(rows[0]))}
    return csv_rows(pl.DataFrame(cells, schema, orient="row")).decode()


def to_markdown(ruleset: RuleModel) -> str:
    """Return a pipe table, without the columns that no rule has anything for."""
    rules, say = ruleset.rules, ruleset.policy.costs.wording
    missing, new = zip(*map(_allowed, rules), strict=True)
    words = {
        "When": [rule.when for rule in rules],
        "Missing allowed": [*missing],
        "New allowed": [*new],
        "Decision": [", ".join(decision_parts(rule)) for rule in rules],
    }
    costs = [None if rule.few else rule.expected_cost for rule in rules]
    columns = {
        "Rule": [str(rule.number) for rule in rules],
        **words,
        "Rows": [rule.size.rpartition(" ")[0] for rule in rules],
        f"Expected {say.noun}": [
            "" if x is None else format_number(say.amount(x), 3) for x in costs
        ],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    rows = [[*columns], ["---" if title in words else "---:" for title in columns]]
    rows += [[*map(_escaped, row)] for row in zip(*columns.values(), strict=True)]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"{table}\n{_FOOTNOTE}\n" if len(rules) > 1 else table


def _allowed(rule: Rule) -> tuple[str, str]:
    """List the tested columns in which a missing value passes, and those where a new one does."""
    missing = [x.column for x in rule.conditions if x.missing]
    new = [x.column for x in rule.conditions if x.other and x.feature.kind == "category"]
    return ", ".join(map(plain, missing)), ", ".join(map(plain, new))


def _encodable(cell: object) -> str:
    return str(cell).encode(errors="backslashreplace").decode()


def _escaped(text: str) -> str:
    # Renderers differ in what a backslash escapes, but all of them read character references.
    return _MARKUP.sub(lambda found: _NAMED.get(found[0], f"&#{ord(found[0])};"), printable(text))
