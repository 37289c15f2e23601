"""A comparison as plain data. The keys are public: add to them, and never change one."""

from dataclasses import asdict
from typing import Any

from costhull.evaluation.comparison import Comparison, Contest, Result, Stability
from costhull.report._comparison_stability import SHARES
from costhull.report._comparison_text import hull_priors
from costhull.report._summary_json import without_nan
from costhull.roc import Certificate, OperatingPoint, ROCHull


def comparison_dict(comparison: Comparison) -> dict[str, Any]:
    """Return the comparison as JSON holds it, with None for a number that is not finite."""
    ranges = comparison.cost_ranges.items()
    document = {
        "best": comparison.best,
        "winner": comparison.winner,
        "baseline": comparison.baseline,
        "n_rows": comparison.n_rows,
        "classes": comparison.classes,
        "costs": comparison.costs.to_dict(),
        "dearest": comparison.costs.dearest(),
        "priors": comparison.priors,
        "uncertainty": {
            "cost_ranges": [{"actual": a, "decision": d, "range": ends} for (a, d), ends in ranges],
            "prior_ranges": comparison.prior_ranges,
            "cost_factor": comparison.cost_factor,
            "prior_factor": comparison.prior_factor,
            "n_draws": len(comparison.frozen.draws),
            "resampling": comparison.resampling,
        },
        "models": [_result(result) for result in comparison.results.values()],
        "frozen": _contest(comparison.frozen),
        "remade": comparison.remade and _contest(comparison.remade),
        "hull": comparison.hull and _hull(comparison.hull, comparison),
        "notes": comparison.notes,
        "warnings": comparison.warnings,
    }
    return dict(without_nan(document))


def _result(result: Result) -> dict[str, Any]:
    ranking = result.hand_till
    return vars(result) | {
        "confusion": result.confusion.to_dict(),
        "hand_till": None if ranking is None else ranking.value,
        "hand_till_pairs": None
        if ranking is None
        else [{"class": i, "against": j, "auc": auc} for (i, j), auc in ranking.pairs.items()],
    }


def _contest(contest: Contest) -> dict[str, Any]:
    return {
        "leader": contest.leader,
        "winner": contest.winner,
        "rivals": contest.rivals,
        "doubt": contest.doubt,
        "standings": [asdict(standing) for standing in contest.standings.values()],
    }


def _hull(hull: ROCHull, comparison: Comparison) -> dict[str, Any]:
    vertices = None
    if len(hull.decisions) == 2:
        vertices = [
            _point(point) | {"cost_ratios": (low, high)}
            for point, low, high in hull.cost_ratios(hull_priors(hull, comparison))
        ]
    return {
        "kept": hull.kept,
        "discarded": hull.discarded,
        "same": [{"name": name, "same_as": kept} for name, kept in hull.same.items()],
        "approximate": hull.approximate,
        "priors": dict(zip(hull.classes, hull.priors.tolist(), strict=True)),
        "positive": hull.classes[1] if vertices else None,
        "auc": hull.auc if vertices else None,
        "vertices": vertices,
        "certificates": [_certificate(hull.certificate(name)) for name in hull.names],
    }


def _point(point: OperatingPoint) -> dict[str, Any]:
    return {
        "name": point.name,
        "threshold": point.threshold,
        "confusion": point.confusion.to_dict(),
    }


def _certificate(proof: Certificate) -> dict[str, Any]:
    return _point(proof.point) | {
        "kept": proof.kept,
        "costs": None if proof.costs is None else proof.costs.to_dict(),
        "mixture": [_point(point) | {"share": share} for point, share in proof.mixture],
    }


def stability_dict(stability: Stability) -> dict[str, Any]:
    """Return the ranges of the costs as JSON holds them."""
    costs = stability.costs
    cells = [
        {
            "actual": actual,
            "decision": decision,
            "cost": costs[actual, decision],
            "ranges": [{"share": x, "range": stability.range(actual, decision, x)} for x in SHARES],
        }
        for actual in costs.classes
        for decision in costs.decisions
    ]
    rules = [vars(x) | {"low": x.low.tolist(), "high": x.high.tolist()} for x in stability.rules]
    hidden = dict.fromkeys(("rows", "low", "high"))
    rules = [rule | hidden if rule["few"] else rule for rule in rules]
    labels = {"classes": costs.classes, "decisions": costs.decisions}
    return dict(without_nan(labels | {"costs": cells, "rules": rules, "notes": stability.notes}))
