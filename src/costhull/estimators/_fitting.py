"""A fit in progress. The estimator itself changes only once it is done."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from costhull._types import ColumnLike, Floats, Ints, Label, TableLike
from costhull.costs import RowCostsLike, match_labels, read_amounts
from costhull.data.rows import Target
from costhull.decisions import Constraint, HeldOut, Policy
from costhull.model import Fitted, Forecaster, Forest, Reference, lifted


@dataclass(frozen=True, eq=False)
class Thinning:
    """How a sample stands for a table: by class, its rows are worth `factors` times their weight.

    `whole` is the sample with those weights.
    """

    factors: Floats
    whole: Target

    @classmethod
    def of(cls, sample: Target, totals: Mapping[Label, float]) -> Self:
        """Weigh a sample up to each class's weight in the table."""
        counts = np.array([totals[label] for label in sample.classes.tolist()])
        factors = np.where(counts > 0, counts / sample.class_counts.clip(1e-300), 1)
        each = factors[sample.codes]
        units = replace(sample.units, case_weights=sample.units.case_weights * each)
        return cls(
            factors,
            replace(sample, weights=sample.weights * each, class_counts=counts, units=units),
        )


@dataclass(frozen=True, eq=False)
class Fitting:
    """The rows of a fit, checked against the costs.

    Attributes
    ----------
    policy : before any tuning or constraint; None if y was `recoded`.
    constraints : those that are to be set, which need out-of-fold probabilities.
    lent_evidence : what stands for the held-out rows' own `evidence`, if anything does.
    pools_by_cost : whether held-out rows that the policy decides differently stay apart.
    thinning : set if the rows are a sample, in which a forest learns other class shares.
    described : what the rows are like, once binning them has shown that.
    """

    X: TableLike
    target: Target
    row_costs: RowCostsLike
    policy: Policy | None
    recoded: list[Label] | None
    constraints: tuple[Constraint, ...]
    lent_evidence: Floats | None
    pools_by_cost: bool = True
    groups: ColumnLike | None = None
    thinning: Thinning | None = None
    described: list[Reference] = field(default_factory=list)

    @property
    def constrained(self) -> bool:
        """Whether there are constraints to set."""
        return bool(self.constraints)

    def fitted(self, forecaster: Forecaster, held_out: HeldOut | None = None) -> Fitted:
        """Return the model that has learnt these probabilities, before it is priced."""
        target = self.target
        if self.thinning is not None:
            assert isinstance(forecaster, Forest)
            target, forecaster = (
                self.thinning.whole,
                replace(forecaster, lift=self.thinning.factors),
            )
        return Fitted(
            target.classes,
            target.class_counts,
            forecaster,
            self.policy,
            held_out=held_out,
            recoded=self.recoded,
            on_row_costs=self.row_costs is not None,
            reference=self._reference(),
        )

    def _reference(self) -> Reference | None:
        if not self.described and self.X is not None:
            self.described.append(Reference.of_table(self.X, self.target))
        return self.described[0] if self.described else None

    def by_code(self, given: Any) -> Any:
        """Return `{class: value}` in the classes that y arrived in."""
        if not self.recoded or not isinstance(given, Mapping):
            return given
        found = match_labels(list(given), self.recoded)
        return {key if at is None else at: given[key] for key, at in zip(given, found, strict=True)}

    def hold_out(
        self,
        proba: Floats,
        rows: Ints,
        weights: Floats | None = None,
        trained: Floats | None = None,
    ) -> HeldOut:
        """Summarise the out-of-fold probabilities of some training `rows`, by default whole.

        A model with leaves also gives `trained`, its final probabilities for every training row.
        """
        target, evidence = self.target, self.lent_evidence
        weights = target.weights[rows] if weights is None else weights
        if self.thinning is not None:
            factors = self.thinning.factors
            whole = replace(self, target=self.thinning.whole, thinning=None)
            return whole.hold_out(
                lifted(proba, factors), rows, weights * factors[target.codes[rows]]
            )
        held_out = self._summarise(proba, rows, weights)
        if trained is not None:
            own = self._summarise(trained, np.arange(len(trained)), target.weights)
            held_out = replace(held_out, trained=own)
        if evidence is None or len(evidence) != len(target.classes):
            evidence = target.units.evidence(rows, target.codes[rows], weights, proba)
            # Rows that a splitter tests several times say no more for that.
            evidence /= (held_out.counts.sum(axis=0) / target.class_counts.clip(1e-300)).clip(1)
        return replace(held_out, evidence=evidence).pooled(
            self.policy if self.pools_by_cost else None
        )

    def _summarise(self, proba: Floats, rows: Ints, weights: Floats) -> HeldOut:
        target, policy = self.target, self.policy
        # Copies are one person's row, and so is a row that is tested twice.
        own, cases = target.weights[rows], weights / target.units.case_weights[rows].clip(1e-300)
        cases /= np.where(own > 0, np.bincount(rows, weights)[rows] / own.clip(1e-300), 1).clip(1)
        amounts, cells = {}, None
        if policy is not None and self.row_costs is not None:
            cells = policy.cells(self.X, self.row_costs)[rows]
        elif policy is not None and (columns := policy.costs.columns):
            amounts = dict(zip(columns, read_amounts(policy.costs, self.X)[rows].T, strict=True))
        amounts |= {x.total: x.amounts(self.X)[rows] for x in self.constraints if x.total}
        return HeldOut.from_rows(proba, target.codes[rows], weights, amounts, cells, cases)
