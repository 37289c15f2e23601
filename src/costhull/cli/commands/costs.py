"""`costhull costs`: start a cost file, explain or check one, or convert it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from costhull._errors import InputError, about, listing, quote, warn
from costhull.cli import _options as shared
from costhull.cli._console import note, say, say_json
from costhull.cli._flags import flags
from costhull.cli._options import Text, Texts, argument, comma_list, option

if TYPE_CHECKING:
    from costhull.costs import CostMatrix
    from costhull.jobs import Labelled

_OUT = option("FILE", "Write here, and not to standard output.")


@dataclass(frozen=True)
class _Given:
    """Some costs, and any table that they are meant for."""

    costs: shared.Costs
    reading: shared.Reading
    file: Text = argument("FILE", "A cost file; or use --costs or --cost.", None)
    table: Text = option("TABLE", "The rows that the costs are meant for.")
    target: Text = shared.TARGET


def template(
    *,
    table: str = shared.TABLE,
    reading: shared.Reading,
    target: Text = shared.TARGET,
    decision: Texts = option("NAME", "Add a decision that is no class. Repeatable."),
    out: Text = _OUT,
) -> None:
    """Write a cost file for a table's classes, with the mistakes left for you to price."""
    import polars as pl

    from costhull.cli._loading import table_file
    from costhull.data.rows import read_target
    from costhull.jobs import Labelled, Roles
    from costhull.output import check_ending, refuse_overwrite, write_table

    refuse_overwrite([out], [table])
    check_ending(out, "a template", (".csv", ".tsv"))
    if out not in (None, "-") and Path(str(out)).is_file():
        raise InputError(f"{out} exists, and may hold your costs. Delete it, or name another file.")
    y = Labelled(table_file(table, reading), Roles(target), {}).batch.y
    classes = read_target(y, None, len(y)).classes.tolist()
    grid = {"actual\\predicted": classes}
    for name in [*classes, *(decision or ())]:
        if name in grid:
            raise InputError(f"--decision {quote(name)} is a column already. Name another.")
        grid[name] = ["0" if name == label else None for label in classes]
    write_table(pl.DataFrame(grid, schema=dict.fromkeys(grid, pl.String)), out)
    note(
        "Fill in each empty cell with the cost of its column's decision when the actual class is "
        f"its row's. For example, the first row is for cases that really are {quote(classes[0])}."
    )


def explain(given: _Given, as_json: bool = shared.JSON) -> None:
    """Say in words what a cost matrix means, and when each decision is the cheapest."""
    from costhull.explanations import explain_costs

    matrix, rows = _read(given)
    _show(matrix, rows, None if as_json else explain_costs(matrix))


def check(given: _Given, as_json: bool = shared.JSON) -> None:
    """Check that a cost matrix is complete and sensible, and fits a table."""
    from costhull.explanations import costs_text

    matrix, rows = _read(given)
    fit = "complete" if rows is None else f"complete, and cover every class of {rows.name}"
    doubts = len(matrix.problems())
    doubt = f" See the {'warning' if doubts == 1 else 'warnings'} above." if doubts else ""
    text = f"{costs_text(matrix)}\n\nThe {matrix.wording.cells} are {fit}.{doubt}"
    _show(matrix, rows, None if as_json else text)


def convert(
    given: _Given,
    to: Text = option(
        "FORMAT",
        "csv, long, json, weka, weka-old, weka-line or c50. By default, --out's ending tells.",
    ),
    out: Text = _OUT,
) -> None:
    """Write a cost matrix in another form, such as Weka's or C5.0's."""
    from costhull.data.cost_files import format_costs, write_costs
    from costhull.output import refuse_overwrite

    refuse_overwrite([out], [given.file, given.costs.costs, given.table])
    matrix, rows = _read(given)
    order = comma_list(given.costs.classes) or (None if rows is None else rows.table.classes)
    with flags(format="--to"):
        if out is None or out == "-":
            say(format_costs(matrix, to or "csv", classes=order).removesuffix("\n"), exact=True)
        else:
            write_costs(matrix, out, format=to, classes=order)


def _show(matrix: "CostMatrix", rows: "Labelled | None", text: object) -> None:
    from costhull.explanations import costs_dict

    if text is None:
        say_json({"classes": None if rows is None else rows.sizes, **costs_dict(matrix)})
    else:
        say(text)


def _read(given: _Given) -> "tuple[CostMatrix, Labelled | None]":
    from costhull.cli._loading import needed_costs, table_file
    from costhull.costs import costs_for_rows
    from costhull.jobs import Labelled, Roles

    if given.file is not None and given.costs.costs is not None:
        raise InputError("The cost file is named twice. Leave out --costs.")
    file = None if given.table is None else table_file(given.table, given.reading)
    rows = None if file is None else Labelled(file, Roles(given.target))
    matrix = needed_costs(replace(given.costs, costs=given.file or given.costs.costs), rows)
    if rows is not None:
        with about(rows.name):
            matched = matrix.match(list(rows.sizes))
            costs_for_rows(matched, rows.table.frame)
        if unseen := [label for label in matched.classes if label not in rows.sizes]:
            warn(f"The costs name the class {listing(unseen)}, which {rows.name} lacks.")
    for problem in matrix.problems():
        warn(problem)
    return matrix, rows
