"""Splitting the measured outcomes into periods and groups."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from costhull._types import Bools, Floats, Ints, Label
from costhull.costs import CostMatrix
from costhull.data.rows import Cut
from costhull.decisions import are_few
from costhull.evaluation._intervals import TAIL, Interval, Measure, Population, ratio_of
from costhull.evaluation._priced import MODEL, Regrets
from costhull.evaluation._refits import Refits
from costhull.evaluation._segment import Group, Period, Ratio, Segment
from costhull.evaluation._summary import ConstraintCheck
from costhull.evaluation._tally import Tallied
from costhull.metrics import saved_share

# A group of fewer rows is taken for the best-treated only if all are so small.
FEW_ROWS = 30

_Figure = tuple[float, Interval]


@dataclass(frozen=True, eq=False)
class Split:
    """A cut whose parts are large enough to show, and each cell's part."""

    cut: Cut
    part: Ints

    @classmethod
    def of(cls, cut: Cut | None, cells: Tallied, column: int) -> "Split | None":
        """Pool the small parts; None if there is no cut, or too few rows in all."""
        if cut is None:
            return None
        codes = cells.segment[:, column]
        people = np.bincount(codes, cells.units, len(cut.names)).astype(np.float64)
        cut, place = cut.pooled(people)
        return cls(cut, place[codes]) if cut.names else None


@dataclass(frozen=True, eq=False)
class Segments:
    """The whole sample, with the regrets of the model and of the first baseline."""

    whole: Population
    priced: Regrets
    costs: CostMatrix
    ours: Measure
    theirs: Measure

    def periods(
        self, split: Split, check: Callable[[Population], Sequence[ConstraintCheck]]
    ) -> tuple[Period, ...]:
        """Measure each period. One model decided it, so nothing is added for refitting."""
        periods, names = [], split.cut.names
        for at, name in enumerate(names):
            among = split.part == at
            at_once = self._sample(among, None, TAIL / len(names))
            checks = tuple(self._unless_few(x, at_once.cells) for x in check(at_once))
            start, end = split.cut.span(at)
            segment = self._segment(name, among, self._sample(among, None))
            periods.append(Period(**vars(segment), start=start, end=end, constraints=checks))
        return tuple(periods)

    def groups(self, split: Split) -> tuple[Group, ...]:
        """Measure each group, and hold it against the best-treated."""
        names, refits = split.cut.names, self.whole.refits and Refits.of([], None, self.costs)
        members = [split.part == at for at in range(len(names))]
        # Any of the others might have been the best.
        samples = [self._sample(x, refits, TAIL / max(len(names) - 1, 1)) for x in members]
        sizes = np.array([self._people(x.cells) for x in samples])
        regrets = [self.ours.take(among) for among in members]
        pairs = list(zip(samples, regrets, strict=True))
        lost = [{None: (x.mean(regret.value), x.interval(regret))} for x, regret in pairs]
        shares, errors = map(self._shares, samples), (self._errors(*pair) for pair in pairs)
        all_classes, classes = sizes.sum(axis=1), self.costs.classes
        ratios = zip(
            _ratios(names, lost, lambda _: all_classes, min),
            _ratios(names, list(shares), lambda _: all_classes, max),
            _ratios(names, list(errors), lambda label: sizes[:, classes.index(label)], min),
            strict=True,
        )
        return tuple(
            Group(
                **vars(self._segment(name, among, self._sample(among, refits))),
                cost_ratio=cost[None],
                decision_ratios=decisions,
                error_ratios=wrong,
            )
            for name, among, (cost, decisions, wrong) in zip(names, members, ratios, strict=True)
        )

    def _sample(self, among: Bools, refits: Refits | None, tail: float = TAIL) -> Population:
        """Class shares are known only of the whole, so in a part they act as weights."""
        cells = replace(self.whole.cells, weight=self.whole.weights).take(among)
        mistaken = self.ours.value[among] > 0
        return Population(cells, self.whole.grouped, None, mistaken, refits, tail=tail)

    def _people(self, cells: Tallied) -> Floats:
        return np.bincount(cells.actual, cells.units, len(self.costs.classes)).astype(np.float64)

    def _unless_few(self, check: ConstraintCheck, cells: Tallied) -> ConstraintCheck:
        constraint = check.constraint
        classes, decision = constraint.cells(self.costs.classes, self.costs.decisions)
        rows = self._people(cells)[classes].sum()
        if constraint.precision or constraint.total:
            # These describe the rows that got the decision. A total of none describes nobody.
            made = cells.units[cells.decided[:, MODEL] == decision].sum()
            rows = made or cells.units.sum()
        if are_few(rows):
            return replace(check, share=math.nan, share_interval=(math.nan, math.nan), held=False)
        return check

    def _shares(self, sample: Population) -> dict[Label, _Figure]:
        decided, labels = sample.cells.decided[:, MODEL], self.costs.decisions
        return {x: sample.rate(None, at, decided == at) for at, x in enumerate(labels)}

    def _errors(self, sample: Population, regret: Measure) -> dict[Label, _Figure]:
        shown = np.flatnonzero(~are_few(self._people(sample.cells))).tolist()
        return {self.costs.classes[at]: sample.rate(at, -1, regret.value > 0) for at in shown}

    def _segment(self, name: str, among: Bools, sample: Population) -> Segment:
        ours, theirs = self.ours.take(among), self.theirs.take(among)
        cost, saved = self.priced.cost(self.ours).take(among), theirs.minus(ours)
        low, high = sample.ratio_interval(ours, theirs)
        shares, errors = self._shares(sample), self._errors(sample, ours)
        classes = np.bincount(sample.cells.actual, sample.weights, len(self.costs.classes))
        figures: dict[str, Any] = {
            "decision_shares": {label: x[0] for label, x in shares.items()},
            "decision_share_intervals": {label: x[1] for label, x in shares.items()},
            "error_rates": {label: x[0] for label, x in errors.items()},
            "error_rate_intervals": {label: x[1] for label, x in errors.items()},
        }
        return Segment(
            name=name,
            n_rows=round(float(sample.cells.rows.sum())),
            share=float(sample.cells.weight.sum()),
            mean_cost=sample.mean(cost.value),
            mean_cost_interval=sample.interval(cost),
            baseline_cost=sample.mean(cost.value + saved.value),
            saved=sample.mean(saved.value),
            saved_interval=sample.interval(saved),
            savings=saved_share(sample.mean(ours.value), sample.mean(theirs.value)),
            savings_interval=(1 - high, 1 - low),
            class_shares=dict(zip(self.costs.classes, classes.tolist(), strict=True)),
            **figures,
        )


def _ratios(
    names: Sequence[str],
    figures: Sequence[dict[Any, _Figure]],
    sizes: Callable[[Any], Floats],
    best_of: Callable[..., int],
) -> list[dict[Any, Ratio]]:
    """Hold each group's figures against the best of the same key, given the rows behind each."""
    ratios: list[dict[Any, Ratio]] = [{} for _ in names]
    for key in dict.fromkeys(key for own in figures for key in own):
        known = {at: own[key] for at, own in enumerate(figures) if key in own}
        values = {at: figure[0] for at, figure in known.items()}
        large = [at for at in known if sizes(key)[at] >= FEW_ROWS - 1e-6]
        best = best_of(large or known, key=values.__getitem__)
        for at, figure in known.items():
            ratio, interval = (1.0, (1.0, 1.0)) if at == best else ratio_of(figure, known[best])
            ratios[at][key] = Ratio(ratio, interval, names[best])
    return ratios
