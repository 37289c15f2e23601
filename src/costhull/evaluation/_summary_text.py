"""A summary in words: as plain text, and as the opening of its page."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from costhull._errors import Notice, listing, quote
from costhull.costs import Wording, format_number
from costhull.evaluation._budget_text import capacity_text, lasting_capacity
from costhull.evaluation._segments_text import groups_text, periods_text
from costhull.evaluation._showing import notebook_html
from costhull.evaluation._sizes import sizes_text
from costhull.explanations import costs_text
from costhull.model import MEMBERS, rules_caveat
from costhull.output import (
    WIDTH,
    amounts_like,
    grid,
    label_text,
    paragraph,
    percent,
    plural,
    printable,
    quoted,
    share_cells,
    span,
)
from costhull.tree import Rule

if TYPE_CHECKING:
    from costhull.evaluation._summary import Baseline, Summary

_MOST_RULES, _NOTEBOOK_RULES = 30, 5
_MOST_CLASSES, _BRIEF_CLASSES = 30, 5
_MOST_NAMED = 6
# The share of the saving below which a further one is not worth a sentence.
_NEGLIGIBLE = 1e-3
_KINDS = {
    "number": ("number", "numbers"),
    "category": ("category", "categories"),
    "boolean": ("boolean", "booleans"),
    "date": ("date", "dates"),
    "datetime": ("time", "times"),
}
_MORE = "Its `rules` has them all; min_saving=0.003 or max_rules keeps fewer."


def summary_text(
    summary: Summary,
    *,
    most_rules: int = _MOST_RULES,
    more: str = _MORE,
    nested: bool = False,
    blend: str = "CostBlendClassifier",
    details: bool = True,
) -> str:
    """Show at most this many rules, and end with the verdict, as that stays on the screen.

    Without `details`, all but the rules fits about a screen. Whatever could change the reader's
    mind stays, and so does whatever was asked for: constraints, budgets, groups and periods.
    """
    sections = [
        costs_text(summary.costs) if details else _dearest(summary),
        _rules(summary, most_rules, more, nested),
        paragraph(_members(summary)) if details else "",
        _classes(summary, details),
        _constraints(summary, details),
        capacity_text(summary),
        groups_text(summary),
        periods_text(summary),
        _cost_table(summary, details),
        paragraph(sizes_text(summary, blend)),
        paragraph(" ".join([_verdict(summary), *_caveats(summary, quote)])),
        paragraph(_leak(summary)),
    ]
    return "\n\n".join(filter(None, sections))


def table_text(name: str, target: str, summary: Summary, kinds: Mapping[str, str] | None) -> str:
    """Say what was read: the rows, the classes, and the columns that a model learnt from."""
    cases = sum(summary.classes.values())
    text = f"Read {plural(summary.n_rows, 'row')}"
    text += f" ({plural(cases, 'case')})" if cases != summary.n_rows else ""
    classes = plural(len(summary.classes), "class", "classes")
    text += f" from {name}. The target {quote(target)} has {classes}"
    if len(summary.classes) <= _MOST_NAMED:
        text += ": " + ", ".join(f"{n:,} {quote(x)}" for x, n in summary.classes.items())
    if kinds is None:
        return paragraph(text + ".")
    counts = Counter(kinds.values())
    used = [plural(counts[kind], *nouns) for kind, nouns in _KINDS.items() if counts[kind]]
    columns = f"Columns learnt from: {', '.join(used) or 'none'}."
    if ignored := [column for column, kind in kinds.items() if kind == "ignored"]:
        columns += f" Left out: {listing(ignored)}."
    return paragraph(text + ".") + "\n" + paragraph(columns)


def _dearest(summary: Summary) -> str:
    """Say the one cell that shows whether the matrix was read the right way round."""
    say = summary.costs.wording
    dearest = paragraph(f"{say('Dearest', 'Worst')}: {summary.costs.dearest()}.")
    return f"{dearest}\n--details shows all the {say.cells}, and more figures."


def _members(summary: Summary) -> str:
    """Say which members a blend kept."""
    if (members := summary.members) is None:
        return ""
    kept = ", ".join(f"{name} {share:.0%}" for name, share in members.items())
    dropped = " and ".join(name for name in MEMBERS if name not in members)
    return f"The blend's members: {kept}." + f" Dropped, as no help: {dropped}." * bool(dropped)


def _subject(summary: Summary) -> str:
    return "model" if summary.n_rules is None else "tree"


def _rules(summary: Summary, most: int, more: str, nested: bool) -> str:
    if most == 0 or (rules := summary.rules) is None:
        return ""
    text = rules.as_tree() if nested else rules.as_list(most, WIDTH - 2)
    lines = [f"  {printable(line)}" for line in text.split("\n")]
    cut = any(line.startswith("  Not shown") for line in lines)
    lines += [f"  {more}"] * cut
    if summary.method != "test" and _is_weighted(summary):
        lines.append("  A rule's rows are counted by their weights.")
    if summary.capacity:
        lines.append(paragraph(rules_caveat(*lasting_capacity(summary)), "  "))
    return "\n".join([plural(len(rules), "rule"), *lines])


def _is_weighted(summary: Summary) -> bool:
    """Tell whether some class's weight differs from its number of rows."""
    confusion = summary.confusion.to_dict()
    return any(abs(sum(confusion[x.label].values()) - x.rows) >= 0.5 for x in summary.class_results)


def _classes(summary: Summary, details: bool) -> str:
    decisions, confusion = summary.costs.decisions, summary.confusion.to_dict()
    shown = decisions if sum(len(label_text(x)) + 5 for x in decisions) <= WIDTH * 0.6 else ()
    results = list(summary.class_results)
    heading, say = f"Classes, on {_measured(summary)}", summary.costs.wording
    if len(results) > (most := _MOST_CLASSES if details else _BRIEF_CLASSES):
        heading = f"The {most} {say('dearest', 'worst')} of {len(results):,} classes"
        heading += f", on {_measured(summary)}"
        results = sorted(results, key=lambda x: -x.cost_share)[:most]
    has_recall = any(result.recall is not None for result in results)
    rows = [["actual", "rows", "share", *(f"-> {label_text(x)}" for x in shown)]]
    rows[0] += ["recall", ""] * has_recall + [say("of the cost", "of the lost profit"), ""]
    for result in results:
        row = [label_text(result.label), f"{result.rows:,.0f}", percent(result.share, 1)]
        row += [f"{confusion[result.label][decision]:,.0f}" for decision in shown]
        if result.recall is not None and result.recall_interval is not None:
            row += share_cells(result.recall, result.recall_interval)
        elif has_recall:
            row += ["", ""]
        rows.append([*row, percent(result.cost_share), "few rows" if result.too_few else ""])
    if shown:
        row = ["all", f"{summary.confusion.total:,.0f}", ""]
        row += [percent(summary.decision_shares[decision], 1) for decision in shown]
        rows.append(row + [""] * (len(rows[0]) - len(row)))
    if not details:
        # The rows imply their own shares, and the column after the recall is its interval.
        dropped = [2] * (summary.priors is None) + [len(shown) + 4] * has_recall
        rows = [[x for at, x in enumerate(row) if at not in dropped] for row in rows]
    if weighted := bool(shown) and _is_weighted(summary):
        sums = [*(sum(confusion[x.label].values()) for x in results), summary.confusion.total]
        for row, cell in zip(rows, ["weighted", *(f"{x:,.0f}" for x in sums)], strict=True):
            row.insert(2, cell)
    left = [at for at, name in enumerate(rows[0]) if at == 0 or not name]
    assumed = "The figures assume the class shares of these rows." * details
    if summary.priors is not None:
        assumed = (
            f"The shares are the priors. Percentages and {say.noun}s assume them; counts do not."
        )
    notes = ["The decisions count rows by their weights, so they add up to 'weighted'."] * weighted
    return "\n  ".join([f"{heading}\n{grid(rows, left)}", *notes, *[assumed] * bool(assumed)])


def _measured(summary: Summary) -> str:
    if summary.method == "test":
        return "the test rows"
    how = {"folds": "", "groups": ", groups kept whole", "time": ", each later than its training"}
    return f"held-out rows ({plural(summary.n_folds or 0, 'fold')}{how[summary.method]})"


def _constraints(summary: Summary, details: bool) -> str:
    if not summary.constraints:
        return ""
    rows = [["", "measured", "", "", "price"]]
    for check in summary.constraints:
        interval = span(check.share_interval, check.constraint.show)
        name, price = printable(check.constraint), format_number(check.price, 3)
        rows.append([name, check.constraint.show(check.share), interval, check.verdict, price])
    save = summary.costs.wording("save", "add")
    unit = ", or one more unit of a total," * any(x.constraint.total for x in summary.constraints)
    note = f"A price is what one more case of leeway{unit} would {save}."
    if details and (
        summary.constraint_gap
        > _NEGLIGIBLE * abs(summary.baseline_cost - summary.mean_cost) + 1e-12
    ):
        gap = format_number(summary.constraint_gap, 2)
        note += f" Deciding some rows at random could {save} at most {gap} a row more."
    return f"Constraints\n{grid(rows, (0, 2, 3))}\n{paragraph(note, '  ')}"


def rival_name(baseline: Baseline, say: Wording, cite: Callable[[object], str] = quote) -> str:
    """Name a baseline, for the middle of a sentence."""
    if baseline.kind == "constant":
        return f"always deciding {cite(baseline.decision)}"
    if baseline.kind == "random":
        return "spending the same budget at random"
    return "the current policy" if baseline.kind == "current" else f"ignoring the {say.cells}"


def _limits(summary: Summary) -> str:
    kinds = ["a constraint"] * bool(summary.constraints) + ["the capacity"] * bool(summary.capacity)
    return " or ".join(kinds)


def _costing(cost: float, summary: Summary) -> str:
    return summary.costs.wording.outcome(cost, amounts_like(summary.mean_cost_interval))


def _margin(summary: Summary) -> str:
    """Say by how much the model is better or worse than its first baseline."""
    write, first = amounts_like(summary.mean_cost_interval), summary.baselines[0]
    # Beside a profit, a share would be read as a share of it, and not of what could be added.
    bare = math.isnan(first.savings) or summary.costs.benefits
    share = "" if bare else f" ({percent(abs(first.savings))})"
    return f"{write(abs(first.saved))}{share} {'better' if first.saved > 0 else 'worse'}"


def _cost_table(summary: Summary, details: bool) -> str:
    write, subject = amounts_like(summary.mean_cost_interval), _subject(summary)
    say = summary.costs.wording
    own = (
        write(say.amount(summary.mean_cost)),
        span(say.interval(summary.mean_cost_interval), write),
    )
    rows = [["", say.noun, "", say("saved", "added"), "", "share", ""], [f"This {subject}", *own]]
    rows[1] += [""] * 4
    for baseline in summary.baselines:
        name = rival_name(baseline, say).replace("always deciding", "always", 1)
        name = "same budget at random" if baseline.kind == "random" else name
        name = name[0].upper() + name[1:] + ("" if baseline.obeys_constraints else " *")
        row = [name, write(say.amount(baseline.mean_cost)), ""]
        row += [write(baseline.saved), span(baseline.saved_interval, write)]
        rows.append(row + share_cells(baseline.savings, baseline.savings_interval))
    heading = f"{say.noun.capitalize()} per row, and what the {subject} "
    heading += f"{say('saves against', 'adds to')} each, with 95% intervals"
    lines = [heading, grid(rows if details else [row[:5] for row in rows], (0, 2, 4, 6))]
    if not all(baseline.obeys_constraints for baseline in summary.baselines):
        lines.append(f"  * This breaks {_limits(summary)}.")
    first = summary.baselines[0]
    # The verdict has a share too, but not beside a profit.
    has_share = details or not summary.costs.benefits
    if has_share and abs(first.savings * first.mean_cost - first.saved) > 1e-6 * abs(first.saved):
        perfect = write(say.amount(first.mean_cost - first.saved / first.savings))
        whole = say("the avoidable cost", "the most that could be added")
        lines.append(f"  Shares are of {whole}: perfect decisions {say('cost', 'earn')} {perfect}.")
    return "\n".join(lines)


def _verdict(summary: Summary) -> str:
    first = summary.baselines[0]
    rival = rival_name(first, summary.costs.wording)
    text = f"The {_subject(summary)} {_costing(summary.mean_cost, summary)} a row"
    if first.saved == 0:
        return f"{text}, the same as {rival}."
    low, high = first.saved_interval
    doubt = " That difference could be chance." * (low <= 0 <= high)
    return f"{text}: {_margin(summary)} than {rival}.{doubt}"


def _caveats(summary: Summary, cite: Callable[[object], str]) -> list[str]:
    """Add to the verdict what would change a reader's mind, and the totals."""
    say, first, said = summary.costs.wording, summary.baselines[0], []
    single = next(x for x in summary.baselines if x.kind == "constant")
    if first.kind == "random" and single.obeys_constraints and single.saved < 0 <= first.saved:
        said.append(f"But {rival_name(single, say, cite)} is {say.better} still.")
    for check in summary.constraints:
        if check.missed_in:
            periods = plural(len(summary.periods), "period")
            name = cite(str(check.constraint))
            said.append(f"It broke {name} in {len(check.missed_in):,} of {periods}.")
    if (totals := summary.totals) is not None:
        write = _totals_like(totals["cost_interval"])
        low, high = (write(x) for x in say.interval(totals["cost_interval"]))
        said.append(
            f"On {plural(totals['volume'], 'row')}, expect a {say.noun} of "
            f"{write(say.amount(totals['cost']))} ({low} to {high}): {write(abs(totals['saved']))} "
            f"{'better' if first.saved >= 0 else 'worse'} than {rival_name(first, say, cite)}."
        )
    return said


def _totals_like(interval: tuple[float, float]) -> Callable[[float], str]:
    """Write as `amounts_like` does, but round large amounts to tens, hundreds and so on."""
    write, digits = amounts_like(interval), math.log10(max((interval[1] - interval[0]) / 2, 10))
    unit = 10 ** (math.floor(digits) - 1)
    if unit == 1:
        return write
    return lambda x: write(round(x / unit) * unit if unit < abs(x) / 10 else float(f"{x:.2g}"))


def _leak(summary: Summary) -> str:
    """Name any columns that give the class away, with the saving without them."""
    if (leak := summary.leak) is None:
        return ""
    one = len(leak.columns) == 1
    text = f"But {listing(leak.columns)} {'alone' if one else 'each'} all but gives the class away."
    them = "it" if one else "them"
    if leak.savings == leak.savings:
        amount, share = _costing(leak.mean_cost, summary), percent(abs(leak.savings))
        side = "better" if leak.savings >= 0 else "worse"
        text += f" Without {them}, the {_subject(summary)} {amount} a row"
        text += summary.costs.wording(f": {share} {side}.", ".")
    return (
        f"{text} Leave {them} out unless {'it is' if one else 'they are'} known before the outcome."
    )


def summary_opening(summary: Summary) -> list[str]:
    """Say what the decisions cost, what they save, and how sure that is, for a lay reader."""
    write, (first, *others) = amounts_like(summary.mean_cost_interval), summary.baselines
    subject = "this model" if summary.n_rules is None else f"these {summary.n_rules:,} rules"
    subject, say = "this one rule" if summary.n_rules == 1 else subject, summary.costs.wording
    rival = rival_name(first, say, quoted)
    verdict = f"Deciding by {subject} {_costing(summary.mean_cost, summary)} a row"
    if first.saved == 0:
        verdict += f", the same as {rival}."
    else:
        theirs = _costing(first.mean_cost, summary)
        verdict += f". That is {_margin(summary)} than {rival}, which {theirs}."
    for other in others:
        name = rival_name(other, say, quoted)
        name += ", and taking the likeliest class," * (other.kind == "likeliest")
        verdict += f" {name[0].upper()}{name[1:]} {_costing(other.mean_cost, summary)}"
        verdict += "." if other.obeys_constraints else f", but breaks {_limits(summary)}."

    (low, high), rows = summary.mean_cost_interval, plural(round(summary.confusion.total), "row")
    expected = f"a {say('cost', 'loss')} of {write(low)} to {write(high)}"
    if high < 0:
        expected = f"{say('earnings', 'a profit')} of {write(-high)} to {write(-low)}"
    elif low < 0:
        expected = f"between a {say('cost', 'loss')} of {write(high)} and "
        expected += f"{say('earnings', 'a profit')} of {write(-low)}"
    doubt = (
        f"This was measured on {rows} that the model had not seen. On more like them, expect "
        f"{expected} a row"
    )
    low, high = first.saved_interval
    if low > 0:
        doubt += say(
            f", and a saving of at least {write(low)}.",
            f", and at least {write(low)} more than {rival}.",
        )
    elif high < 0:
        doubt += f". It is clearly worse than {rival}."
    else:
        doubt += "." + f" The difference from {rival} could be chance." * (first.saved != 0)
    if any(Notice(warning).code == "same_rows" for warning in summary.warnings):
        doubt = (
            f"This was measured on {rows} that seem to be those that the model learnt from. If "
            "so, it will do worse on new rows."
        )
    caveats = " ".join(_caveats(summary, quoted))
    return [text for text in (verdict, caveats, _leak(summary), doubt, _members(summary)) if text]


def largest_rules(summary: Summary) -> list[Rule]:
    """List the rules from the largest. Those of a few rows come last, in their own order."""
    return sorted(summary.rules or (), key=lambda rule: 1 if rule.few else -rule.rows)


def summary_html(summary: Summary) -> str:
    """Show the opening and the largest rules, for a notebook."""
    rules = largest_rules(summary)
    shown, total = rules[:_NOTEBOOK_RULES], sum(rule.rows for rule in rules)
    rows = [[x.when, x.decision, x.size if x.few else percent(x.rows / total, 1)] for x in shown]
    table: list[Sequence[object]] = [["When", "Decide", "Rows"], *rows]
    more = len(rules) - len(shown)
    return notebook_html(summary_opening(summary), summary.warnings, table, more, summary.costs)
