"""A summary's periods and groups, in words and as plain text."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from costhull._errors import quote
from costhull._types import Label
from costhull.data.rows import USUAL_PERIODS
from costhull.evaluation._segment import Ratio
from costhull.output import WIDTH, amounts_like, grid, label_text, paragraph, percent, span

if TYPE_CHECKING:
    from costhull.evaluation._summary import Summary

_MOST_COLUMNS, _MOST_GAPS = 4, 3
# A period is named if it gave this share of the whole gain, and twice its share of the rows.
_MOST_OF = 0.5

_UNBOUNDED = 1000

_Column = list[list[str]]


def periods_text(summary: Summary) -> str:
    """Tabulate the periods; of many, the latest."""
    if not summary.periods:
        return ""
    say, write = summary.costs.wording, amounts_like(summary.mean_cost_interval)
    shown = summary.periods[-USUAL_PERIODS:]
    rows = [["", "rows", say.noun, say("saved", "added"), ""]]
    for x in shown:
        rows.append([label_text(x.name), f"{x.n_rows:,}", write(say.amount(x.mean_cost))])
        rows[-1] += [write(x.saved), span(x.saved_interval, write)]
    columns, bounded = [], set()
    for at, whole in enumerate(summary.constraints):
        checks = [period.constraints[at] for period in shown]
        cells = [[x.constraint.show(x.share), "missed" * x.missed] for x in checks]
        columns.append([[label_text(whole.constraint.name), ""], *cells])
        bounded.add(whole.constraint.name)
    shares = summary.decision_shares
    # Of two decisions, one's share says all.
    for label in _largest(shares) if len(shares) > 2 else [min(shares, key=shares.__getitem__)]:
        if f"share({label})" not in bounded:
            cells = [[percent(period.decision_shares[label], 1)] for period in shown]
            columns.append([[f"-> {label_text(label)}"], *cells])
    heading = "By period"
    if len(shown) < len(summary.periods):
        heading = f"The last {len(shown)} of {len(summary.periods):,} periods"
    heading += f", with what is {say('saved against', 'added to')} the first baseline below"
    note = paragraph(periods_note(summary), "  ")
    return "\n".join(filter(None, [heading, _side_by_side(rows, columns, wrap=False), note]))


def periods_note(summary: Summary) -> str:
    """Name a period that gave most of what was earned or saved."""
    periods, say, earns = summary.periods, summary.costs.wording, summary.mean_cost < 0
    gains = [x.share * (-x.mean_cost if earns else x.saved) for x in periods]
    top = max(range(len(gains)), key=gains.__getitem__)
    if (total := sum(gains)) <= 0 or gains[top] / total < max(_MOST_OF, 2 * periods[top].share):
        return ""
    part = "all" if gains[top] >= total else percent(gains[top] / total)
    what = say("earnings", "profit") if earns else say("saving", "added profit")
    return (
        f"One period, {periods[top].name}, gave {part} of the {what}, with "
        f"{percent(periods[top].share)} of the rows."
    )


def groups_text(summary: Summary) -> str:
    """Tabulate the groups: their cost, then their decisions and errors, each with its ratio."""
    if not (groups := summary.groups):
        return ""
    say, write = summary.costs.wording, amounts_like(summary.mean_cost_interval)
    rows = [["", "rows", say.noun]]
    rows += [[label_text(x.name), f"{x.n_rows:,}", write(say.amount(x.mean_cost))] for x in groups]

    def column(head: str, figures: Sequence[str], ratios: Sequence[Ratio | None]) -> _Column:
        return [[head, ""], *([x, _times(ratio)] for x, ratio in zip(figures, ratios, strict=True))]

    decisions = [
        column(
            f"-> {label_text(label)}",
            [percent(x.decision_shares[label], 1) for x in groups],
            [x.decision_ratios[label] for x in groups],
        )
        for label in _largest(summary.decision_shares)
    ]
    errors = [
        column(
            f"errors on {label_text(label)}",
            [percent(x.error_rates.get(label, math.nan), 1) for x in groups],
            [x.error_ratios.get(label) for x in groups],
        )
        for label in _largest({x.label: x.cost_share for x in summary.class_results}, 2)
    ]
    note = "A ratio (x) is to the group with the highest share, or the fewest errors."
    table = _side_by_side(rows, decisions + errors, wrap=True)
    return f"By {quote(summary.by)}\n{table}\n{paragraph(note, '  ')}"


def gaps(summary: Summary, cite: Callable[[object], str] = quote) -> list[str]:
    """Word the widest gaps between groups that are more than chance."""
    found = []
    for label in summary.costs.decisions:
        group = min(summary.groups, key=lambda x: x.decision_ratios[label].interval[1])
        if (ratio := group.decision_ratios[label]).interval[1] < 1:
            text = (
                f"{cite(group.name)} gets {cite(label)} {_number(ratio.ratio)} times as often as "
            )
            found.append((ratio.interval[1], f"{text}{cite(ratio.to)}."))
    for label in summary.costs.classes:
        ratios = [
            (x.error_ratios[label], x.name) for x in summary.groups if label in x.error_ratios
        ]
        for ratio, name in sorted(ratios, key=lambda pair: -pair[0].interval[0])[:1]:
            if ratio.interval[0] > 1:
                more = "more often than"
                if math.isfinite(ratio.ratio):
                    more = f"{_number(ratio.ratio)} times as often as"
                text = f"Rows of the class {cite(label)} are decided wrongly in {cite(name)} {more}"
                found.append((1 / ratio.interval[0], f"{text} in {cite(ratio.to)}."))
    return [text for _, text in sorted(found)[:_MOST_GAPS]]


def _number(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 10 else f"{ratio:,.0f}"


def ratio_text(ratio: Ratio | None) -> tuple[str, str]:
    """Write a ratio and its interval; nothing for the best-treated group itself."""
    if ratio is None or ratio.interval == (1, 1) or math.isnan(ratio.ratio):
        return "", ""
    low, high = ratio.interval
    if high > _UNBOUNDED:
        within = f"(at least {_number(low)})" if round(low, 2) else "(too few to tell)"
        return ("", within) if math.isinf(ratio.ratio) else (_number(ratio.ratio), within)
    return _number(ratio.ratio), span(ratio.interval, _number)


def _times(ratio: Ratio | None) -> str:
    value, interval = ratio_text(ratio)
    return f"{value}x {interval}" if value else interval


def _largest(shares: dict[Label, float], most: int = _MOST_COLUMNS) -> list[Label]:
    """Keep a few labels, in their own order."""
    kept = sorted(shares, key=lambda label: -shares[label])[:most]
    return [label for label in shares if label in kept]


def _side_by_side(first: _Column, columns: Sequence[_Column], wrap: bool) -> str:
    """Add the columns that fit beside the `first`. To `wrap` puts the rest beside its names."""

    def width(rows: _Column) -> int:
        return sum(2 + max(map(len, cells)) for cells in zip(*rows, strict=True))

    tables = [first]
    for at, column in enumerate(columns):
        if at and width(tables[-1]) + width(column) > WIDTH:
            if not wrap:
                break
            tables.append([row[:1] for row in first])
        tables[-1] = [row + cells for row, cells in zip(tables[-1], column, strict=True)]
    return "\n".join(grid(x, [at for at, head in enumerate(x[0]) if not head]) for x in tables)
