"""What a summary means, for a reader who knows the business and not the statistics."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from costhull.costs import format_number
from costhull.evaluation import Baseline, Summary
from costhull.evaluation.diagnostics import ColumnWorth, SizeCurve
from costhull.output import amounts_like, percent, plural
from costhull.report._html._render import quoted
from costhull.report._summary_text import leak_sentence

_KEPT_SAVING = 0.95


def rival(baseline: Baseline) -> str:
    """Name another way to decide."""
    if baseline.kind == "constant":
        return f"always deciding {quoted(baseline.decision)}"
    return "the current policy" if baseline.kind == "current" else "ignoring the costs"


def opening(summary: Summary) -> list[str]:
    """Say what the decisions cost, what they save, and how sure that is."""
    write, (first, *others) = amounts_like(summary.mean_cost_interval), summary.baselines

    def costing(cost: float) -> str:
        return f"earns {write(-cost)}" if cost < 0 else f"costs {write(cost)}"

    subject = "this model" if summary.n_rules is None else f"these {summary.n_rules:,} rules"
    subject = "this one rule" if summary.n_rules == 1 else subject
    verdict = f"Deciding by {subject} {costing(summary.mean_cost)} a row"
    if first.saved == 0:
        verdict += f", the same as {rival(first)}."
    else:
        share = "" if math.isnan(first.savings) else f" ({percent(abs(first.savings))})"
        side = "better" if first.saved > 0 else "worse"
        verdict += (
            f". That is {write(abs(first.saved))}{share} {side} than {rival(first)}, which "
            f"{costing(first.mean_cost)}."
        )
    for other in others:
        name = rival(other) + ", and taking the likeliest class," * (other.kind == "likeliest")
        verdict += f" {name[0].upper()}{name[1:]} {costing(other.mean_cost)}"
        verdict += "." if other.obeys_constraints else ", but breaks a constraint."

    (low, high), rows = summary.mean_cost_interval, plural(round(summary.confusion.total), "row")
    expected = f"a cost of {write(low)} to {write(high)}"
    expected = f"earnings of {write(-high)} to {write(-low)}" if high < 0 else expected
    doubt = (
        f"This was measured on {rows} that the model had not seen. On more like them, expect "
        f"{expected} a row"
    )
    low, high = first.saved_interval
    if low > 0:
        doubt += f", and a saving of at least {write(low)}."
    elif high < 0:
        doubt += f". It is clearly worse than {rival(first)}."
    else:
        doubt += "." + f" The difference from {rival(first)} could be chance." * (first.saved != 0)
    return [text for text in (verdict, leak_sentence(summary), doubt) if text]


def method(summary: Summary) -> str:
    """Say how the costs were measured."""
    if summary.method == "test":
        return "The model was fitted first, and then measured on separate test rows."
    parts = plural(len(summary.folds), "part")
    if summary.method == "time":
        return (
            f"The later rows were cut into {parts} by time, and each was decided by a model that "
            "had learnt only from earlier rows. The final model learnt from them all."
        )
    whole = ", keeping each group whole" * (summary.method == "groups")
    return (
        f"The rows were cut into {parts}{whole}, and each was decided by a model that had learnt "
        "from the others (cross-validation). The final model learnt from them all."
    )


def size_verdict(curve: SizeCurve, summary: Summary) -> str:
    """Say how few rules would do."""
    write = amounts_like(summary.mean_cost_interval)
    single = next(x.mean_cost for x in summary.baselines if x.kind == "constant")
    if (at := curve.fewest(_KEPT_SAVING, single)) is None:
        return "No number of rules does better than one single decision for every row."
    size, cost = curve.sizes[at], write(curve.costs[at])
    if at == len(curve.sizes) - 1 and size == summary.n_rules:
        return "The rules earn their place: with fewer, a good part of the saving is lost."
    if size >= (summary.n_rules or 0):
        return f"With up to {size:,} rules, the cost would be {cost} a row."
    text = (
        f"Just {plural(size, 'rule')} would cost {cost} a row, against "
        f"{write(summary.mean_cost)} for {summary.n_rules:,}, and keep nearly all of the saving."
    )
    return Markup("{} To have that, fit again with <code>--max-rules {}</code>.").format(text, size)


def worth_verdict(columns: Sequence[ColumnWorth]) -> str:
    """Name the column that is worth most."""
    top = columns[0]
    if top.worth <= top.margin:
        return "No single column clearly matters by itself."
    return (
        f"The decisions lean most on {quoted(top.name)}. With its values shuffled among the "
        f"rows, they would cost {format_number(top.worth, 2)} a row more."
    )
