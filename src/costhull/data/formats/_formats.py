"""Telling a table's format from its content and name, and calling its reader."""

import re
from collections.abc import Iterator
from pathlib import Path

from costhull._errors import InputError, Keyword, advice
from costhull.data.cells import FORMATS, Cells, InputFile, Options, check_choice, preview
from costhull.data.formats._arff import read_arff
from costhull.data.formats._c50 import read_c50, read_names, sibling
from costhull.data.formats._delimited import read_delimited
from costhull.data.formats._excel import read_excel
from costhull.data.formats._json import read_jsonl
from costhull.data.formats._keel import read_keel
from costhull.data.formats._parquet import read_parquet
from costhull.output import PathLike

_READERS = {"excel": read_excel, "jsonl": read_jsonl, "arff": read_arff, "keel": read_keel}
_READERS |= {"c50": read_c50, "csv": read_delimited}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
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
_MARKUP = re.compile(r"(?i)\s*<(!doctype|html|\?xml|table)\b")
_DECLARATION = re.compile(r"(?i)(?:\s*+%[^\n]*+)*+\s*+@(relation|attribute)\b")
_KEEL = re.compile(r"(?im)^[ \t]*+@(inputs?|outputs?)\b")


def open_table(path: PathLike, options: Options) -> InputFile:
    """Open a table, and settle `options.format`."""
    check_choice(Keyword("format"), options.format, FORMATS)
    source = InputFile(path)
    with source.naming():
        if source.suffix == ".names" and options.format in (None, "c50"):
            if (data := sibling(source, ".data")) is None:
                raise InputError("it only describes a table. Put its .data file beside it.")
            options.format = "c50"
            return InputFile(data)
        options.format = options.format or _detect(source, options)
        if options.sheet is not None and options.format != "excel":
            raise InputError(advice("{sheet} is given, but this is no workbook. Leave it out."))
    return source


def is_workbook(path: str) -> bool | None:
    """Tell whether a table is a workbook; None for a pipe, which can be read only once."""
    if path == "-" or Path(path).is_fifo():
        return None
    if Path(path).is_dir():
        return False
    return InputFile(path).head(4).startswith(_WORKBOOKS)


def binary_format(source: InputFile) -> str | None:
    """Return "excel" or "parquet", or None for text. Refuse other known kinds of file."""
    head = source.head(32)
    for start, kind in _FOREIGN.items():
        if head.startswith(start):
            raise InputError(f"it is {kind}, which cannot be read. Save the table as CSV.")
    if head.startswith(b"PAR1") and not head[4:5].isalnum() and head[4:5] not in b",;\t|_ ":
        return "parquet"
    return "excel" if head.startswith(_WORKBOOKS) else None


def _detect(source: InputFile, options: Options) -> str:
    if kind := binary_format(source):
        return kind
    text = preview(source, options.encoding)
    if _MARKUP.match(text):
        raise InputError("it is a web page or XML, which cannot be read. Save the table as CSV.")
    if source.suffix == ".arff" or _DECLARATION.match(text):
        return "keel" if source.suffix == ".dat" or _KEEL.search(text) else "arff"
    if re.match(r'\s*+(\[\s*+)?\{\s*+("|\})', text) or source.suffix in (".jsonl", ".ndjson"):
        return "jsonl"
    if source.suffix in (".data", ".test", ".cases") and (names := sibling(source, ".names")):
        # Many public tables come with a .names file that is only prose.
        try:
            read_names(names, options.encoding)
        except InputError as error:
            source.note("read as CSV, since its .names file is not C5.0's. ", error.notice)
        else:
            return "c50"
    return "csv"


def read_cells(source: InputFile, options: Options, *, batches: bool = False) -> Iterator[Cells]:
    """Yield a table's cells: delimited text block by block, and Parquet in `batches` if asked."""
    if options.format == "parquet":
        return read_parquet(source, batches=batches)
    return _READERS[str(options.format)](source, options)
