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
from costhull.cli._flags import flags, remedies
from costhull.cli._options import Costs, Reading, Relabelling, Text, Texts, comma_list, in_tuples
from costhull.costs import CostMatrix, read_range
from costhull.data.cells import Options
from costhull.data.cost_files import inline_costs, read_cost_file
from costhull.data.formats import Table, is_workbook
from costhull.data.rows import refuse_capacity
from costhull.decisions import read_share
from costhull.jobs import Labelled, TableFile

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


@contextmanager
def scheduling(
    scheduler: Text, table: Text, report: Text, capacity: Any, jobs: int = 1
) -> Iterator[None]:
    """Connect to `--scheduler`, if it is given. A local one has a worker a core, or `jobs`."""
    if scheduler is None:
        yield
        return
    refuse_capacity(capacity)
    if table == "-":
        raise InputError("--scheduler needs a Parquet file or a folder of them.")
    if report is not None:
        raise InputError(
            "--report needs the rows in memory, so it cannot be used with --scheduler. Save the "
            "model, then run `costhull evaluate --report` on a file of other rows."
        )
    require_files(table)
    try:
        from costhull.cluster import connected
    except ImportError:
        raise InputError("This needs Dask. Install it: pip install 'costhull[dask]'") from None
    with connected(scheduler, jobs if jobs > 1 else count_threads(-1)):
        yield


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
        how = {k[6:]: x for k, x in vars(options).items() if k.startswith("costs_")}
        with flags(**{name: f"--costs-{name}" for name in how}):
            saved = Options(**how, ranges=ranges)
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


def costs_on(
    options: Costs, model: Any, file: TableFile | None = None, target: Text = None, **more: Any
) -> CostMatrix | None:
    """Return any other costs that the options give a saved model."""
    table = None
    # The costs may need the order in which the table declares its classes.
    if file is not None and options.costs and not options.classes and Path(file.path).is_file():
        declares = (file.options["format"] or Path(file.path).suffix[1:].lower()) in _DECLARING
        table = file.read({}, target) if declares else None
    more = {"base": model.costs_, "classes": model.classes_.tolist()} | more
    return load_costs(options, table=table, **more)


def needed_costs(options: Costs, rows: Labelled | None = None, **more: Any) -> CostMatrix:
    """Return the costs, for any rows that are to be learnt from, and refuse to guess them."""
    more |= {} if rows is None else {"table": rows.table, "classes": list(rows.sizes)}
    if (costs := load_costs(options, **more)) is None:
        raise InputError(
            "The costs are needed. Give --costs FILE (`costhull costs template` starts one), or "
            "--cost ACTUAL DECISION VALUE for each mistake."
        )
    return costs


def new_terms(given: Relabelling, costs: Costs, ranges: bool = False) -> dict[str, Any]:
    """Return the `costs` and `priors` that a model is to get once it is fitted, if any."""
    file = given.new_costs and Costs(costs=given.new_costs, benefits=costs.benefits)
    terms = {
        "costs": load_costs(file, ranges=ranges) if file else None,
        "priors": parse_priors(given.new_priors, "--new-priors", ranges),
    }
    return {name: value for name, value in terms.items() if value is not None}


def require_files(*paths: str | None) -> None:
    """Miss a file that is read only after long work, before that work."""
    for path in paths:
        if path not in (None, "-"):
            Path(str(path)).stat()


def parse_priors(values: Texts, flag: str = "--priors", ranges: bool = False) -> Any:
    """Return `{class: share}` from values such as `bad=5%`, `a=0.2,b=0.3` or any `a=1%..5%`."""
    shares: dict[str, Any] = {}
    for text in values or ():
        position, wrong = 0, f"{flag} is {quote(text)}. Write CLASS=SHARE, such as bad=5%."
        wrong += " Write one range a class, as bad=1%..5%." * (ranges and ".." in text)
        while position < len(text) or not text:
            if (found := _SHARE.match(text, position)) is None:
                raise InputError(wrong)
            label, share, position = found[1], found[2], found.end()
            if label in shares:
                raise InputError(f"{flag} gives {quote(label)} twice. Keep one.")
            if not (ranges and ".." in share):
                share = read_share(share, f"In {flag}, the share of {quote(label)}")
            elif read_range(share) is None:
                raise InputError(wrong)
            shares[label] = share
    return shares or None


def check_training_priors(of_probabilities: bool, priors: Any, training_priors: Any) -> None:
    """Refuse to move probabilities to other class shares without those that they assume."""
    if not of_probabilities and training_priors is not None:
        raise InputError("--training-priors is for a file of probabilities; a model knows them.")
    if of_probabilities and (priors is None) != (training_priors is None):
        raise InputError(
            "With a file of probabilities, give both the class shares in use (--priors) and those "
            "that they were learnt on (--training-priors), or neither."
        )
