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
MAX_SPARSE_CELLS = 100_000_000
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


def check_line(size: int) -> None:
    """Refuse a line that is too long."""
    if size > MAX_LINE_BYTES:
        raise InputError(
            f"a line is longer than {MAX_LINE_BYTES >> 20} MB, which is the limit. Check that it "
            "is a table, with a row on each line."
        )


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a sparse table that would be too large with every cell filled in."""
    check_columns(n_columns)
    if n_rows * n_columns > MAX_SPARSE_CELLS:
        raise InputError(
            f"its {n_rows:,} rows and {n_columns:,} columns make over {MAX_SPARSE_CELLS:,} cells, "
            "which is the limit for this format. Leave some out, or save it as Parquet."
        )


def check_packed_cells(n_cells: int, size: int) -> None:
    """Refuse to load whole a Parquet file that stands for far more than it holds."""
    if n_cells > max(MAX_SPARSE_CELLS, MAX_UNPACKED_RATIO * size):
        raise InputError(
            f"it unpacks to over {MAX_SPARSE_CELLS:,} cells and over {MAX_UNPACKED_RATIO} for "
            "each of its bytes, which is the limit. Take a sample of its rows."
        )


def check_cost_size(n_rows: int, n_columns: int) -> None:
    """Refuse a cost matrix, or a sheet that should hold one, that is too large."""
    if n_columns > MAX_COST_LABELS or n_rows * n_columns > 3 * MAX_COST_LABELS**2:
        raise InputError(
            f"it has more than {MAX_COST_LABELS:,} classes or decisions, which is the limit. "
            "Check that it is the cost file."
        )
