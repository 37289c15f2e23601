"""Weka's ARFF: the declarations. The rows are in `_arff_rows`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from costhull._errors import InputError, advice, quote
from costhull.data.cells import Cells, InputFile, Options, check_columns, preview, read_text
from costhull.data.formats._arff_rows import read_rows, tokens, unquote
from costhull.data.formats._declared import (
    Attribute,
    as_declared,
    check_attributes,
    declared_values,
)
from costhull.data.typing import date_pattern

_DECLARATION = re.compile(r"(?i)(?:\s*+%[^\n]*+)*+\s*+@(relation|attribute)\b")
_DATA = re.compile(rb"(?im)^[ \t]*@data\b")
_DEFAULT_DATE = "yyyy-MM-dd'T'HH:mm:ss"


def split_at_data(text: bytes) -> tuple[list[str], bytes]:
    """Return the lines before `@data`, and all that follows it."""
    if (found := _DATA.search(text)) is None:
        raise InputError(
            advice("it has no @data line. Add one after the attributes, or give {format=}.")
        )
    return text[: found.start()].decode().split("\n")[:-1], text[found.end() :]


def fits(source: InputFile, options: Options) -> bool:
    """Tell a file that starts by declaring attributes."""
    return source.suffix == ".arff" or bool(_DECLARATION.match(preview(source, options.encoding)))


def read(source: InputFile, options: Options) -> Iterator[Cells]:
    """Yield the rows, with the last attribute as the target if it can hold classes."""
    head, data = split_at_data(read_text(source, options.encoding))
    attributes = _attributes(head)
    cells = read_rows(data, len(head) + 1, attributes)
    last = attributes[-1]
    yield replace(
        cells,
        typed={
            x.name: as_declared(cells.frame[x.name], x, cells, options.years_of(x.name))
            for x in attributes
        },
        target=last.name if last.kind == "category" else None,
        categories=declared_values(attributes),
    )


def _attributes(head: list[str]) -> list[Attribute]:
    attributes: list[Attribute] = []
    words: list[str] = []
    in_list = False
    for line, text in enumerate(head, start=1):
        more = tokens(text, line)
        words += more
        # A list of values may run over several lines.
        in_list = (in_list or "{" in more) and "}" not in more
        if words and not in_list:
            if words[0].lower() == "@attribute":
                attributes.append(_attribute(words[1:], line))
                check_columns(len(attributes))
            elif words[0].lower() != "@relation":
                raise InputError(
                    f"line {line} starts with {quote(words[0])}, where @relation, @attribute or "
                    "@data is expected. Correct it, or put % before it."
                )
            words = []
    if in_list:
        raise InputError(f"the list of values in {quote(' '.join(words[:2]))} is not closed by }}.")
    check_attributes(attributes)
    return attributes


def _attribute(words: list[str], line: int) -> Attribute:
    if len(words) < 2:
        raise InputError(f"the attribute in line {line} needs a name and a type.")
    name, kind, rest = unquote(words[0]), words[1].lower(), words[2:]
    if kind == "{" and rest[-1:] == ["}"] and not {"{", "}"}.intersection(rest[:-1]):
        return Attribute(name, "category", [unquote(word) for word in rest[:-1]])
    if kind in ("numeric", "real", "integer"):
        return Attribute(name, "number")
    if kind == "string":
        return Attribute(name, "category")
    if kind == "date":
        spelt = " ".join(map(unquote, rest)) or _DEFAULT_DATE
        return Attribute(name, "date", pattern=date_pattern(spelt, name))
    if kind == "relational":
        raise InputError(
            f"{quote(name)} in line {line} is a relational attribute, which is not supported. "
            "Flatten it first, as Weka's MultiInstanceToPropositional filter does."
        )
    raise InputError(
        f"{quote(name)} in line {line} has the type {quote(' '.join(words[1:]))}. Use numeric, "
        "string, date or {a list of values}, and put quotes round a name with spaces."
    )
