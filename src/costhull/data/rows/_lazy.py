"""Telling Dask's tables from those in memory, without importing Dask."""

from collections.abc import Sequence
from typing import Any

from costhull._errors import InputError, advice, listing
from costhull._types import TableLike

_BY_PARTITION = "Call it through X.map_partitions, or use predict."


def is_lazy(table: TableLike) -> bool:
    """Tell whether a table's partitions are read only when a task needs them."""
    return hasattr(type(table), "npartitions")


def refuse_lazy(table: TableLike, what: str, remedy: str = _BY_PARTITION) -> None:
    """Refuse a Dask table, which NumPy would otherwise gather in memory without a word."""
    if is_lazy(table):
        raise InputError(f"{what} needs its rows in memory, but X is a Dask collection. {remedy}")


def differing_columns(found: Sequence[Any], expected: Sequence[Any]) -> str:
    """Say how a partition's columns differ from the others', but for their order."""
    own, theirs, problems = set(found), set(expected), []
    if lacking := [name for name in expected if name not in own]:
        problems.append(f"lacks the column {listing(lacking)}")
    if extra := [name for name in found if name not in theirs]:
        problems.append(f"has the extra column {listing(extra)}")
    return " and ".join(problems)


def refuse_capacity(capacity: object) -> None:
    """Refuse a capacity for rows that are not in one place."""
    if capacity is not None:
        raise InputError(
            advice("{capacity} ranks all rows in memory, so it cannot be used on Dask. Give it "),
            advice(
                "one period's rows, or fit with {constraint=}.", constraint="share(review) <= 10%"
            ),
        )
