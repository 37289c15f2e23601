"""What every result needs to show itself as JSON, and in a notebook."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any

from costhull.costs import CostMatrix
from costhull.output import plural, printable


def without_nan(value: Any) -> Any:
    """Return plain data as JSON holds it, with None for a number that is not finite."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def notebook_html(
    opening: Sequence[str],
    warnings: Sequence[str],
    table: Sequence[Sequence[object]],
    more: int,
    costs: CostMatrix,
) -> str:
    """Show a report's opening, and a `table` whose first row is its head and which lacks `more`."""

    def tag(name: str, text: object, style: str = "text-align: left") -> str:
        return f'<{name} style="{style}">{escape(printable(text))}</{name}>'

    parts = [tag("p", opening[0], "font-weight: bold"), *(tag("p", x) for x in opening[1:])]
    parts += [tag("p", x, "border-left: 3px solid #e69f00; padding-left: 0.6em") for x in warnings]
    if table[1:]:
        head = "".join(tag("th", cell) for cell in table[0])
        body = "".join(f"<tr>{''.join(tag('td', x) for x in row)}</tr>" for row in table[1:])
        parts.append(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")
    note = f"{plural(more, 'more is', 'more are')} not shown. " * bool(more)
    note += f"The {costs.wording('dearest', 'worst')}: {costs.dearest()}. "
    note += "For the whole report, use costhull.write_report."
    # The classes keep a notebook from reading dollar signs as mathematics. Its theme does the rest.
    start = '<div class="tex2jax_ignore mathjax_ignore" style="max-width: 48em; line-height: 1.45">'
    return "\n".join([start, *parts, tag("p", note, "opacity: 0.75"), "</div>"])
