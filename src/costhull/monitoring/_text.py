"""A checkup in words and tables, which the terminal and the page both show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from costhull.monitoring._limits import Limit
from costhull.monitoring._shifts import Shift
from costhull.output import amounts_like, grid, label_text, paragraph, percent, plural, span

if TYPE_CHECKING:
    from costhull.monitoring._result import Checkup, Portion

_PROMISES = {
    "folds": "in cross-validation",
    "groups": "in cross-validation by group",
    "time": "in the backtest",
    "test": "on test rows",
    "held_out": "on rows held out at the fit",
    "estimate": "estimated at the fit, not measured",
}
_MOST_CLASSES, _MOST_DECISIONS = 6, 4
_FEW = "few"


@dataclass(frozen=True)
class Section:
    """A heading, sentences, and a table whose first row is its head.

    The table's columns are to the right but for those in `left`. `notes` go with its rows.
    """

    key: str
    heading: str
    text: str
    table: list[list[str]] = field(default_factory=list)
    left: tuple[int, ...] = (0,)
    notes: Sequence[str] = ()


def writer(checkup: Checkup) -> Callable[[float], str]:
    """Return a way to write amounts, as exactly as the cost is known."""
    return amounts_like(_precision(checkup))


def _precision(c: Checkup) -> tuple[float, float]:
    return c.mean_cost_interval or (0.0, max(abs(c.promised_cost or 0), abs(c.expected_cost)) / 2)


def opening(checkup: Checkup) -> list[str]:
    """Return the verdict, its reasons, and what acting on it would bring."""
    c, say, write = checkup, checkup.costs.wording, writer(checkup)
    said, verb = [f"Verdict: {c.verdict}.", " ".join(c.reasons)], say("save", "add")
    gain = None
    if c.saving is not None and c.saving_interval is not None:
        gain = f"{write(c.saving)} a row {span(c.saving_interval, write)}"
    if c.verdict == "adjust":
        sure = c.saving_interval is not None and c.saving_interval[0] > 0
        if gain and sure:
            said.append(f"No new fit is needed, and adjusting would {verb} {gain}.")
        elif c.saving_interval is not None and c.saving_interval[1] < 0 and c.constraints:
            said.append(f"No new fit is needed. Keeping to the constraints would {verb} {gain}.")
        elif c.capacity or not gain:
            said.append("No new fit is needed.")
        else:
            said.append(
                f"No new fit is needed. Adjusting puts the probabilities and the promise right, "
                f"though it would {verb} little: {gain}."
            )
    elif c.verdict == "refit":
        parts = []
        if gain and (c.saving or 0) > 0:
            parts.append(f"A quick refit on these rows alone would {verb} {gain} beyond adjusting.")
        elif gain:
            parts.append(
                f"A quick refit on these rows alone would {verb} nothing yet: {gain}. It needs "
                "more recent rows, or other columns."
            )
        if c.excess_cost is not None and (c.saving or 0) <= 0:
            parts.append(
                f"A model as good as this one was would {verb} up to {write(c.excess_cost)} a row."
            )
        said += [" ".join(parts)] if parts else []
    return said


def sections(checkup: Checkup, most: int) -> list[Section]:
    """Return the evidence, with at most `most` columns, rules and decisions."""
    found = (_cost(checkup), _periods(checkup), _columns(checkup, most), *_parts(checkup, most))
    return [section for section in found if section is not None]


def checkup_text(checkup: Checkup, most: int = 8) -> str:
    """Return all for a terminal, with the verdict last."""
    c, blocks = checkup, []
    known = (
        "none" if not c.n_outcomes else "all" if c.n_outcomes == c.n_rows else f"{c.n_outcomes:,}"
    )
    blocks.append(f"{plural(c.n_rows, 'row')}, {known} with an outcome.")
    for section in sections(c, most):
        lines = grid(section.table[not any(section.table[0]) :], section.left).split("\n")
        for at, note in reversed([*enumerate(section.notes)]):
            lines.insert(at + 2, paragraph(note, " " * 6))
        head = paragraph(f"{section.heading}. {section.text}".strip())
        blocks.append("\n".join([head, *lines]))
    blocks += ["\n".join(paragraph(f"Note: {x}") for x in c.lacks)] if c.lacks else []
    verdict, reasons, *rest = opening(c)
    ending = [paragraph(x) for x in (f"{verdict} {reasons}", *rest)]
    return "\n\n".join([*blocks, "\n".join([*ending, *([f"  {c.command}"] if c.command else [])])])


def _cost(c: Checkup) -> Section:
    say, write, table = c.costs.wording, writer(c), []
    if c.promised_cost is not None:
        table.append(["Promised", write(say.amount(c.promised_cost)), _PROMISES[str(c.promise)]])
    table.append(
        [
            "Expected",
            write(say.amount(c.expected_cost)),
            "of these rows, by the model's probabilities",
        ]
    )
    if c.mean_cost is not None and c.mean_cost_interval is not None:
        table.append(
            [
                "Realised",
                write(say.amount(c.mean_cost)),
                span(say.interval(c.mean_cost_interval), write),
            ]
        )
    said = []
    if c.class_shares is not None:
        assumed = c.assumed_shares or {}
        moved = sorted(c.class_shares.items(), key=lambda x: -abs(x[1] - assumed.get(x[0], 0)))
        moved = [min(moved, key=lambda x: x[1])] if len(moved) == 2 else moved[:_MOST_CLASSES]
        for label, share in moved:
            was = f"the model assumes {percent(assumed[label], 1)}" if assumed else ""
            said.append([f"Share of {label_text(label)}", percent(share, 1), was])
    if (ranking := c.ranking) is not None:
        due = "" if ranking.promised is None else f"{ranking.promised:.2f} promised, "
        limits = span(ranking.interval, "{:.2f}".format)
        said.append(
            [
                "Ranking (AUC)",
                f"{ranking.auc:.2f}",
                f"{limits}; {due}{ranking.expected:.2f} expected; 0.5 is chance",
            ]
        )
    for curve in c.calibration:
        given = percent(float(curve.shares @ curve.predicted), 1)
        words = f"points off on average; the mean chance of {label_text(curve.label)} was {given}"
        said.append(["Calibration", f"{100 * curve.gap:.1f}", words])
    said += [[str(x.constraint), _figure(x), _state(c, at)] for at, x in enumerate(c.constraints)]
    head = ["", "", ""]
    return Section("cost", f"{say.noun.capitalize()} per row", "", [head, *table, *said], (0, 2))


def _figure(limit: Limit) -> str:
    return "" if limit.share is None else limit.constraint.show(limit.share)


def _state(c: Checkup, at: int) -> str:
    limit, n_broken = c.constraints[at], sum(x.constraints[at].broken for x in c.periods)
    if n_broken:
        return f"broken in {n_broken:,} of {plural(len(c.periods), 'period')}"
    if limit.share is None:
        return "too few rows with an outcome count towards it"
    if limit.broken:
        return "broken"
    return (
        "held" if limit.constraint.holds(limit.share) else "missed, but narrowly or within chance"
    )


def _periods(c: Checkup) -> Section | None:
    if not c.periods:
        return None
    say, write = c.costs.wording, writer(c)
    shown = sorted(c.decision_shares, key=lambda x: -c.decision_shares[x])
    shown = shown[1:] if len(shown) == 2 else shown[:_MOST_DECISIONS]
    table = [
        ["Period", "Rows", "Outcomes", "Expected", "Realised", *map(label_text, shown), "PSI", ""]
    ]
    for x in c.periods:
        cost = "" if x.mean_cost is None else write(say.amount(x.mean_cost))
        shares = [percent(x.decision_shares[label], 1) for label in shown]
        broken = ", ".join(limit.constraint.name for limit in x.constraints if limit.broken)
        table.append(
            [
                x.period,
                f"{x.n_rows:,}",
                f"{x.n_outcomes:,}",
                write(say.amount(x.expected_cost)),
                cost,
                *shares,
                "" if x.psi is None else f"{x.psi:.2f}",
                f"breaks {broken}" if broken else "",
            ]
        )
    text = f"The {say.noun} per row, the decisions' shares, and their PSI."
    return _section("periods", "By period", text, table, (0, len(table[0]) - 1))


def _columns(c: Checkup, most: int) -> Section | None:
    if not c.columns:
        return None
    say = c.costs.wording
    # A large shift is worth a line even where it costs nothing.
    shown = [x for at, x in enumerate(c.columns) if at < most or x.size == "large"][: 2 * most]
    table = [["Column", "PSI", "Shift", f"Effect on {say.noun}", "Moved most", "Was", "Now"]]
    for x in shown:
        effect = _signed(c, x.effect) if x.used else "not used"
        moved = [label_text(x.values), percent(x.was), _FEW if x.now is None else percent(x.now)]
        table.append([label_text(x.column), f"{x.psi:.2f}", x.size, effect, *moved])
    text = f"Those whose shift moves the expected {say.noun} most come first."
    return Section("columns", "Columns", text + _more(c.columns, shown), table, (0, 2, 4))


def _parts(c: Checkup, most: int) -> list[Section | None]:
    say, write = c.costs.wording, writer(c)

    def section(
        key: str, head: str, parts: Sequence[Portion], shift: Shift | None, source: str
    ) -> Section | None:
        shown = parts[:most]
        table = [[head, "Decides", "Was", "Now", "Effect", "Promised", "Realised", ""]]
        for x in shown:
            costs, ends = (x.promised_cost, x.mean_cost), x.mean_cost_interval or (0.0, 0.0)
            table.append(
                [
                    label_text(x.name),
                    label_text(x.decision) if x.decision else "",
                    "" if x.was is None else percent(x.was, 1),
                    _FEW if x.share is None else percent(x.share, 1),
                    "" if x.effect is None else _signed(c, x.effect),
                    *("" if cost is None else write(say.amount(cost)) for cost in costs),
                    span(say.interval(ends), write) if write(ends[0]) != write(ends[1]) else "",
                ]
            )
        text = "" if shift is None else f"Their shift is {shift.size}: PSI {shift.psi:.2f}."
        if any(x.was is not None for x in shown):
            text = f"{text} 'Was' is the share {source}.".lstrip()
        notes = [x.when if x.when == "always" else f"if {x.when}" for x in shown if x.when]
        found = _section(key, f"{head}s", text + _more(parts, shown), table, (0, 1, 7), notes)
        return found if parts else None

    return [
        section("rules", "Rule", c.rules, c.rule_shift, "of the training rows"),
        section(
            "decisions",
            "Decision",
            c.decisions,
            c.decision_shift,
            _PROMISES.get(str(c.promise), ""),
        ),
    ]


def _section(
    key: str,
    heading: str,
    text: str,
    table: list[list[str]],
    left: tuple[int, ...],
    notes: Sequence[str] = (),
) -> Section:
    """Leave out the table's empty columns."""
    kept = [at for at in range(len(table[0])) if any(row[at] for row in table[1:])]
    table = [[row[at] for at in kept] for row in table]
    return Section(
        key, heading, text, table, tuple(kept.index(x) for x in left if x in kept), notes
    )


def _signed(c: Checkup, effect: float) -> str:
    """Write a change, with its sign, as exactly as the cost is known."""
    low, high = _precision(c)
    decimals = len(writer(c)(high - low).partition(".")[2])
    amount = round(c.costs.wording.amount(effect), decimals)
    return f"{amount:+,.{decimals}f}" if amount else "0"


def _more(parts: Sequence[object], shown: Sequence[object]) -> str:
    left = len(parts) - len(shown)
    return f" {plural(left, 'more is', 'more are')} not shown." if left else ""
