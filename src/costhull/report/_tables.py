"""Tables that cannot be cut off: one too wide for a phone or for paper becomes a list of cards."""

import re

from markupsafe import Markup

# The characters that fit across a phone and across A4, and the most that one word takes up.
_PHONE, _PAPER, _LONGEST = 40, 100, 20
_GAP, _BAR = 2, 5
# These read only the templates' own tags, as users' text has been escaped.
_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_CELL = re.compile(r"<(t[hd])\b([^>]*)>(.*?)</\1>", re.DOTALL)
_TAG = re.compile(r"<[^>]*>")


def responsive(table: str, label: str) -> Markup:
    """Wrap a table, and give each cell its column's heading to show where the rows are cards."""
    head, end, body = str(table).rpartition("</thead>")
    headings = [_text(x[3]) for x in _CELL.finditer(head)]
    widths: dict[int, int] = {}
    for row in _ROW.findall(table):
        for at, cell in enumerate(_CELL.finditer(row)):
            longest = max(map(len, _text(cell[3]).split()), default=0)
            width = min(longest, _LONGEST) + _GAP + _BAR * ('class="bar"' in cell[3])
            widths[at] = max(widths.get(at, 0), width)

    def headed(row: re.Match[str]) -> str:
        names = iter(headings)

        def named(cell: re.Match[str]) -> str:
            name = next(names, "")
            if cell[1] == "th" or not name:
                return cell[0]
            return f'<td{cell[2]} data-label="{Markup.escape(name)}">{cell[3]}</td>'

        return _CELL.sub(named, row[0])

    across = sum(widths.values())
    kinds = " stacks" * (len(headings) > 3 or across > _PHONE) + " packed" * (across > _PAPER)
    frame = Markup('<div class="scroll{}" role="region" aria-label="{}" tabindex="0">{}</div>')
    return frame.format(kinds, label, Markup(head + end + _ROW.sub(headed, body)))


def _text(markup: str) -> str:
    return " ".join(Markup(_TAG.sub(" ", markup)).unescape().split())
