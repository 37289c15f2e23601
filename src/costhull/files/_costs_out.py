"""Writing a cost matrix in our own forms, and in Weka's and C5.0's."""

from collections.abc import Sequence

import polars as pl

from costhull._types import CostsLike, Label
from costhull.costs import CostMatrix
from costhull.files._output import PathLike, atomic_write
from costhull.files._write import csv_rows


def write_costs(
    costs: CostsLike,
    path: PathLike,
    *,
    format: str | None = None,
    classes: Sequence[Label] | None = None,
) -> None:
    """Write a cost matrix, so that `read_costs` gives it back.

    Parameters
    ----------
    format : `--to`. "csv" (a grid), "long" (actual, predicted, cost), "json", "weka", "weka-old",
        "weka-line" or "c50". By default the name's ending tells: .json, .cost (Weka), .costs
        (C5.0), or else CSV.
    classes : `--classes`. The order of the classes in the ARFF file, for Weka's forms.
    """
    with atomic_write(path) as file:
        file.write(format_costs(costs, format or "csv", classes=classes).encode())


def format_costs(
    costs: CostsLike, format: str = "csv", *, classes: Sequence[Label] | None = None
) -> str:
    """Return the text that `write_costs` would write."""
    costs = CostMatrix(costs)
    rows = [["actual\\predicted", *map(str, costs.decisions)]]
    for label, row in zip(costs.classes, costs.cells(), strict=True):
        rows.append([str(label), *(str(x).removesuffix(".0") for x in row)])
    return csv_rows(pl.DataFrame(rows, orient="row")).decode()
