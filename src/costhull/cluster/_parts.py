"""A table whose partitions are read on the workers, whenever a task needs them."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

from costhull._errors import CostHullWarning, InputError, Notice, about, warn
from costhull._types import ColumnLike, TableLike
from costhull.cluster._tasks import Task, combine, count_slots, fetch, shared, task
from costhull.data.rows import Batch, Join, RowSource, differing_columns

T = TypeVar("T")
R = TypeVar("R")

# Catching warnings changes the whole process, so a worker's threads take turns.
_CATCHING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Part:
    """One partition, whose rows `load` makes of its `inputs`, or reads from a file if it has none.

    Messages give its `name`, and then what it is `within` if that is only a part of a file.
    """

    name: str
    load: Callable[..., Any]
    inputs: tuple[Task, ...] = ()
    within: str = ""
    changes: tuple[Callable[[Any], Any], ...] = ()

    def run(
        self, name: str, function: Callable[..., Any], *others: Task, noting: bool = False
    ) -> Task:
        """Describe the call `function(rows, *others)`. `noting` adds what the reading warned of."""
        work = partial(_on_rows, replace(self, inputs=()), len(self.inputs), function, noting)
        return task(name, work, *self.inputs, *others)

    def then(self, change: Callable[[Any], Any]) -> Self:
        """Return the partition with its rows changed as they are loaded."""
        return replace(self, changes=(*self.changes, change))


@dataclass(frozen=True, eq=False)
class Parts(RowSource[T]):
    """A table's partitions, in order."""

    parts: Sequence[Part]
    name: str = ""

    @property
    def npartitions(self) -> int:
        """As for a Dask frame; it is what marks a table as one for the cluster."""
        return len(self.parts)

    def then(self, change: Callable[[T], R]) -> "Parts[R]":
        return Parts([part.then(change) for part in self.parts], self.name)

    def numbered(self) -> "Parts[tuple[int, T]]":
        """Return the partitions, each after its position."""
        return Parts([x.then(partial(_pair, at)) for at, x in enumerate(self.parts)], self.name)

    def map(self, function: Callable[[T], R]) -> Iterator[R]:
        tasks, step, notes = self._tasks(function), count_slots(), []
        for start in range(0, len(tasks), step):
            for result, said in fetch(*tasks[start : start + step]):
                notes += said
                yield result
        _repeat(notes)

    def reduce(self, function: Callable[[T], R], join: Join[R]) -> R:
        result: R
        result, notes = join_tasks(self.parts, self._tasks(function), partial(_join_noted, join))
        _repeat(notes)
        return result

    def _tasks(self, function: Callable[[T], R]) -> list[Task]:
        # The function may hold a large model, which each worker then gets once.
        sent = shared(function)
        return [part.run("map", _apply, sent, noting=True) for part in self.parts]


def as_parts(X: TableLike, y: ColumnLike, row_costs: Any, **columns: ColumnLike) -> Parts[Batch]:
    """Pair a Dask frame's partitions with those of the columns that go with it."""
    refuse_row_costs(row_costs)
    if isinstance(X, Parts):
        return X
    check_frame(X)
    if y is None:
        raise InputError("y is None. Give the classes as a Dask Series, such as frame['class'].")
    given = {name: values for name, values in ({"y": y} | columns).items() if values is not None}
    for name, values in given.items():
        if not (hasattr(values, "to_delayed") and hasattr(values, "index") and values.ndim == 1):
            raise InputError(
                f"X is a Dask DataFrame, so {name} must be a Dask Series, but it is a "
                f"{type(values).__module__.partition('.')[0]} {type(values).__name__}. Take both "
                "from one frame."
            )
        if values.npartitions != X.npartitions:
            raise InputError(
                f"X has {X.npartitions:,} partitions but {name} has {values.npartitions:,}. Take "
                "both from one frame."
            )
    # Dask's optimiser would merge the partitions of a narrow column, but not those of X.
    pieces = [values.to_delayed(optimize_graph=False) for values in (X, *given.values())]
    load = partial(_from_pandas, list(X.columns), list(given))
    numbered = enumerate(zip(*pieces, strict=True))
    return Parts([Part(f"Partition {number}", load, inputs) for number, inputs in numbered])


def join_tasks(parts: Sequence[Part], each: Sequence[Task], join: Callable[..., Any]) -> Any:
    """Join a result of each partition. If Dask itself cannot make one of them, say which."""
    try:
        return fetch(combine("join", join, each))[0]
    except InputError:
        raise
    except (KeyError, ValueError):
        for part in parts:
            _check_readable(part)
        raise


def _check_readable(part: Part) -> None:
    try:
        fetch(task("read", lambda *_: None, *part.inputs))
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{part.name} cannot be read by Dask ({' '.join(str(error).split())[:300]}). Check "
            "that it has the same columns and types as the others."
        ) from error


def check_frame(X: TableLike) -> None:
    """Refuse a Dask collection that is no DataFrame."""
    if not hasattr(X, "columns"):
        raise InputError(
            f"X is a Dask {type(X).__name__}, but must be a Dask DataFrame. Convert it with "
            "to_dask_dataframe(), or to_frame()."
        )


def refuse_row_costs(row_costs: Any) -> None:
    """Refuse an array with a matrix for each row."""
    if row_costs is not None:
        raise InputError(
            "row_costs cannot be used with a Dask DataFrame. Write the costs as formulas in its "
            "columns, such as '2 + 0.1 * amount'."
        )


def _from_pandas(columns: list[Any], names: list[str], X: Any, *series: Any) -> Batch:
    if list(X.columns) != columns:
        if len(X) and (problem := differing_columns(list(X.columns), columns)):
            raise InputError(
                f"it {problem}, unlike the rest of the frame. Give all partitions the same columns."
            )
        X = X.reindex(columns=columns)
    for name, values in zip(names, series, strict=True):
        if len(values) == len(X) and not values.index.equals(X.index):
            raise InputError(
                f"X and {name} have different indexes, so their rows may not match. Take both "
                "from one frame."
            )
    return Batch(X, **dict(zip(names, series, strict=True)))


def _on_rows(
    part: Part, n_inputs: int, function: Callable[..., Any], noting: bool, *inputs: Any
) -> Any:
    with about(part.name, part.within):
        rows, notes = (part.load(*inputs[:n_inputs]), []) if n_inputs else noted(part.load)
        for change in part.changes:
            rows = change(rows)
        result = function(rows, *inputs[n_inputs:])
    return (result, notes) if noting else result


def noted(work: Callable[[], R]) -> tuple[R, list[Notice]]:
    """Return a result with the warnings that it gave, which a worker cannot show."""
    with _CATCHING, warnings.catch_warnings(record=True, action="always") as caught:
        result = work()
    return result, [x.message.notice for x in caught if isinstance(x.message, CostHullWarning)]


def _pair(number: int, rows: T) -> tuple[int, T]:
    return number, rows


def _apply(rows: T, function: Callable[[T], R]) -> R:
    return function(rows)


def _join_noted(join: Join[R], *pairs: tuple[R, list[Notice]]) -> tuple[R, list[Notice]]:
    return join(pair[0] for pair in pairs), [note for pair in pairs for note in pair[1]]


def _repeat(notes: list[Notice]) -> None:
    """Warn of what the workers' readings noted, once for all the files that it is true of."""
    first: dict[str, Notice] = {}
    for note in notes:
        first.setdefault(Notice(*note.parts), note)
    for note in first.values():
        warn(note)
