"""Weka's ARFF: the declarations. The rows are in `_arff_rows`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from costhull._errors import InputError, quote
from costhull.files._arff_rows import read_rows, tokens, unquote
from costhull.files._cells import Cells, Options
from costhull.files._declared import Attribute, check_attributes, convert, declared_values
from costhull.files._limits import check_columns
from costhull.files._source import Source
from costhull.files._text import read_text

_DATA = re.compile(rb"(?im)^[ \t]*@data\b")
_DEFAULT_DATE = "yyyy-MM-dd'T'HH:mm:ss"
_JAVA_PARTS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "SSS": "%3f"}
_JAVA_LETTERS = {"y": "%Y", "M": "%m", "d": "%d", "D": "%j", "E": "%a", "a": "%p", "H": "%H"}
_JAVA_LETTERS |= {"h": "%I", "m": "%M", "s": "%S", "Z": "%#z", "X": "%#z"}


def split_at_data(text: bytes) -> tuple[list[str], bytes]:
    """Return the lines before `@data`, and all that follows it."""
    if (found := _DATA.search(text)) is None:
        raise InputError("it has no @data line. Add one after the attributes, or give --format.")
    return text[: found.start()].decode().split("\n")[:-1], text[found.end() :]


def read_arff(source: Source, options: Options) -> Iterator[Cells]:
    """Yield the rows, with the last attribute as the target if it can hold classes."""
    head, data = split_at_data(read_text(source, options.encoding))
    attributes = _attributes(head)
    cells = read_rows(data, len(head) + 1, attributes)
    last = attributes[-1]
    yield replace(
        cells,
        typed={item.name: convert(cells.frame[item.name], item, cells) for item in attributes},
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
        return Attribute(name, "date", pattern=_strftime(spelt, name), spelt=spelt)
    if kind == "relational":
        raise InputError(
            f"{quote(name)} in line {line} is a relational attribute, which is not supported. "
            "Flatten it first, as Weka's MultiInstanceToPropositional filter does."
        )
    raise InputError(
        f"{quote(name)} in line {line} has the type {quote(' '.join(words[1:]))}. Use numeric, "
        "string, date or {a list of values}, and put quotes round a name with spaces."
    )


def _strftime(java: str, name: str) -> str:
    """Translate a pattern of Java's SimpleDateFormat."""

    def translate(found: re.Match[str]) -> str:
        if found[2] is None:
            text = found[0] if found[1] is None else found[1] or "'"
            return text.replace("%", "%%")
        if part := _JAVA_PARTS.get(found[0]) or _JAVA_LETTERS.get(found[2]):
            return part
        raise InputError(
            f"{quote(found[0])} in the date pattern of {quote(name)} is not supported. Use a "
            "pattern such as yyyy-MM-dd HH:mm:ss."
        )

    return re.sub(r"'([^']*)'|([A-Za-z])\2*|%", translate, java)
