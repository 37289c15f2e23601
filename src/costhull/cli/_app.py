"""The application: listing the commands, and sharing groups of options between them."""

import dataclasses
import functools
import glob
import inspect
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from inspect import Parameter
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

import costhull
from costhull._errors import Keyword
from costhull.cli._console import session
from costhull.cli._flags import flag
from costhull.cli._options import PAPERS
from costhull.cli.commands import (
    compare,
    costs,
    demo,
    evaluate,
    export,
    fit,
    monitor,
    predict,
    study,
    tune_costs,
)

_PAPERS_COMMANDS = ("tune-costs", "study")
# The flags that most runs need. A long help lists these first, in this order.
_EVERYDAY = [
    "--target",
    "--costs",
    "--cost",
    "--out",
    "--report",
    "--max-rules",
    "--constraint",
    "--model",
    "--ignore",
    "--explain",
    "--to",
    "--dialect",
    "--details",
]
_LONG_HELP = 12
# The order of a help's sections, by how their headings start. Any others come at the gap.
_SECTIONS = (
    "Arguments",
    "Everyday",
    "Costs",
    "Columns",
    "The model",
    "",
    "Other",
    "Reading the t",
    "Reading the c",
    PAPERS,
)


class App(typer.Typer):
    """A Typer application with plain help, whose commands may take groups of options.

    A parameter's default is its `option` or `argument`. One whose type is a dataclass stands for
    that dataclass's fields, and the command receives the dataclass. Commands run inside `session`.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(
            cls=_Group,
            add_completion=False,
            no_args_is_help=True,
            pretty_exceptions_enable=False,
            rich_markup_mode=None,
            context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
            **settings,
        )

    def add(self, *commands: Callable[..., None]) -> None:
        """Add commands, each by its function's name with dashes."""
        for function in commands:
            self.command(cls=_Command)(_with_groups(function))


def build_app() -> App:
    """Return the application, with every command."""
    app = App(
        help="The cheapest decisions from a table and a cost matrix.",
        epilog="Start with `costhull demo`. `costhull COMMAND --help` lists a command's options.",
    )
    app.callback()(_root)
    app.add(demo.demo, fit.fit, predict.predict, evaluate.evaluate, monitor.monitor)
    app.add(compare.compare, export.export, tune_costs.tune_costs)
    group = App(help="Start a cost file, or explain, check or convert one.")
    group.add(costs.template, costs.explain, costs.check, costs.convert)
    app.add_typer(group, name="costs")
    group = App(help="Rerun a paper's experiments, on its tables or on your own.")
    group.add(study.methods, study.training_costs)
    app.add_typer(group, name="study")
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit: with 0, or with 2 for bad input."""
    # Job runners stop a command with SIGTERM. Exiting by an exception removes unfinished files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # On Windows, Typer would put files' names in place of `--missing ?` or `--cost a b 2*x`.
    build_app()(arguments, prog_name="costhull", windows_expand_args=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"costhull {costhull.__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def _with_groups(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def run(**values: Any) -> None:
        with session():
            _call(function, values)

    flat = [*_flattened(function)]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def _members(holder: Any) -> list[tuple[str, Any, Any]]:
    """Return the name, the type and the Field of all that a command or a group takes."""
    if dataclasses.is_dataclass(holder):
        return [(x.name, x.type, x) for x in dataclasses.fields(holder)]
    return [(k, x.annotation, x.default) for k, x in inspect.signature(holder).parameters.items()]


def _flattened(holder: Any) -> Iterator[Parameter]:
    for name, kind, field in _members(holder):
        if dataclasses.is_dataclass(kind):
            yield from _flattened(kind)
            continue
        if isinstance(field, dataclasses.Field):
            field = field.metadata["describe"](flag(Keyword(name)))
        yield Parameter(name, Parameter.KEYWORD_ONLY, default=field, annotation=kind)


def _call(holder: Any, values: dict[str, Any]) -> Any:
    given = {
        name: _call(kind, values) if dataclasses.is_dataclass(kind) else values[name]
        for name, kind, _ in _members(holder)
    }
    return holder(**given)


def _from_home(word: str) -> str:
    """Expand a path that starts with ~, which the shells of Windows leave to the program."""
    return str(Path(word).expanduser()) if word.startswith(("~/", "~\\")) else word


def _matches(word: str) -> list[str]:
    """Expand wildcards in a list of files, which those shells leave to the program too."""
    found = [] if os.path.lexists(word) else glob.glob(word)  # noqa: PTH207 (it may be absolute)
    return sorted(found) or [word]


class _Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands, with the papers' apart."""
        sections: dict[str, list[tuple[str, str]]] = {"Commands": [], PAPERS: []}
        for name in self.list_commands(ctx):
            record = name, self.commands[name].get_short_help_str(200)
            sections[PAPERS if name in _PAPERS_COMMANDS else "Commands"].append(record)
        _write_sections(formatter, sections)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Let a repeatable option take as many values as its metavar has words.

        Typer has no lists of tuples, so `--cost A B 5` becomes `--cost=A --cost=B --cost=5`.
        """
        metavars = {
            flag: parameter.metavar
            for parameter in self.params
            for flag in parameter.opts
            if parameter.multiple and parameter.metavar and " " in parameter.metavar
        }
        spread: list[str] = []
        while args and args[0] != "--":
            word, *args = args
            flag, equals, first = word.partition("=")
            if flag not in metavars:
                spread.append(word)
                continue
            args = [first, *args] if equals else args
            count = len(metavars[flag].split())
            values, args = args[:count], args[count:]
            if len(values) < count or any(value.startswith("--") for value in values):
                ctx.fail(f"{flag} takes {count} values: {flag} {metavars[flag]}.")
            spread += [f"{flag}={value}" for value in values]
        rest = super().parse_args(ctx, [*map(_from_home, spread + args)])
        for name in (x.name for x in self.params if x.name and x.nargs == -1):
            ctx.params[name] = [path for word in ctx.params[name] or () for path in _matches(word)]
        return rest

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the options under their headings, with the everyday ones first."""
        parameters, sections = self.get_params(ctx), dict[str, list[tuple[str, str]]]()
        first = _EVERYDAY if len(parameters) > _LONG_HELP else []
        ranks = {flag: at - len(first) for at, flag in enumerate(first)}
        for parameter in sorted(parameters, key=lambda x: ranks.get(x.opts[0], 0)):
            if not (record := parameter.get_help_record(ctx)):
                continue
            heading = getattr(parameter, "rich_help_panel", None)
            if parameter.param_type_name == "argument":
                heading = "Arguments"
            elif parameter.opts[0] in first:
                heading = "Everyday options"
            heading = heading or ("Other options" if first else "Options")
            sections.setdefault(heading, []).append(_plain(*record))
        _write_sections(formatter, {x: sections[x] for x in sorted(sections, key=_place)})


def _place(heading: str) -> int:
    return _SECTIONS.index(max(filter(heading.startswith, _SECTIONS), key=len))


def _plain(name: str, text: str) -> tuple[str, str]:
    """Drop Typer's `<str>` and `x>=1`. A value out of range gets a message that gives the range."""
    bounds = r"(?:[\d.-]+<=?)?x[<>]=?[\d.-]+"
    return name.removesuffix(" <str>"), re.sub(rf"; {bounds}(?=\])|\s*\[{bounds}\]", "", text)


def _write_sections(formatter: Any, sections: dict[str, list[tuple[str, str]]]) -> None:
    for heading, records in sections.items():
        if records:
            with formatter.section(heading):
                formatter.write_dl(records)
