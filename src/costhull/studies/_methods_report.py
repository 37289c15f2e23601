"""The study of methods as tables, figures and words."""

from typing import Any

import numpy as np
import polars as pl

from costhull.output import grid, label_text, paragraph
from costhull.plots import INK, frame, legend, name, series
from costhull.studies._methods import METHODS
from costhull.studies._results import Results, change_percent, panels, plus_minus, with_intervals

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
        f"methods_{scheme.replace('&', '')}": _figure(part, scheme)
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
    tables = summary["table"].unique(maintain_order=True).to_list()
    count = runs.filter(main)["run"].n_unique()

    def lay_out(rows: pl.DataFrame, key: str, write: Any) -> str:
        lines = [["", *map(label_text, tables)]]
        for (title,), part in rows.filter(main).partition_by(key, as_dict=True).items():
            lines.append([str(title), *map(write, part.iter_rows(named=True))])
        return grid(lines)

    note = (
        "WI labels leaves after Laplace smoothing, and WO without. ECOST splits by expected cost "
        "and EERROR by expected error. STTCLASS labels by class weights; STTALL splits by them too."
    )
    return "\n".join(
        [
            f"Accuracy / cost per row under the 40EX matrices, unpruned, over {count} runs",
            lay_out(summary, "method", lambda x: f"{x['accuracy']:.3f} / {x['cost']:.4f}"),
            paragraph(note, "  "),
            "\nWhat each change does to that cost, in percent, with 95% intervals",
            lay_out(contrasts, "contrast", lambda x: plus_minus(x, "change_percent", 0)),
        ]
    )


def _figure(summary: pl.DataFrame, scheme: str) -> Any:
    parts = summary.partition_by("table", as_dict=True)
    figure, axes = panels(len(parts), 2.7, 5.6, sharey=True)
    for ax, ((table,), part) in zip(axes, parts.items(), strict=True):
        entries = []
        for pruned in (False, True):
            rows = part.filter(pl.col("pruned") == pruned)
            places = np.arange(len(rows)) + (0.17 if pruned else -0.17)
            style = series(pruned) | {"linestyle": "", "markersize": 4.5, "elinewidth": 1}
            drawn = ax.errorbar(
                rows["cost"], places, xerr=rows["cost_margin"].fill_null(0), **style
            )
            entries.append((drawn[0], "pruned" if pruned else "unpruned"))
        frame(ax, "Cost per row", "")
        ax.locator_params("x", nbins=4)
        ax.set_title(name(table), fontsize=10, color=INK)
    axes[0].set_yticks(range(len(METHODS)), METHODS)
    axes[0].invert_yaxis()
    legend(axes[-1], entries, loc="upper left", bbox_to_anchor=(1, 1))
    figure.suptitle(f"The methods under the {scheme} matrices, with 95% intervals", fontsize=11)
    return figure
