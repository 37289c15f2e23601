"""Where raising a column moves a model's decisions against the way that it usually does."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from costhull._errors import InputError, unwarned
from costhull._inputs import count_rows, take_rows
from costhull._types import Floats, Ints, Label, TableLike
from costhull.costs import format_number
from costhull.data.rows import Batch
from costhull.decisions import FEWEST_ROWS
from costhull.evaluation._models import ask
from costhull.evaluation._shuffling import swap_column, used_columns
from costhull.evaluation._summary import Summary
from costhull.tree import Source

_ROWS, _COLUMNS = 500, 12
# The values tried are at these shares of the rows, and of the distinct values.
_STEPS = np.linspace(0.02, 0.98, 12)


@dataclass(frozen=True)
class Reversal:
    """Raising a column usually takes a row from `after` to `before`, but for some the other way.

    Attributes
    ----------
    share : the share of the rows for which some step goes against the usual way.
    low, high : the step at which that is commonest, in words.
    """

    name: str
    share: float
    low: str
    high: str
    before: Label
    after: Label


def reversals(summary: Summary, X: TableLike) -> list[Reversal]:
    """Sweep each ordered column for a sample of rows, with all else as it is; the worst first."""
    if any(fold.row_costs is not None for fold in summary.folds):
        return []
    X, columns = used_columns(summary.model, X)
    rows = np.random.default_rng(0).permutation(count_rows(X))[:_ROWS]
    found = []
    for at, name in list(columns.items())[:_COLUMNS]:
        # Another library's model may read what is no number, date or level.
        with suppress(InputError), unwarned():
            found += _sweep(summary, X, rows, at, name)
    return sorted(found, key=lambda x: -x.share)


def _sweep(summary: Summary, X: TableLike, rows: Ints, at: int, name: str) -> list[Reversal]:
    column = Source(X).column(at)
    values: Floats = column.values
    if column.labels is not None:
        ranks = {level: rank for rank, level in enumerate(column.levels)}
        values = np.array([*(ranks.get(x, np.nan) for x in column.labels), np.nan])[column.values]
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    distinct, firsts = np.unique(values[order], return_index=True)
    if len(distinct) < 2:
        return []
    places = np.append(_STEPS * len(order), firsts[(_STEPS * len(distinct)).astype(int)]).astype(
        int
    )
    donors = order[firsts[np.unique(np.searchsorted(distinct, values[order[places]]))]]
    swept = swap_column(
        take_rows(X, rows.repeat(len(donors))), take_rows(X, np.tile(donors, len(rows))), at
    )
    batch, k = Batch(swept, np.zeros(count_rows(swept))), len(summary.costs.decisions)
    made = ask(summary.model, batch, summary.costs).decided.reshape(len(rows), -1)
    moves = made[:, :-1] * k + made[:, 1:]
    counts = np.bincount(moves.ravel(), minlength=k * k).reshape(k, k)
    rarer = (counts < counts.T) | ((counts == counts.T) & np.tri(k, k, -1, dtype=bool))
    against = rarer.ravel()[moves]
    if against.any(axis=1).sum() < FEWEST_ROWS:
        return []
    step = int(against.sum(axis=0).argmax())
    before, after = divmod(int(np.bincount(moves[against[:, step], step]).argmax()), k)

    def words(value: float) -> str:
        if column.labels is not None:
            return str(column.levels[int(value)])
        if column.kind == "datetime":
            return str(np.datetime64(int(value), "s").astype("M8[D]"))
        return format_number(float(f"{value:.3g}"))

    low, high = map(words, values[donors[step : step + 2]])
    decisions = summary.costs.decisions
    return [
        Reversal(
            name, float(against.any(axis=1).mean()), low, high, decisions[before], decisions[after]
        )
    ]
