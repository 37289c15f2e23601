"""The formats of export. The command's choices, endings and help all follow from these."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from costhull import exports


class ExportFormat(NamedTuple):
    """`writer` fetches the function from a `RuleModel` to text.

    If that text decides, `for_scores` fetches the one from a `ScorePolicy`.
    """

    writer: Callable[[], Callable[..., str]]
    endings: tuple[str, ...]
    for_scores: Callable[[], Callable[..., str]] | None = None


EXPORTS = {
    "sql": ExportFormat(lambda: exports.to_sql, (".sql",), lambda: exports.scores_to_sql),
    "python": ExportFormat(lambda: exports.to_python, (".py",), lambda: exports.scores_to_python),
    "dot": ExportFormat(lambda: exports.to_dot, (".dot", ".gv")),
    "csv": ExportFormat(lambda: exports.to_csv, (".csv",)),
    "markdown": ExportFormat(lambda: exports.to_markdown, (".md",)),
}
FORMAT_NAMES = " or ".join(", ".join(EXPORTS).rsplit(", ", 1))


def format_of(path: str) -> str | None:
    """Return the format that a file's name implies, if any."""
    ending = Path(path).suffix.lower()
    return next((name for name, known in EXPORTS.items() if ending in known.endings), None)
