"""Filling the templates, and inlining the style, the script and the figures."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from costhull import __version__
from costhull.costs import format_number
from costhull.output import percent, plural, printable, quoted, span
from costhull.plots import Display, colours

_PIXELS_AN_INCH = 100


@dataclass(frozen=True)
class Page:
    """A template with its default title, its `context`, and the scripts that make it live."""

    template: str
    title: str
    context: Mapping[str, Any]
    scripts: Sequence[str]


@dataclass(frozen=True)
class Figure:
    """A drawn Display. As an image it cannot clash with the page's ids or styles."""

    source: str
    width: int
    height: int
    description: str

    @classmethod
    def of(cls, display: Display, description: str) -> "Figure":
        """Draw a display; the `description` stands in for it where it cannot be seen."""
        source = f"data:image/svg+xml;base64,{base64.b64encode(display._svg()).decode()}"
        width, height = (round(inches * _PIXELS_AN_INCH) for inches in display._size())
        return cls(source, width, height, description)


def _visible(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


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
    )
    environment.globals.update(version=__version__, palette=colours(8), zip=zip, percent=percent)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def render_page(page: Page, title: str | None) -> str:
    """Return a whole page. Its policy lets nothing load, and only its own script run."""
    script = "\n".join(_asset(f"{name}.js") for name in page.scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    inlined = {"style": Markup(_asset("page.css")), "script": Markup(script), "digest": digest}
    template = _environment().get_template(page.template)
    return template.render(page.context, **inlined, title=title or page.title)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
