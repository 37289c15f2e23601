"""The figures of the study of training costs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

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
from costhull.studies._results import panels

_SHOWN_RATIOS = ["1:5", "1:1", "5:1"]
_OUTSIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}


def savings_figure(summary: pl.DataFrame) -> Any:
    """Draw each learner's mean saving on each table."""
    parts = summary.partition_by("table", as_dict=True)
    figure, axes = panels(len(parts), 2.1, 3.8, sharey=True)
    for ax, ((table,), part) in zip(axes, parts.items(), strict=True):
        entries = []
        for at, strategy in enumerate(("identified", "omniscient")):
            rows = part.filter(strategy=strategy)
            style = series(at) | {"linestyle": "", "markersize": 4.5, "elinewidth": 1}
            places = np.arange(len(rows)) + 0.3 * at - 0.15
            drawn = ax.errorbar(rows["mean"], places, xerr=rows["mean_margin"], **style)
            entries.append((drawn[0], strategy))
        ax.axvline(0, color=GREY, linewidth=0.8)
        frame(ax, "% saved", "")
        ax.set_title(name(table), fontsize=10, color=INK)
    axes[0].set_yticks(range(len(rows)), rows["learner"])
    axes[0].invert_yaxis()
    legend(axes[-1], entries, **_OUTSIDE)
    figure.suptitle("Saving on training with the true costs, with 95% intervals", fontsize=11)
    return figure


def ecr_figure(tables: Mapping[str, TrainingCostTable]) -> Any:
    """Draw C4.5's ECR curves on the test rows of all splits."""
    figure, axes = _sheet(len(tables), 5.4, 3.9)
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        ECRCurveDisplay._of_table(table, _SHOWN_RATIOS).plot(ax)
        ax.set_title(f"C4.5 on {name(title)}", fontsize=10, color=INK)
    return figure


def table_figure(tables: Mapping[str, TrainingCostTable]) -> Any:
    """Draw C4.5's table of training against evaluation ratios."""
    figure, axes = _sheet(len(tables), 7.2, 5.8)
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        TrainingCostTableDisplay._of_table(table).plot(ax)
        ax.set_title(f"C4.5 on {name(title)}", fontsize=10, color=INK, loc="right")
    return figure


def leaves_figure(by_ratio: pl.DataFrame, by_size: pl.DataFrame) -> Any:
    """Draw the share of mislabelled leaves against the ratio, and against their size."""
    from matplotlib.figure import Figure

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


def _sheet(count: int, width: float, height: float) -> tuple[Any, list[Any]]:
    """Return a figure with `count` axes, two abreast."""
    from matplotlib.figure import Figure

    columns, rows = min(count, 2), (count + 1) // 2
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, at + 1) for at in range(count)]
