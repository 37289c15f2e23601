"""The .data and .test files of C4.5 and C5.0, read by the .names file beside them."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from costhull._errors import InputError, advice, listing, quote
from costhull._types import Floats
from costhull.data.cells import MAX_LINE_BYTES, Cells, InputFile, Options, read_text
from costhull.data.formats._c50_names import Names, parse_names
from costhull.data.formats._declared import Attribute, as_declared, declared_values, trimmed_cells
from costhull.data.typing import blank_out

_WEIGHT = Attribute("case weight", "number")
_FIELD = re.compile(r"((?:[^\\,|]++|\\.?)*+)(,|\|.*|$)")


def sibling(source: InputFile, suffix: str) -> Path | None:
    """Return the file with the same stem and this suffix, if there is one."""
    stem = source.given.name.removesuffix(".gz").rpartition(".")[0] or source.given.name
    paths = (source.given.parent / (stem + end) for end in (suffix, suffix.upper(), suffix + ".gz"))
    return next(filter(os.path.isfile, paths), None)


def read_names(path: Path, encoding: str | None) -> Names:
    """Parse a .names file."""
    source = InputFile(path)
    with source.naming():
        return parse_names(read_text(source, encoding, limit=MAX_LINE_BYTES).decode())


def fits(source: InputFile, options: Options) -> bool:
    """Tell data that has a .names file. That of many public tables is only prose."""
    if source.suffix not in (".data", ".test", ".cases") or not (path := sibling(source, ".names")):
        return False
    try:
        read_names(path, options.encoding)
    except InputError as error:
        source.note("read as CSV, since its .names file is not C5.0's. ", error.notice)
        return False
    return True


def read(source: InputFile, options: Options) -> Iterator[Cells]:
    """Yield the cases, with the declared target, weights and unused attributes."""
    if (path := sibling(source, ".names")) is None:
        raise InputError("C5.0 data needs a .names file with the same stem. Put it beside this.")
    names = read_names(path, options.encoding)
    if names.formulas:
        raise InputError(
            f"its .names file defines {listing(names.formulas)} by a formula (:=), which is not "
            "supported. Remove that entry, or add the values as a column."
        )
    rows, lines = _cases(read_text(source, options.encoding).decode(), len(names.attributes))
    attributes, classes = names.attributes, set(names.classes or ())
    if names.added and rows and _class_comes_first(rows, classes):
        source.note("the class is the first value of each row, not the last, and was read so.")
        attributes = [attributes[-1], *attributes[:-1]]
    cells = trimmed_cells(rows, lines, [attribute.name for attribute in attributes])
    try:
        typed = {x.name: _convert(cells.frame[x.name], x, cells, source) for x in attributes}
    except InputError as error:
        raise InputError(
            error.notice, advice(" Or give {format=csv}, to do without the .names file.")
        ) from None
    categories = declared_values(attributes)
    if names.thresholds:
        categories[names.target] = labels = names.classes or []
        values = typed[names.target].cast(pl.Float64).fill_nan(None)
        bands = np.searchsorted(names.thresholds, values.to_numpy())
        typed[names.target] = blank_out(pl.Series(labels).gather(bands), values.is_null())
    weighted = _WEIGHT in attributes and _WEIGHT.name not in names.ignored
    yield replace(
        cells,
        typed=typed,
        target=names.target,
        categories=categories,
        ignored=[*names.ignored, *([_WEIGHT.name] if weighted else [])],
        weights=_weights(typed[_WEIGHT.name]) if weighted else None,
    )


def _cases(text: str, width: int) -> tuple[list[list[str]], list[int]]:
    rows: list[list[str]] = []
    lines: list[int] = []
    goes_on = False
    for line, content in enumerate(text.split("\n"), start=1):
        if "\\" in content:
            cells = _escaped_fields(content)
        else:
            cells = content.partition("|")[0].rstrip().removesuffix(".").split(",")
        if len(cells) == 1 and not cells[0].strip():
            continue
        if goes_on:
            rows[-1] += cells
        else:
            rows.append(cells)
            lines.append(line)
        if ends_in_comma := not cells[-1].strip():
            rows[-1].pop()
        goes_on = ends_in_comma and len(rows[-1]) < width
    return rows, lines


def _escaped_fields(content: str) -> list[str]:
    fields = []
    for field, end in _FIELD.findall(content):
        if end != ",":
            field = re.sub(r"(?<!\\)\.$", "", field.rstrip())
        fields.append(re.sub(r"\\(.)", r"\1", field))
        if end != ",":
            break
    return fields


def _class_comes_first(rows: list[list[str]], classes: set[str]) -> bool:
    ends = [(row[0].strip() in classes, row[-1].strip() in classes) for row in rows if row]
    return all(first and not last for first, last in ends)


def _convert(text: pl.Series, attribute: Attribute, cells: Cells, source: InputFile) -> pl.Series:
    text = blank_out(text, text == "?").str.replace_all(r"\s+", " ")
    if attribute.kind == "category":
        values = None if attribute.values is None else [*dict.fromkeys(["N/A", *attribute.values])]
        unusual = values is not None and (text == "N/A").any()
        return as_declared(text, replace(attribute, values=values) if unusual else attribute, cells)
    if (inapplicable := text == "N/A").any() and attribute != _WEIGHT:
        source.note(
            f"N/A in a column such as {quote(attribute.name)} counts as missing.", once="N/A"
        )
    text = blank_out(text, inapplicable)
    if attribute.pattern is None:
        return as_declared(text, attribute, cells)
    moments = as_declared(text.str.replace_all("-", "/"), attribute, cells)
    return moments if "y" in attribute.pattern.spelt else moments.dt.epoch("s")


def _weights(column: pl.Series) -> Floats:
    """Divide by the mean, which also stands in for weights that are missing or not positive."""
    weights = np.asarray(column.cast(pl.Float64).to_numpy(), np.float64)
    usable = np.isfinite(weights) & (weights > 0)
    if not usable.any():
        return np.ones(len(weights))
    scaled = weights[usable] / weights[usable].max()
    result = np.ones(len(weights))
    result[usable] = scaled / scaled.mean()
    return result
