"""A table whose partitions are read on the workers, whenever a task needs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from costhull._errors import InputError, about
from costhull._types import ColumnLike, TableLike
from costhull.cluster._tasks import Task, combine, fetch, task
from costhull.data.rows import Batch, differing_columns


@dataclass(frozen=True, eq=False)
class Part:
    """One partition, whose rows `load` makes of its `inputs`.

    Messages give its `name`, and then what it is `within` if that is only a part of a file.
    """

    name: str
    load: Callable[..., Any]
    inputs: tuple[Task, ...] = ()
    within: str = ""

    def run(self, name: str, function: Callable[..., Any], *others: Task) -> Task:
        """Describe the call `function(rows, *others)`."""
        work = partial(_on_rows, replace(self, inputs=()), len(self.inputs), function)
        return task(name, work, *self.inputs, *others)

    def then(self, change: Callable[[Batch], Batch]) -> Self:
        """Return the partition with its rows changed as they are loaded."""
        return replace(self, load=partial(_changed, self.load, change))


@dataclass(frozen=True, eq=False)
class Parts:
    """The partitions of labelled rows, in order. Each loads as a Batch, whose X has `columns`."""

    parts: Sequence[Part]
    columns: Sequence[str]

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    @property
    def npartitions(self) -> int:
        """As for a Dask frame; it is what marks a table as one for the cluster."""
        return len(self.parts)


def as_parts(X: TableLike, y: ColumnLike, row_costs: Any, **columns: ColumnLike) -> Sequence[Part]:
    """Pair a Dask frame's partitions with those of the columns that go with it."""
    refuse_row_costs(row_costs)
    if isinstance(X, Parts):
        return X.parts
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
    return [
        Part(f"Partition {number}", load, inputs)
        for number, inputs in enumerate(zip(*pieces, strict=True))
    ]


def read_first(
    parts: Sequence[Part], summarise: Callable[[Part, Batch], Any], join: Callable[..., Any]
) -> Any:
    """Summarise all partitions. If Dask itself cannot make one of them, say which."""
    each = [part.run("survey", partial(summarise, replace(part, inputs=()))) for part in parts]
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


def _changed(load: Callable[..., Batch], change: Callable[[Batch], Batch], *inputs: Any) -> Batch:
    return change(load(*inputs))


def _on_rows(part: Part, n_inputs: int, function: Callable[..., Any], *inputs: Any) -> Any:
    with about(part.name, part.within):
        return function(part.load(*inputs[:n_inputs]), *inputs[n_inputs:])
