"""Text in any encoding and with any line ends, as blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from costhull._errors import InputError, advice
from costhull.data.cells._limits import check_line
from costhull.data.cells._source import InputFile

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# From the first byte that is not plain ASCII to the line's end, if that is a single byte. Shown
# more, the library takes UTF-8 with one stray byte for Windows-1252, and garbles every accent.
_TELLING = re.compile(rb"(?s)[\0\x80-\xff](?:[^\0\r\n]{0,4095}[\r\n](?!\0)|.{0,4095})")


def text_blocks(
    source: InputFile, encoding: str | None, step: int | None = None
) -> Iterator[bytes]:
    """Yield blocks of UTF-8 without byte-order marks, in which every line ends in a line feed."""
    for block in _whole_lines(_as_utf8(source.chunks(step), encoding, source)):
        if b"\0" in block:
            raise InputError(
                "it holds NUL bytes, so it is no text, or it is damaged. Save it as CSV, Excel or ",
                advice("Parquet; or, if it is UTF-16, say so with {encoding=}."),
            )
        if not block.isascii():
            # Files that were joined end to end have a mark at the start of each.
            block = block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        yield block


def read_text(source: InputFile, encoding: str | None, limit: int | None = None) -> bytes:
    """Return a whole file as `text_blocks` gives it, if it has at most `limit` bytes."""
    blocks, size = [], 0
    for block in text_blocks(source, encoding):
        blocks.append(block)
        size += len(block)
        if limit is not None and size > limit:
            raise InputError(
                f"it is over {limit >> 20} MB, which is the limit for a file of its kind. Check "
                "that it is the right file."
            )
    return b"".join(blocks)


def preview(source: InputFile, encoding: str | None) -> str:
    """Return the start of a file, decoded just well enough to tell its format."""
    return _roughly(source.head, encoding)


@lru_cache(1)
def _roughly(head: bytes, encoding: str | None) -> str:
    try:
        text = head.decode(encoding or _detect(head), errors="replace")
    except UnicodeError:
        return ""
    return text.replace("\ufeff", "").replace("\r", "\n")


def _detect(data: bytes) -> str:
    """Name the encoding. The library is shown the first line in which encodings differ."""
    if (found := _TELLING.search(data)) is None:
        return "utf-8"
    import chardet

    sample = data[max(0, found.start() - 16) : found.end()]
    guess = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    return guess["encoding"] or "utf-8"


def _as_utf8(chunks: Iterator[bytes], encoding: str | None, source: InputFile) -> Iterator[bytes]:
    if encoding is None:
        for chunk in chunks:
            if not chunk.isascii() or b"\0" in chunk:
                break
            yield chunk
        else:
            return
        # The telling line may run on into the next chunk.
        chunk += next(chunks, b"")
        encoding, chunks = _detect(chunk), chain([chunk], chunks)
        if encoding == "cp1252" and source.usual_encoding:
            encoding = source.usual_encoding
        elif encoding == "cp1252":
            source.note(
                advice("it is not UTF-8, so it was read as Windows-1252. If not, give {encoding=}.")
            )
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for chunk in chunks:
            text = decoder.decode(chunk)
            yield chunk if encoding == "utf-8" else text.encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            around = error.object[max(0, error.start - 20) : error.start + 20]
            near = f", near {around.decode(error.encoding, 'replace')!r}"
        raise InputError(
            f"it is not all {encoding.removesuffix('-sig')}{near}. ",
            advice("Name its encoding with {encoding=}, or save it again as UTF-8."),
        ) from None


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    carry, after_return = b"", False
    for chunk in filter(None, chunks):
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = chunk.rfind(b"\n") + 1
        check_line(len(carry) + (chunk.find(b"\n") if end else len(chunk)))
        if end:
            yield b"".join((carry, memoryview(chunk)[:end]))
            carry = b""
        carry += chunk[end:]
    # DOS programs end a file with Ctrl-Z.
    if carry := carry.removesuffix(b"\x1a"):
        yield carry + b"\n"
