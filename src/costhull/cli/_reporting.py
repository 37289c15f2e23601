"""`--report` and `--by`, for the commands that can write a page."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import costhull
from costhull._errors import InputError, listing, quote
from costhull.cli._console import note
from costhull.cli._options import Text, option

if TYPE_CHECKING:
    import polars as pl

    from costhull.data.formats import Table

ReportOption = Annotated[
    Text, option("--report", "FILE", "Write an HTML page on which to try other costs.")
]
ByOption = Annotated[
    Text, option("--by", "COLUMN", "In the report, split the outcomes by this column.")
]


@dataclass(frozen=True)
class Report:
    """The page that a command was asked for, if it was."""

    path: str | None
    by: str | None = None

    def check(self, outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
        """Refuse, before any work, a page or another output that cannot be written."""
        from costhull.output import check_ending, refuse_overwrite

        if self.path == "-":
            raise InputError("--report needs a file's name, such as report.html.")
        if self.path is None and self.by is not None:
            raise InputError("--by splits the outcomes in the report. Add --report FILE.")
        refuse_overwrite([*outputs, self.path], inputs)
        check_ending(self.path, "the report", (".html", ".htm"))

    def groups(self, table: "Table") -> "pl.Series | None":
        """Return the column that `--by` names."""
        if self.by is not None and self.by not in table.frame.columns:
            raise InputError(
                f"--by is {quote(self.by)}, but {table.name} has no such column. Its columns are "
                f"{listing(table.frame.columns, 30)}."
            )
        return None if self.by is None else table.frame[self.by]

    def write(self, result: Any, **options: Any) -> None:
        """Write the page, with the options of `write_report`."""
        if self.path is not None:
            costhull.write_report(result, self.path, **options)
            note(f"Wrote the report to {self.path}.")
