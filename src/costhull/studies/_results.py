"""What the two studies share: running in parallel, intervals, and writing the results."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.figure import Figure
from scipy.special import stdtrit
from sklearn.utils.parallel import Parallel, delayed

from costhull._errors import unwarned
from costhull._progress import listening, track
from costhull.output import atomic_write, grid, label_text, write_table


@dataclass(frozen=True, eq=False)
class Results:
    """A study's summary in words, and its tables and figures by file name."""

    text: str
    tables: dict[str, pl.DataFrame]
    figures: dict[str, Figure]

    def paths(self, folder: Path) -> list[Path]:
        """List the files that `write` makes."""
        tables = [folder / f"{name}.csv" for name in self.tables]
        return tables + [folder / f"{name}.png" for name in self.figures]

    def write(self, folder: Path) -> None:
        """Write the tables as CSV and the figures as PNG."""
        for name, table in self.tables.items():
            write_table(table, folder / f"{name}.csv")
        for name, figure in self.figures.items():
            with atomic_write(folder / f"{name}.png") as file:
                figure.savefig(file, format="png", dpi=130, metadata={"Software": None})


def run_jobs(function: Callable[..., Any], jobs: Sequence[Any], n_jobs: int | None) -> list[Any]:
    """Call `function` with each job's arguments, through whichever backend joblib is set to."""
    parallel = Parallel(n_jobs, return_as="generator")
    calls = (delayed(_quietly)(function, *job) for job in jobs)
    return list(track(parallel(calls), "Running the study", len(jobs)))


def _quietly(function: Callable[..., Any], *arguments: Any) -> Any:
    # Random costs are often odd on purpose, which is no cause for a warning.
    with listening(None), unwarned():
        return function(*arguments)


def with_intervals(frame: pl.DataFrame, by: Sequence[str], *columns: str) -> pl.DataFrame:
    """Average columns within groups, each with the `_margin` of its 95% t interval."""
    parts = []
    for name in columns:
        values = pl.col(name).cast(pl.Float64).fill_nan(None)
        parts += [
            values.mean(),
            (values.std() / values.count().sqrt()).alias(f"{name}_margin"),
            values.count().alias(f"{name}_n"),
        ]
    means = frame.group_by(by, maintain_order=True).agg(parts)
    for name in columns:
        factor = stdtrit(means[f"{name}_n"].clip(2).to_numpy() - 1.0, 0.975)
        means = means.with_columns(pl.col(f"{name}_margin") * pl.Series(factor)).drop(f"{name}_n")
    return means


def change_percent(changed: str, plain: str, by: Sequence[str]) -> pl.Expr:
    """Return values whose mean, within groups, is the change from one column's mean to another's.

    Their spread is each paired row's part in its error, by the delta method.
    """
    base = pl.col(plain).mean().over(by)
    ratio = pl.col(changed).mean().over(by) / base
    change = 100 * (ratio - 1 + (pl.col(changed) - ratio * pl.col(plain)) / base)
    return pl.when(base > 0).then(change)


def plus_minus(row: dict[str, Any], name: str, decimals: int = 1) -> str:
    """Write a mean of `with_intervals` with its margin."""
    mean, margin = row[name], row[f"{name}_margin"]
    if mean is None or math.isnan(mean):
        return "n/a"
    text = f"{round(mean, decimals) + 0.0:.{decimals}f}"
    return text if margin is None else f"{text} ± {margin:.{decimals}f}"


def by_table(frame: pl.DataFrame, key: str, write: Callable[[dict[str, Any]], str]) -> str:
    """Lay out results with a row for each value of `key`, and a column for each table."""
    rows = [["", *map(label_text, frame["table"].unique(maintain_order=True))]]
    rows += [[part[key][0], *map(write, part.to_dicts())] for part in frame.partition_by(key)]
    return grid(rows)
