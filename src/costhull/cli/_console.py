"""The terminal: results on standard output; progress, warnings and errors on standard error."""

import io
import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from costhull._errors import CostHullWarning, InputError
from costhull._progress import listening
from costhull.cli._flags import remedies, worded

BAD_INPUT = 2
# What a shell reports for a command that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


def say(text: object = "", *, exact: bool = False) -> None:
    """Print a result. Control characters other than line ends are spelt out.

    `exact` text is a file's content: unless it goes to a terminal, it is written as it is.
    """
    _bars.close()
    if exact and not sys.stdout.isatty():
        sys.stdout.flush()
        sys.stdout.buffer.write(f"{text}\n".encode())
    else:
        print(_plain(text), flush=True)


def say_json(document: dict[str, Any]) -> None:
    """Print a result as JSON when the command ends, so that `warnings` can hold them all."""
    _run.document = document


def end_with(status: int) -> None:
    """Have the command exit with a status, once all its results are out."""
    _run.status = status


def note(text: object) -> None:
    """Print a remark that is no part of the result."""
    print(_plain(text), file=sys.stderr)


@contextmanager
def session() -> Iterator[None]:
    """Show progress and each distinct warning, and turn bad input into a message and a status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    _run.start()
    try:
        with warnings.catch_warnings(), listening(_bars.update if sys.stderr.isatty() else None):
            warnings.simplefilter("always", CostHullWarning)
            warnings.showwarning = _run.show
            try:
                yield
            finally:
                _bars.close()
            _run.finish()
    except InputError as error:
        _stop(f"Error: {worded(error.notice)}", BAD_INPUT)
    except BrokenPipeError:
        _discard_output()
        sys.exit(PIPE_CLOSED)
    except OSError as error:
        _discard_output()
        where = f"{error.filename}: " if error.filename else ""
        _stop(f"Error: {where}{error.strerror or error}.", BAD_INPUT)
    except MemoryError:
        _stop("Error: there is not enough memory. Use fewer rows, columns or --jobs.", BAD_INPUT)
    except KeyboardInterrupt:
        _stop("Stopped.", INTERRUPTED)


def _stop(message: str, status: int) -> NoReturn:
    note(message)
    sys.exit(status)


def _discard_output() -> None:
    """Keep Python from failing again, with a traceback, when it flushes the output at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _plain(text: object) -> str:
    from costhull.output import printable

    return "\n".join(map(printable, str(text).split("\n")))


class _Run:
    """One command's warnings, and its JSON."""

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        self.shown: dict[str, None] = {}
        self.status = 0
        remedies.clear()
        self.document: dict[str, Any] | None = None

    def show(self, message: Warning | str, *_: Any, **__: Any) -> None:
        said = message.notice if isinstance(message, CostHullWarning) else str(message)
        if (text := worded(said)) not in self.shown:
            self.shown[text] = None
            note(f"Warning: {text}")

    def finish(self) -> None:
        if self.document is not None:
            from costhull.output import without_nan

            own = map(worded, self.document.get("warnings", ()))
            document = self.document | {"warnings": [*self.shown | dict.fromkeys(own)]}
            print(json.dumps(without_nan(document), indent=2, allow_nan=False))
        sys.stdout.flush()
        if self.status:
            sys.exit(self.status)


class _Bars:
    """A bar for each piece of work that is under way. They leave nothing on the screen."""

    def __init__(self) -> None:
        self.progress: Any = None
        self.tasks: dict[str, Any] = {}

    def update(self, description: str, done: int, total: int) -> None:
        if self.progress is None:
            self.progress = self._open()
        if description not in self.tasks:
            self.tasks[description] = self.progress.add_task(_plain(description), total=None)
        self.progress.update(self.tasks[description], completed=done, total=total or None)
        if 0 < total <= done:
            self.progress.remove_task(self.tasks.pop(description))
        if not self.tasks:
            self.close()

    def close(self) -> None:
        if self.progress is not None:
            self.progress.stop()
        self.progress, self.tasks = None, {}

    @staticmethod
    def _open() -> Any:
        from rich import progress
        from rich.console import Console

        bars = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True, markup=False, emoji=False, highlight=False),
            transient=True,
            redirect_stdout=False,
        )
        bars.start()
        return bars


_bars, _run = _Bars(), _Run()
