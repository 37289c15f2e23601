"""What a summary means, for a reader who knows the business and not the statistics."""

from collections.abc import Sequence

from markupsafe import Markup

from costhull.costs import format_number
from costhull.evaluation import Summary
from costhull.evaluation.diagnostics import ColumnWorth, SizeCurve
from costhull.output import amounts_like, plural, quoted

_KEPT_SAVING = 0.95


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
