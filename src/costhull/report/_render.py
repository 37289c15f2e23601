"""Filling the templates, and inlining the style, the script and the figures."""

import base64
import hashlib
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from costhull import __version__
from costhull.costs import format_number
from costhull.output import percent, plural, printable, quoted, span
from costhull.plots import Display, colours
from costhull.report._tables import responsive

_PIXELS_AN_INCH = 100


class View:
    """A drawn Display, and the `text` that explains it.

    As an image it cannot clash with the page's ids or styles. The `description` stands in for it
    where it cannot be seen.
    """

    def __init__(self, display: Display, description: str, text: str = "") -> None:
        self.source = f"data:image/svg+xml;base64,{base64.b64encode(display.svg()).decode()}"
        self.width, self.height = (round(inches * _PIXELS_AN_INCH) for inches in display.size)
        self.description, self.text = description, text


def _visible(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _contents(sections: str) -> list[tuple[str, Markup]]:
    """Return the id and the short name of each section that has one."""
    found = re.findall(r'<section id="(\w+)"[^>]* data-name="([^"]+)"', sections)
    return [(key, Markup(name)) for key, name in found]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        # A template is filled once, so optimising it would take longer than it saves.
        optimized=False,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=format_number,
        whole="{:,.0f}".format,
        percent=percent,
        plural=plural,
        span=span,
        quoted=quoted,
        responsive=responsive,
        contents=_contents,
    )
    environment.globals.update(version=__version__, palette=colours(8), zip=zip, percent=percent)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def render_page(template: str, context: Mapping[str, Any]) -> str:
    """Return a whole page. Its policy lets nothing load, and only its own script run."""
    script = "\n".join(_asset(f"{name}.js") for name in context["editor"].scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    inlined = {"style": Markup(_asset("page.css")), "script": Markup(script), "digest": digest}
    return _environment().get_template(template).render(context, **inlined)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
