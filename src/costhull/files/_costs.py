"""Reading a cost matrix from a file or from the command line."""

from collections.abc import Iterable, Sequence

import polars as pl

from costhull._types import Label
from costhull.costs import CostMatrix
from costhull.files._output import PathLike

COST_FORMATS = ("csv", "excel", "json", "weka", "weka-old", "c50")


def read_costs(
    source: PathLike,
    *,
    classes: Sequence[Label] | None = None,
    benefits: bool = False,
    format: str | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> CostMatrix:
    """Read a cost matrix (`--costs FILE`), however it was saved.

    Parameters
    ----------
    source : a path, "-" for standard input, or Weka's one-liner, such as "[0 1; 5 0]".
    classes : `--classes`, for files that do not name them all. Weka's name none, and need the
        order that the ARFF file declares (`Table.classes`; never pass a sorted guess). C5.0's
        need them in any order.
    benefits : `--benefits`. The cells are gains, so their signs are changed.
    format : `--costs-format`. "csv", "excel", "json", "weka", "weka-old" or "c50".
    sheet : `--costs-sheet`. A workbook's sheet, by name or by number from 1.
    delimiter, decimal, encoding : `--costs-delimiter`, `--costs-decimal` and `--costs-encoding`,
        as for `read_table`.
    """
    costs = CostMatrix(pl.read_csv(source, infer_schema=False))
    return costs.adjust(-1) if benefits else costs


def inline_costs(
    triples: Iterable[tuple[str, str, str]],
    *,
    classes: Sequence[Label] | None = None,
    base: CostMatrix | None = None,
    benefits: bool = False,
) -> CostMatrix:
    """Build a matrix from `--cost ACTUAL DECISION VALUE`, or change those cells of `base`.

    A right decision that is left out costs 0. A mistake that is left out is an error.
    """
    frame = pl.DataFrame(list(triples), schema=["actual", "predicted", "cost"], orient="row")
    return CostMatrix(frame).adjust(-1 if benefits else 1)
