"""How a command gives its result: as text or JSON, and as a page."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import costhull
from costhull._errors import InputError
from costhull.cli._console import note, say, say_json
from costhull.cli._options import JSON, Text, option

if TYPE_CHECKING:
    from costhull.jobs import Labelled


@dataclass(frozen=True)
class Output:
    """The forms that a command was asked for."""

    report: Text = option("FILE", "Write an HTML page on which to try other costs.")
    as_json: bool = JSON

    def check(self, inputs: Iterable[Text], model: Text = None, table: Text = None) -> None:
        """Refuse, before any work, a page, a `model` or a `table` that cannot be written."""
        from costhull.output import check_ending, refuse_overwrite, table_ending

        for name, path in (("--report", self.report), ("--out", model), ("--table-out", table)):
            if path == "-":
                raise InputError(
                    f"{name} needs a file's name. The summary goes to standard output."
                )
        refuse_overwrite([model, table, self.report], inputs)
        check_ending(self.report, "the report", (".html", ".htm"))
        check_ending(model, "a model", (".json",))
        table_ending(table)

    def show(self, result: Any, text: object) -> None:
        """Print a result's JSON, or else its `text`."""
        if self.as_json:
            say_json(result if isinstance(result, dict) else result.to_dict())
        else:
            say(text)

    def write(self, result: Any, rows: "Labelled | None" = None, **options: Any) -> None:
        """Write any page, of the `rows` that were measured, with the options of `write_report`."""
        if self.report is not None:
            if rows is not None:
                options |= {"X": rows.batch.X, "title": f"Decisions on {rows.table.target}"}
            costhull.write_report(result, self.report, **options)
            note(f"Wrote the report to {self.report}.")
