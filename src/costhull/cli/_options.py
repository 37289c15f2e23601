"""Options that several commands share. A command takes a group by naming its type:

def fit(*, table: str = TABLE, costs: Costs, folds: int = option("N", "The folds.", default=5)): ...
"""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import typer

from costhull._errors import InputError, quote
from costhull._threads import count_threads


def option(
    metavar: str | None, text: str, heading: str | None = None, default: Any = None, **more: Any
) -> Any:
    """Describe an option, whose flag follows from its name.

    A list whose metavar has several words takes that many values.
    """
    more |= {"metavar": metavar, "help": text, "rich_help_panel": heading}
    return field(default=default, metadata={"describe": partial(typer.Option, default, **more)})


def switch(text: str, heading: str | None = None) -> Any:
    """Describe an option that takes no value."""
    return option(None, text, heading, False)


def argument(metavar: str, text: str, default: Any = ...) -> Any:
    """Describe an argument, which is required unless it has a default."""
    described = typer.Argument(default, metavar=metavar, help=text)
    return field(default=default, metadata={"describe": lambda _: described})


Text = str | None
Texts = list[str] | None

# The headings. PAPERS is of the options that are there to repeat the papers' methods.
COLUMNS, THE_MODEL, MEASURING, PAPERS = "Columns", "The model", "Measuring", "From the papers"
_COSTS, _COST_FILE = "Costs", "Reading the cost file"
_READING = "Reading the table (needed only where a message asks)"

# A Field holds its name, so each of these must go by the same one in every group.
TABLE = argument("TABLE", "A CSV, Excel, Parquet, JSON Lines, ARFF, KEEL or C5.0 file, or -.")
JSON = switch("Print the results as JSON.")
DETAILS = switch("Also print the cost matrix, every class and every interval.")
seed_option = partial(
    option, "N", "The seed of all that is random.", default=0, min=0, max=2**32 - 1
)
SCHEDULER = option(
    "ADDRESS", "Work on a folder of Parquet files with Dask: local, or a scheduler's address."
)
PRIORS = option(
    "CLASS=SHARE",
    "A class's share in use, if it differs from the table's: bad=5%. Repeat it, or use commas. "
    "One class may be left out.",
    _COSTS,
)
TRAINING_PRIORS = option(
    "CLASS=SHARE",
    "For a file of probabilities, the shares in the rows that they were learnt from.",
    _COSTS,
)
TODAY = option("COLUMN", "Today's decisions, to measure savings against.", COLUMNS)
TARGET = option("COLUMN", "The column that holds each row's actual class.", COLUMNS)
IGNORE = option("COLUMN", "Leave a column out. Repeatable.", COLUMNS)
PERIOD_HELP = "day, week, month, quarter, year or each."


@dataclass(frozen=True)
class Evidence:
    """The columns that say what each row shows, and how much."""

    target: Text = TARGET
    weight: Text = option("COLUMN", "How much each row matters, on any scale.", COLUMNS)
    count: Text = option("COLUMN", "How many cases each row stands for.", COLUMNS)
    group: Text = option("COLUMN", "Rows that belong together, such as a customer's.", COLUMNS)


@dataclass(frozen=True)
class SetApart(Evidence):
    """The columns of a table that are not learnt from."""

    ignore: Texts = IGNORE
    time: Text = option(
        "COLUMN", "Dates or numbers: learn from the past, and test on what follows.", COLUMNS
    )


@dataclass(frozen=True)
class Costs:
    """Where the costs come from."""

    costs: Text = option(
        "FILE", "The cost file. Its rows are actual classes, and its columns decisions.", _COSTS
    )
    cost: Texts = option("ACTUAL DECISION VALUE", "Set or change one cost. Repeatable.", _COSTS)
    benefits: bool = switch("The numbers are gains, and not costs.", _COSTS)
    classes: Texts = option(
        "A,B",
        "The classes, in order, for a Weka or C5.0 file. Use commas, or repeat it.",
        _COST_FILE,
    )
    costs_format: Text = option("NAME", "csv, excel, json, weka, weka-old or c50.", _COST_FILE)
    costs_sheet: Text = option("NAME", "As --sheet.", _COST_FILE)
    costs_delimiter: Text = option("CHAR", "As --delimiter.", _COST_FILE)
    costs_decimal: Text = option("MARK", "As --decimal.", _COST_FILE)
    costs_encoding: Text = option("NAME", "As --encoding.", _COST_FILE)


@dataclass(frozen=True)
class Shares:
    """The class shares in use, and those behind any probabilities."""

    priors: Texts = PRIORS
    priors_from: Text = option("TABLE", "Estimate the shares in use from unlabelled rows.", _COSTS)
    training_priors: Texts = TRAINING_PRIORS

    def __post_init__(self) -> None:
        if self.priors and self.priors_from is not None:
            raise InputError("--priors and --priors-from cannot be used together. Choose one.")


@dataclass(frozen=True)
class Relabelling:
    """What a model decides by once it is fitted, as on a report that was edited."""

    new_costs: Text = option(
        "FILE", "Fit under --costs, and then decide by these, without a new search.", _COSTS
    )
    new_priors: Texts = option("CLASS=SHARE", "The same for class shares.", _COSTS)


@dataclass(frozen=True)
class Reading:
    """How a table was saved."""

    type: Texts = option(
        "COLUMN KIND",
        "Read a column as number, category, boolean, date or datetime; date:1930-2029 also "
        "says where two-digit years lie. Repeatable.",
        _READING,
    )
    format: Text = option("NAME", "csv, excel, parquet, jsonl, arff, keel or c50.", _READING)
    sheet: Text = option("NAME", "A workbook's sheet, by name or number.", _READING)
    delimiter: Text = option("CHAR", "A character, comma, semicolon, tab, bar or space.", _READING)
    decimal: Text = option("MARK", "point or comma.", _READING)
    encoding: Text = option("NAME", "Such as utf-8 or windows-1250.", _READING)
    header: int | None = option("LINE", "The header's line, or 0 for none.", _READING)
    date_order: Text = option("ORDER", "dmy, mdy or ymd.", _READING)
    missing: Texts = option("TEXT", "A spelling of a missing value. Repeatable.", _READING)
    exact_labels: bool = switch("Keep apart labels that differ in case or spacing.", _READING)


@dataclass(frozen=True)
class Using:
    """A fitted model, or probabilities in its place, and the table that it is used on."""

    costs: Costs
    shares: Shares
    reading: Reading
    model: str = argument(
        "MODEL",
        "A model file, or a table of another model's probabilities, in columns such as p_bad.",
    )
    table: Text = argument(
        "TABLE",
        "The rows, or -. It may be left out if the table of probabilities holds them.",
        None,
    )
    scheduler: Text = SCHEDULER

    @property
    def files(self) -> list[Text]:
        """All that is read."""
        return [self.model, self.table, self.costs.costs, self.shares.priors_from]


@dataclass(frozen=True)
class Running:
    """How models are fitted, as they take it."""

    random_state: int = seed_option()
    n_jobs: int = option("N", "The threads to use, or -1 for one a core.", default=-1, min=-1)

    def __post_init__(self) -> None:
        count_threads(self.n_jobs)


@dataclass(frozen=True)
class Budgeting:
    """The places that there will be, and the periods that they are for."""

    capacity: Texts = option(
        "DECISION=CAP",
        "Give a decision to at most this share or number of each period's rows, as predict "
        "would: call=15% or call=500. Repeatable.",
        MEASURING,
    )
    period: Text = option(
        "UNIT", "With --time: day, week, month, quarter, year, or each distinct time.", MEASURING
    )

    def arguments(self, timed: bool) -> dict[str, Any]:
        """Return these as `evaluate` takes them, having checked what needs no rows."""
        from costhull.data.rows import check_period

        check_period(self.period, timed)
        return vars(self) | {"capacity": capacities(self.capacity)}


@dataclass(frozen=True)
class Measuring(Budgeting):
    """What `fit` and `evaluate` measure, beyond the cost of all rows together."""

    by: Text = option("COLUMN", "Give the outcomes of each of this column's groups.", MEASURING)
    volume: int | None = option("ROWS", "Give totals for this many rows.", MEASURING, min=1)


def in_tuples(values: Texts, size: int) -> list[Any]:
    """Return the values of an option that takes `size` at a time, as tuples."""
    return list(zip(*[iter(values or ())] * size, strict=True))


def capacities(values: Texts) -> dict[str, str] | None:
    """Return `{decision: cap}` from the values of `--capacity`."""
    return named_values(values, "--capacity", "DECISION=CAP, such as review=10% or review=50")


def named_values(values: Texts, flag: str, form: str) -> dict[str, str] | None:
    """Read a flag's values of the form NAME=VALUE. Either may hold a <= or a >= itself."""
    found: dict[str, str] = {}
    for text in values or ():
        pair = re.fullmatch(r"(.*[^<>=])=(.+)", text, re.S)
        if not pair or not pair[1].strip() or pair[1].strip() in found:
            raise InputError(f"{flag} is {quote(text)}. Write {form}, once for each.")
        found[pair[1].strip()] = pair[2].strip()
    return found or None


def comma_list(values: Texts) -> list[str] | None:
    """Return a repeated option's values as they are, or a single one cut at its commas."""
    if values and len(values) == 1:
        return [value.strip() for value in values[0].split(",")]
    return values or None
