"""The formats of tables: telling a file's from its content and name, and calling its reader."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from costhull._errors import InputError, Keyword, advice
from costhull.data.cells import Cells, InputFile, Options, check_among
from costhull.data.formats import _arff, _c50, _delimited, _excel, _json, _keel, _parquet
from costhull.output import PathLike


class Format(Protocol):
    """The module of one format."""

    def fits(self, source: InputFile, options: Options) -> bool:
        """Tell by a file's `head`, `preview` or `suffix` whether it is in this format."""

    def read(self, source: InputFile, options: Options) -> Iterator[Cells]:
        """Yield its cells, in one or more batches."""


# A file is read by the first that fits it.
FORMATS: dict[str, Format] = {
    "parquet": _parquet,
    "excel": _excel,
    "keel": _keel,
    "arff": _arff,
    "jsonl": _json,
    "c50": _c50,
    "csv": _delimited,
}
_FOREIGN = {
    b"%PDF-": "a PDF",
    b"ARROW1": "an Arrow (Feather) file",
    b"SQLite format": "an SQLite database",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"$FL2": "an SPSS file",
    b"<stata_dta>": "a Stata file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"version https://git-lfs": "a Git LFS pointer",
}
# After any byte-order mark, and without the NUL bytes of UTF-16.
_MARKUP = re.compile(rb"(?i)[\s\xef\xbb\xbf\xfe\xff]*<(!doctype|html|\?xml|table)\b")


def open_table(path: PathLike, options: Options) -> InputFile:
    """Open a table, and settle `options.format`."""
    check_among(Keyword("format"), options.format, tuple(FORMATS))
    source = InputFile(path)
    source.usual_encoding = options.notation.encoding
    with source.naming():
        if source.suffix == ".names" and options.format in (None, "c50"):
            if (data := _c50.sibling(source, ".data")) is None:
                raise InputError("it only describes a table. Put its .data file beside it.")
            options.format = "c50"
            return InputFile(data)
        options.format = options.format or find_format(source, options, *FORMATS)
        if options.sheet is not None and options.format != "excel":
            raise InputError(advice("{sheet} is given, but this is no workbook. Leave it out."))
    return source


def is_workbook(path: str) -> bool | None:
    """Tell whether a table is a workbook; None for a pipe, which can be read only once."""
    if path == "-" or Path(path).is_fifo():
        return None
    return not Path(path).is_dir() and _excel.fits(InputFile(path), Options())


def find_format(source: InputFile, options: Options, *among: str) -> str | None:
    """Return the first of some formats that fits a file. Refuse other known kinds of file."""
    kind = next((kind for start, kind in _FOREIGN.items() if source.head.startswith(start)), None)
    if kind or _MARKUP.match(source.head.replace(b"\0", b"")):
        kind = kind or "a web page or XML"
        raise InputError(f"it is {kind}, which cannot be read. Save the table as CSV.")
    return next((name for name in among if FORMATS[name].fits(source, options)), None)


def read_cells(source: InputFile, options: Options) -> Iterator[Cells]:
    """Yield the cells of a table that `open_table` has opened."""
    return FORMATS[str(options.format)].read(source, options)
