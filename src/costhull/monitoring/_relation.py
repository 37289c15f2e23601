"""Whether the columns say of the class what they said in training.

The training columns' counts by class were not fitted, so unlike a model they flatter nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from costhull._types import Array, Floats, Ints
from costhull.monitoring._chance import Estimate, Psi, equal_cases, loses_skill, same_odds
from costhull.monitoring._promise import Promise, is_raw
from costhull.monitoring._rows import Binning, Rows
from costhull.monitoring._shifts import by_class, spread

# Each test's chance of a false alarm.
_COLUMNS, _RULES = 0.005, 0.002
# If the class shares have changed, something has, and the question is only what.
_COLUMNS_IF_SHIFTED = 0.02
# A rule was chosen for its training rows' classes, so it takes this many to say as much as one.
_CHOSEN, _MOST_RULES = 4, 30
# With a PSI above this, rows have moved within a column's bins too, and that moves their odds.
_STILL = 0.02


@dataclass(frozen=True, eq=False)
class Relation:
    """Rows with an outcome, their probabilities `tilted` to fit, and the `classes` that matter."""

    rows: Rows
    promise: Promise
    tilted: Floats
    classes: Ints
    shares_changed: bool

    @cached_property
    def _still(self) -> list[Binning]:
        """The columns that are spread as in training, under the old class shares or the new."""
        if (reference := self.promise.reference) is None:
            return []
        rows, still = self.rows, []
        mixes = [x for x in (self.promise.shares, rows.shares[:-1]) if x is not None]
        for column in rows.columns:
            old, new = by_class(column.histogram), spread(column, rows)
            sizes = ((x, equal_cases(x, reference.cases)) for x in mixes)
            shifts = (Psi.of(old @ x, new, size, rows.size) for x, size in sizes)
            if old.any() and not all(x.exceeds(_STILL) for x in shifts):
                still.append(column)
        return still

    @property
    def same_mix(self) -> bool:
        """Whether it is known that no column which the model uses has shifted."""
        return bool(self._still) and all(x in self._still for x in self.rows.columns if x.used)

    @cached_property
    def changed_columns(self) -> list[str]:
        """The columns that bear otherwise on the class, the surest first."""
        if (reference := self.promise.reference) is None or not (still := self._still):
            return []
        tests = [(x.bins, by_class(x.histogram)) for x in still]
        level = (_COLUMNS_IF_SHIFTED if self.shares_changed else _COLUMNS) / len(still)
        chances = self._same(tests, reference.cases, level)
        order = np.argsort(chances, kind="stable")
        return [still[at].histogram.name for at in order if chances[at] < level]

    @cached_property
    def rules_changed(self) -> bool:
        """Whether the rules' rows hold the classes in other proportions."""
        if (rules := self.rows.model.rules) is None or rules.n_rules < 2 or is_raw(self.rows.model):
            return False
        counts = rules.tree.counts[rules.labelling.rule_nodes]
        rank = np.argsort(np.argsort(-counts.sum(axis=1), kind="stable")).clip(max=_MOST_RULES)
        old = np.stack([np.bincount(rank, x) for x in counts.T], axis=1)
        bins = rank[rules.labelling.rule_of[self.rows.sample.leaves]]
        test = bins, old / old.sum(axis=0).clip(1e-300)
        return bool(self._same([test], self.promise.cases / _CHOSEN, _RULES)[0] < _RULES)

    @cached_property
    def weaker(self) -> bool:
        """Whether all columns together say less, which may be too little to show in any one.

        A row scores the training log-odds of its bins for its own class. Each training row is
        scored as if it had been left out of the counts.
        """
        rows, reference = self.rows, self.promise.reference
        if reference is None or not self.same_mix:
            return False
        classes = self.classes[reference.cases[self.classes] > 0]
        if (k := len(classes)) < 2:
            return False
        cases, scores, before = reference.cases[classes], np.zeros(len(rows.sample)), 0.0
        for column in self._still:
            old = by_class(column.histogram)[:, classes]
            # An empty bin gets the same share in every class, so that it says nothing.
            pad = 1 / cases.min()
            logs = np.log(old + pad)
            odds = np.zeros((len(old), rows.n_classes))
            odds[:, classes] = logs - logs.mean(axis=1, keepdims=True)
            left_out = np.log((old - 1 / cases).clip(0) + pad) - logs
            before += float((old * (odds[:, classes] + (1 - 1 / k) * left_out)).sum())
            scores += odds[column.bins, rows.actual]
        means, variances = (x[classes] for x in rows.moments(scores))
        error = np.sqrt(variances @ (1 / cases + 1 / rows.cases[classes]))
        fall = Estimate(before - float(means.sum()), float(error))
        return loses_skill(fall, before, self.shares_changed)

    def _same(self, tests: list[tuple[Ints, Floats]], cases: Floats, level: float) -> Floats:
        """Return a p-value for each set of bins, given each class's old shares of them.

        One under `level` gives way to that against the model's own expectation, if it is larger.
        """
        rows, c = self.rows, self.rows.n_classes
        each = rows.sample.rows.weights() * rows.worth[rows.actual]
        found: list[Array] = [
            np.bincount(bins.astype(np.intp) * c + rows.actual, each, old.size).reshape(old.shape)
            for bins, old in tests
        ]
        chances = same_odds([(x[1] * cases, new) for x, new in zip(tests, found, strict=True)])
        if len(doubted := np.flatnonzero(chances < level)):
            mass = self.tilted * rows.weights[:, None]
            mass = (mass * (cases / mass.sum(axis=0).clip(1e-300))).T.copy()
            pairs: list[tuple[Array, Array]] = [
                (
                    np.stack([np.bincount(tests[at][0], x, len(found[at])) for x in mass], 1),
                    found[at],
                )
                for at in doubted
            ]
            chances[doubted] = np.maximum(chances[doubted], same_odds(pairs))
        return chances
