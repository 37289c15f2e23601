"""A thorough search for a small change, for any model.

Every value of every column's grid is tried. If none alters the decision, the one that comes nearest
stays, and the other columns are tried again. What is found is then pared down.
"""

import numpy as np

from costhull._types import Floats, Ints
from costhull.explanations._changes import COLUMN, MOST_COLUMNS, Changes
from costhull.explanations._probe import differ

# Of a wide table, a row tries this many columns: those that most stand in its way.
_MOST_AXES = 24
_ASKED_CELLS = 1 << 21
_HALVINGS = 12


def scan(changes: Changes, credits: Floats) -> None:
    """Look for each row's change, given each column's `credits` (rows, axes) for its decision."""
    which, (holder, rival) = changes.open, changes.rivals()
    if not len(which):
        return
    changes.move_amounts(which, changes.own[which], changes.now[which], rounds=3)
    ranks = np.argsort(np.where(changes.movable, -credits, np.inf), axis=1, kind="stable")
    untried = (ranks.argsort(axis=1) < _MOST_AXES) & changes.movable
    start, leads = changes.own.copy(), changes.now.lead(holder, rival)
    for step in range(1, MOST_COLUMNS + 1):
        moved, to = np.full(len(leads), -1), np.zeros(len(leads))
        for at, axis in enumerate(changes.probe.axes):
            rows, grid = which[untried[which, at]], axis.grid
            n_parts = -(-len(rows) * len(grid) * start.shape[1] // _ASKED_CELLS)
            for some in np.array_split(rows, min(n_parts, len(rows))) if n_parts else ():
                each = np.repeat(some, len(grid))
                values = start.take(each, axis=0)
                values[:, at] = np.tile(grid, len(some))
                found = changes.attempt(each, values).lead(holder[each], rival[each])
                found = np.abs(found).reshape(len(some), -1)
                nearer = found.min(axis=1) < leads[some] - 1e-9
                better = some[nearer]
                leads[better], moved[better] = found.min(axis=1)[nearer], at
                to[better] = grid[found.argmin(axis=1)[nearer]]
        which = which[(changes.size[which] >= (step + 1) * COLUMN) & (moved[which] >= 0)]
        start[which, moved[which]], untried[which, moved[which]] = to[which], False
    pare(changes)


def pare(changes: Changes) -> None:
    """Give up each column that a change can do without, and move its numbers back by halves."""
    for halvings in (0, _HALVINGS):
        for at, axis in enumerate(changes.probe.axes):
            which = np.flatnonzero(differ(changes.own[:, at], changes.values[:, at]))
            if not halvings:
                _try(changes, which, at, changes.own[which, at])
            elif axis.feature.kind in ("number", "date"):
                fails = changes.own[which, at]
                for _ in range(halvings):
                    works = changes.values[which, at]
                    middle = np.round(fails / 2 + works / 2, axis.digits) + 0.0
                    between = ((middle - fails) * (works - middle) > 0) & axis.is_firm(middle)
                    which, fails, middle = which[between], fails[between], middle[between]
                    _try(changes, which, at, middle)
                    fails = np.where(changes.values[which, at] == middle, fails, middle)


def _try(changes: Changes, which: Ints, at: int, column: Floats) -> None:
    if len(which):
        values = changes.values[which]
        values[:, at] = column
        changes.attempt(which, values)
