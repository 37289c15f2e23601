"""A comparison in words: as plain text, and as the opening of its page."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING

from costhull._errors import listing, quote
from costhull._types import Label
from costhull.costs import format_number
from costhull.evaluation._showing import notebook_html
from costhull.evaluation.comparison._contest import BASELINE, CLEAR, Contest
from costhull.explanations import costs_text
from costhull.output import amounts_like, grid, label_text, paragraph, percent, plural, quoted, span
from costhull.roc import ROCHull

if TYPE_CHECKING:
    from costhull.evaluation.comparison._result import Comparison

_MOST_ROWS = 25
_MOST_RIVALS = 3
_MOST_LISTED = 8
_AGAIN = "If you can decide again once the costs and shares are known, that would save"


def comparison_text(comparison: Comparison) -> str:
    """Show a comparison, and end with the verdict, as that is what stays on the screen."""
    sections = [
        _introduction(comparison),
        costs_text(comparison.costs)
        + "\n  A range stands at its middle." * bool(comparison.cost_ranges),
        _today(comparison),
        "" if comparison.hull is None else _hull(comparison.hull, comparison),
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


def cost_writer(comparison: Comparison) -> Callable[[float], str]:
    """Return a way to write costs that suits the first gap between contestants that has a width."""
    gaps = [x.extra_cost_interval for x in comparison.results.values()]
    gap = next(((low, high) for low, high in gaps if low < high), None)
    return format_number if gap is None else amounts_like(gap)


def _share_beaten(contest: Contest) -> str | None:
    """Return the least share of the draws in which the leader beats another, or None if all."""
    least = 1 - max(x.beats_leader for x in contest.standings.values())
    return None if least == 1 else f"at least {math.floor(1000 * least + 1e-6) / 10:g}%"


def _more(count: int) -> str:
    return f"\n  {count - _MOST_ROWS:,} more are not shown." if count > _MOST_ROWS else ""


def _introduction(comparison: Comparison) -> str:
    text = f"{subjects(comparison)}, with {len(comparison.classes):,} classes."
    if len(comparison.priors) <= _MOST_LISTED:
        shares = (
            f"{quote(label)} {percent(share, 1)}" for label, share in comparison.priors.items()
        )
        text += f" Class shares assumed: {', '.join(shares)}."
    return paragraph(text)


def _today(comparison: Comparison) -> str:
    results, write = list(comparison.results.values())[:_MOST_ROWS], cost_writer(comparison)
    ranking = "AUC" if sum(map(bool, comparison.classes.values())) == 2 else "Hand-Till M"
    behind, resampled = results[1:], comparison.resampling
    columns = [
        ["", *(label_text(x.name) for x in results)],
        ["cost a row", *(write(x.mean_cost) for x in results)],
        ["savings", *(percent(x.savings, 1) for x in results)],
        ["above the first", "", *(write(x.extra_cost) for x in behind)],
        ["(95%)", "", *(span(x.extra_cost_interval, write) if resampled else "" for x in behind)],
        [ranking, *("" if x.hand_till is None else f"{x.hand_till.value:.4f}" for x in results)],
        ["rules", *("" if x.n_rules is None else f"{x.n_rules:,}" for x in results)],
    ]
    rows = list(zip(*(column for column in columns if any(column[1:])), strict=True))
    lines = ["Under these costs", grid(rows) + _more(len(comparison.results))]
    single = quote(comparison.results[BASELINE].decision)
    against = "it" if comparison.baseline == BASELINE else quote(comparison.baseline)
    lines.append(paragraph(f"The {BASELINE} is {single}. Savings are against {against}.", "  "))
    return "\n".join(lines)


def _hull(hull: ROCHull, comparison: Comparison) -> str:
    title = "The ROC hull: what is worth keeping while the costs are unknown"
    kept = [name for name in hull.names if name in hull.kept]
    lines = [title, paragraph(f"Keep {listing(kept, _MOST_ROWS) or 'none of them'}.", "  ")]
    if len(hull.decisions) == 2:
        lines.append(_ratios(hull, comparison))
    # The hull knows nothing of decisions that it leaves out, by which a model may yet be best.
    unseen = [x for x in comparison.costs.extra_decisions if x not in hull.decisions]
    for name in hull.discarded[:_MOST_ROWS]:
        if name in hull.same:
            twin = f"{quote(name)} is the same as {quote(hull.same[name])} here: keep either."
            lines.append(paragraph(twin, "  "))
            continue
        proof = hull.certificate(name)
        reason = proof.reason
        if sum(point.name == name for point in hull.points) > 1:
            cut = proof.point.threshold
            at = "At its best" if cut is None else f"At a threshold of {format_number(cut)}"
            reason = f"others match it in every setting. {at}, for one, {reason}"
        verb = "Off the hull is" if name == comparison.best else "Drop"
        lines.append(paragraph(f"{verb} {quote(name)}: {reason}.", "  "))
    lines[-1] += _more(len(hull.discarded))
    if hull.approximate:
        lines.append(
            "  This hull is approximate: it pools each model's decisions under sampled costs."
        )
    if unseen:
        lines.append(paragraph(f"The hull leaves out the decision {listing(unseen)}.", "  "))
    return "\n".join(lines)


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


def doubts(comparison: Comparison) -> list[str]:
    """Say what differs from one draw to the next, if anything does."""
    drawn = [
        f"deciding {quote(decision)} when it is {quote(actual)} costs "
        f"{format_number(low)} to {format_number(high)}"
        for (actual, decision), (low, high) in comparison.cost_ranges.items()
    ]
    if len(drawn) > 3:
        drawn = [f"{len(drawn):,} costs lie in their ranges"]
    if comparison.cost_factor > 1:
        which = "every other" if drawn else "each"
        drawn.append(f"{which} cost is off by up to {format_number(comparison.cost_factor)}×")
    drawn += [
        f"{quote(x)} is {percent(low, 1)} to {percent(high, 1)} of the rows"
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
    text = paragraph(
        f"In {len(comparison.frozen.draws):,} draws, {'; '.join(drawn)}. Regret is the cost a "
        "row above the draw's cheapest."
    )
    if comparison.remade is None:
        return f"{text}\n{_standings(comparison.frozen)}"
    return (
        f"{text}\n\nWith decisions frozen today\n{_standings(comparison.frozen)}\n\n"
        f"With decisions remade once the truth is known\n{_standings(comparison.remade)}"
    )


def _standings(contest: Contest) -> str:
    standings = list(contest.standings.values())
    write = amounts_like((0, standings[1].high_regret or standings[0].mean_cost / 10))
    rows = [["", "wins", "mean cost", "mean regret", "regret, 1 in 20"]]
    for x in standings[:_MOST_ROWS]:
        amounts = map(write, (x.mean_cost, x.mean_regret, x.high_regret))
        rows.append([label_text(x.name), percent(x.wins), *amounts])
    return grid(rows) + _more(len(standings))


def _verdict(comparison: Comparison) -> str:
    frozen, remade = comparison.frozen, comparison.remade
    sentences = [_call(frozen, comparison)]
    if remade is not None:
        gain = f"{format_number(saved, 2)} a row" if (saved := _gain(frozen, remade)) else "nothing"
        same = (remade.leader, remade.rivals) == (frozen.leader, frozen.rivals)
        call = "The answer is the same." if same else _call(remade, comparison)
        sentences.append(f"{_AGAIN} {gain}. {call}")
    best = comparison.results[comparison.best]
    trees = [x for x in comparison.results.values() if x.n_rules is not None]
    if trees and best.n_rules is None and trees[0].mean_cost > best.mean_cost:
        extra = trees[0].mean_cost - best.mean_cost
        sentences.append(
            f"The tree {quote(trees[0].name)}, of {plural(trees[0].n_rules or 0, 'rule')}, "
            f"costs {format_number(extra, 2)} a row more than {quote(best.name)} today: it saves "
            f"{percent(trees[0].savings, 1)} against {percent(best.savings, 1)}."
        )
    return "\n".join(map(paragraph, sentences))


def _gain(frozen: Contest, remade: Contest) -> float:
    before, after = (x.standings[x.leader].mean_cost for x in (frozen, remade))
    return max(before - after, 0.0)


def _call(contest: Contest, comparison: Comparison) -> str:
    leader = contest.standings[contest.leader]
    if not contest.rivals:
        least = _share_beaten(contest)
        share = "every draw" if least is None else f"{least} of the draws"
        copies = [x.name for x in comparison.results.values() if x.same_as == leader.name]
        also = f" (the same as {listing(copies)})" if copies else ""
        return f"Use {quote(leader.name)}{also}: it is cheaper than each of the others in {share}."
    remedy = "Surer costs and shares" if contest.doubt == "costs" else "More rows"
    return (
        f"Too close to call: {quote(leader.name)} is the cheapest on average, but beats "
        f"{listing(contest.rivals)} in under {percent(CLEAR, 1)} of the draws. Choosing it risks "
        f"{format_number(leader.high_regret, 2)} a row, 1 time in 20. {remedy} may settle it."
    )


def comparison_opening(comparison: Comparison) -> list[str]:
    """Say which model to use, how sure that is, and what knowing the costs would be worth."""
    frozen, remade, write = comparison.frozen, comparison.remade, cost_writer(comparison)
    best, leader = comparison.results[comparison.best], frozen.standings[frozen.leader]
    name = page_name(best.name)
    cost = f"It costs {write(best.mean_cost)} a row"
    if best.name != comparison.baseline:
        cost += f", and saves {percent(best.savings)} against {page_name(comparison.baseline)}"
    if not frozen.rivals:
        doubt = (
            "That holds when chance and any doubt about the costs are allowed for: it beat each "
            f"of the others in {_share_beaten(frozen) or '100%'} of the trials."
        )
        sentences = [f"Use {name}. {cost}.", *[doubt] * bool(doubts(comparison))]
    else:
        rivals = [*map(page_name, frozen.rivals[:_MOST_RIVALS])]
        rivals += ["another"] * (len(frozen.rivals) > _MOST_RIVALS)
        remedy = "Surer costs and class shares" if frozen.doubt == "costs" else "More rows"
        sentences = [
            f"It is too close to call, but {name} is the cheapest on average. {cost}.",
            f"The cheapest could yet be {' or '.join(rivals)}. If you choose {name}, then 1 time "
            f"in 20 you would lose {write(leader.high_regret)} a row or more. {remedy} may "
            "settle it.",
        ]
    if remade is not None:
        gain, by = _gain(frozen, remade), page_name(remade.leader)
        sentences.append(f"{_AGAIN} {f'{write(gain)} a row, with {by}' if gain else 'nothing'}.")
    return sentences


def page_name(name: Label) -> str:
    """Name a contestant in a sentence of a page."""
    return f"the {BASELINE}" if name == BASELINE else quoted(name)


def comparison_html(comparison: Comparison) -> str:
    """Show the opening and the cheapest models, for a notebook."""
    write, standings = cost_writer(comparison), comparison.frozen.standings
    rows = [
        [x.name, write(x.mean_cost), percent(x.savings, 1), percent(standings[x.name].wins)]
        for x in list(comparison.results.values())[:_MOST_LISTED]
    ]
    table, more = [["Model", "Cost per row", "Saving", "Wins"], *rows], len(standings) - len(rows)
    warnings = comparison.warnings + comparison.notes
    return notebook_html(comparison_opening(comparison), warnings, table, more, comparison.costs)
