"""Sharing `--sheet` among the tables of one command. Import it inside a command."""

from dataclasses import replace

from costhull._errors import InputError
from costhull.cli._options import Reading
from costhull.data.formats import is_workbook


def readings(reading: Reading, *paths: str | None) -> list[Reading]:
    """Return how to read each table: `--sheet` is for the workbooks among them."""
    if reading.sheet is None:
        return [reading] * len(paths)
    books = [path is not None and is_workbook(path) for path in paths]
    if not any(books):
        # A pipe cannot be looked into, so it may be one. Its reader will tell.
        books = [book is None for book in books]
    if not any(books):
        raise InputError("--sheet is given, but no workbook is read with it. Leave it out.")
    return [reading if book else replace(reading, sheet=None) for book in books]


def fit_readings(
    reading: Reading, table: str, priors_from: str | None, test: str | None, test_sheet: str | None
) -> list[Reading]:
    """Return how to read each of the three tables of `fit`."""
    if test_sheet is None:
        return readings(reading, table, priors_from, test)
    if test is None or is_workbook(test) is False:
        raise InputError("--test-sheet needs a workbook after --test. It may be the same as TABLE.")
    return [*readings(reading, table, priors_from), replace(reading, sheet=test_sheet)]
