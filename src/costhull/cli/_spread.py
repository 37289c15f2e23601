"""A folder of Parquet files on a Dask cluster, for `--scheduler`. Import it inside a command."""

import os
import secrets
import shutil
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import CostHullWarning, InputError, Notice, quote, warn
from costhull._progress import track
from costhull._threads import count_threads
from costhull._types import Label
from costhull.cli import _loading
from costhull.cli._drift import check_drift
from costhull.cli._models import Job, features, is_model_file, naming
from costhull.cli._options import Columns, Reading
from costhull.data.formats import Slice, Table, check_same_types, list_slices
from costhull.data.rows import Batch
from costhull.estimators import CostClassifier
from costhull.evaluation import Summary, evaluate
from costhull.model import find_grown
from costhull.output import printable, table_writer, write_table

# Catching warnings changes the whole process, so a worker's threads take turns.
_CATCHING = threading.Lock()


def check_table(
    scheduler: str | None, table: str | None, model: str | None = None, report: str | None = None
) -> None:
    """Refuse a folder without `--scheduler`, and with it what workers cannot read."""
    if scheduler is None:
        if table is not None and Path(table).is_dir():
            raise InputError(
                f"{printable(table)} is a folder. Name a file in it, or add --scheduler local to "
                "read all its Parquet files as one table."
            )
        return
    if table in (None, "-") or (model is not None and not is_model_file(model)):
        what = "" if model is None else "a saved model, and "
        raise InputError(f"--scheduler needs {what}a Parquet file or a folder of them.")
    if report is not None:
        raise InputError(
            "--report needs the rows in memory, so it cannot be used with --scheduler. Save the "
            "model, then run `costhull evaluate --report` on a file of other rows."
        )
    _loading.require_files(table)


@contextmanager
def scheduling(scheduler: str | None, jobs: int = 1) -> Iterator[None]:
    """Connect to `--scheduler`, if it is given. A local one has a worker a core, or `jobs`."""
    n_workers = jobs if jobs > 1 else count_threads(-1)
    with nullcontext() if scheduler is None else _cluster().connected(scheduler, n_workers):
        yield


@dataclass(frozen=True, eq=False)
class SpreadRows(_loading.Rows):
    """Rows that stay in their files. `X` brings the other columns to the workers with it.

    `table` and `y` have the files' columns, but only one row for each class.
    """

    sizes: dict[Label, int]
    length: int

    @property
    def n_rows(self) -> int:
        """The number of labelled rows."""
        return self.length

    def class_sizes(self) -> dict[Label, int]:
        """Return each class's rows, or cases if the weights are counts."""
        return self.sizes


@dataclass(frozen=True, eq=False)
class _Outline:
    """What the client needs to know of one slice."""

    sizes: dict[Label, float]
    n_rows: int
    weight: float
    unlabelled: int
    first_unlabelled: str
    notes: list[str]
    empty: _loading.Rows


@dataclass(frozen=True, eq=False)
class _Loader:
    columns: Columns
    reading: Reading
    baseline: str | None
    types: Mapping[str, Any] | None
    by_position: list[str] | None
    model: CostClassifier | None

    def read(self, piece: Slice) -> tuple[Table, _loading.Rows, list[str]]:
        wanted = _loading.wanted_types(self.columns, self.reading, self.baseline, self.types)
        table, notes = _read(piece, self.columns.target, wanted, self.model, self.reading)
        if table.target is None:
            table.labelled()
        labelled = _keep(table, table.frame[table.target or ""].is_not_null())
        return (
            table,
            _loading.to_rows(labelled, self.columns, self.baseline, self.types, False),
            notes,
        )

    def batch(self, piece: Slice) -> Batch:
        _, rows, _ = self.read(piece)
        X = rows.X if self.by_position is None else rows.X[self.by_position]
        return Batch(X, rows.y, rows.weights, rows.groups, rows.baseline)

    def outline(self, piece: Slice) -> _Outline:
        table, rows, notes = self.read(piece)
        weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        absent = table.frame[rows.y.name].is_null()
        first = f"{table.name}, {table.where(int(absent.arg_true()[0]))}" if absent.any() else ""
        none = _keep(table, pl.repeat(False, len(table.frame), eager=True))
        empty = _loading.to_rows(none, self.columns, self.baseline, self.types, False)
        return _Outline(
            dict(rows.class_sizes()) if len(rows.y) else {},
            len(rows.y),
            float(weights.sum()),
            int(absent.sum()),
            first,
            notes,
            empty,
        )


def load_rows(
    path: str,
    columns: Columns,
    reading: Reading,
    *,
    baseline: str | None = None,
    types: Mapping[str, Any] | None = None,
    model: CostClassifier | None = None,
) -> SpreadRows:
    """Do as `_loading.load_rows` does, on the workers. `model` is the one that `types` are for."""
    slices, name, dask = list_slices(path), printable(path), _cluster()
    by_position = None
    if model is not None and (grown := find_grown(model)) and not grown.schema.named:
        by_position = features(model, pl.DataFrame(schema=slices[0].columns)).columns
    loader = _Loader(columns, reading, baseline, types, by_position, model)
    tasks = [_part(x, loader.outline).run("outline", _same) for x in slices]
    # The first slice shows a wrong option at once.
    outlines: list[_Outline] = dask.fetch(tasks[0]) + dask.fetch(*tasks[1:])
    _repeat_notes([note for outline in outlines for note in outline.notes])

    empty, n_rows = outlines[0].empty, sum(outline.n_rows for outline in outlines)
    target, weight = empty.y.name, sum(outline.weight for outline in outlines)
    if not n_rows:
        raise InputError(f"{name}: the target {quote(target)} is empty in every row. Fill it in.")
    if not empty.X.width:
        raise InputError(f"{name}: no column is left to learn from. Ignore fewer, or add some.")
    if not weight:
        raise InputError(f"{name}: the weight is 0 in every row. Some must be positive.")
    if left_out := sum(outline.unlabelled for outline in outlines):
        first = next(x.first_unlabelled for x in outlines if x.unlabelled)
        warn(
            f"{name}: left out {left_out:,} of {n_rows + left_out:,} rows, in which "
            f"{quote(target)} is missing. The first is {first}."
        )

    sizes: Counter[Label] = Counter()
    for outline in outlines:
        sizes.update(outline.sizes)
    y = pl.Series(target, sorted(sizes))
    frame = empty.table.frame.clear(len(y)).with_columns(y)
    parts = [_part(piece, loader.batch) for piece in slices]
    return SpreadRows(
        replace(empty.table, frame=frame, name=name),
        dask.Parts(parts, empty.X.columns),
        y,
        None,
        empty.counted,
        None,
        empty.timed,
        None,
        dict(sorted(sizes.items())),
        n_rows,
    )


def measure(job: Job, columns: Columns, baseline: str | None) -> tuple[_loading.Rows, Summary]:
    """Have the workers measure a saved model."""
    rows = load_rows(
        job.path, columns, job.reading, baseline=baseline, types=job.types, model=job.model
    )
    with naming(rows.table):
        return rows, evaluate(job.model, rows.X, rows.y, cv="prefit", counts=rows.counted)


def predict(job: Job, decide: Callable[[Job, Table], pl.DataFrame], out: str | None) -> None:
    """Have the workers `decide` each slice. They write a folder; a file goes through here."""
    slices, dask = list_slices(job.path), _cluster()
    shared, notes = dask.shared(job), []

    def tasks(folder: Path | None) -> list[Any]:
        paths = (folder and folder / f"part-{at:06}.parquet" for at in range(len(slices)))
        return [
            _part(piece, _same).run("decide", partial(_decide, decide, path), shared)
            for piece, path in zip(slices, paths, strict=True)
        ]

    ending = Path(out or "").suffix.lower()
    to_folder = out not in (None, "-") and (not ending or str(out).endswith(("/", os.sep)))
    if to_folder or ending == ".parquet":
        check_same_types(slices)
    if to_folder:
        with _new_folder(Path(str(out))) as draft:
            notes = [note for _, said in dask.fetch(*tasks(draft)) for note in said]
    else:
        work, step = tasks(None), dask.count_slots()
        with table_writer(out) as append:
            for start in track(range(0, len(work), step), "Deciding", -(-len(work) // step)):
                for frame, said in dask.fetch(*work[start : start + step]):
                    append(frame)
                    notes += said
    _repeat_notes(notes)


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder that gets its name only if the block ends without an error."""
    if path.exists():
        raise InputError(f"{printable(path)} exists already. Name a new folder.")
    draft = path.absolute().with_name(f".{path.name[:40]}.{secrets.token_hex(6)}.part")
    draft.mkdir()
    try:
        yield draft
        draft.rename(path)
    finally:
        # Workers may still be writing, which a new name puts an end to.
        with suppress(OSError):
            shutil.rmtree(draft.rename(draft.with_suffix(".gone")))


def _decide(
    decide: Callable[[Job, Table], pl.DataFrame], path: Path | None, piece: Slice, job: Job
) -> tuple[pl.DataFrame | None, list[str]]:
    table, notes = _read(piece, None, job.types, job.model, job.reading)
    if path is None:
        return decide(job, table), notes
    write_table(decide(job, table), path)
    return None, notes


def _read(
    piece: Slice,
    target: str | None,
    types: Mapping[str, Any],
    model: CostClassifier | None,
    reading: Reading,
) -> tuple[Table, list[str]]:
    with _CATCHING, warnings.catch_warnings(record=True, action="always") as caught:
        table = piece.read(target, types, model is None, **reading.keywords())
        if model is not None:
            check_drift(model, table)
    return table, [x.message.notice for x in caught if isinstance(x.message, CostHullWarning)]


def _keep(table: Table, rows: pl.Series) -> Table:
    frame = table.frame if rows.all() else table.frame.filter(rows)
    return replace(table, frame=frame, lines=table.lines[rows.to_numpy()], _written=pl.DataFrame)


def _part(piece: Slice, load: Callable[[Slice], Any]) -> Any:
    within = f", in the rows from row {piece.start + 1} on" if piece.start else ""
    return _cluster().Part(piece.name, partial(load, piece), within=within)


def _repeat_notes(notes: list[str]) -> None:
    """Warn of what the workers' readings noted, once for all the files that it is true of."""
    first: dict[str, str] = {}
    for note in notes:
        first.setdefault(Notice(*Notice(note).parts), note)
    for note in first.values():
        warn(note)


def _same(value: Any) -> Any:
    return value


def _cluster() -> Any:
    try:
        from costhull import cluster
    except ImportError:
        raise InputError("This needs Dask. Install it: pip install 'costhull[dask]'") from None
    return cluster
