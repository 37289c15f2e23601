"""The figures of each rule, decision and period."""

from collections.abc import Sequence

import numpy as np

from costhull._types import Floats, Label
from costhull.data.rows import Cut
from costhull.decisions import are_few
from costhull.monitoring._chance import Estimate
from costhull.monitoring._limits import limits
from costhull.monitoring._promise import Promise
from costhull.monitoring._result import PeriodCheckup, Portion
from costhull.monitoring._rows import Rows
from costhull.monitoring._shifts import decision_shares, rule_shares, shift_since
from costhull.monitoring._sums import Sums


def realised(sums: Sums, rows: Rows) -> Estimate | None:
    """Return a total's cost a row, unless too few of its rows have an outcome."""
    return None if are_few(sums["known_rows"]) else sums.realised(rows.clustering)


def interval(cost: Estimate | None, rows: Rows) -> tuple[float, float] | None:
    """Return a cost's interval, within what a matrix of fixed costs allows."""
    if cost is None:
        return None
    if rows.cells.ndim == 3:
        return cost.interval
    low, high = np.clip(cost.interval, rows.cells.min(), rows.cells.max()).tolist()
    return low, high


def expected(sums: Sums) -> float:
    """Return what the probabilities expect of the rows whose cost is shown, or else of all."""
    return (
        sums.mean("expected") if are_few(sums["known_rows"]) else sums.known_mean("known_expected")
    )


def decided_shares(sums: Sums, rows: Rows) -> dict[Label, float]:
    """Return a total's `{decision: share}`."""
    shares = (sums["by_decision"] / sums["weight"]).tolist()
    return dict(zip(rows.model.policy.costs.decisions, shares, strict=True))


def rule_portions(sums: Sums | None, rows: Rows) -> list[Portion]:
    """Describe each rule."""
    if sums is None or (model := rows.model.rules) is None:
        return []
    named = [(x.number, x.when, x.then) for x in model.rules]
    usual = [np.nan if x.expected_cost is None else x.expected_cost for x in model.rules]
    old = rule_shares(rows)
    assert old is not None
    hidden = np.array([x.few for x in model.rules])
    return _parts(named, sums, np.where(hidden, np.nan, old), np.array(usual), rows)


def decision_portions(sums: Sums, rows: Rows, promise: Promise) -> list[Portion]:
    """Describe each decision."""
    named = [(x, None, None) for x in rows.model.policy.costs.decisions]
    unknown, old = np.full(len(named), np.nan), decision_shares(promise)
    return _parts(named, sums, unknown if old is None else old, unknown, rows)


def _parts(
    named: Sequence[tuple[Label, str | None, str | None]],
    sums: Sums,
    old: Floats,
    usual: Floats,
    rows: Rows,
) -> list[Portion]:
    """Order parts by what they cost beyond the promise, or without outcomes by their effect.

    `old` are their shares in training, and `usual` their costs then; either may be NaN.
    """
    new = sums["weight"] / sums["weight"].sum()
    costs = np.where(are_few(sums["rows"]), usual, sums["expected"] / sums["weight"].clip(1e-300))
    effects, parts, sizes = (new - old) * costs, [], []
    for at, words in enumerate(named):
        own = Sums({name: x[at] for name, x in sums.arrays.items()})
        shown, found = not own["rows"] or not are_few(own["rows"]), realised(own, rows)
        promised = None if are_few(own["rows"]) else expected(own)
        effect = float(effects[at]) if shown and np.isfinite(effects[at]) else None
        parts.append(
            Portion(
                *words,
                was=None if np.isnan(old[at]) else float(old[at]),
                share=float(new[at]) if shown else None,
                effect=effect,
                n_rows=round(float(own["rows"])) if shown else None,
                n_outcomes=round(float(own["known_rows"]))
                if found or not own["known_rows"]
                else None,
                promised_cost=promised,
                mean_cost=found.value if found else None,
                mean_cost_interval=interval(found, rows),
            )
        )
        over = abs(found.value - (promised or 0)) * own["known_weight"] if found else 0
        sizes.append((-over, -abs(effect or 0), -new[at]))
    return [parts[at] for at in sorted(range(len(parts)), key=sizes.__getitem__)]


def periods(cut: Cut, sums: Sums, rows: Rows, promise: Promise) -> list[PeriodCheckup]:
    """Describe each period."""
    found = []
    for at, name in enumerate(cut.names):
        own = sums.total([at])
        size = float(own["weight"] ** 2 / own["units"]) / rows.clustering
        shift = shift_since(promise, decision_shares(promise), own["by_decision"], size)
        cost = realised(own, rows)
        found.append(
            PeriodCheckup(
                name,
                *cut.span(at),
                round(float(own["rows"])),
                round(float(own["known_rows"])),
                expected(own),
                cost.value if cost else None,
                interval(cost, rows),
                decided_shares(own, rows),
                shift.psi if shift else None,
                tuple(limits(rows, promise, own)),
            )
        )
    return found
