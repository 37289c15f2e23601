"""JSON Lines, and a JSON list of objects."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import InputError, quote
from costhull.data.cells import (
    Cells,
    InputFile,
    Options,
    check_cells,
    check_names,
    preview,
    read_text,
)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"an object has the key {quote(key)} twice. Keep one.")
    return result


class _Number(str):
    """A number as the file spells it."""

    __slots__ = ()


# Numbers stay as written, so that they are typed as in any other text.
_DECODERS = {
    kind: json.JSONDecoder(
        parse_float=kind,
        parse_int=kind,
        parse_constant=kind,
        object_pairs_hook=_object,
        strict=False,
    )
    for kind in (str, _Number)
}


def parse_json(text: str, first_line: int = 1, number: type[str] = str) -> Any:
    """Parse JSON, with its numbers as text of the type `number`."""
    try:
        value = _DECODERS[number].decode(text)
        if "\\u" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        reason, first_line = error.msg.removesuffix(" at"), first_line + error.lineno - 1
    except RecursionError:
        reason = "it nests too deeply"
    except UnicodeEncodeError:
        reason = "it has half of a surrogate pair"
    else:
        return value
    raise InputError(f"line {first_line} is not valid JSON ({reason}). Correct it.")


def fits(source: InputFile, options: Options) -> bool:
    """Tell a file that starts with an object, or with a list of them."""
    start = re.match(r'\s*+(\[\s*+)?\{\s*+("|\})', preview(source, options.encoding))
    return bool(start) or source.suffix in (".jsonl", ".ndjson")


def read(source: InputFile, options: Options) -> Iterator[Cells]:
    """Yield the objects' values as text. An object within one gives columns such as `a.b`."""
    text = read_text(source, options.encoding).decode()
    rows: Iterator[tuple[int, Any]]
    if text.lstrip().startswith("["):
        unit, rows = "item", enumerate(parse_json(text, 1, _Number), start=1)
    else:
        numbered = enumerate(text.split("\n"), start=1)
        unit = "line"
        rows = ((at, parse_json(line, at, _Number)) for at, line in numbered if line.strip())
    columns: dict[str, list[str | bool | None]] = {}
    lines: list[int] = []
    for line, row in rows:
        if not isinstance(row, dict):
            raise InputError(f'{unit} {line} is no object. Write each row as {{"column": value}}.')
        for name, value in _flat(row):
            cells = columns.setdefault(name, [])
            check_cells(len(lines) + 1, len(columns))
            if len(cells) > len(lines):
                raise InputError(f"{unit} {line} gives {quote(name)} twice. Rename one.")
            cells += [None] * (len(lines) - len(cells)) + [value]
        lines.append(line)
    if not columns:
        raise InputError("it is empty. A table needs rows.")
    check_names(columns)
    texts = []
    literal: dict[str, pl.DataType] = {}
    for name, cells in columns.items():
        kinds = set(map(type, cells)) - {type(None)}
        if bool in kinds:
            cells = [str(cell).lower() if isinstance(cell, bool) else cell for cell in cells]
        texts.append(pl.Series(name, cells + [None] * (len(lines) - len(cells)), pl.String))
        if kinds == {bool}:
            literal[name] = pl.Boolean()
        elif kinds == {_Number}:
            literal[name] = pl.Float64() if texts[-1].str.contains("[^-0-9]").any() else pl.Int64()
    yield Cells(pl.DataFrame(texts), np.array(lines), unit, decimal_point=True, literal=literal)


def _flat(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | bool | None]]:
    for key, value in row.items():
        name = prefix + key or "column"
        if value is None or isinstance(value, str | bool):
            yield name, value
        elif isinstance(value, dict) and name.count(".") < 20:
            yield from _flat(value, f"{name}.")
        else:
            raise InputError(
                f"{quote(name)} holds a list or nests too deeply, and a cell takes one plain "
                "value. Split it into columns, or remove it."
            )
