"""KEEL's .dat files."""

import re
from collections.abc import Iterator
from dataclasses import replace

from costhull._errors import InputError, listing, quote
from costhull.data.cells import Cells, InputFile, Options, first_true, preview, read_text
from costhull.data.formats import _arff
from costhull.data.formats._declared import (
    Attribute,
    as_declared,
    check_attributes,
    declared_values,
    trimmed_cells,
)
from costhull.data.typing import blank_out

_STATEMENT = re.compile(r"(?i)@(relation|attribute|input|output)s?\b\s*(.*)")
_ATTRIBUTE = re.compile(
    r"(?i)(?P<name>'[^']*+'|[^\s{\[]++)\s*+"
    r"(?:\{(?P<values>.*)\}|(?:real|integer|numeric)\s*+(?:\[(?P<low>[^,]*+),(?P<high>[^\]]*+)\])?)"
)


def fits(source: InputFile, options: Options) -> bool:
    """Tell KEEL's files from ARFF, on which they are modelled."""
    has_roles = re.search(r"(?im)^[ \t]*+@(inputs?|outputs?)\b", preview(source, options.encoding))
    return bool(has_roles or source.suffix == ".dat") and _arff.fits(source, options)


def read(source: InputFile, options: Options) -> Iterator[Cells]:
    """Yield the rows, with the output as the target, and unlisted attributes ignored."""
    head, data = _arff.split_at_data(read_text(source, options.encoding))
    attributes, ranges, roles = _declarations(head)
    names = [attribute.name for attribute in attributes]
    inputs, outputs = _roles(names, roles)
    numbered = enumerate(data.decode().split("\n"), start=len(head) + 1)
    texts = {at: text for at, text in numbered if text.strip()[:1] not in ("", "%")}
    cells = trimmed_cells([text.split(",") for text in texts.values()], list(texts), names)
    typed = {}
    for attribute, text in zip(attributes, cells.frame, strict=True):
        text = blank_out(text, text.str.to_lowercase().is_in(["?", "<null>"]))
        values = typed[attribute.name] = as_declared(text, attribute, cells)
        if attribute.name in ranges and (out := ~values.is_between(*ranges[attribute.name])).any():
            source.note(
                f"column {quote(attribute.name)} leaves its declared range, first in "
                f"{cells.where(first_true(out))}. The numbers were kept as written."
            )
    target = outputs[0] if len(outputs) == 1 else None
    used = {*inputs, target}
    yield replace(
        cells,
        typed=typed,
        target=target,
        categories=declared_values(attributes),
        ignored=[name for name in names if name not in used],
    )


def _declarations(
    head: list[str],
) -> tuple[list[Attribute], dict[str, tuple[float, float]], dict[str, list[str]]]:
    attributes, ranges, roles = [], {}, {}
    for line, text in enumerate(map(str.strip, head), start=1):
        if text[:1] in ("", "%"):
            continue
        statement = _STATEMENT.fullmatch(text)
        keyword, rest = (statement[1].lower(), statement[2]) if statement else ("", "")
        if keyword in ("input", "output"):
            roles[keyword] = [name.strip().strip("'") for name in rest.split(",") if name.strip()]
        elif keyword == "attribute" and (found := _ATTRIBUTE.fullmatch(rest)):
            name = found["name"].strip("'")
            if found["values"] is not None:
                values = [value.strip() for value in found["values"].split(",")]
                attributes.append(Attribute(name, "category", values))
                continue
            attributes.append(Attribute(name, "number"))
            if found["low"] is not None:
                ranges[name] = _range(found["low"], found["high"], line)
        elif keyword != "relation":
            raise InputError(
                f"line {line} is {quote(text)}. Expected @relation, @inputs, @outputs, or "
                "@attribute with a name and real, integer or {a list of values}."
            )
    check_attributes(attributes)
    return attributes, ranges, roles


def _range(low: str, high: str, line: int) -> tuple[float, float]:
    try:
        return float(low), float(high)
    except ValueError:
        raise InputError(f"the range in line {line} must be two numbers, as [0, 9.5].") from None


def _roles(names: list[str], roles: dict[str, list[str]]) -> tuple[list[str], list[str]]:
    listed = {name for role in roles.values() for name in role}
    if unknown := sorted(listed - set(names)):
        raise InputError(f"@inputs or @outputs names {listing(unknown)}, which is not declared.")
    if not roles:
        return names[:-1], names[-1:]
    rest = [name for name in names if name not in listed]
    return roles.get("input", rest), roles.get("output", rest)
