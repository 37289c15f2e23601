"""The figures of the two studies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from costhull.estimators.search import TrainingCostTable
from costhull.plots import (
    GREY,
    INK,
    ECRCurveDisplay,
    TrainingCostTableDisplay,
    frame,
    legend,
    name,
    series,
)

_SHOWN_RATIOS = ["1:5", "1:1", "5:1"]
_OUTSIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}


def methods_figure(summary: pl.DataFrame, scheme: str) -> Figure:
    """Draw each method's mean cost on each table."""
    pruned = pl.col("pruned").replace_strict({False: "unpruned", True: "pruned"})
    rows = summary.with_columns(row="method", kind=pruned, mean="cost", mean_margin="cost_margin")
    figure = _dots(rows, "Cost per row", f"The methods under the {scheme} matrices", 2.7, 5.6)
    for ax in figure.axes:
        ax.locator_params("x", nbins=4)
    return figure


def savings_figure(summary: pl.DataFrame) -> Figure:
    """Draw each learner's mean saving on each table."""
    rows = summary.with_columns(row="learner", kind="strategy")
    figure = _dots(rows, "% saved", "Saving on training with the true costs", 2.1, 3.8)
    for ax in figure.axes:
        ax.axvline(0, color=GREY, linewidth=0.8)
    return figure


def _dots(means: pl.DataFrame, xlabel: str, title: str, width: float, height: float) -> Figure:
    """Draw a panel for each `table`, in which each `row` has a `mean` of each of two `kind`s."""
    parts = means.partition_by("table")
    figure = Figure(figsize=(max(6.0, 1.6 + width * len(parts)), height), layout="constrained")
    axes = figure.subplots(1, len(parts), squeeze=False, sharey=True)[0]
    for ax, part in zip(axes, parts, strict=True):
        entries = []
        for at, rows in enumerate(part.partition_by("kind")):
            style = series(at) | {"linestyle": "", "markersize": 4.5, "elinewidth": 1}
            places, margins = np.arange(len(rows)) + 0.3 * at - 0.15, rows["mean_margin"]
            drawn = ax.errorbar(rows["mean"], places, xerr=margins.fill_null(0), **style)
            entries.append((drawn[0], rows["kind"][0]))
        frame(ax, xlabel, "")
        ax.set_title(name(part["table"][0]), fontsize=10, color=INK)
    axes[0].set_yticks(range(len(rows)), rows["row"])
    axes[0].invert_yaxis()
    legend(axes[-1], entries, **_OUTSIDE)
    figure.suptitle(f"{title}, with 95% intervals", fontsize=11)
    return figure


def ratio_figures(tables: Mapping[str, TrainingCostTable]) -> dict[str, Figure]:
    """Draw C4.5's ECR curves, and its training against evaluation ratios, two tables abreast."""
    columns, rows = min(len(tables), 2), (len(tables) + 1) // 2
    curves = Figure(figsize=(5.4 * columns, 3.9 * rows), layout="constrained")
    extra = Figure(figsize=(7.2 * columns, 5.8 * rows), layout="constrained")
    for at, (title, table) in enumerate(tables.items(), start=1):
        ax = ECRCurveDisplay(table, _SHOWN_RATIOS).plot(curves.add_subplot(rows, columns, at)).ax_
        ax.set_title(f"C4.5 on {name(title)}", fontsize=10, color=INK)
        ax = TrainingCostTableDisplay(table).plot(extra.add_subplot(rows, columns, at)).ax_
        ax.set_title(f"C4.5 on {name(title)}", fontsize=10, color=INK, loc="right")
    return {"ecr_curves": curves, "training_against_evaluation": extra}


def leaves_figure(by_ratio: pl.DataFrame, by_size: pl.DataFrame) -> Figure:
    """Draw the share of mislabelled leaves against the ratio, and against their size."""
    tables = by_ratio["table"].unique(maintain_order=True).to_list()
    figure = Figure(figsize=(2.6 + 3.3 * len(tables), 6.4), layout="constrained")
    axes = figure.subplots(2, len(tables), squeeze=False)
    titles = {"ratio": "Cost ratio", "size": "Training rows in the leaf"}
    for row, shares, by in zip(axes, (by_ratio, by_size), titles, strict=True):
        for ax, table in zip(row, tables, strict=True):
            entries = []
            for at, part in enumerate(shares.filter(table=table).partition_by("learner")):
                values, margins = (part[f"mislabelled_percent{x}"] for x in ("", "_margin"))
                style = series(at) | {"markersize": 3.5, "elinewidth": 0.7}
                # A share's interval ends at 0 and at 100, however few the splits.
                room = np.array([values, 100 - values]).clip(0)
                bars = np.minimum(margins.fill_null(0).to_numpy(), room)
                drawn = ax.errorbar(range(len(part)), values, bars, **style)
                entries.append((drawn[0], part["learner"][0]))
            step = 3 if len(part) > 7 else 1
            frame(ax, titles[by], "% of leaves mislabelled" if ax is row[0] else "")
            ax.set_xticks(range(0, len(part), step), part[by][::step])
            ax.set_ylim(0, min(ax.get_ylim()[1], 100))
            ax.set_title(name(table), fontsize=10, color=INK)
    legend(axes[0, -1], entries, **_OUTSIDE)
    return figure
