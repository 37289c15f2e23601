"""A file's rows for `monitor`, which takes those without an outcome too."""

from dataclasses import replace
from functools import partial

from costhull.data.formats import Table
from costhull.data.rows import Batch, RowSource
from costhull.jobs._job import Job
from costhull.jobs._labelled import Roles, as_batch, guessed_types
from costhull.model import require_fitted


def watched_rows(job: Job, roles: Roles, *, whole: bool = False) -> RowSource[Batch]:
    """Return the rows, streamed unless they are wanted `whole`. An absent outcome is null."""
    fitted, file = require_fitted(job.model, "Monitoring"), job.file
    if fitted.grown is None and fitted.reference is not None:
        # A policy reads only scores, but the table may hold the columns behind them too.
        described = {x.name: x.kind for x in fitted.reference.columns}
        job = replace(job, types=described | job.types)
    known = {**roles.types(), **job.types}
    times = [x for x in [roles.time] if x not in (None, *known, *file.types)]
    # A pipe cannot be looked into first, so each of its batches is typed on its own.
    known |= guessed_types(file, times, whole or file.pipe)
    return file.open(known, roles.target, whole=whole).then(partial(_batch, job, roles))


def _batch(job: Job, roles: Roles, table: Table) -> Batch:
    rows = as_batch(roles, False, job.model, table)
    if not all(name in rows.X.columns for name in job.types):
        # The model may do without some, and otherwise lists the columns that there are.
        return rows
    return replace(rows, X=rows.X[[x for x in rows.X.columns if x in job.types]])
