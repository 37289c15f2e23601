"""Text in any encoding and with any line ends, as blocks of whole lines in UTF-8."""

import codecs
from collections.abc import Iterable, Iterator

from costhull._errors import InputError
from costhull.files._limits import check_line
from costhull.files._source import Source

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def text_blocks(source: Source, encoding: str | None, step: int | None = None) -> Iterator[bytes]:
    """Yield blocks of UTF-8 without byte-order marks, in which every line ends in a line feed."""
    head = source.head(4096)
    encoding = encoding or _wide_encoding(head)
    chunks = source.chunks(step)
    if encoding not in (None, "utf-8"):
        chunks, encoding = _transcode(chunks, str(encoding)), "utf-8"
    elif head.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"
    for block in _whole_lines(chunks):
        if b"\0" in block:
            raise InputError(
                "it holds NUL bytes, so it is no text, or it is damaged. Save it as CSV, Excel or "
                "Parquet; or, if it is UTF-16, say so with --encoding."
            )
        if not block.isascii():
            encoding = encoding or _narrow_encoding(block, source)
            block = _as_utf8(block, encoding)
        yield block


def read_text(source: Source, encoding: str | None, limit: int | None = None) -> bytes:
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


def preview(source: Source, encoding: str | None) -> str:
    """Return the start of a file, decoded just well enough to tell its format."""
    head = source.head()
    try:
        text = head.decode(encoding or _wide_encoding(head) or "utf-8", errors="replace")
    except UnicodeError:
        return ""
    return text.replace("\ufeff", "").replace("\r", "\n")


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte beside every digit and delimiter.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 10 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _narrow_encoding(block: bytes, source: Source) -> str:
    text = block.decode(errors="ignore")
    kept = len(text.encode())
    # Accented letters in a one-byte encoding almost never happen to be valid UTF-8.
    if len(block) - kept <= 10 * (kept - len(text)):
        return "utf-8"
    source.note("it is not UTF-8, so it was read as Windows-1252. If not, give --encoding.")
    return "cp1252"


def _as_utf8(block: bytes, encoding: str) -> bytes:
    try:
        text = block.decode(encoding)
    except UnicodeDecodeError as error:
        near = block[max(0, error.start - 20) : error.start + 20].decode(encoding, "replace")
        raise InputError(
            f"it is not all {encoding}, near {near!r}. Name its encoding with --encoding, or save "
            "it again as UTF-8."
        ) from None
    if encoding != "utf-8":
        return text.encode()
    # Files that were joined end to end have a mark at the start of each.
    return block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")


def _transcode(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError:
        raise InputError(
            f"it is not valid {encoding}, or it is cut short. Name its encoding with --encoding."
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
