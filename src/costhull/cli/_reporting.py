"""`--report`, for the commands that can write a page."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import costhull
from costhull._errors import InputError
from costhull.cli._console import note

if TYPE_CHECKING:
    from costhull.jobs import Labelled


@dataclass(frozen=True)
class Report:
    """The page that a command was asked for, if it was."""

    path: str | None

    def check(
        self, inputs: Iterable[str | None], model: str | None = None, *others: str | None
    ) -> None:
        """Refuse, before any work, a page, a `model` or another output that cannot be written."""
        from costhull.output import check_ending, refuse_overwrite

        if self.path == "-":
            raise InputError("--report needs a file's name, such as report.html.")
        refuse_overwrite([model, *others, self.path], inputs)
        check_ending(self.path, "the report", (".html", ".htm"))
        check_ending(model, "a model", (".json",))

    def rows(self, labelled: "Labelled") -> dict[str, Any]:
        """Return what `write` takes of the measured rows."""
        if self.path is None:
            return {}
        return {"X": labelled.batch.X, "title": f"Decisions on {labelled.table.target}"}

    def write(self, result: Any, **options: Any) -> None:
        """Write the page, with the options of `write_report`."""
        if self.path is not None:
            costhull.write_report(result, self.path, **options)
            note(f"Wrote the report to {self.path}.")
