"""A summary as plain data. The keys are public: add to them, and never change one."""

import math
from dataclasses import asdict
from typing import Any

from costhull.evaluation import ClassResult, Summary


def summary_dict(summary: Summary) -> dict[str, Any]:
    """Return the summary as JSON holds it, with None for a number that is undefined or infinite."""
    rules = summary.rules
    document = {
        "n_rows": summary.n_rows,
        "n_rules": summary.n_rules,
        "classes": summary.classes,
        "mean_cost": summary.mean_cost,
        "mean_cost_interval": summary.mean_cost_interval,
        "baseline_cost": summary.baseline_cost,
        "savings": summary.savings,
        "savings_interval": summary.savings_interval,
        "method": summary.method,
        "n_folds": summary.n_folds,
        "n_measured": round(summary.confusion.total),
        "priors": summary.priors,
        "baselines": [asdict(baseline) for baseline in summary.baselines],
        "class_results": [_class_dict(result) for result in summary.class_results],
        "decision_shares": summary.decision_shares,
        "confusion": summary.confusion.to_dict(),
        "constraints": [
            {
                "constraint": str(check.constraint),
                "share": check.share,
                "share_interval": check.share_interval,
                "held": check.held,
                "price": check.price,
            }
            for check in summary.constraints
        ],
        "constraint_gap": summary.constraint_gap if summary.constraints else None,
        "costs": summary.costs.to_dict(),
        "dearest": summary.costs.dearest(),
        "rules": None if rules is None else rules.to_dicts(),
        "leak": summary.leak and asdict(summary.leak),
        "warnings": summary.warnings,
    }
    return {key: without_nan(value) for key, value in document.items()}


def _class_dict(result: ClassResult) -> dict[str, Any]:
    fields = asdict(result)
    return {"class": fields.pop("label"), **fields}


def without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
