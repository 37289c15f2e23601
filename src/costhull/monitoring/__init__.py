"""Whether a fitted model still holds on new rows, and what to do if it does not."""

from costhull.monitoring._monitor import monitor
from costhull.monitoring._promise import is_bare, with_promise
from costhull.monitoring._result import Checkup
from costhull.monitoring._text import Section, opening, sections, writer

__all__ = [
    "Checkup",
    "Section",
    "is_bare",
    "monitor",
    "opening",
    "sections",
    "with_promise",
    "writer",
]
