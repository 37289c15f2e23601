"""Writing a cost matrix in our own forms, and in Weka's and C5.0's."""

import json
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from costhull._errors import InputError, Keyword, listing, quote
from costhull._types import CostsLike, Floats, Label
from costhull.costs import CostMatrix, match_labels, square_values
from costhull.data.cells import check_among
from costhull.data.cost_files._tools import ORDER_COMMENT
from costhull.output import UNPRINTABLE, PathLike, atomic_write, check_ending, csv_rows

_ENDINGS = {"csv": ".csv", "long": ".csv", "json": ".json"}
_ENDINGS |= {"weka": ".cost", "weka-old": ".cost", "weka-line": ".cost", "c50": ".costs"}
_FORMS = tuple(_ENDINGS)
_BY_SUFFIX = {".json": "json", ".cost": "weka", ".costs": "c50"}
_WEKA_ZERO = 1e-6


def write_costs(
    costs: CostsLike,
    path: PathLike,
    *,
    format: str | None = None,
    classes: Sequence[Label] | None = None,
) -> None:
    """Write a cost matrix, so that `read_costs` gives it back.

    Gains stay gains in the CSV forms, whose header says so. The other forms hold costs.

    Parameters
    ----------
    format : "csv" (a grid), "long" (actual, predicted, cost), "json", "weka", "weka-old",
        "weka-line" or "c50". By default the name's ending tells: .json, .cost (Weka), .costs
        (C5.0), or else CSV.
    classes : the order of the classes in the ARFF file, for Weka's forms.
    """
    check_among(Keyword("format"), format, _FORMS)
    endings = (".csv", *_BY_SUFFIX) if format is None else (_ENDINGS[format],)
    suffix = check_ending(path, f"{format or 'the'} costs", endings)
    text = format_costs(costs, format or _BY_SUFFIX.get(suffix, "csv"), classes=classes)
    with atomic_write(path) as file:
        file.write(text.encode())


def format_costs(
    costs: CostsLike, format: str = "csv", *, classes: Sequence[Label] | None = None
) -> str:
    """Return the text that `write_costs` would write."""
    check_among(Keyword("format"), format, _FORMS)
    matrix = costs if isinstance(costs, CostMatrix) else CostMatrix(costs)
    if not matrix.labelled:
        if classes is None:
            raise InputError("These costs have no labels. Give classes, in the order of the rows.")
        matrix = CostMatrix(matrix, classes)
    if format in ("csv", "long", "json"):
        return _own_form(matrix, format)
    tool = "C5.0's form" if format == "c50" else "Weka's form"
    values = square_values(matrix, tool)
    found = match_labels(matrix.classes if classes is None else classes, matrix.classes)
    order = [at for at in found if at is not None]
    if not len(order) == len(found) == len(set(order)) == len(values):
        raise InputError(
            Keyword("classes"),
            f" is {listing(classes or ())}, but the costs have {listing(matrix.classes)}. "
            "List each once.",
        )
    labels, values = [str(matrix.classes[at]) for at in order], values[np.ix_(order, order)]
    return _c50(labels, values) if format == "c50" else _weka(labels, values, format)


def _spell(cell: float | str) -> str:
    return cell if isinstance(cell, str) else repr(float(cell)).removesuffix(".0")


def _own_form(costs: CostMatrix, format: str) -> str:
    say, shown = costs.wording, costs if format == "json" else costs.as_given()
    cells = {str(k): {str(x): v for x, v in row.items()} for k, row in shown.to_dict().items()}
    if format == "json":
        return json.dumps(cells, indent=2) + "\n"
    if format == "long":
        rows = [["actual", "predicted", say("cost", "gain")]]
        rows += [[k, x, _spell(v)] for k, row in cells.items() for x, v in row.items()]
    else:
        rows = [[say("", "gains: ") + "actual\\predicted", *map(str, costs.decisions)]]
        rows += [[actual, *map(_spell, row.values())] for actual, row in cells.items()]
    return csv_rows(pl.DataFrame(rows, orient="row")).decode()


def _weka(labels: list[str], values: Floats, format: str) -> str:
    rows = [" ".join(map(_spell, row)) for row in values]
    if format == "weka-line":
        return f"[{'; '.join(rows)}]\n"
    lines = [f"{ORDER_COMMENT} {json.dumps(labels)}"]
    if format == "weka":
        lines += ["% Rows are actual classes.", f"{len(labels)} {len(labels)}", *rows]
    else:
        mistakes = _mistakes(labels, values, "Weka's old form", free=False)
        lines += ["% actual predicted cost"]
        if any(values[row, column] <= _WEKA_ZERO for row, column in mistakes):
            raise InputError(
                f"In its old form, Weka refuses a cost of {_WEKA_ZERO:f} or less. Multiply all the "
                "costs by one number, which changes no decision, or choose another form."
            )
        # It reads no exponent in this form.
        lines += [
            f"{row} {column} {np.format_float_positional(values[row, column], trim='-')}"
            for row, column in mistakes
        ]
    return "\n".join(lines) + "\n"


def _c50(labels: list[str], values: Floats) -> str:
    if odd := [x for x in labels if not x or x != " ".join(x.split()) or UNPRINTABLE.search(x)]:
        raise InputError(f"C5.0's form cannot spell the class {quote(odd[0])}. Rename it.")
    names = [re.sub(r"[\\,:|]|\.(?= |$)", r"\\\g<0>", label) for label in labels]
    lines = [
        f"{names[column]}, {names[row]}: {_spell(values[row, column])}"
        for row, column in _mistakes(labels, values, "C5.0's form", free=True)
    ]
    return "\n".join(["| predicted, actual: cost", *lines]) + "\n"


def _mistakes(labels: list[str], values: Floats, form: str, free: bool) -> list[list[int]]:
    """List the cells off the diagonal, for a form that has no others and no negative ones."""
    wrong = ~np.eye(len(labels), dtype=bool)
    unfit = np.where(wrong, values < 0 if free else values <= 0, values != 0)
    if unfit.any():
        row, column = np.argwhere(unfit)[0]
        raise InputError(
            f"In {form}, right decisions cost 0 and mistakes {'0 or more' if free else 'more'}, "
            f"but deciding {quote(labels[column])} when it is {quote(labels[row])} costs "
            f"{_spell(values[row, column])}. Subtract from each row its cost of being right, "
            "which changes no decision, or choose another form."
        )
    return list(np.argwhere(wrong).tolist())
