"""What every result needs to show itself in a notebook."""

from collections.abc import Sequence
from html import escape

from costhull.costs import CostMatrix
from costhull.output import plural, printable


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
