"""From the shared options to rows, costs and class shares. Import it inside a command."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from costhull._errors import InputError, quote, warn
from costhull._threads import count_threads
from costhull._types import Label
from costhull.cli._flags import cost_file_flags, remedies
from costhull.cli._options import Costs, Reading, Texts, comma_list, in_tuples
from costhull.costs import CostMatrix
from costhull.data.cells import Options
from costhull.data.cost_files import inline_costs, read_cost_file
from costhull.data.formats import Table, is_workbook
from costhull.decisions import read_share
from costhull.jobs import Labelled, Roles, TableFile

_SHARE = re.compile(r"\s*(.+?)\s*=([-+.%e0-9 ]+)(?:,|$)")

# Formats, and endings, of the files that list their classes.
_DECLARING = ("arff", "keel", "c50", "dat", "data", "test", "names")


def table_files(reading: Reading, *paths: str | None, scheduler: str | None = None) -> list[Any]:
    """Return a TableFile for each path that is given. `--sheet` is for the workbooks among them."""
    books = [path is not None and bool(reading.sheet) and is_workbook(path) for path in paths]
    if not any(books):
        # A pipe cannot be looked into, so it may be one. Its reader will tell.
        books = [book is None for book in books]
    if reading.sheet and not any(books):
        raise InputError("--sheet is given, but no workbook is read with it. Leave it out.")
    plain = replace(reading, sheet=None)
    return [
        None if path is None else table_file(path, reading if book else plain, scheduler)
        for path, book in zip(paths, books, strict=True)
    ]


def table_file(path: str, reading: Reading, scheduler: str | None = None) -> TableFile:
    """Return a table with what the options say of it."""
    options = vars(reading) | {"missing": reading.missing or ()}
    del options["type"]
    return TableFile(path, dict(in_tuples(reading.type, 2)), options, scheduler is not None)


def load_rows(path: str, reading: Reading, **roles: Any) -> Labelled:
    """Read a table to learn from."""
    return Labelled(table_file(path, reading), Roles(**roles))


@contextmanager
def scheduling(scheduler: str | None, jobs: int = 1) -> Iterator[None]:
    """Connect to `--scheduler`, if it is given. A local one has a worker a core, or `jobs`."""
    if scheduler is None:
        yield
        return
    try:
        from costhull.cluster import connected
    except ImportError:
        raise InputError("This needs Dask. Install it: pip install 'costhull[dask]'") from None
    with connected(scheduler, jobs if jobs > 1 else count_threads(-1)):
        yield


def check_scheduler(
    scheduler: str | None, table: str | None, model: str | None = None, report: str | None = None
) -> None:
    """Refuse what the workers cannot do, before they start."""
    if scheduler is None:
        return
    if table in (None, "-") or (model is not None and not is_model_file(model)):
        what = "" if model is None else "a saved model, and "
        raise InputError(f"--scheduler needs {what}a Parquet file or a folder of them.")
    if report is not None:
        raise InputError(
            "--report needs the rows in memory, so it cannot be used with --scheduler. Save the "
            "model, then run `costhull evaluate --report` on a file of other rows."
        )
    require_files(table)


def is_model_file(path: str) -> bool:
    """Tell a model, which is one JSON object, from a table."""
    name = path.lower()
    if name.endswith((".json", ".json.gz")):
        return True
    if path == "-" or name.endswith((".jsonl", ".ndjson")):
        return False
    Path(path).stat()
    # Looking into a pipe would use up its first bytes.
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")


def load_costs(
    options: Costs,
    *,
    table: Table | None = None,
    classes: Sequence[Label] | None = None,
    base: CostMatrix | None = None,
    ranges: bool = False,
) -> CostMatrix | None:
    """Return the costs that the options give, or None if they give none.

    `table` or `classes` name the classes for the formats that do not. Without `--costs`,
    `--cost` changes the cells of `base`, such as a saved model's costs.
    """
    ordered = comma_list(options.classes) or (table.classes if table is not None else None)
    if options.costs is None and not options.cost:
        if options.benefits:
            raise InputError("--benefits says how to read --costs or --cost. Give one of them.")
        return None
    remedies["benefits"] = (
        "--benefits took the cells for gains. If they are costs, leave it out."
        if options.benefits
        else "If the cells are gains, give --benefits."
    )
    if options.costs is not None:
        # C5.0's files need only the names; Weka's need an order, which must never be guessed.
        c50 = options.costs_format == "c50" or options.costs.lower().endswith(".costs")
        with cost_file_flags():
            saved = Options(
                options.costs_format,
                options.costs_sheet,
                options.costs_delimiter,
                options.costs_decimal,
                options.costs_encoding,
                ranges=ranges,
            )
            named = ordered or (classes if c50 else None)
            columns = None if table is None else table.frame.columns
            base = read_cost_file(options.costs, saved, named, columns)
        if base.benefits:
            remedies["benefits"] = "The file's header calls the cells gains. Check their signs."
        base = CostMatrix(base, benefits=options.benefits)
    if not options.cost:
        return base
    if base is not None and base.benefits and not options.benefits:
        warn(
            "The other cells are gains, but without --benefits, --cost gives a cost: 5 is a gain "
            "of -5. If you mean gains, add --benefits."
        )
    cells = in_tuples(options.cost, 3)
    return inline_costs(
        cells, classes=ordered or classes, base=base, benefits=options.benefits, ranges=ranges
    )


def declaring_table(file: TableFile, target: str | None, costs: Costs) -> Table | None:
    """Read a table early if the costs may need the order in which it declares its classes."""
    declares = (file.options["format"] or Path(file.path).suffix[1:].lower()) in _DECLARING
    if costs.costs is None or costs.classes or not declares or not Path(file.path).is_file():
        return None
    return file.read({}, target)


def costs_for(options: Costs, rows: Labelled) -> CostMatrix:
    """Return the costs for rows that are to be learnt from."""
    return require_costs(load_costs(options, table=rows.table, classes=list(rows.sizes)))


def require_costs(costs: CostMatrix | None) -> CostMatrix:
    """Refuse to guess the costs."""
    if costs is None:
        raise InputError(
            "The costs are needed. Give --costs FILE (`costhull costs template` starts one), or "
            "--cost ACTUAL DECISION VALUE for each mistake."
        )
    return costs


def require_files(*paths: str | None) -> None:
    """Miss a file that is read only after long work, before that work."""
    for path in paths:
        if path not in (None, "-"):
            Path(str(path)).stat()


def parse_priors(values: Texts, flag: str = "--priors") -> dict[str, float] | None:
    """Return `{class: share}` from values such as `bad=5%` and `a=0.2,b=0.3`."""
    shares: dict[str, float] = {}
    for text in values or ():
        position = 0
        while position < len(text) or not text:
            found = _SHARE.match(text, position)
            if found is None:
                raise InputError(f"{flag} is {quote(text)}. Write CLASS=SHARE, such as bad=5%.")
            if found[1] in shares:
                raise InputError(f"{flag} gives {quote(found[1])} twice. Keep one.")
            shares[found[1]] = read_share(found[2], f"In {flag}, the share of {quote(found[1])}")
            position = found.end()
    return shares or None


def n_jobs(jobs: int) -> int:
    """Check `--jobs`."""
    if jobs == 0:
        raise InputError("--jobs is 0. Give a number of threads, or -1 for one a core.")
    return jobs
