"""Writing that harms nothing: not an earlier output, not an input, not the terminal."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from costhull._errors import InputError

PathLike = str | os.PathLike[str]

# Control characters, line separators, lone surrogates, and the marks that reorder text.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Return text for one line of a terminal, with control characters spelt out, as `\\x1b`.

    Brackets are left alone, so give it to Rich as `Text`, or with `markup=False`.
    """
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


@contextmanager
def atomic_write(path: PathLike) -> Iterator[IO[bytes]]:
    """Yield a binary file that replaces `path` only if the block ends without an error.

    A device or a pipe, such as /dev/stdout, cannot be replaced, and is written directly.
    """
    given = Path(path)
    with _explained(path):
        if given.exists() and not given.is_file():
            with given.open("wb") as file:
                yield file
            return
        with drafted(path) as draft, draft.open("xb") as file:
            if given.exists():
                shutil.copymode(given, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def drafted(path: PathLike) -> Iterator[Path]:
    """Yield the name for a file or a folder that becomes `path` if the block ends without error."""
    final = Path(os.path.realpath(path))
    draft = final.with_name(f".{final.name[:40]}.{secrets.token_hex(6)}.part")
    with _explained(path):
        if final.exists() and not os.access(final, os.W_OK):
            raise PermissionError(0, "it is read-only")
        try:
            yield draft
            draft.replace(final)
        finally:
            if os.path.isdir(draft):  # noqa: PTH112 - Path raises for a name that is too long.
                # Workers may still be writing, which a new name puts an end to.
                shutil.rmtree(draft.rename(draft.with_suffix(".gone")), ignore_errors=True)
            elif os.path.lexists(draft):
                draft.unlink()


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        absent = isinstance(error, FileNotFoundError)
        reason = "its folder does not exist" if absent else error.strerror or str(error)
        raise InputError(
            f"Cannot write {printable(path)}: {reason}. Nothing was changed. Put that right, "
            "or choose another place."
        ) from None


def refuse_overwrite(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Refuse, before any work, an output that is an input, another output, or out of reach.

    None and "-" are skipped. Links are followed. A C5.0 `.data` or `.test` file protects its
    `.names` file too, and the other way round.
    """
    read = [Path(path) for path in inputs if path is not None and path != "-"]
    read += [path.with_suffix(".names") for path in read if path.suffix in (".data", ".test")]
    read += [path.with_suffix(".data") for path in read if path.suffix == ".names"]
    written: list[Path] = []
    for output in (Path(path) for path in outputs if path is not None and path != "-"):
        name = printable(output)
        if os.path.isdir(output):  # noqa: PTH112 - Path raises for a name that is too long.
            raise InputError(f"{name} is a folder. Name a file in it.")
        if not os.path.isdir(output.parent):  # noqa: PTH112
            raise InputError(f"Cannot write {name}: its folder does not exist. Make it first.")
        if any(_same_file(output, path) for path in read):
            raise InputError(f"{name} is an input, and would be overwritten. Choose another name.")
        if any(_same_file(output, path) for path in written):
            raise InputError(f"{name} is named for two outputs. Give each its own file.")
        written.append(output)


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other) and one.is_file()
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
