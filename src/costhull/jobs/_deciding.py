"""Writing a table again, with each row's decision."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from costhull._errors import InputError, about, advice, listing, quote, warn
from costhull._progress import track
from costhull._types import Ints
from costhull.data.formats import Table, check_same_types, list_slices
from costhull.data.rows import RowSource, refuse_capacity
from costhull.decisions import Decisions, alike_rows, check_capacity, period_rows, tied_places
from costhull.evaluation import places_words
from costhull.explanations import Explainer, decision_frame, in_polars
from costhull.jobs._echo import Blanks, empty_headers, with_types
from costhull.jobs._files import without_cells
from costhull.jobs._job import Job
from costhull.jobs._labelled import times_of
from costhull.jobs._models import features
from costhull.model import (
    Drift,
    Fitted,
    Usage,
    capacity_periods,
    find_fitted,
    reads_probabilities,
    refuse_idle_times,
    require_fitted,
)
from costhull.output import (
    drafted,
    keeps_types,
    plural,
    printable,
    table_ending,
    table_writer,
    write_table,
)

# Standard output cannot be taken back, so it waits until this many rows have shown no fault.
TRIAL_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class _Seen:
    """What is judged of all the batches together, and what is to be said of a capacity."""

    drift: Drift
    usage: Usage
    notes: list[str]

    @classmethod
    def join(cls, parts: Iterable["_Seen"]) -> "_Seen":
        drifts, usages, notes = zip(*((x.drift, x.usage, x.notes) for x in parts), strict=True)
        return cls(Drift.join(drifts), Usage.join(usages), [text for x in notes for text in x])

    def judge(self, job: Job) -> None:
        model = require_fitted(job.model, "This")
        self.drift.judge(model, job.file.name)
        for notice in self.usage.overruns(model):
            warn(notice, source=job.file.name)


_Decided = tuple[_Seen, Table, pl.DataFrame]


def write_decisions(
    job: Job,
    out: str | None,
    *,
    prefix: str = "",
    capacity: Any = None,
    time: str | None = None,
    period: str | None = None,
    explain: Mapping[str, Any] | None = None,
) -> list[str]:
    """Write to a file, or to standard output. A cluster's workers can also write a new folder.

    `explain` has the options for reasons, if they are wanted. Return how any places were given.
    """
    file, direct = job.file, out in (None, "-")
    if file.on_cluster:
        refuse_capacity(capacity)
    if capacity is None:
        refuse_idle_times(time, period)
    times = {} if time is None else {time: file.types.get(time)}
    # A cap is on all rows together, so then they cannot be taken bit by bit.
    tables = file.open(times | job.types, whole=capacity is not None)
    folder = file.on_cluster and not direct and _names_folder(str(out))
    if folder or (file.on_cluster and table_ending(out) == ".parquet"):
        check_same_types(list_slices(file.path))
    explainer = None if explain is None else Explainer(require_fitted(job.model, "This"), **explain)
    decide = _Decider(job, prefix, capacity, time, period, explainer, keeps_types(out))
    if folder:
        _write_folder(job, tables, decide, Path(str(out)))
        return []
    batches, blanks, unnamed, notes = tables.map(decide), Blanks(), list[str](), list[str]()
    if not (direct and sys.stdout.isatty()):
        batches = track(batches, "Deciding", 0)
    with table_writer(out, unnamed) as append:
        for number, (seen, table, frame) in enumerate(_judged(job, batches, direct)):
            notes += seen.notes
            if number == 0:
                unnamed += empty_headers(table, decide.typed)
            with about(table.name):
                append(blanks.restore(table, frame))
    blanks.report()
    return notes


@dataclass(frozen=True, eq=False)
class _Decider:
    job: Job
    prefix: str
    capacity: Any
    time: str | None
    period: str | None
    explainer: Explainer | None
    typed: bool

    def __call__(self, table: Table) -> _Decided:
        model, X = require_fitted(self.job.model, "This"), features(self.job.model, table.frame)
        drift = self.job.drift(table)
        time = None if self.time is None else times_of(table, self.time)
        periods = capacity_periods(model, X, self.capacity, time, self.period)
        columns, made = decision_frame(model, X, None, self.capacity, periods)
        if self.explainer is not None:
            columns |= self.explainer(X, None, self.capacity, periods, made)
        notes = [] if self.capacity is None else _places(model, made, self.capacity, periods)
        seen = _Seen(drift, Usage.of(model, made.labels, X, self.capacity), notes)
        added = self._added(model, columns)
        written = with_types(table) if self.typed else table.written()
        # Spreadsheets and databases do not tell names apart by their case.
        taken = {name.casefold() for name in written.columns}
        if clashes := [x.name for x in added if x.name.casefold() in taken]:
            raise InputError(
                f"the table has a column {listing(clashes)} already, and predict would add "
                "another. ",
                advice("Rename the added columns with {prefix}, such as {prefix=new_}."),
            )
        return seen, without_cells(table), written.hstack(added)

    def _added(self, model: Fitted, added: dict[str, Any]) -> list[pl.Series]:
        in_table = reads_probabilities(self.job.model) and self.job.file.beside is None
        if in_table and model.priors is None:
            added = {name: x for name, x in added.items() if not name.startswith("p_")}
        labels = {x: str(x) for x in model.decisions.tolist()}
        return [_as_written(x, labels).alias(self.prefix + x.name) for x in in_polars(added)]


def _places(model: Fitted, made: Decisions, capacity: Any, periods: Ints | None) -> list[str]:
    """Say how the places were given, for each decision that ran out of them."""
    labels = model.policy.costs.decisions
    batches = [made] if periods is None else [*map(made.take, period_rows(periods))]
    given, filled, tied = np.zeros((3, len(labels)))
    for batch in batches:
        places = check_capacity(capacity, labels, n_rows := len(batch.index))
        got = np.eye(len(labels))[batch.index]
        full = (got.sum(axis=0) == places) & (places > 0) & (places < n_rows)
        given, filled = given + got.sum(axis=0), filled + full
        if full.any():
            kind = alike_rows(batch.expected_costs, batch.expected_costs.argmin(axis=1))[2]
            tied += tied_places(kind, got) * full
    where = "" if periods is None else f" in {{:,.0f}} of {len(batches):,} periods"
    return [
        f"{plural(round(given[at]), 'row')} got {quote(labels[at])}, which fills its capacity"
        f"{where.format(filled[at])}. {places_words(model.rules is not None, tied[at] / given[at])}"
        for at in np.flatnonzero(filled)
    ]


def _as_written(column: pl.Series, labels: dict[Any, str]) -> pl.Series:
    """Decisions are text in a file, whatever the classes' type."""
    if column.name not in ("decision", "would_decide", "runner_up") or column.dtype == pl.String:
        return column
    return column.replace_strict(labels, return_dtype=pl.String)


def _judged(job: Job, batches: Iterable[_Decided], direct: bool) -> Iterator[_Decided]:
    """Yield the batches, and judge them all together."""
    model, seen, held = find_fitted(job.model), list[_Seen](), []
    for batch in batches:
        seen = [_Seen.join([*seen, batch[0]])]
        drift = seen[0].drift
        held.append(batch)
        if direct and drift.n_rows < TRIAL_ROWS and drift.tallies | drift.rescaled:
            continue
        if direct:
            drift.refuse(model, job.file.name)
        yield from held
        held = []
    for whole in seen:
        whole.judge(job)
    yield from held


def _names_folder(out: str) -> bool:
    return not Path(out).suffix or out.endswith(("/", os.sep))


def _write_folder(job: Job, tables: RowSource[Table], decide: _Decider, path: Path) -> None:
    from costhull.cluster import Parts

    assert isinstance(tables, Parts)
    if path.exists():
        raise InputError(f"{printable(path)} exists already. Name a new folder.")
    with drafted(path) as draft:
        draft.mkdir()
        tables.numbered().reduce(partial(_write_part, decide, draft), _Seen.join).judge(job)


def _write_part(decide: _Decider, folder: Path, part: tuple[int, Table]) -> _Seen:
    seen, _, frame = decide(part[1])
    write_table(frame, folder / f"part-{part[0]:06}.parquet")
    return seen
