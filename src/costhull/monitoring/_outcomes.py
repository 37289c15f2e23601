"""What the outcomes show: other class shares, or another relation between columns and class.

New rows may differ from the training rows in two harmless ways. If only the classes' shares
change, each class's rows stay as the training record has them. If only the mix of rows changes,
the model's probabilities stay right. So a gap counts only as far as neither explains it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from costhull._types import Bools, Floats, Ints
from costhull.decisions import are_few
from costhull.evaluation.diagnostics import Reliability
from costhull.model import lifted
from costhull.monitoring._chance import (
    FOLD_VARIANCE,
    Estimate,
    area_under_curve,
    equal_cases,
    loses_skill,
    tilt_to,
)
from costhull.monitoring._promise import Promise, is_raw
from costhull.monitoring._relation import Relation
from costhull.monitoring._rows import Rows

# Each test's chance of a false alarm, before the change's size is asked for.
_COST, _SHARES = 0.002, 0.005
_MOST_RANKED, _MOST_CALIBRATED = 10, 3


@dataclass(frozen=True)
class Ranking:
    """The area under the ROC curve: 0.5 is chance. Of more classes, each against the rest.

    `promised` is that of earlier rows, and `expected` what the probabilities claim for these.
    """

    auc: float
    interval: tuple[float, float]
    promised: float | None
    expected: float


@dataclass(frozen=True, eq=False)
class Hindsight:
    """The rows with an outcome, against a promise."""

    rows: Rows
    promise: Promise

    @property
    def shares(self) -> Floats:
        """Each class's share of the rows."""
        return self.rows.shares[:-1]

    @cached_property
    def expected_shares(self) -> Floats:
        """The same as the probabilities have it."""
        return self.rows.weights @ self.rows.sample.proba

    @cached_property
    def tilt(self) -> Floats:
        """The factor on each class's odds that makes the two agree. No class is ruled out."""
        pad = 0.5 / self.rows.all_size
        wanted = (self.shares + pad * self.expected_shares + 1e-9) / (1 + pad)
        return tilt_to(self.rows.sample.proba, self.rows.weights, wanted)

    @cached_property
    def tilted(self) -> Floats:
        """The probabilities with that tilt."""
        return lifted(self.rows.sample.proba + 1e-12, self.tilt)

    @cached_property
    def _at_stake(self) -> Ints:
        """The classes of five cases or more, from that which costs most when decided worst."""
        cells = self.rows.cells
        stakes = np.ptp(cells, axis=-1).reshape(-1, cells.shape[-2]).mean(axis=0)
        order = np.argsort(-(stakes if len(stakes) == 2 else stakes * self.shares), kind="stable")
        return order[~are_few(self.rows.cases[order])]

    # The class shares.

    @cached_property
    def unexpected(self) -> bool:
        """Whether the probabilities miss some class's share by more than chance."""
        return bool(self._beyond(self.expected_shares).any())

    @cached_property
    def shares_changed(self) -> bool:
        """Whether the classes' shares have moved, and not just with the mix of rows."""
        if (assumed := self.promise.shares) is None:
            return self.unexpected
        proba, moved = self.tilted, self.shares - assumed
        # The probabilities follow a change of shares only as far as they tell the classes apart.
        doubt = self.rows.weights @ (proba * (1 - proba))
        lag = doubt / (self.shares * (1 - self.shares)).clip(1e-12)
        lags = (self.shares - self.expected_shares) * moved >= 0.4 * lag * moved**2
        return bool((self._beyond(assumed) & lags).any())

    def _beyond(self, assumed: Floats) -> Bools:
        tests = 1 if len(assumed) == 2 else len(assumed)
        return np.asarray(np.abs(self._gaps(assumed)) > -ndtri(_SHARES / 2 / tests))

    def _gaps(self, assumed: Floats) -> Floats:
        """Return each share's distance in standard errors, on a scale that suits rare classes."""
        n, n_old = self.rows.all_size, equal_cases(assumed, self.promise.cases)
        found = (self.shares * n + 3 / 8) / (n + 3 / 4)
        gaps = 2 * (np.arcsin(np.sqrt(found)) - np.arcsin(np.sqrt(assumed.clip(0, 1))))
        return np.asarray(gaps / np.sqrt(1 / n + 1 / n_old))

    @cached_property
    def share_effect(self) -> Estimate:
        """How much more a row costs than it would under the assumed shares."""
        assumed = self.expected_shares if self.promise.shares is None else self.promise.shares
        costs = self.rows.moments(self.rows.own(self.rows.costs))[0][:-1]
        mass = self.rows.sample.proba * self.rows.weights[:, None]
        expected = (mass * self.rows.costs).sum(axis=0) / mass.sum(axis=0).clip(1e-300)
        effect = float((self.shares - assumed) @ np.where(self.shares > 0, costs, expected))
        return Estimate(effect, abs(effect) / max(np.abs(self._gaps(assumed)).max(), 1e-9))

    # The cost.

    @cached_property
    def unexplained(self) -> Estimate:
        """The cost a row beyond what other class shares, or another mix of rows, account for."""
        rows, figures, record = self.rows, self.promise.figures, self.promise.record
        mass = self.tilted * rows.weights[:, None]
        bar = float((mass * rows.regrets).sum()) * self.promise.optimism
        old = self.promise.cases if record is None else record.cases
        if figures is not None:
            bar, old = max(bar, float(self.shares @ figures.regrets)), figures.cases / FOLD_VARIANCE
        # Rare, dear mistakes may be absent by chance, so the spread is at least that expected.
        mass /= mass.sum(axis=0).clip(1e-300)
        claimed = (mass * rows.regrets**2).sum(axis=0) - (mass * rows.regrets).sum(axis=0) ** 2
        variances = np.maximum(rows.moments(rows.own(rows.regrets))[1][:-1], claimed)
        noise = 1 / np.maximum(rows.all_cases[:-1], 1) + 1 / np.maximum(old, 1)
        error = float(np.sqrt(self.shares**2 @ (variances * noise)))
        return Estimate(rows.sums.known_mean("regret") - bar, error)

    @cached_property
    def noise(self) -> float:
        """The standard error of the cost a row, given the class shares."""
        rows = self.rows
        variances = rows.moments(rows.own(rows.regrets))[1][:-1]
        return float(np.sqrt(self.shares**2 @ (variances / np.maximum(rows.all_cases[:-1], 1))))

    @cached_property
    def excess(self) -> float:
        """The cost a row beyond both the promise and what the model expected of these rows."""
        sums, figures = self.rows.sums, self.promise.figures
        bar = sums.known_mean("known_expected_regret") * self.promise.optimism
        if figures is not None:
            bar = max(bar, float(figures.shares @ figures.regrets))
        return max(sums.known_mean("regret") - bar, self.unexplained.value)

    # The ranking.

    @cached_property
    def _ranked(self) -> tuple[Ranking, Estimate, float] | None:
        """The ranking, how far it falls short, and the area that it falls short of."""
        rows, record = self.rows, self.promise.record
        classes = self._at_stake[:_MOST_RANKED]
        if record is not None:
            classes = classes[record.counts.sum(axis=0)[classes] > 0]
        if len(classes) < 2:
            return None
        proba, weights = rows.sample.proba[:, classes], rows.weights[:, None]
        auc, own = area_under_curve(proba, weights * (rows.actual[:, None] == classes))
        expected, claimed = area_under_curve(proba, weights * self.tilted[:, classes])
        variances = np.maximum(own, claimed)
        noise, promised, bar = float(variances @ (1 / rows.cases[classes])), None, expected
        old = self.promise.cases if record is None else record.cases
        both = noise + float(claimed @ (1 / np.maximum(old[classes], 1)))
        if record is not None and not (self.promise.in_time and record.held_out):
            earlier, sizes = record.proba[:, classes], record.counts.sum(axis=1, keepdims=True)
            promised = area_under_curve(earlier, record.counts[:, classes])[0]
            bar = promised
            if not self.relation.same_mix:
                bar += min(expected - area_under_curve(earlier, sizes * earlier)[0], 0)
        low, high = Estimate(auc, float(np.sqrt(noise))).interval
        ranking = Ranking(
            auc, (max(low, 0.0), min(high, 1.0)), None if is_raw(rows.model) else promised, expected
        )
        return ranking, Estimate(bar - auc, float(np.sqrt(both))), bar

    @property
    def ranking(self) -> Ranking | None:
        """How well the rows are ranked; None unless two classes have five cases."""
        return self._ranked and self._ranked[0]

    @property
    def ranks_worse(self) -> bool:
        """Whether the ranking falls short by more than chance."""
        if self._ranked is None or is_raw(self.rows.model):
            return False
        _, fall, bar = self._ranked
        return loses_skill(fall, bar - 0.5, self.shares_changed)

    @property
    def lost_ranking(self) -> bool:
        """Whether the model had some skill, and over half of it is gone."""
        if self._ranked is None or not self.ranks_worse:
            return False
        _, fall, bar = self._ranked
        return bar >= 0.6 and fall.value > (bar - 0.5) / 2 and fall.above(3)

    def calibration(self) -> list[Reliability]:
        """Check the chances of the dearer of two classes, or of the few with most at stake."""
        rows, sample = self.rows, self.rows.sample
        chosen = self._at_stake[: 1 if rows.n_classes == 2 else _MOST_CALIBRATED]
        own = sample.rows.weights()
        people = (own if rows.counts else np.ones(len(own))) / rows.clustering
        weighed = rows.weights, own * rows.worth[rows.actual], people
        labels = rows.model.policy.classes
        return [
            Reliability.of(labels[x], sample.proba[:, x], rows.actual == x, *weighed)
            for x in chosen
        ]

    # The relation.

    @cached_property
    def relation(self) -> Relation:
        """What the columns and the rules now say of the class."""
        classes = self._at_stake[:_MOST_RANKED]
        return Relation(self.rows, self.promise, self.tilted, classes, self.shares_changed)

    @property
    def relation_changed(self) -> bool:
        """Whether that has changed by more than chance."""
        own, figures, record = self.relation, self.promise.figures, self.promise.record
        # A tree's own estimate of its cost is too rough to show a change by itself.
        measured = figures is not None and figures.method != "estimate"
        has_bar = measured or record is None or record.held_out
        dearer = has_bar and self.unexplained.above(-ndtri(_COST))
        return bool(
            dearer or self.ranks_worse or own.weaker or own.changed_columns or own.rules_changed
        )
