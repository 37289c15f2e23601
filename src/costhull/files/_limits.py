"""How much a file may hold. docs/files.md states each of these."""

from costhull._errors import InputError

MAX_COLUMNS = 20_000
MAX_LINE_BYTES = 16 << 20
# Values that one column may declare.
MAX_CATEGORIES = 1_000_000
# A compressed file may grow to the larger of a fixed size and a multiple of its own.
MAX_UNPACKED_BYTES = 256 << 20
MAX_UNPACKED_RATIO = 200
# Rows times columns, where a small file can stand for a vast table.
MAX_SPARSE_CELLS = 200_000_000
MAX_COST_BYTES = 32 << 20
MAX_COST_LABELS = 1100


def check_columns(count: int) -> None:
    """Refuse a table that is too wide."""
    if count > MAX_COLUMNS:
        raise InputError(
            f"it has more than {MAX_COLUMNS:,} columns, which is the limit. Leave some out."
        )


def check_unpacked(size: int, packed_size: int) -> None:
    """Refuse a compressed file that grows too much."""
    if size > max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * packed_size):
        raise InputError(
            f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MB and over {MAX_UNPACKED_RATIO} times "
            "its size, which is the limit. If that is meant, unpack it first."
        )
