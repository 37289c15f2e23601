"""A quick search for a small change, for a forest or a blend.

What each value of each column does on average suggests a change, and the model is asked. If it
fails, the row trusts those columns only as far as they moved it, and tries again.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costhull._types import Floats, Ints
from costhull.explanations._axes import made_up_rows
from costhull.explanations._change_kernel import propose
from costhull.explanations._changes import COLUMN, MOST_COLUMNS, Changes
from costhull.explanations._probe import Probe
from costhull.tree import OTHER

_ROUNDS = 6
# Of a wide table, only this many columns are changed: those that gain most.
_MOST_AXES = 40
# A row gives up while this far off, in log-odds, if a try leaves this share of the last one's way.
_FAR, _STALLED = 2.5, 0.8
# About this many made-up rows show the columns' effects.
_TRIED_ROWS = 8_000
# A change aims this far past the turning point, as a factor and in log-odds.
_EXCESS, _SLACK = 1.05, 0.05
# If a change fails, the columns that it left alone lose this power of the trust that its own do.
_DOUBT = 0.2
# Made-up rows can understate the effects. A row that sees no way at all scales them by this.
_BOLD = 2.5


@dataclass(frozen=True, eq=False)
class Guide:
    """Each class's mean log-probability, `logs`, with one column set to each value of `grid`.

    `starts` says where each axis begins in both. It ends with any other category, and a gap.
    """

    grid: Floats
    starts: Ints
    logs: Floats

    @classmethod
    def of(cls, probe: Probe, gains: Floats) -> Self:
        """Ask a model about made-up rows, given what each of its columns gains."""
        axes = probe.axes
        tried = np.argsort([-gains[x.place] if x.place >= 0 else np.inf for x in axes], stable=True)
        grids = [np.array([OTHER if x.is_category else x.middle, np.nan]) for x in axes]
        for at in tried[:_MOST_AXES]:
            grids[at] = np.append(axes[at].grid, grids[at])
        starts = np.cumsum([0, *map(len, grids)]).astype(np.int32)
        usual = made_up_rows(probe.axes, min(max(_TRIED_ROWS // starts[-1], 4), 32))
        grid, axis_of = np.concatenate(grids), np.repeat(np.arange(len(grids)), np.diff(starts))
        logs = []
        for some in np.array_split(np.arange(len(grid)), len(grid) * usual.size // 2**21 + 1):
            values = np.tile(usual, (len(some), 1, 1))
            values[np.arange(len(some)), :, axis_of[some]] = grid[some, None]
            values = values.reshape(-1, len(grids))
            proba = probe.proba(np.zeros(len(values), np.intp), values)
            logs.append(np.log(proba + 1e-9).reshape(len(some), len(usual), -1).mean(axis=1))
        return cls(grid, starts, np.concatenate(logs).T.copy())

    def search(self, changes: Changes) -> None:
        """Look for each row's change."""
        which, (holder, rival) = changes.open, changes.rivals()
        if not len(which):
            return
        changes.move_amounts(which, changes.own[which], changes.now[which], rounds=3)
        now, axes = changes.now, changes.probe.axes
        leads, pairs = now.lead(holder, rival).clip(0), now.pairs(holder, rival)
        kinds, effects, lowest = self._effects(pairs)
        amounts = changes.probe.places.policy.columns
        free = changes.movable & [x.name not in amounts for x in axes]
        trust = np.tile(free.astype(np.float64), (len(which), 1))
        categories = np.array([x.is_category for x in axes], dtype=np.uint8)
        tables = (effects, lowest, self.grid, self.starts, changes.spreads, categories)

        def proposed(which: Ints, trust: Floats) -> tuple[Floats, Floats, Ints, Floats]:
            values, needs = changes.own.take(which, axis=0), leads[which] * _EXCESS + _SLACK
            found = propose(values, needs, trust, kinds[which], *tables, MOST_COLUMNS, COLUMN)
            return values, *found

        before = np.full(len(leads), np.inf)
        for turn in range(_ROUNDS):
            values, falls, moved, sizes = proposed(which, trust)
            if turn == 0 and len(stuck := np.flatnonzero(falls == 0)):
                trust[stuck] *= _BOLD
                bolder = proposed(which[stuck], trust[stuck])
                values[stuck], falls[stuck], moved[stuck], sizes[stuck] = bolder
            going = np.flatnonzero((falls > 0) & (sizes < changes.size[which]))
            if not len(going):
                break
            if len(going) < len(which):
                which, values = which[going], values.take(going, axis=0)
            answer = changes.attempt(which, values, sizes[going])
            failed = np.flatnonzero(~changes.suits(which, answer.made))
            left = answer[failed].lead(holder[which[failed]], rival[which[failed]])
            hopeful = left < np.maximum(_STALLED * before[which[failed]], _FAR)
            before[which[failed]] = left
            which, going, left = which[failed[hopeful]], going[failed[hopeful]], left[hopeful]
            # Below 0, the change went through a narrow decision and out on its other side.
            aim = np.where(left < -_SLACK, 0.5 * leads[which], 0)
            shares = ((leads[which] - left + aim) / falls[going]).clip(1e-3, 3)
            shares = np.where(left < -_SLACK, shares, shares.clip(max=0.9))
            trust = trust.take(going, axis=0) * shares[:, None] ** _DOUBT
            rows, slots = np.nonzero(moved[going] >= 0)
            trust[rows, moved[going[rows], slots]] *= shares[rows] ** (1 - _DOUBT)

    def _effects(self, pairs: Ints) -> tuple[Ints, Floats, Floats]:
        """Return each row's kind of pair, and for each kind the effects and each axis' least."""
        c = len(self.logs)
        distinct, kinds = np.unique(pairs[:, 0] * c + pairs[:, 1], return_inverse=True)
        effects = self.logs[distinct // c] - self.logs[distinct % c]
        offered = effects.copy()
        offered[:, self.starts[1:] - 1] = offered[:, self.starts[1:] - 2] = np.inf
        lowest = np.minimum.reduceat(offered, self.starts[:-1], axis=1)
        return kinds.astype(np.int32), effects, np.ascontiguousarray(lowest)
