"""What each contestant decides today, whether it came as a model, as scores or as decisions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from costhull._errors import InputError, about, listing, quote, unwarned
from costhull._inputs import as_frame, as_vector, encode_labels, factorize, sort_labels, take_rows
from costhull._types import Bools, Floats, Label, TableLike
from costhull.costs import as_costs, match_labels, options_of
from costhull.data.rows import make_folds, read_target
from costhull.decisions import (
    Policy,
    are_probabilities,
    check_amounts_arrive,
    check_priors,
    check_reachable,
    decider,
    named_class,
    reach,
    read_probabilities,
    shift_priors,
)
from costhull.estimators import CostClassifier
from costhull.estimators.search import TrainingCostSearchCV
from costhull.evaluation.comparison._folds import Folded, is_model
from costhull.evaluation.comparison._simulate import Entry
from costhull.evaluation.comparison._terms import Terms
from costhull.metrics import find_decisions
from costhull.model import (
    Classifier,
    find_fitted,
    probabilities_of,
    require_fitted,
    spread_over,
)
from costhull.output import plural
from costhull.roc import Truth, positive_last, read_scores, scored_class


@dataclass(eq=False)
class Reader:
    """Turns contestants into entries. `policy` has today's costs and shares, and the rows' own."""

    policy: Policy
    rows: Truth
    X: TableLike
    cells: Floats
    terms: Terms
    positive: Label | None
    folded: Folded | None = None
    varies: bool = False

    def read(self, name: Label, given: Any) -> Entry:
        with about(quote(name)):
            if name == self.terms.current:
                entry = self._decisions(given)
            elif self.folded is not None and name in self.folded.summaries:
                entry = self._cross_validated(name, self.folded)
            else:
                entry = (
                    self.of_model(name, given) if is_model(given) else self._columns(name, given)
                )
        self._check_length(len(entry.decided), f"{quote(name)} has")
        return entry

    def constant(self, allowed: Bools) -> Entry:
        """The best of the `allowed` single decisions, for one who knows only the class shares."""
        counts = self.policy.class_counts
        proba = self.policy.shift(counts[None] / counts.sum())
        if self.cells.ndim == 2 and allowed.all():
            decided = np.repeat(self.policy.decide(proba, self.cells), len(self.rows.codes))
            return Entry(
                decided, np.broadcast_to(proba, (len(decided), len(counts))), constant=True
            )
        positions = np.array([self.policy.classes.index(x) for x in self.rows.classes])
        actual = positions[self.rows.codes]
        weights = (proba[0] / np.maximum(counts, 1e-300))[actual]
        weights = weights if self.rows.weights is None else weights * self.rows.weights
        totals = weights @ options_of(self.cells, actual)
        best = np.where(allowed, totals, np.inf).argmin()
        return Entry(np.full(len(actual), best), constant=True)

    def _check_length(self, count: int, subject: str = "It has") -> None:
        if count != len(self.rows.codes):
            raise InputError(
                f"{subject} {count:,} rows, but y has {len(self.rows.codes):,}. They must be equal."
            )

    def _cross_validated(self, name: Label, folded: Folded) -> Entry:
        """Have each fold's model answer for its rows. The rules are those of the final model."""
        summary, parts, classes = folded.summaries[name], [], self.policy.classes

        def among(rows: Any) -> "Reader":
            return replace(
                self,
                rows=Truth(self.rows.classes, self.rows.codes[rows], None),
                X=take_rows(self.X, rows),
                cells=self.cells if self.cells.ndim == 2 else self.cells[rows],
                terms=replace(self.terms, notes=[]),
            )

        for at, fold in enumerate(summary.folds):
            reader, counts = among(np.flatnonzero(folded.fold == at)), folded.learnt[at]
            if fold.model is None:
                assert fold.proba is not None
                sure = spread_over(fold.proba, summary.costs.classes, classes)
                part = reader.of_probabilities(sure, None)
            else:
                shares = np.array([counts.get(x, 0.0) for x in classes]) / sum(counts.values())
                part = reader.of_model(name, fold.model, shares)
            own = part.deciders or ((None, reader.X, len(part.decided)),)
            parts.append(replace(part, deciders=own))
        final = among(np.arange(1))
        entry = final.of_model(name, summary.model, shares_of(self.policy.class_counts))
        self.terms.notes.extend(final.terms.notes)
        return entry.joined(parts)

    def of_model(self, name: Label, model: Classifier, learnt_on: Floats | None = None) -> Entry:
        """`learnt_on` is the training rows' class shares, if the model was fitted here."""
        if self.X is None:
            raise InputError("A model needs rows to decide on. Pass X.")
        if (fitted := find_fitted(model)) is None:
            return self._foreign(model, learnt_on)
        outer, (model, X) = model, reach(model, self.X)
        if learnt_on is None and np.array_equal(fitted.class_counts, self.rows.class_counts):
            self.terms.warn(
                f"{quote(name)} was fitted on as many rows of each class as these. If they are the "
                "same rows, it looks better than it is: compare on rows that no model has seen."
            )
        if model is not outer:
            check_amounts_arrive(outer, self.X, self.policy.costs)
        before = fitted.rules
        fitted = require_fitted(
            today := self._under_todays_costs(cast(CostClassifier, model)), "compare"
        )
        policy, decided = fitted.policy, self._decisions(fitted.predict(X)).decided
        constraints = tuple(x.constraint for x in policy.constraints)
        n_rules = None if fitted.rules is None else fitted.rules.n_rules
        entry = Entry(decided, n_rules=n_rules, constraints=constraints)
        entry = replace(entry, deciders=((today, X, len(decided)),))
        if isinstance(model, TrainingCostSearchCV):
            return entry
        cells = policy.costs.wording.cells
        if before is not None and n_rules is not None and n_rules != before.n_rules:
            self.terms.notes.append(
                f"{quote(name)} was fitted with {plural(before.n_rules, 'rule')}, and has "
                f"{n_rules:,} under today's {cells} and shares."
            )
        if self.varies and fitted.rules is not None and len(fitted.rules.labelling.stops):
            self.terms.notes.append(
                f"In the draws, the rules that {quote(name)} has today are held fixed, though each "
                "may decide anew."
            )
        scores = spread_over(fitted.deciding_proba(X), policy.classes, self.policy.classes)
        if constraints:
            return replace(entry, scores=scores)
        tuned = np.ones(len(self.policy.classes))
        if policy.scale is not None:
            tuned[np.array(match_labels(policy.classes, self.policy.classes))] = policy.scale
        assumed = policy.class_counts if policy.priors is None else policy.priors
        even = _evened(scores, spread_over(assumed[None], policy.classes, self.policy.classes)[0])
        return replace(entry, proba=scores * tuned, scores=scores, even=even)

    def _foreign(self, model: Classifier, learnt_on: Floats | None) -> Entry:
        if not hasattr(model, "predict_proba"):
            return self._decisions(model.predict(self.X))
        scores = probabilities_of(model, self.X, self.policy.classes)
        if isinstance(decider(model), FixedThresholdClassifier | TunedThresholdClassifierCV):
            return replace(self._decisions(model.predict(self.X)), scores=scores)
        if learnt_on is None:
            return self.of_probabilities(scores, self.terms.training_priors)
        # A fold may lack a class, to which it then gives no chance under any shares.
        even, priors = _evened(scores, learnt_on), self.policy.priors
        proba = scores if priors is None else shares_of(even * priors)
        return Entry(self.policy.decide(proba, self.cells), proba, scores, even=even)

    def _under_todays_costs(self, model: CostClassifier) -> CostClassifier:
        """Change only what differs, since a change makes a model set its decisions afresh."""
        own, changes = np.asarray(model.classes_).tolist(), dict[str, Any]()
        # Doubts about the costs are raised once, and not again for each model.
        with unwarned():
            if as_costs(self.policy.costs, own) != model.costs_:
                changes["costs"] = self.policy.costs
            if self.policy.priors is not None:
                found = match_labels(own, self.policy.classes)
                shares = np.array([0 if at is None else self.policy.priors[at] for at in found])
                shares = shares / shares.sum()
                if model.priors is None or not np.allclose(check_priors(model.priors, own), shares):
                    changes["priors"] = dict(zip(own, shares, strict=True))
            return model.with_costs(**changes) if changes else model

    def _columns(self, name: Label, given: Any) -> Entry:
        classes, frame = self.policy.classes, as_frame(given)
        named = named_class(given, self.rows.classes)
        if isinstance(given, Mapping) or frame is not None or np.shape(given)[1:] > (1,):
            width = len(given) if isinstance(given, Mapping) else np.shape(given)[1]
            # The costs may name classes of which neither the rows nor the model know.
            own = classes if width >= len(classes) else self.rows.classes
            proba = spread_over(read_probabilities(given, own), own, classes)
            return self._as_given(self.of_probabilities(proba, self.terms.training_priors))
        column = as_vector(given, "It")
        self._check_length(len(column))
        if column.dtype.kind not in "fiu" or self._are_decisions(column):
            return self._decisions(column)
        scores = read_scores(name, column, self.rows, None)[0]
        if named is None:
            # The hull's thresholds are then in the scores' own units.
            self.positive = scored_class({name: column}, self.rows, self.positive)
        order = positive_last(self.rows.classes, self.positive)
        order = order if named is None else [1 - named, named]
        labels = tuple(self.rows.classes[at] for at in order)
        chance, learnt_on = scores, self.terms.training_priors
        if not are_probabilities(scores):
            chance, learnt_on = self._calibrated(scores, self.rows.codes == order[1]), None
            self.terms.notes.append(
                f"The scores of {quote(name)} are not probabilities. They were calibrated on these "
                f"rows, out of fold, taking high ones to mean {quote(labels[1])}."
            )
        proba = spread_over(np.column_stack([1 - chance, chance]).clip(0, 1), labels, classes)
        entry = self.of_probabilities(proba, learnt_on)
        if chance is scores:
            return self._as_given(entry)
        ranks = spread_over(np.column_stack([-scores, scores]), labels, classes)
        return replace(entry, scores=ranks)

    def _as_given(self, entry: Entry) -> Entry:
        given, policy = self.terms.training_priors, self.policy
        shares = policy.class_counts if given is None else check_priors(given, policy.classes)
        return replace(entry, learnt_on=shares_of(shares))

    def _are_decisions(self, numbers: Any) -> bool:
        decisions = self.policy.costs.decisions
        if not np.array_equal(numbers, np.floor(numbers)):
            return False
        distinct = factorize(numbers)[0]
        if len(self.rows.classes) > 2:
            return True
        return len(distinct) <= len(decisions) and None not in match_labels(distinct, decisions)

    def _calibrated(self, scores: Floats, positive: Any) -> Floats:
        weights = np.ones(len(scores)) if self.rows.weights is None else self.rows.weights
        chance = np.full(len(scores), np.average(positive, weights=weights))
        target = read_target(self.rows.codes, weights, len(scores))
        for fold in make_folds(5, None, target, None, 0):
            fitted = IsotonicRegression(out_of_bounds="clip")
            fitted.fit(scores[fold.train], positive[fold.train], fold.train_weights)
            chance[fold.test] = fitted.predict(scores[fold.test])
        return chance

    def of_probabilities(self, scores: Floats, learnt_on: Any) -> Entry:
        """`learnt_on` is the class shares that the scores assume, or None for the rows'."""
        self._check_length(len(scores))
        policy, proba = self.policy, self.policy.shift(scores)
        now = shares_of(policy.class_counts) if policy.priors is None else policy.priors
        then = shares_of(policy.class_counts)
        if learnt_on is not None:
            then = check_priors(learnt_on, policy.classes, "training_priors")
            check_reachable(then, now, policy.classes)
            proba = shift_priors(scores, then, now)
        return Entry(policy.decide(proba, self.cells), proba, scores, even=_evened(scores, then))

    def _decisions(self, decisions: Any) -> Entry:
        made, codes = encode_labels(decisions, "The decision")
        return Entry(find_decisions(made, self.policy.costs.decisions)[codes])


def shares_of(values: Floats) -> Floats:
    return np.asarray(values / values.sum(axis=-1, keepdims=True).clip(1e-300))


def _evened(proba: Floats, shares: Floats) -> Floats:
    return shares_of(proba / np.where(shares > 0, shares, np.inf))


def known_classes(models: Mapping[Label, Any], present: tuple[Label, ...]) -> list[Label]:
    """Return the rows' classes, and any more that the models know."""
    classes = list(present)
    for name, model in models.items():
        if is_model(model) and hasattr(model, "classes_"):
            own = np.asarray(model.classes_).tolist()
            found = match_labels(own, classes)
            if all(at is None for at in found):
                raise InputError(
                    f"The classes of {quote(name)} are {listing(own)}, but the rows' are "
                    f"{listing(present)}. Use the same labels for both."
                )
            classes += [label for label, at in zip(own, found, strict=True) if at is None]
    return sort_labels(classes)
