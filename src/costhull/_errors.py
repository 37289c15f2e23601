"""What costhull says of its input: notices, and the one error and one warning that carry them."""

import inspect
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, LiteralString, NamedTuple, Self

_PACKAGE = str(Path(__file__).parent) + os.sep


class Keyword(NamedTuple):
    """An option in a message, by its keyword. Its `value` is `...` where any will do."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        return f"{self.name}={'' if self.value is ... else repr(self.value)}"


class Notice(str):
    """A message that knows its options. As text, it names them by their keywords.

    `parts` are text, options and other notices, whose `code` and `fields` it takes over. Those two
    let a program tell what happened without reading the text. `source` is what it is about, such
    as a file, and `within` a place there; they come first in the text.
    """

    parts: list[str | Keyword]
    code: str
    fields: dict[str, Any]
    source: str
    within: str

    def __new__(
        cls,
        *parts: str | Keyword,
        code: str = "",
        source: str = "",
        within: str = "",
        **fields: Any,
    ) -> Self:
        flat: list[str | Keyword] = []
        for part in parts:
            if not isinstance(part, Notice):
                flat.append(part)
                continue
            code, fields = code or part.code, part.fields | fields
            if not flat and source in ("", part.source) and part.source:
                source, within = part.source, part.within
            else:
                flat.append(_heading(part.source, part.within))
            flat += part.parts
        self = super().__new__(cls, _heading(source, within) + "".join(map(str, flat)))
        vars(self).update(parts=flat, code=code, fields=fields, source=source, within=within)
        return self

    def worded(self, spell: Callable[[Keyword], str]) -> "Notice":
        """Return it with its options as `spell` writes them, such as a command's flags."""
        parts = (spell(part) if isinstance(part, Keyword) else part for part in self.parts)
        return Notice(*parts, code=self.code, source=self.source, within=self.within, **self.fields)


def _heading(source: str, within: str) -> str:
    return f"{source}{within}: " if source else ""


def advice(template: LiteralString, **values: Any) -> Notice:
    """Return words of our own that name options: `{sheet}`, `{sheet=}` or `{decimal=point}`.

    `values` are for those that end in `=`. Users' text goes there, or beside it, and never in it.
    """
    parts: list[Any] = re.split(r"\{(\w+=?\w*)\}", template)
    for at in range(1, len(parts), 2):
        name, equals, value = parts[at].partition("=")
        parts[at] = Keyword(name, values.get(name, value or ...) if equals else None)
    return Notice(*parts)


class _Noticed(Exception):
    def __init__(self, *parts: str | Keyword, **more: Any) -> None:
        self.notice = Notice(*parts, **more)
        super().__init__(self.notice)


class InputError(_Noticed, ValueError):
    """Input that costhull cannot use. The message names the cause and the remedy."""


class CostHullWarning(_Noticed, UserWarning):
    """Input that costhull can use, but that may not mean what its author intended."""


def warn(*parts: str | Keyword, **more: Any) -> None:
    """Issue a Notice as a CostHullWarning that points at the first caller outside costhull."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(CostHullWarning(*parts, **more), stacklevel=level)


def unwarned() -> AbstractContextManager[Any]:
    """Keep back a block's CostHullWarnings, which were given before or are not for the user."""
    return warnings.catch_warnings(action="ignore", category=CostHullWarning)


@contextmanager
def about(source: str, within: str = "") -> Iterator[None]:
    """Say what any InputError in the block is about, unless it says so already."""
    try:
        yield
    except InputError as error:
        raise InputError(error.notice, source=source, within=within) from None


def quote(value: object) -> str:
    """Show a user's label or cell in a message: quoted if text, escaped, and cut if long."""
    text = repr(value.item() if hasattr(value, "item") else value)
    return text if len(text) <= 62 else f"{text[:58]}...{text[-1]}"


def listing(values: Iterable[object], limit: int = 8) -> str:
    """Show the first few of a user's labels, and count the rest."""
    items = list(values)
    shown = ", ".join(quote(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"
