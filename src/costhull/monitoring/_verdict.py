"""Keep, adjust or refit. A change counts only if it is beyond chance and also moves the cost."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._types import Floats, Label
from costhull.costs import regrets_of
from costhull.decisions import expected_costs, is_capacity
from costhull.estimators import CostClassifier
from costhull.model import Histogram, estimate_priors
from costhull.monitoring._chance import MATERIAL, Estimate, Psi, are_related, equal_cases
from costhull.monitoring._limits import Limit, limits
from costhull.monitoring._outcomes import Hindsight
from costhull.monitoring._pass import counted
from costhull.monitoring._promise import Promise, is_bare
from costhull.monitoring._remedies import Remedies, quietly, readable
from costhull.monitoring._rows import Rows
from costhull.monitoring._shifts import (
    by_class,
    column_shifts,
    decision_shares,
    rule_shares,
    shift_since,
    spread,
)
from costhull.output import percent

VERDICTS = ("keep", "adjust", "refit")
# With fewer outcomes than this, the rows are judged as if they had none.
LEAST_OUTCOMES = 30


@dataclass(frozen=True)
class Verdict:
    """What to do and why, with the settings to adjust, and what that or a refit saves a row."""

    word: Literal["keep", "adjust", "refit"]
    reasons: tuple[str, ...]
    priors: dict[Label, float] | None = None
    training_priors: dict[Label, float] | None = None
    capacity: dict[Label, Any] | None = None
    saving: Estimate | None = None
    excess: float | None = None


@dataclass(frozen=True, eq=False)
class Judge:
    """Weighs some rows against a model's promise, under the `capacity` that is in use."""

    model: CostClassifier
    rows: Rows
    promise: Promise
    capacity: dict[Label, Any] | None

    def verdict(self, outcomes: Hindsight | None = None, faults: tuple[str, ...] = ()) -> Verdict:
        """Judge the rows. `faults` are columns that the model can no longer read."""
        broken = [x for x in limits(self.rows, self.promise) if x.broken]
        caps = {
            x.constraint.decision: x.constraint.bound for x in broken if is_capacity(x.constraint)
        }
        if not has_outcomes(self.rows):
            found = Verdict("refit", faults) if faults else self._without_outcomes()
        else:
            outcomes = outcomes or Hindsight(self.rows.known, self.promise)
            remedies = Remedies(self.model, outcomes.rows, (self.capacity or {}) | caps or None)
            found = self._with_outcomes(outcomes, remedies, faults)
        if not broken:
            return found
        said = tuple(map(_breach, broken))
        if found.word == "refit":
            return replace(found, reasons=found.reasons + said)
        reasons = said if found.word == "keep" else found.reasons + said
        if others := [x for x in broken if not self._mended(x, found.priors)]:
            remedy = f"Only a new fit can set {quote(str(others[0].constraint))} again."
            return Verdict("refit", (*reasons, remedy))
        return replace(found, word="adjust", reasons=reasons, capacity=caps or None)

    @cached_property
    def _scale(self) -> float:
        """The least change in the cost of a row that matters."""
        rows, figures = self.rows, self.promise.figures
        regret = rows.sums.mean("expected_regret")
        if figures is not None:
            regret = float(figures.shares @ figures.regrets)
        # A model that promised hardly any mistakes is not given up for a few more.
        blind = rows.weights @ expected_costs(rows.sample.proba, regrets_of(rows.cells))
        return MATERIAL * max(regret, 0.02 * float(blind.min()), 1e-300)

    def _share_scale(self) -> float:
        """Class shares also move the cost that no decision avoids, so that counts too."""
        return max(self._scale, MATERIAL * abs(self.rows.sums.mean("expected")))

    def _with_outcomes(
        self, seen: Hindsight, remedies: Remedies, faults: tuple[str, ...]
    ) -> Verdict:
        scale, adjusted, adjustment, saving = self._scale, self.rows.model, None, None
        shifted = seen.shares_changed or seen.unexpected
        early = self._known_sooner(seen) if shifted else None
        if shifted and early is None:
            priors, training = self._priors(seen)
            trial = priors if training is None else readable(seen.tilt, adjusted.policy.classes)
            if (other := remedies.adjusted(trial)) is None:
                faults += ("The constraints cannot be kept under the new class shares.",)
            else:
                adjusted, saving = other, remedies.adjusting(other)
                if self._adjusting_pays(seen, saving):
                    moved = seen.shares_changed and self.promise.shares is not None
                    assumed = self.promise.shares if moved else seen.expected_shares
                    reason = self._share_change(seen.shares, assumed, "is")
                    adjustment = Verdict("adjust", (reason,), priors, training, saving=saving)
        if faults or seen.lost_ranking or seen.relation_changed:
            # Once a change is sure, it matters unless the rows are enough to show that it is small.
            matters = seen.excess + 2 * seen.noise >= scale
            if shifted:
                matters |= adjustment is not None and bool(seen.relation.changed_columns)
                matters &= seen.unexplained.value + 3 * seen.noise >= scale
            gain = remedies.refitting(adjusted)
            pays = gain is not None and gain.above(2) and gain.value >= scale
            if faults or seen.lost_ranking or matters or pays:
                reasons, excess = faults + self._relation(seen), seen.excess
                return Verdict("refit", reasons, saving=gain, excess=excess if excess > 0 else None)
        return adjustment or Verdict("keep", (early or self._all_well(seen, shifted),))

    def _known_sooner(self, seen: Hindsight) -> str | None:
        """Say so if a class only seems commoner because its outcomes come in before the others'.

        The rows with an outcome then look more like it than usual, and the rest as much less.
        """
        rows, record = self.rows, self.promise.record
        at = int((seen.shares - seen.expected_shares).argmax())
        if rows.shares[-1] < 0.05:
            return None
        usual = self.promise.shares
        if record is not None:
            usual = np.average(record.proba, 0, record.counts.sum(axis=1))
        means, variances = rows.moments(rows.sample.proba[:, at])
        whole = float(rows.shares @ means)
        lead = (seen.expected_shares[at] - whole) / np.sqrt(
            variances[-1] * (1 / seen.rows.size + 1 / max(rows.cases[-1], 1)) + 1e-12
        )
        # If the class had become commoner, all the rows together would show it.
        moved = usual is not None and whole - usual[at] > (
            (1 - rows.shares[-1]) * (seen.expected_shares[at] - usual[at]) / 2
        )
        if np.count_nonzero(seen.shares) > 1 and (moved or lead / rows.shares[-1] < 3):
            return None
        return (
            f"Outcomes seem to be known sooner for {quote(rows.model.policy.classes[at])} than for "
            "other rows, so they say nothing yet of the class shares, and misstate the "
            f"{rows.model.policy.costs.wording.noun}. Give outcomes only for periods that have all."
        )

    def _adjusting_pays(self, seen: Hindsight, saving: Estimate) -> bool:
        """Tell whether new class shares save enough, or else have made the promise untrue."""
        if seen.shares_changed and seen.share_effect.reaches(self._share_scale()):
            return True
        # With fewer dear rows there is less to save, and a smaller saving matters.
        scale = min(
            self._scale, max(MATERIAL * seen.rows.sums.known_mean("regret"), self._scale / 4)
        )
        return saving.reaches(scale) and (seen.shares_changed or saving.above(2.5))

    def _all_well(self, seen: Hindsight, shifted: bool) -> str:
        sums, figures = self.rows.sums, self.promise.figures
        noun = self.rows.model.policy.costs.wording.noun
        bar = np.inf if figures is None else figures.mean_cost + self._scale
        if sums.known_mean("cost") > bar:
            mix = sums.known_mean("known_expected") > bar
            cause = (
                "the model expected that of these rows" if mix else "chance can account for that"
            )
            return f"The {noun} is worse than promised, but {cause}."
        if shifted or seen.relation_changed:
            return f"The rows have changed, but in no way that matters to the {noun}."
        return "The outcomes bear the model out."

    def _priors(self, seen: Hindsight) -> tuple[dict[Label, float], dict[Label, float] | None]:
        """Return the shares to decide by, and for bare scores the shares to take them from.

        The rows' own shares serve unless their mix has changed too, as when only accepted
        applicants have an outcome. Then it is those that make the probabilities right on average.
        """
        classes, assumed = self.rows.model.policy.classes, self.promise.shares
        base = seen.expected_shares.clip(1e-6) if assumed is None else assumed
        implied = base * seen.tilt / (base @ seen.tilt)
        noise = np.sqrt(seen.shares * (1 - seen.shares) / seen.rows.all_size)
        near = np.abs(implied - seen.shares) <= 3 * noise + 0.25 * np.abs(seen.shares - base)
        own = assumed is not None and near.all() and seen.shares[base > 0].all()
        training = None
        if is_bare(self.rows.model) and assumed is None:
            training = readable(base, classes)
        return readable(seen.shares if own else implied, classes), training

    def _share_change(self, shares: Floats, assumed: Any, verb: str) -> str:
        at = int(np.abs(np.sqrt(shares) - np.sqrt(assumed)).argmax())
        label, now, was = self.rows.model.policy.classes[at], shares[at], assumed[at]
        own = assumed is self.promise.shares
        head = "The class shares have changed" if own else "The probabilities are off as a whole"
        return (
            f"{head}: {quote(label)} {verb} {percent(now, 1)} of the rows, "
            f"where the model takes it to be {percent(was, 1)}."
        )

    def _relation(self, seen: Hindsight) -> tuple[str, ...]:
        reasons = []
        if seen.ranks_worse and (ranking := seen.ranking) is not None:
            how = "no better than chance" if ranking.interval[0] <= 0.5 else "worse than it should"
            due = min(ranking.expected, ranking.promised or 1)
            reasons.append(
                f"The model ranks these rows {how}: AUC {ranking.auc:.2f}, not {due:.2f}."
            )
        if seen.relation.changed_columns:
            columns = listing(seen.relation.changed_columns, 3)
            reasons.append(f"The class no longer depends on {columns} as it did in training.")
        if not reasons and seen.relation.weaker:
            reasons.append("The columns say less about the class than they did in training.")
        if not reasons and seen.relation.rules_changed:
            reasons.append("The rules' rows fall into the classes otherwise than in training.")
        if not reasons and seen.relation_changed:
            reasons.append("The model's mistakes come to more than class shares can explain.")
        return tuple(reasons)

    def _without_outcomes(self) -> Verdict:
        rows, promise, say = self.rows, self.promise, self.rows.model.policy.costs.wording
        if (shares := self._estimated_shares()) is not None and promise.shares is not None:
            mass = rows.sample.proba * rows.weights[:, None] * (shares / promise.shares.clip(1e-12))
            mass *= (rows.weights / mass.sum(axis=1).clip(1e-300))[:, None]
            costs = (mass * rows.costs).sum(axis=0) / mass.sum(axis=0).clip(1e-300)
            priors = readable(shares, rows.model.policy.classes)
            remedies = Remedies(self.model, rows, self.capacity)
            if (adjusted := remedies.adjusted(priors)) is not None:
                options = expected_costs(mass, rows.cells)
                picks = (remedies.decisions(x, rows) for x in (rows.model, adjusted))
                before, after = (options[np.arange(len(options)), x].sum() for x in picks)
                dearer = (shares - promise.shares) @ costs >= self._share_scale()
                if dearer or before - after >= self._scale:
                    reason = self._share_change(shares, promise.shares, "seems to be")
                    return Verdict("adjust", (reason,), priors)
        elif departure := self._departure():
            return Verdict("refit", (departure, "Outcomes for these rows would settle it."))
        if promise.record is None and promise.reference is None:
            return Verdict(
                "keep", ("Nothing speaks against it, but without outcomes nothing could.",)
            )
        return Verdict(
            "keep", (f"The rows have not shifted in a way that matters to the {say.noun}.",)
        )

    def _estimated_shares(self) -> Floats | None:
        """Return the class shares, if they have changed and account for the rows' whole shift."""
        rows, promise, proba = self.rows, self.promise, self.rows.sample.proba
        if promise.shares is None:
            return None
        old, cases = promise.shares, promise.cases
        if (record := promise.record) is not None:
            old, cases = np.average(record.proba, 0, record.counts.sum(axis=1)), record.cases
        mean = rows.weights @ proba
        variance = np.maximum(rows.weights @ (proba - mean) ** 2, 0.05 * old * (1 - old))
        noise = variance * (1 / rows.size + 1 / equal_cases(promise.shares, cases))
        if not ((mean - old) ** 2 > (7 + 2 * np.log(len(old) - 1)) * noise).any():
            return None
        try:
            with quietly():
                weights = rows.weights * rows.size
                found = estimate_priors(
                    self.model, rows.sample.rows.X, sample_weight=weights, counts=True
                )
        except InputError:
            return None
        shares = np.array([*found.values()])
        for column in (x for x in rows.columns if x.used) if promise.reference else ():
            assert promise.reference is not None
            mixed, n_old = (
                by_class(column.histogram) @ shares,
                equal_cases(shares, promise.reference.cases),
            )
            if Psi.of(mixed, spread(column, rows), n_old, rows.size).exceeds(0.02):
                return None
        return shares

    def _departure(self) -> str | None:
        """Say how the rows lie far from the training rows, if that also moves cost or decisions."""
        rows, promise, size = self.rows, self.promise, self.rows.all_size
        made = shift_since(promise, decision_shares(promise), rows.sums["by_decision"], size)
        moved = made is not None and made.size != "small"
        telling = {x.histogram.name for x in rows.columns if x.used and self._tells(x.histogram)}
        shifts = column_shifts(rows, promise)
        columns = [x for x in shifts if x.size == "large" and x.column in telling]
        expected, large = (
            rows.mean((rows.sample.proba * rows.regrets).sum(axis=1)),
            2 * self._scale,
        )
        if promise.record is not None and (old := promise.record.expected_regret()) is not None:
            moved |= abs(expected.value - old) >= max(large, 3 * expected.error)
        else:
            moved |= any(abs(x.effect) >= max(large, 3 * expected.error) for x in columns)
        causes = [(quote(x.column), x.psi) for x in columns]
        if not shifts and (rules := rows.model.rules) is not None:
            met = np.bincount(
                rules.labelling.rule_of[rows.sample.leaves], rows.weights, rules.n_rules
            )
            shift = shift_since(promise, rule_shares(rows), met.astype(np.float64), rows.size)
            causes += [("the rules", shift.psi)] if shift and shift.size == "large" else []
        causes += [("the decisions", made.psi)] if made and made.size == "large" else []
        if not moved or not causes:
            return None
        return (
            "The rows are far from those of training, and not just in their class shares: the PSI "
            "of {} is {:.2f}.".format(*causes[0])
        )

    def _tells(self, column: Histogram) -> bool:
        """Tell whether a column had to do with the class or the cost, and was not split by luck."""
        assert self.promise.reference is not None
        counts = by_class(column) * self.promise.reference.cases
        return column.name in self.rows.model.policy.columns or are_related(counts)

    def _mended(self, limit: Limit, priors: dict[Label, float] | None) -> bool:
        """Tell whether a capacity, or the prices under new class shares, keep a constraint."""
        rows, bound = self.rows, limit.constraint
        if is_capacity(bound):
            return True
        remedies = Remedies(self.model, rows, None)
        if priors is None or (adjusted := remedies.adjusted(priors)) is None:
            return False
        parts = counted(
            bound,
            rows.model.policy,
            rows.sample.rows.X,
            rows.actual,
            remedies.decisions(adjusted, rows),
        )
        sums = rows.sums["limited"].copy()
        at = [x.constraint for x in rows.model.policy.constraints].index(bound)
        sums[at] = [rows.sums["weight"] * (rows.weights @ x) for x in parts]
        after = replace(rows.sums, arrays=rows.sums.arrays | {"limited": sums})
        return not limits(rows, self.promise, after)[at].broken


def has_outcomes(rows: Rows) -> bool:
    """Tell whether enough rows have an outcome to judge by."""
    return bool(rows.cases[:-1].sum() >= LEAST_OUTCOMES)


def _breach(limit: Limit) -> str:
    bound = limit.constraint
    return f"The constraint {bound} is broken, at {bound.show(limit.share or 0.0)}."
