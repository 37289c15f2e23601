"""`costhull costs`: start a cost file, explain or check one, or convert it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from costhull._errors import InputError, about, listing, quote, warn
from costhull.cli import _options as shared
from costhull.cli._console import note, say, say_json
from costhull.cli._flags import flags
from costhull.cli._options import Text, Texts, comma_list, option

if TYPE_CHECKING:
    from costhull.costs import CostMatrix
    from costhull.jobs import Labelled

_File = Annotated[
    Text, typer.Argument(metavar="FILE", help="A cost file; or use --costs or --cost.")
]
_Out = Annotated[Text, option("--out", "FILE", "Write here, and not to standard output.")]
_Table = Annotated[Text, option("--table", "TABLE", "The rows that the costs are meant for.")]


def template(
    table: shared.TableArgument,
    reading: shared.Reading,
    target: shared.TargetOption = None,
    decision: Annotated[
        Texts, option("--decision", "NAME", "Add a decision that is no class. Repeatable.")
    ] = None,
    out: _Out = None,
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


def explain(
    costs: shared.Costs,
    reading: shared.Reading,
    file: _File = None,
    table: _Table = None,
    target: shared.TargetOption = None,
    as_json: shared.AsJson = False,
) -> None:
    """Say in words what a cost matrix means, and when each decision is the cheapest."""
    from costhull.explanations import explain_costs

    matrix, rows = _read(file, costs, table, target, reading)
    if as_json:
        _show_json(matrix, rows)
    else:
        say(explain_costs(matrix))


def check(
    costs: shared.Costs,
    reading: shared.Reading,
    file: _File = None,
    table: _Table = None,
    target: shared.TargetOption = None,
    as_json: shared.AsJson = False,
) -> None:
    """Check that a cost matrix is complete and sensible, and fits a table."""
    from costhull.explanations import costs_text

    matrix, rows = _read(file, costs, table, target, reading)
    if as_json:
        _show_json(matrix, rows)
        return
    fit = "complete" if rows is None else f"complete, and cover every class of {rows.name}"
    doubts = len(matrix.problems())
    doubt = f" See the {'warning' if doubts == 1 else 'warnings'} above." if doubts else ""
    say(f"{costs_text(matrix)}\n\nThe {matrix.wording.cells} are {fit}.{doubt}")


def convert(
    costs: shared.Costs,
    reading: shared.Reading,
    file: _File = None,
    to: Annotated[
        Text,
        option(
            "--to",
            "FORMAT",
            "csv, long, json, weka, weka-old, weka-line or c50. By default, --out's ending tells.",
        ),
    ] = None,
    out: _Out = None,
    table: _Table = None,
    target: shared.TargetOption = None,
) -> None:
    """Write a cost matrix in another form, such as Weka's or C5.0's."""
    from costhull.data.cost_files import format_costs, write_costs
    from costhull.output import refuse_overwrite

    refuse_overwrite([out], [file, costs.costs, table])
    matrix, rows = _read(file, costs, table, target, reading)
    order = comma_list(costs.classes) or (None if rows is None else rows.table.classes)
    with flags(format="--to"):
        if out is None or out == "-":
            say(format_costs(matrix, to or "csv", classes=order).removesuffix("\n"), exact=True)
        else:
            write_costs(matrix, out, format=to, classes=order)


def _show_json(matrix: "CostMatrix", rows: "Labelled | None") -> None:
    from costhull.explanations import costs_dict

    say_json({"classes": None if rows is None else rows.sizes, **costs_dict(matrix)})


def _read(
    file: str | None,
    options: shared.Costs,
    path: str | None,
    target: str | None,
    reading: shared.Reading,
) -> "tuple[CostMatrix, Labelled | None]":
    from costhull.cli._loading import costs_for, load_costs, load_rows, require_costs
    from costhull.costs import costs_for_rows

    if file is not None and options.costs is not None:
        raise InputError("The cost file is named twice. Leave out --costs.")
    rows = None if path is None else load_rows(path, reading, target=target)
    options = replace(options, costs=file or options.costs)
    matrix = require_costs(load_costs(options)) if rows is None else costs_for(options, rows)
    if rows is not None:
        with about(rows.name):
            matched = matrix.match(list(rows.sizes))
            costs_for_rows(matched, rows.table.frame)
        if unseen := [label for label in matched.classes if label not in rows.sizes]:
            warn(f"The costs name the class {listing(unseen)}, which {rows.name} lacks.")
    for problem in matrix.problems():
        warn(problem)
    return matrix, rows
