"""A file's bytes, unpacked, and readable more than once."""

import bz2
import gzip
import lzma
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any

from costhull._errors import InputError, Keyword, Notice, about, listing, warn
from costhull.data.cells import _limits
from costhull.output import PathLike, printable

CHUNK_BYTES = 8 << 20

_PACKINGS = {b"\x1f\x8b": "gzip", b"PK\x03\x04": "zip", b"PK\x05\x06": "zip", b"\xfd7zXZ": "xz"}
_PACKINGS |= {b"BZh%d1AY&SY" % level: "bzip2" for level in range(1, 10)}
_STREAMS: dict[str, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
_PACKED_SUFFIXES = (".gz", ".zip", ".bz2", ".xz")
_TABLE_SUFFIXES = (".csv", ".tsv", ".arff", ".dat", ".parquet", ".jsonl", ".xlsx")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# zipfile raises RuntimeError for a password and for an unknown method.
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


class InputFile:
    """A path or standard input.

    Readers raise errors that start in lower case, and `naming` puts the file's name before them.
    Text that is not Unicode is in the `usual_encoding`, if one is known.
    """

    usual_encoding: str | None = None

    def __init__(self, source: PathLike) -> None:
        if not isinstance(source, str | os.PathLike):
            raise InputError(f'Give a file\'s path, or "-", not a {type(source).__name__}.')
        self.name = "standard input" if source == "-" else printable(os.fspath(source))
        self.given = Path(os.path.expanduser(source))  # noqa: PTH111 - Path raises on "~name".
        self.path = self.given
        self._notes: set[str] = set()
        self._member: str | None = None
        self._size_checked = False
        with self.naming(), _opening():
            if source == "-":
                self._spool(sys.stdin.buffer)
            elif not self.path.is_file():
                with self.path.open("rb") as pipe:
                    self._spool(pipe)
            with self.path.open("rb") as file:
                start = file.read(10)
            self._stamp = self._current_stamp()
        self.packing = next((v for k, v in _PACKINGS.items() if start.startswith(k)), None)
        if self.packing == "zip":
            with self.naming():
                self._choose_member()
        inner = PurePath((self._member or self.given.name).lower())
        self.suffix = (PurePath(inner.stem) if inner.suffix in _PACKED_SUFFIXES else inner).suffix

    def naming(self) -> AbstractContextManager[None]:
        """Put the file's name before the message of any InputError in the block."""
        return about(self.name)

    def note(self, *parts: str | Keyword, once: str | None = None) -> None:
        """Warn, but only `once` for each topic, however many batches or readings give cause."""
        notice = Notice(*parts, source=self.name)
        if (once or notice) not in self._notes:
            self._notes.add(once or notice)
            warn(notice)

    @property
    def size(self) -> int:
        """The number of bytes on disk."""
        return self._stamp[0]

    @cached_property
    def head(self) -> bytes:
        """The first 64 KB."""
        with self._open() as (file, _):
            return file.read(1 << 16)

    def chunks(self, step: int | None = None) -> Iterator[bytes]:
        """Yield all the bytes, `step` at a time."""
        with self._open() as (file, raw):
            size = 0
            while chunk := file.read(step or CHUNK_BYTES):
                size += len(chunk)
                if not self._size_checked and size > _limits.MAX_UNPACKED_RATIO * raw.tell():
                    self._check_size()
                yield chunk

    def unpacked(self) -> Path:
        """Return the path of the unpacked bytes, for libraries that read a file themselves."""
        if self.packing is not None:
            path = self._scratch()
            with _opening(), path.open("wb") as file:
                file.writelines(self.chunks())
            self.path, self.packing, self._member = path, None, None
            self._stamp = self._current_stamp()
        return self.path

    def _check_size(self) -> None:
        # Counting is far quicker than parsing, and keeps nothing in memory.
        with self._open() as (file, _):
            size = 0
            while chunk := file.read(CHUNK_BYTES):
                size += len(chunk)
                _limits.check_unpacked(size, self.size)
        self._size_checked = True

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with ExitStack() as stack:
            with _opening():
                file = raw = stack.enter_context(self.path.open("rb"))
                if self._current_stamp() != self._stamp:
                    raise InputError("it changed while it was being read. Try again.")
            with self._unpacking():
                if self._member is not None:
                    archive = stack.enter_context(zipfile.ZipFile(raw))
                    yield stack.enter_context(archive.open(self._member)), raw
                elif self.packing is not None:
                    yield stack.enter_context(_STREAMS[self.packing](raw)), raw
                else:
                    yield file, raw

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (*_DAMAGE, ValueError) as error:
            raise InputError(
                f"this {self.packing or 'plain'} file is damaged, cut short or locked "
                f"({printable(error)[:100]}). Get a whole copy, or unpack it first."
            ) from None

    def _choose_member(self) -> None:
        with self._unpacking(), zipfile.ZipFile(self.path) as archive:
            names = archive.namelist()
        if _WORKBOOK_PARTS.intersection(names):
            self.packing = None
            return
        names = [
            name
            for name in names
            if not name.endswith("/") and not PurePath(name).name.startswith(".")
        ]
        tables = [name for name in names if name.lower().endswith(_TABLE_SUFFIXES)] or names
        if len(tables) != 1:
            raise InputError(
                f"this zip file holds {listing(tables) or 'nothing'}, and not one table. "
                "Unpack it, and name the file to read."
            )
        self._member = tables[0]

    def _current_stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def _scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="costhull-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder, "input")

    def _spool(self, pipe: IO[bytes]) -> None:
        self.path = self._scratch()
        with self.path.open("wb") as file:
            line = 0
            while chunk := pipe.read(1 << 20):
                file.write(chunk)
                # An endless device would otherwise fill the disk.
                line = 0 if b"\n" in chunk or b"\r" in chunk else line + len(chunk)
                _limits.check_line(line)


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError("there is no such file. Check its name and folder.") from None
    except IsADirectoryError:
        raise InputError("it is a folder. Name a file in it.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"it cannot be read: {reason}.") from None
