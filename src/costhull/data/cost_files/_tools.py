"""The cost files of Weka (rows are actual classes, unnamed) and of C5.0 (predicted first)."""

import math
import re
from collections.abc import Sequence

from costhull._errors import InputError, advice, listing, quote, warn
from costhull._types import Label
from costhull.costs import CostMatrix, from_triples, match_labels
from costhull.data.cells import InputFile, check_cost_size
from costhull.data.cost_files._cells import Cell
from costhull.data.cost_files._grid import matrix
from costhull.data.formats import entries, parse_json

# Weka passes over this comment, in which our own files say whose rows they hold.
ORDER_COMMENT = "% Classes, in the order that the ARFF file must declare them:"


def parse_weka(
    text: str, classes: Sequence[Label] | None, columns: Sequence[str] | None, *, old: bool = False
) -> CostMatrix:
    """Read the form with a size line, the old form of one mistake a line, or the one-liner."""
    labels = _weka_classes(text, classes)
    check_cost_size(1, len(labels))
    numbered = enumerate(text.split("\n"), start=1)
    lines = [(at, words) for at, line in numbered if (words := line.partition("%")[0].split())]
    if not lines:
        raise InputError("it is empty. Write a size line, such as 2 2, and a row for each class.")
    if lines[0][1][0].startswith("["):
        rows = _one_liner(" ".join(word for _, words in lines for word in words))
    elif old or (len(lines[0][1]) == 3 and _is_number(lines[0][1][2])):
        return _old_form(lines, labels)
    else:
        rows = _sized(lines)
    if len(rows) != len(labels):
        raise InputError(
            f"it has {len(rows)} rows, but there are {len(labels)} classes ({listing(labels)}). "
            "Give a row and a column for each."
        )
    return CostMatrix([[_weka_cell(cell, columns) for cell in row] for row in rows], labels)


def _weka_classes(text: str, classes: Sequence[Label] | None) -> list[Label]:
    if text.startswith(ORDER_COMMENT):
        own = parse_json(text[len(ORDER_COMMENT) :].partition("\n")[0])
        if isinstance(own, list) and all(isinstance(label, str) for label in own):
            if classes is not None and [str(label) for label in classes] != own:
                warn(
                    f"The costs were written for the classes {listing(own)}, and are read so. "
                    f"Weka would take them as {listing(classes)}."
                )
            return own
    if classes is None:
        raise InputError(
            "Weka's costs name no classes, and follow the order in which an ARFF file declares ",
            advice("them. Use them with that file, or give {classes=} in that order."),
        )
    return list(classes)


def _one_liner(text: str) -> list[list[str]]:
    rows = [row.split() for row in text[1:-1].strip().removesuffix(";").split(";")]
    if "," in text or not text.endswith("]") or any(len(row) != len(rows) for row in rows):
        raise InputError(
            "Weka's one-liner must be square, with spaces between cells and semicolons between "
            "rows, and no commas: [0 1; 5 0]."
        )
    return rows


def _sized(lines: list[tuple[int, list[str]]]) -> list[list[str]]:
    (line, size), *rows = lines
    if len(size) < 2 or size[0] != size[1] or size[0] != str(len(rows)):
        raise InputError(
            f"line {line} is {quote(' '.join(size))}, and {len(rows)} rows follow. It must give "
            f"the size of a square matrix, such as {len(rows)} {len(rows)}."
        )
    for line, row in rows:
        if len(row) < len(rows) or any(map(_is_number, row[len(rows) :][:1])):
            raise InputError(f"line {line} has {len(row)} cells, and needs {len(rows)}.")
    return [row[: len(rows)] for _, row in rows]


def _weka_cell(cell: str, columns: Sequence[str] | None) -> str:
    def name(found: re.Match[str]) -> str:
        number = int(found[1] or 0)
        if columns is None or not 1 <= number <= len(columns):
            raise InputError(
                f"the cell {quote(cell)} is a Weka expression that is not supported here. It may "
                "be linear in the attributes a1, a2, ... of the table that it is used with."
            )
        return "`" + columns[number - 1].replace("`", "``") + "`"

    return re.sub(r"(?<![\w.])(?:a([0-9]{1,6})\b|[^\W\d]\w*)", name, cell)


def _old_form(lines: list[tuple[int, list[str]]], labels: list[Label]) -> CostMatrix:
    by_index = {str(index): label for index, label in enumerate(labels)}
    cells = []
    for line, words in lines:
        actual, decision, cost = (*words, "", "")[:3]
        known = actual in by_index and decision in by_index and actual != decision
        if len(words) != 3 or not known or not _is_number(cost) or float(cost) <= 0:
            raise InputError(
                f"line {line} is {quote(' '.join(words))}. Weka's old form has two different "
                f"classes, from 0 to {len(labels) - 1}, and a cost above 0. If this is a matrix, "
                f"put the size line {len(labels)} {len(labels)} above it."
            )
        cells.append((by_index[actual], by_index[decision], float(cost)))
    return _with_defaults(cells, labels)


def parse_c50(text: str, classes: Sequence[Label] | None, source: InputFile) -> CostMatrix:
    """Read lines of `predicted, actual: cost`."""
    if not text.strip():
        raise InputError("it is empty. Write lines of `predicted, actual: cost`.")
    found = list(entries(text))
    for entry in found:
        cost = entry.items[0] if len(entry.items) == 1 and entry.sign == ":" else ""
        if len(entry.before) != 2 or not _is_number(cost) or float(cost) < 0:
            raise InputError(
                f"line {entry.line} must be `predicted, actual: cost`, with a cost of 0 or more."
            )
    named = list(dict.fromkeys(label for entry in found for label in entry.before[::-1]))
    labels = named if classes is None else list(classes)
    check_cost_size(1, max(len(named), len(labels)))
    hits = dict(zip(named, match_labels(named, labels), strict=True))
    own = {name: labels[at] for name, at in hits.items() if at is not None}
    if unknown := [name for name in named if name not in own]:
        raise InputError(f"it names {listing(unknown)}, but the classes are {listing(labels)}.")
    cells = [(own[x.before[1]], own[x.before[0]], float(x.items[0])) for x in found]
    if any(actual == decision and cost for actual, decision, cost in cells):
        source.note("its costs for right decisions count as 0, as they do in C5.0.")
    return _with_defaults([cell for cell in cells if cell[0] != cell[1]], labels)


def _with_defaults(cells: Sequence[tuple[Label, Label, Cell]], labels: list[Label]) -> CostMatrix:
    """In both tools, a mistake that is not listed costs 1."""
    given = from_triples(cells)
    return matrix({a: {x: float(a != x) for x in labels} | given.get(a, {}) for a in labels})


def _is_number(text: str) -> bool:
    try:
        return "_" not in text and math.isfinite(float(text))
    except ValueError:
        return False
