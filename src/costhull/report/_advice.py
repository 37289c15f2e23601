"""What to do about a summary, and the price of its rules' readability."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from costhull.evaluation import Summary, diagnostics, rival_name
from costhull.evaluation.diagnostics import Outcomes, SizeCurve
from costhull.output import amounts_like, plural, quoted

_KEPT_SAVING = 0.95
# Fewer rules are worth advising only if they are at most this share of today's.
_FEWER = 0.8


@dataclass(frozen=True)
class _Size:
    """A line of the table of sizes. `order` is its number of rules, and `how` gets that model."""

    order: float
    name: str
    cost: float
    how: str = ""


def first_step(summary: Summary, seen: bool) -> str:
    """Say whether to use the model, given that it may have `seen` the measured rows."""
    first, say = summary.baselines[0], summary.costs.wording
    subject = {None: "this model", 1: "this rule"}.get(summary.n_rules, "these rules")
    single = next(x for x in summary.baselines if x.kind == "constant")
    rival, (low, high) = rival_name(first, say, quoted), first.saved_interval
    if seen:
        return f"Measure {subject} on new rows before you rely on these figures."
    if summary.leak is not None:
        columns = " and ".join(map(quoted, summary.leak.columns))
        return f"Fit again without {columns}, unless that is known before the outcome."
    if missed := [str(x.constraint) for x in summary.constraints if x.missed]:
        return f"Do not use {subject} yet: {quoted(missed[0])} was not kept."
    if first.kind == "random" and single.obeys_constraints and single.saved_interval[1] < 0:
        return f"Do not use {subject}: {rival_name(single, say, quoted)} does clearly better."
    if low > 0:
        does = "they do" if (summary.n_rules or 1) > 1 else "it does"
        return f"Use {subject}: {does} clearly better than {rival}."
    if high < 0:
        return f"Do not use {subject}: {rival} does clearly better."
    if first.saved == 0:
        return f"Look for other columns: these tell too little to do better than {rival}."
    return f"Measure {subject} on more rows first: the difference from {rival} could be chance."


def sizes(outcomes: Outcomes) -> dict[str, Any]:
    """List what other numbers of rules, or none, would cost, with any advice that follows."""
    summary, curve = outcomes.summary, diagnostics.size_curve(outcomes)
    if curve is None and not summary.sizes:
        return {"sizes": [], "size_advice": []}
    own, write = summary.n_rules or 1, amounts_like(summary.mean_cost_interval)
    say = summary.costs.wording
    single = next(x.mean_cost for x in summary.baselines if x.kind == "constant")
    lines = [_Size(own, plural(own, "rule"), summary.mean_cost)]
    for size, cost in zip(curve.sizes, curve.costs, strict=True) if curve else ():
        if size != own:
            name = "up to " * (size > own) + plural(size, "rule")
            lines.append(_Size(size, name, cost, f"--max-rules {size}"))
    advice = [] if curve is None else _other_size(curve, summary, single)
    for free in (x for x in summary.sizes if x.max_rules is None):
        name, how = ("a blend", "--model blend") if free.is_blend else ("the teacher", "")
        lines.append(_Size(float("inf"), f"no rules: {name}", free.mean_cost, how))
        gain, noise = summary.mean_cost - free.mean_cost, _half_width(summary)
        if gain > max(noise, (1 - _KEPT_SAVING) * (single - free.mean_cost)):
            text = Markup("If nobody needs to read rules, {} would {} about {} a row{}.")
            words = say("save another", "add"), write(gain), _flag(how)
            advice.append(text.format(name, *words))
    return {
        "sizes": sorted(lines, key=lambda x: x.order),
        "size_advice": advice,
        "single_cost": single,
    }


def _half_width(summary: Summary) -> float:
    low, high = summary.mean_cost_interval
    return (high - low) / 2


def _flag(flag: str) -> Markup:
    return Markup(" (<code>{}</code>)").format(flag) if flag else Markup()


def _other_size(curve: SizeCurve, summary: Summary, single: float) -> list[Markup]:
    """Name the fewest rules that keep nearly all of the best saving, if those are not today's."""
    at, own = curve.fewest(_KEPT_SAVING, single), summary.n_rules or 1
    if at is None or _FEWER * own < (size := curve.sizes[at]) <= own:
        return []
    say, write = summary.costs.wording, amounts_like(summary.mean_cost_interval)
    cost = "about " * bool(summary.sizes) + write(say.amount(curve.costs[at]))
    flag = _flag(f"--max-rules {size}")
    if size > own:
        text = Markup("With up to {:,} rules{}, the {} would be {} a row.")
        return [text.format(size, flag, say.noun, cost)]
    text = Markup("Just {}{} would {} {} a row, against {} now, and keep nearly all of {}.")
    kept = say("the saving", "what they add")
    now = write(say.amount(summary.mean_cost))
    return [text.format(plural(size, "rule"), flag, say("cost", "earn"), cost, now, kept)]
