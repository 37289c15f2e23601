"""Which models to keep and which to drop, in the words of both the command and the page."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from costhull._types import Label
from costhull.costs import format_number
from costhull.evaluation.comparison._contest import CLEAR
from costhull.output import percent
from costhull.roc import ROCHull

if TYPE_CHECKING:
    from costhull.evaluation.comparison._result import Comparison

_MOST = 25


def telling_hull(comparison: Comparison) -> ROCHull | None:
    """Return the hull, if there are models for it to choose between."""
    rivals = sum(x.kind != "constant" for x in comparison.results.values())
    return comparison.hull if rivals > 1 else None


def hull_advice(comparison: Comparison, cite: Callable[[object], str]) -> list[str]:
    """Say what to keep, and then why each other model can go. The best today never does."""
    hull, say = comparison.hull, comparison.costs.wording
    assert hull is not None
    best = hull.same.get(comparison.best, comparison.best)
    kept = [name for name in hull.names if name in hull.kept or name == best]
    more = f" and {len(kept) - _MOST:,} more" * (len(kept) > _MOST)
    sentences = [f"Keep {', '.join(map(cite, kept[:_MOST])) or 'none of them'}{more}."]
    # The hull knows nothing of decisions that it leaves out, by which a model may yet be best.
    unseen = [x for x in comparison.costs.extra_decisions if x not in hull.decisions]
    for name in hull.discarded[:_MOST]:
        if name in hull.same:
            sentences.append(
                f"{cite(name)} is the same as {cite(hull.same[name])} here: keep either."
            )
        elif name == best:
            sentences.append(
                f"{cite(name)} is off the hull, but does best today. The hull gives each model the "
                "settings that prove best on these very rows, which nobody knows in advance."
            )
        else:
            sentences.append(f"Drop {cite(name)}: {_reason(hull, name)}.")
            if (wins := comparison.frozen.standings[name].wins) > 1 - CLEAR:
                sentences[-1] += f" That could be chance: it wins {percent(wins)} of the draws."
    if len(hull.discarded) > _MOST:
        sentences.append(f"{len(hull.discarded) - _MOST:,} more are not shown.")
    if hull.approximate:
        pooled = f"it pools each model's decisions under sampled {say.cells}"
        sentences.append(f"This hull is approximate: {pooled}.")
    if unseen:
        sentences.append(f"The hull leaves out the decision {', '.join(map(cite, unseen))}.")
    return sentences


def _reason(hull: ROCHull, name: Label) -> str:
    proof = hull.certificate(name)
    if sum(point.name == name for point in hull.points) == 1:
        return proof.reason
    cut = proof.point.threshold
    at = "At its best" if cut is None else f"At a threshold of {format_number(cut)}"
    return f"others match it in every setting. {at}, for one, {proof.reason}"
