"""The study of methods as tables, figures and words."""

import polars as pl

from costhull.output import paragraph
from costhull.studies._figures import methods_figure
from costhull.studies._methods import METHODS
from costhull.studies._results import Results, by_table, change_percent, plus_minus, with_intervals

# What each comparison changes, with the method that has the change and the one that lacks it.
CONTRASTS = {
    "cost splits, raw leaves": ("ECOST WO", "C45 WO"),
    "cost splits, smoothed leaves": ("ECOST WI", "C45 WI"),
    "weighted splits": ("C45 STTALL WINS", "C45 STTCLASS WI"),
    "weighted, smoothed splits": ("C45 STTALL WI", "C45 STTCLASS WI"),
    "cost labels": ("C45 WO", "C45 MAJORITY"),
    "smoothed labels": ("C45 WI", "C45 WO"),
    "the matrix, not weights": ("C45 WI", "C45 STTCLASS WI"),
    "expected-error splits": ("EERROR WI", "C45 WI"),
    "costhull's default": ("costhull", "C45 WI"),
}
_SETTING = ["table", "scheme", "pruned"]


def report_methods(runs: pl.DataFrame) -> Results:
    """Summarise what `run_methods` returned."""
    summary = with_intervals(runs, [*_SETTING, "method"], "accuracy", "cost", "leaves")
    contrasts = _contrasts(runs)
    figures = {
        f"methods_{scheme.replace('&', '')}": methods_figure(part, scheme)
        for (scheme,), part in summary.partition_by("scheme", as_dict=True).items()
    }
    tables = {
        "summary": summary,
        "contrasts": contrasts,
        "pruning": _pruning(summary),
        "runs": runs,
    }
    return Results(_text(summary, contrasts, runs), tables, figures)


def _contrasts(runs: pl.DataFrame) -> pl.DataFrame:
    """Return each comparison's change in cost, run against run, in percent of the cost without."""
    costs = runs.pivot("method", index=[*_SETTING, "run"], values="cost")
    parts = []
    for contrast, (changed, plain) in CONTRASTS.items():
        part = costs.select(
            *_SETTING,
            contrast=pl.lit(contrast),
            method=pl.lit(changed),
            against=pl.lit(plain),
            change_percent=change_percent(changed, plain, _SETTING),
        )
        parts.append(with_intervals(part, part.columns[:-1], "change_percent"))
    return pl.concat(parts)


def _pruning(summary: pl.DataFrame) -> pl.DataFrame:
    """Say how alike the paper's twelve methods rank with and without pruning."""
    twelve = summary.filter(pl.col("method").is_in(list(METHODS)[:12]))
    both = twelve.pivot("pruned", index=["table", "scheme", "method"], values="cost")
    return both.group_by("table", "scheme", maintain_order=True).agg(
        rank_correlation=pl.corr("false", "true", method="spearman").fill_nan(None),
        mean_cost=pl.col("false").mean(),
        mean_cost_pruned=pl.col("true").mean(),
    )


def _text(summary: pl.DataFrame, contrasts: pl.DataFrame, runs: pl.DataFrame) -> str:
    main = (pl.col("scheme") == "40EX") & ~pl.col("pruned")
    summary, contrasts, runs = (x.filter(main) for x in (summary, contrasts, runs))
    count = runs["run"].n_unique()
    note = (
        "WI labels leaves after Laplace smoothing, and WO without. ECOST splits by expected cost "
        "and EERROR by expected error. STTCLASS labels by class weights; STTALL splits by them too."
    )
    return "\n".join(
        [
            f"Accuracy / cost per row under the 40EX matrices, unpruned, over {count} runs",
            by_table(summary, "method", lambda x: f"{x['accuracy']:.3f} / {x['cost']:.4f}"),
            paragraph(note, "  "),
            "\nWhat each change does to that cost, in percent, with 95% intervals",
            by_table(contrasts, "contrast", lambda x: plus_minus(x, "change_percent", 0)),
        ]
    )
