"""A comparison in words: as plain text, and as the opening of its page."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from costhull._errors import listing, quote
from costhull._types import Label
from costhull.costs import Wording, format_number
from costhull.evaluation._showing import notebook_html
from costhull.evaluation.comparison._contest import BASELINE, CLEAR, Contest
from costhull.evaluation.comparison._hull_advice import hull_advice, telling_hull
from costhull.explanations import costs_text
from costhull.output import (
    amounts_like,
    grid,
    label_text,
    paragraph,
    percent,
    plural,
    printable,
    quoted,
    span,
)
from costhull.roc import ROCHull

if TYPE_CHECKING:
    from costhull.evaluation.comparison._result import Comparison

_MOST_ROWS = 25
_MOST_RIVALS = 3
_MOST_LISTED = 8


def comparison_text(comparison: Comparison) -> str:
    """Show a comparison, and end with the verdict, as that is what stays on the screen."""
    sections = [
        _introduction(comparison),
        costs_text(comparison.costs)
        + "\n  A range stands at its middle." * bool(comparison.cost_ranges),
        _today(comparison),
        _constraints(comparison),
        "" if (hull := telling_hull(comparison)) is None else _hull(hull, comparison),
        _draws(comparison),
        "\n".join(paragraph(f"Note: {note}") for note in comparison.notes),
        _verdict(comparison),
    ]
    return "\n\n".join(filter(None, sections))


def hull_priors(hull: ROCHull, comparison: Comparison) -> dict[Label, float] | None:
    """Return the class shares in use, unless one is 0, at which cost ratios mean nothing."""
    shares = {label: comparison.priors[label] for label in hull.classes}
    return shares if all(shares.values()) else None


def subjects(comparison: Comparison) -> str:
    """Say how many models were compared, and on how many rows."""
    models = [x for x in comparison.results.values() if x.kind == "model"]
    text = plural(len(models), "model")
    if comparison.resampling == "paired":
        return f"{text} on {plural(sum(filter(None, comparison.classes.values())), 'row')}"
    if comparison.resampling is None:
        return text
    least, most = (end(x.confusion.total for x in models) for end in (min, max))
    return f"{text} on {f'{least:,.0f} to ' * (least < most)}{plural(most, 'row')} each"


def how_folded(comparison: Comparison) -> str:
    """Say how the models were cross-validated, if any were."""
    if not (summaries := comparison.summaries):
        return ""
    first = next(iter(summaries.values()))
    everyone = len(summaries) == sum(x.kind == "model" for x in comparison.results.values())
    subject = "Each model" if everyone else listing(summaries)
    how = {"groups": ", with groups kept whole", "time": ", each later than its training rows"}
    folds = plural(first.n_folds or 0, "fold")
    return f"{subject} was cross-validated on the same {folds}{how.get(first.method, '')}."


def cost_writer(comparison: Comparison) -> Callable[[float], str]:
    """Return a way to write costs that suits the first gap between contestants that has a width."""
    gaps = [x.extra_cost_interval for x in comparison.results.values()]
    gap = next(((low, high) for low, high in gaps if low < high), None)
    return format_number if gap is None else amounts_like(gap)


def _more(count: int) -> str:
    return f"\n  {count - _MOST_ROWS:,} more are not shown." if count > _MOST_ROWS else ""


def _introduction(comparison: Comparison) -> str:
    text = f"{subjects(comparison)}, with {len(comparison.classes):,} classes."
    text = f"{text} {how_folded(comparison)}".rstrip()
    if len(comparison.priors) <= _MOST_LISTED:
        shares = (
            f"{quote(label)} {percent(share, 1)}" for label, share in comparison.priors.items()
        )
        text += f" Class shares assumed: {', '.join(shares)}."
    return paragraph(text)


def _today(comparison: Comparison) -> str:
    results, write = list(comparison.results.values())[:_MOST_ROWS], cost_writer(comparison)
    ranking = "AUC" if sum(map(bool, comparison.classes.values())) == 2 else "Hand-Till M"
    behind, resampled, say = results[1:], comparison.resampling, comparison.costs.wording
    columns = [
        ["", *(label_text(x.name) for x in results)],
        [f"{say.noun} a row", *(write(say.amount(x.mean_cost)) for x in results)],
        [say("savings", "gap closed"), *(percent(x.savings, 1) for x in results)],
        [say("above the first", "below the first"), "", *(write(x.extra_cost) for x in behind)],
        ["(95%)", "", *(span(x.extra_cost_interval, write) if resampled else "" for x in behind)],
        [ranking, *("" if x.hand_till is None else f"{x.hand_till.value:.4f}" for x in results)],
        ["rules", *("" if x.n_rules is None else f"{x.n_rules:,}" for x in results)],
    ]
    rows = list(zip(*(column for column in columns if any(column[1:])), strict=True))
    lines = [f"Under these {say.cells}", grid(rows) + _more(len(comparison.results))]
    single = quote(comparison.results[BASELINE].decision)
    against = "it" if comparison.baseline == BASELINE else quote(comparison.baseline)
    meaning = say(
        f"Savings are against {against}.", f"The gap is that from {against} to perfect decisions."
    )
    lines.append(paragraph(f"The {BASELINE} is {single}. {meaning}", "  "))
    return "\n".join(lines)


def _constraints(comparison: Comparison) -> str:
    results = [x for x in comparison.results.values() if x.constraints][:_MOST_ROWS]
    sections = []
    for checks in zip(*(x.constraints for x in results), strict=True):
        constraint, show = checks[0].constraint, checks[0].constraint.show
        rows = [
            [label_text(result.name), show(x.share), span(x.share_interval, show), x.verdict]
            for result, x in zip(results, checks, strict=True)
        ]
        sections.append(f"The constraint {printable(constraint)}\n{grid(rows, (0, 2, 3))}")
    return "\n\n".join(sections)


def _hull(hull: ROCHull, comparison: Comparison) -> str:
    cells = comparison.costs.wording.cells
    keep, *others = (paragraph(x, "  ") for x in hull_advice(comparison, quote))
    lines = [f"The ROC hull: what is worth keeping while the {cells} are unknown", keep]
    if len(hull.decisions) == 2:
        lines.append(_ratios(hull, comparison))
    return "\n".join(lines + others)


def _ratios(hull: ROCHull, comparison: Comparison) -> str:
    """Say which model is best for which costs, joining one model's neighbouring vertices."""
    vertices = hull.cost_ratios(hull_priors(hull, comparison))
    runs = [list(run) for _, run in groupby(vertices, key=lambda vertex: vertex[0].name)]
    rows = [["from", "to", "use", "threshold"]]
    for run in runs[:_MOST_ROWS]:
        (first, low, _), (last, _, high) = run[0], run[-1]
        cuts = [format_number(x) for x in (first.threshold, last.threshold) if x is not None]
        top = "any" if math.isinf(high) else format_number(high, 3)
        rows.append(
            [format_number(low, 3), top, label_text(first.name), " to ".join(dict.fromkeys(cuts))]
        )
    if not any(row[3] for row in rows[1:]):
        rows = [row[:3] for row in rows]
    positive = quote(hull.classes[1])
    text = f"Its area is {hull.auc:.4f}. By how many false alarms one missed {positive} is worth:"
    return f"{paragraph(text, '  ')}\n{grid(rows, (2, 3), '    ')}{_more(len(runs))}"


def doubts(
    comparison: Comparison, cite: Callable[[object], str] = quote, most: int = 3
) -> list[str]:
    """Say what differs from one draw to the next, if anything does."""
    say = comparison.costs.wording
    drawn = [
        f"deciding {cite(decision)} when it is {cite(actual)} {say('costs', 'earns')} "
        + " to ".join(map(format_number, say.interval(ends)))
        for (actual, decision), ends in comparison.cost_ranges.items()
    ]
    if len(drawn) > most:
        drawn = [f"{len(drawn):,} {say.cells} lie in their ranges"]
    if comparison.cost_factor > 1:
        which, factor = "every other" if drawn else "each", format_number(comparison.cost_factor)
        drawn.append(f"{which} {say('cost', 'gain')} is off by up to {factor}×")
    drawn += [
        f"{cite(x)} is {percent(low, 1)} to {percent(high, 1)} of the rows"
        for x, (low, high) in comparison.prior_ranges.items()
    ]
    if comparison.prior_factor > 1:
        drawn.append(f"the class shares are off by up to {format_number(comparison.prior_factor)}×")
    if comparison.resampling is not None:
        drawn.append(
            "the rows are resampled"
            + " for each matrix apart" * (comparison.resampling == "unpaired")
        )
    return drawn


def _draws(comparison: Comparison) -> str:
    if not (drawn := doubts(comparison)):
        return ""
    say = comparison.costs.wording
    text = paragraph(
        f"In {len(comparison.frozen.draws):,} draws, {'; '.join(drawn)}. Regret is the "
        f"{say.noun} a row {say('above', 'below')} the draw's {say.best}."
    )
    if comparison.remade is None:
        return f"{text}\n{_standings(comparison.frozen, say)}"
    return (
        f"{text}\n\nWith decisions frozen today\n{_standings(comparison.frozen, say)}\n\n"
        f"With decisions remade once the truth is known\n{_standings(comparison.remade, say)}"
    )


def _standings(contest: Contest, say: Wording) -> str:
    standings = list(contest.standings.values())
    write = amounts_like((0, standings[1].high_regret or abs(standings[0].mean_cost) / 10))
    rows = [["", "wins", f"mean {say.noun}", "mean regret", "regret, 1 in 20"]]
    for x in standings[:_MOST_ROWS]:
        amounts = map(write, (say.amount(x.mean_cost), x.mean_regret, x.high_regret))
        rows.append([label_text(x.name), percent(x.wins), *amounts])
    return grid(rows) + _more(len(standings))


def _verdict(comparison: Comparison) -> str:
    frozen, remade, say = comparison.frozen, comparison.remade, comparison.costs.wording
    sentences = [_call(frozen, comparison)]
    if remade is not None:
        gain = f"{format_number(saved, 2)} a row" if (saved := _gain(frozen, remade)) else "nothing"
        same = (remade.leader, remade.rivals) == (frozen.leader, frozen.rivals)
        call = "The answer is the same." if same else _call(remade, comparison)
        sentences.append(f"{_again(say)} {gain}. {call}")
    best = comparison.results[comparison.best]
    trees = [x for x in comparison.results.values() if x.n_rules is not None]
    if trees and best.n_rules is None and trees[0].mean_cost > best.mean_cost:
        extra = format_number(trees[0].mean_cost - best.mean_cost, 2)
        text = f"The tree {quote(trees[0].name)}, of {plural(trees[0].n_rules or 0, 'rule')}, "
        shares = f"{percent(trees[0].savings, 1)} against {percent(best.savings, 1)}"
        text += say(
            f"costs {extra} a row more than {quote(best.name)} today: it saves {shares}.",
            f"earns {extra} a row less than {quote(best.name)} today.",
        )
        sentences.append(text)
    return "\n".join(map(paragraph, sentences))


def _again(say: Wording) -> str:
    known = f"once the {say.cells} and shares are known"
    return f"If you can decide again {known}, that would {say('save', 'add')}"


def _gain(frozen: Contest, remade: Contest) -> float:
    before, after = (x.standings[x.leader].mean_cost for x in (frozen, remade))
    return max(before - after, 0.0)


def _rivals(contest: Contest, comparison: Comparison) -> tuple[list[Label], list[Label]]:
    """Return those that the leader does not clearly beat: others, and its twins."""
    leader, twins = comparison.results[contest.leader], []
    for other in comparison.results.values():
        copy = (other.same_as or other.name) == (leader.same_as or leader.name)
        tied = (
            contest is comparison.frozen
            and other.name in contest.rivals
            and other.mean_cost == leader.mean_cost
            and other.confusion.to_dict() == leader.confusion.to_dict()
        )
        if other is not leader and (copy or tied):
            twins.append(other.name)
    return [name for name in contest.rivals if name not in twins], twins


def _share_beaten(contest: Contest, twins: list[Label]) -> str | None:
    """Return the least share of the draws in which the leader beats another, or None if all."""
    least = 1 - max(x.beats_leader for x in contest.standings.values() if x.name not in twins)
    return None if least == 1 else f"at least {math.floor(1000 * least + 1e-6) / 10:g}%"


def _remedy(contest: Contest, say: Wording) -> str:
    remedy = f"Surer {say.cells} and shares" if contest.doubt == "costs" else "More rows"
    return f"{remedy} may settle it."


def _call(contest: Contest, comparison: Comparison) -> str:
    leader, say = contest.standings[contest.leader], comparison.costs.wording
    rivals, twins = _rivals(contest, comparison)
    name = quote(leader.name) + f" (the same as {listing(twins)})" * bool(twins)
    if not rivals:
        least = _share_beaten(contest, twins)
        share = "every draw" if least is None else f"{least} of the draws"
        if contest.rivals:
            return (
                f"It is a tie: {listing([leader.name, *twins])} make each mistake equally often. "
                f"Use either: it is {say.better} than each of the others in {share}."
            )
        return f"Use {name}: it is {say.better} than each of the others in {share}."
    return (
        f"Too close to call: {name} is the {say.best} on average, but beats "
        f"{listing(rivals)} in under {percent(CLEAR, 1)} of the draws. Choosing it risks "
        f"{format_number(leader.high_regret, 2)} a row, 1 time in 20. {_remedy(contest, say)}"
    )


def comparison_opening(comparison: Comparison) -> list[str]:
    """Say which model to use, how sure that is, and what knowing the costs would be worth."""
    frozen, remade, write = comparison.frozen, comparison.remade, cost_writer(comparison)
    best, leader = comparison.results[comparison.best], frozen.standings[frozen.leader]
    say, named = comparison.costs.wording, partial(page_name, comparison)
    name, (rivals, twins) = named(best.name), _rivals(frozen, comparison)
    cost = f"It {say.outcome(best.mean_cost, write)} a row"
    baseline = comparison.results[comparison.baseline]
    if (saved := baseline.mean_cost - best.mean_cost) > 0:
        against = named(baseline.name)
        cost += say(
            f", and saves {percent(best.savings)} against {against}",
            f", which is {write(saved)} more than {against}",
        )
    if twins:
        alike = " and ".join(map(named, twins[:_MOST_RIVALS]))
        cost += f". It ties with {alike}, making each mistake equally often"
    if not rivals:
        sentences = [f"Use {name}. {cost}."]
        if allowed := _allowed_for(comparison):
            share = _share_beaten(frozen, twins) or "100%"
            sentences.append(
                f"That holds after allowing for {allowed}: it beat each of the others in {share} "
                "of the trials."
            )
    else:
        others = [*map(named, rivals[:_MOST_RIVALS])] + ["another"] * (len(rivals) > _MOST_RIVALS)
        sentences = [
            f"It is too close to call, but {name} is the {say.best} on average. {cost}.",
            f"The {say.best} could yet be {' or '.join(others)}. If you choose {name}, then 1 time "
            f"in 20 you would be {write(leader.high_regret)} a row or more worse off. "
            + _remedy(frozen, say),
        ]
    if remade is not None:
        gain, by = _gain(frozen, remade), named(remade.leader)
        sentences.append(
            f"{_again(say)} {f'{write(gain)} a row, with {by}' if gain else 'nothing'}."
        )
    return sentences


def _allowed_for(comparison: Comparison) -> str:
    """Name what the draws varied, and nothing that they did not."""
    cells = comparison.costs.wording.cells
    varied = {
        "chance in the rows": comparison.resampling is not None,
        f"the doubt about the {cells}": comparison.cost_ranges or comparison.cost_factor > 1,
        "the doubt about the class shares": comparison.prior_ranges or comparison.prior_factor > 1,
    }
    return " and ".join(text for text, drawn in varied.items() if drawn)


def page_name(comparison: Comparison, name: Label) -> str:
    """Name a contestant in a sentence of a page."""
    if name == BASELINE:
        return f"always deciding {quoted(comparison.results[name].decision)}"
    return quoted(name)


def row_name(comparison: Comparison, name: Label) -> str:
    """Name a contestant in a table of a page."""
    return f"always {quoted(comparison.results[name].decision)}" if name == BASELINE else str(name)


def comparison_html(comparison: Comparison) -> str:
    """Show the opening and the cheapest models, for a notebook."""
    write, standings = cost_writer(comparison), comparison.frozen.standings
    say = comparison.costs.wording
    rows = [
        [
            row_name(comparison, x.name),
            write(say.amount(x.mean_cost)),
            percent(x.savings, 1),
            percent(standings[x.name].wins),
        ]
        for x in list(comparison.results.values())[:_MOST_LISTED]
    ]
    head = ["Model", f"{say.noun.capitalize()} per row", say("Saving", "Gap closed"), "Wins"]
    more, warnings = len(standings) - len(rows), comparison.warnings + comparison.notes
    return notebook_html(
        comparison_opening(comparison), warnings, [head, *rows], more, comparison.costs
    )
