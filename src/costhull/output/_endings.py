"""The formats that a name's ending promises, so that no file gets another's content."""

from collections.abc import Sequence
from pathlib import Path

from costhull._errors import InputError
from costhull.output._files import PathLike, printable

# Endings that promise nothing, such as .txt and .dat, are not here.
_TAKEN = frozenset(
    {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".pq", ".arff", ".feather"}
    | {".xlsx", ".xlsm", ".xls", ".ods", ".pdf", ".doc", ".docx", ".pptx", ".html", ".htm", ".xml"}
    | {".png", ".jpg", ".jpeg", ".svg", ".sql", ".py", ".dot", ".gv", ".md", ".cost", ".costs"}
    | {".yaml", ".yml", ".pkl", ".pickle", ".joblib", ".onnx", ".gz", ".zip", ".bz2", ".xz", ".zst"}
)


def check_ending(
    path: PathLike | None, what: str, endings: Sequence[str], *, gzip: bool = False
) -> str:
    """Return a name's ending, before any `.gz` if `gzip`. Refuse one of another format's."""
    name = Path(path or "").name.lower()
    ending = Path(name.removesuffix(".gz") if gzip else name).suffix
    if ending in _TAKEN and ending not in endings:
        raise InputError(
            f"Cannot write {what} as {printable(path)}: {ending} is another format's ending. End "
            f"its name in {' or '.join(endings)}."
        )
    return ending
