"""Options that several commands share. A command takes a group by naming its type:

def fit(table: TableArgument, columns: Columns, costs: Costs, reading: Reading) -> None: ...
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any

import typer

from costhull._errors import InputError, quote


def option(
    flag: str, metavar: str | None, text: str, heading: str | None = None, **more: Any
) -> Any:
    """Describe an option. A list whose metavar has several words takes that many values."""
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=heading, **more)


def member(heading: str, metavar: str | None, text: str, default: Any = None, **more: Any) -> Any:
    """Describe an option of a group. Its flag follows from the field's name."""
    described = partial(option, metavar=metavar, text=text, heading=heading, **more)
    return field(default=default, metadata={"option": described})


Text = str | None
Texts = list[str] | None

# The heading of the options that are there to repeat the papers' methods.
PAPERS = "From the papers"

TableArgument = Annotated[
    str,
    typer.Argument(
        metavar="TABLE", help="A CSV, Excel, Parquet, JSON Lines, ARFF, KEEL or C5.0 file, or -."
    ),
]
ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A model file, or a table of another model's probabilities, in columns such as p_bad.",
    ),
]
RowsArgument = Annotated[
    Text,
    typer.Argument(
        metavar="TABLE",
        help="The rows, or -. It may be left out if the table of probabilities holds them.",
    ),
]
ReportOption = Annotated[
    Text, option("--report", "FILE", "Write an HTML page on which to try other costs.")
]
AsJson = Annotated[bool, option("--json", None, "Print the results as JSON.")]
Details = Annotated[
    bool, option("--details", None, "Also print the cost matrix, every class and every interval.")
]
Seed = Annotated[
    int, option("--seed", "N", "The seed of all that is random.", min=0, max=2**32 - 1)
]
Jobs = Annotated[int, option("--jobs", "N", "The threads to use, or -1 for one a core.", min=-1)]
Scheduler = Annotated[
    Text,
    option(
        "--scheduler",
        "ADDRESS",
        "Work on a folder of Parquet files with Dask: local, or a scheduler's address.",
    ),
]
PriorsOption = Annotated[
    Texts,
    option(
        "--priors",
        "CLASS=SHARE",
        "A class's share in use, if it differs from the table's: bad=5%. Repeat it, or use "
        "commas. One class may be left out.",
        "Costs",
    ),
]
PriorsFrom = Annotated[
    Text,
    option("--priors-from", "TABLE", "Estimate the shares in use from unlabelled rows.", "Costs"),
]
BaselineOption = Annotated[
    Text,
    option("--baseline", "COLUMN", "Today's decisions, to measure savings against.", "Columns"),
]

_COLUMNS = "Columns"
TargetOption = Annotated[
    Text, option("--target", "COLUMN", "The column that holds each row's actual class.", _COLUMNS)
]
IgnoreOption = Annotated[
    Texts, option("--ignore", "COLUMN", "Leave a column out. Repeatable.", _COLUMNS)
]


@dataclass(frozen=True)
class Evidence:
    """The columns that say what each row shows, and how much."""

    target: TargetOption = None
    weight: Text = member(_COLUMNS, "COLUMN", "How much each row matters, on any scale.")
    count: Text = member(_COLUMNS, "COLUMN", "How many cases each row stands for.")
    group: Text = member(_COLUMNS, "COLUMN", "Rows that belong together, such as a customer's.")


@dataclass(frozen=True)
class Columns(Evidence):
    """What the columns of a table to learn from are for. None of those named is learnt from."""

    ignore: IgnoreOption = None
    time: Text = member(
        _COLUMNS, "COLUMN", "Dates or numbers: learn from the past, and test on what follows."
    )


_COSTS = "Costs"
_COST_FILE = "Reading the cost file"


@dataclass(frozen=True)
class Costs:
    """Where the costs come from."""

    costs: Text = member(
        _COSTS, "FILE", "The cost file. Its rows are actual classes, and its columns decisions."
    )
    cost: Texts = member(_COSTS, "ACTUAL DECISION VALUE", "Set or change one cost. Repeatable.")
    benefits: bool = member(_COSTS, None, "The numbers are gains, and not costs.", False)
    classes: Texts = member(
        _COST_FILE,
        "A,B",
        "The classes, in order, for a Weka or C5.0 file. Use commas, or repeat it.",
    )
    costs_format: Text = member(_COST_FILE, "NAME", "csv, excel, json, weka, weka-old or c50.")
    costs_sheet: Text = member(_COST_FILE, "NAME", "As --sheet.")
    costs_delimiter: Text = member(_COST_FILE, "CHAR", "As --delimiter.")
    costs_decimal: Text = member(_COST_FILE, "MARK", "As --decimal.")
    costs_encoding: Text = member(_COST_FILE, "NAME", "As --encoding.")


TrainingPriors = Annotated[
    Texts,
    option(
        "--training-priors",
        "CLASS=SHARE",
        "For a file of probabilities, the shares in the rows that they were learnt from.",
        _COSTS,
    ),
]


@dataclass(frozen=True)
class Shares:
    """The class shares in use, for a model that has been fitted already."""

    priors: PriorsOption = None
    priors_from: PriorsFrom = None
    training_priors: TrainingPriors = None


_READING = "Reading the table (needed only where a message asks)"


@dataclass(frozen=True)
class Reading:
    """How a table was saved."""

    type: Texts = member(
        _READING,
        "COLUMN KIND",
        "Read a column as number, category, boolean, date or datetime; date:1930-2029 also "
        "says where two-digit years lie. Repeatable.",
    )
    format: Text = member(_READING, "NAME", "csv, excel, parquet, jsonl, arff, keel or c50.")
    sheet: Text = member(_READING, "NAME", "A workbook's sheet, by name or number.")
    delimiter: Text = member(_READING, "CHAR", "A character, comma, semicolon, tab, bar or space.")
    decimal: Text = member(_READING, "MARK", "point or comma.")
    encoding: Text = member(_READING, "NAME", "Such as utf-8 or windows-1250.")
    header: int | None = member(_READING, "LINE", "The header's line, or 0 for none.")
    date_order: Text = member(_READING, "ORDER", "dmy, mdy or ymd.")
    missing: Texts = member(_READING, "TEXT", "A spelling of a missing value. Repeatable.")
    exact_labels: bool = member(
        _READING, None, "Keep apart labels that differ in case or spacing.", False
    )


def in_tuples(values: Texts, size: int) -> list[Any]:
    """Return the values of an option that takes `size` at a time, as tuples."""
    return list(zip(*[iter(values or ())] * size, strict=True))


def capacities(values: Texts) -> dict[str, str] | None:
    """Return `{decision: cap}` from the values of `--capacity`."""
    form = "DECISION=CAP, such as review=10% or review=50"
    return named_values(values or (), "--capacity", form) or None


def named_values(values: Iterable[str], flag: str, form: str) -> dict[str, str]:
    """Read a flag's values of the form NAME=VALUE. Either may hold a <= or a >= itself."""
    found: dict[str, str] = {}
    for text in values:
        pair = re.fullmatch(r"(.*[^<>=])=(.*)", text, re.S)
        if not pair or not pair[1].strip() or pair[1].strip() in found:
            raise InputError(f"{flag} is {quote(text)}. Write {form}, once for each.")
        found[pair[1].strip()] = pair[2].strip()
    return found


def comma_list(values: Texts) -> list[str] | None:
    """Return a repeated option's values as they are, or a single one cut at its commas."""
    if values and len(values) == 1:
        return [value.strip() for value in values[0].split(",")]
    return values or None
