"""How a fitted model turns its probabilities into decisions."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from costhull._errors import InputError, listing
from costhull._types import Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix, RowCostsLike, costs_for_rows, read_amounts
from costhull.decisions._constraint import Constraint, ConstraintResult
from costhull.decisions._held_out import HeldOut
from costhull.decisions._least_cost import least_cost
from costhull.decisions._priors import check_priors, prior_weights, shift_priors


@dataclass(frozen=True, eq=False)
class Policy:
    """Costs, class shares and adjustments: all that lies between probabilities and decisions.

    A row gets the decision that is cheapest under `scale[class] * cost + surcharge`, on its
    probabilities after `shift`. A cap on a total adds its own surcharge for each unit of the row's
    amount. Reported costs never include these adjustments.

    Attributes
    ----------
    costs : the true costs, matched to the data. They may name classes that the model lacks.
    classes : the model's classes, in the order of its probabilities.
    class_counts : the training rows' weight in each class.
    priors : the class shares in use, or None if they are the training rows'.
    scale : (classes,), from tuning the decision rule.
    surcharge : (classes, decisions), from the prices of the constraints other than totals.
    constraints : how each constraint is met.
    gap : the most that a rule which draws lots could save, in expected cost a row, under the
        same constraints.
    confidence : how sure it must be that each constraint truly holds.
    wide_ties : whether ties are judged as in model files of version 1; see `least_cost`.
    """

    costs: CostMatrix
    classes: tuple[Label, ...]
    class_counts: Floats
    priors: Floats | None = None
    scale: Floats | None = None
    surcharge: Floats | None = None
    constraints: tuple[ConstraintResult, ...] = ()
    gap: float = 0.0
    confidence: float = 0.5
    wide_ties: bool = False

    @cached_property
    def class_of(self) -> Ints:
        """Each decision's index among the classes, or -1."""
        index = {label: at for at, label in enumerate(self.classes)}
        return np.array([index.get(label, -1) for label in self.costs.decisions])

    @cached_property
    def true_costs(self) -> CostMatrix:
        """The costs with one row for each of the model's classes."""
        return self.costs.select(self.classes)

    @cached_property
    def deciding_costs(self) -> CostMatrix:
        """`true_costs` with the adjustments: least cost under these is the decision."""
        return self.true_costs.adjust(
            1.0 if self.scale is None else self.scale,
            0.0 if self.surcharge is None else self.surcharge,
            {name: levy for name, (_, levy) in self._levies.items()},
        )

    @cached_property
    def _levies(self) -> dict[str, tuple[Constraint, Floats]]:
        """By column, a total that has a price, and what each decision pays for a unit of it."""
        levies: dict[str, tuple[Constraint, Floats]] = {}
        for result in self.constraints:
            if (name := (cap := result.constraint).total) is not None and result.surcharge:
                _, levy = levies.setdefault(name, (cap, np.zeros(len(self.costs.decisions))))
                levy[cap.cells(self.classes, self.costs.decisions)[1]] += result.surcharge
        return levies

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The table's columns that the decisions depend on, beside the probabilities."""
        return tuple(sorted({*self.costs.columns, *self._levies}))

    def amounts(self, X: TableLike) -> Floats:
        """Return X's `columns`, of which there must be some, as an array (rows, columns)."""
        found = {name: cap.amounts(X) for name, (cap, _) in self._levies.items()}
        if self.costs.columns:
            found |= zip(self.costs.columns, read_amounts(self.costs, X).T, strict=True)
        return np.column_stack([found[name] for name in self.columns])

    def assumes(self, priors: Any) -> bool:
        """Tell whether these, as `check_priors` takes them, are the class shares in use."""
        with suppress(InputError):
            return self.priors is not None and np.allclose(
                check_priors(priors, self.classes), self.priors
            )
        return False

    def shift(self, proba: Floats) -> Floats:
        """Move probabilities from the training rows' class shares to those in use."""
        return proba if self.priors is None else shift_priors(proba, self.class_counts, self.priors)

    def cells(self, X: TableLike = None, row_costs: RowCostsLike = None) -> Floats:
        """Return the true costs of X's rows, as `costs_for_rows` does, for the model's classes."""
        if row_costs is None:
            return costs_for_rows(self.true_costs, X)
        rows = [self.costs.classes.index(label) for label in self.classes]
        return costs_for_rows(self.costs, X, row_costs)[:, rows]

    def weigh(self, held_out: HeldOut) -> tuple[Floats, Floats, Floats]:
        """Return the groups' probabilities, counts and true costs, under the shares in use."""
        counts = held_out.counts
        if self.priors is not None:
            counts = counts * prior_weights(counts.sum(axis=0), self.priors)
        return self.shift(held_out.proba), counts, self._held_out_cells(held_out)

    def _held_out_cells(self, held_out: HeldOut) -> Floats:
        if held_out.row_costs is not None:
            return held_out.row_costs
        if unknown := held_out.lacks(self.costs.columns):
            raise InputError(
                f"These costs depend on {listing(unknown)}, which the model did not keep for the "
                "rows on which its decisions are set. Fit it again with these costs."
            )
        return costs_for_rows(self.true_costs, held_out.amounts)

    def adjusted(self, cells: Floats, X: TableLike = None) -> Floats:
        """Apply the adjustments to true costs from `cells`. A priced total needs the rows, X."""
        if self.scale is not None:
            cells = cells * self.scale[:, None]
        cells = cells if self.surcharge is None else cells + self.surcharge
        for cap, levy in self._levies.values():
            cells = cells + cap.amounts(X)[:, None, None] * levy
        return cells

    def decide(self, proba: Floats, cells: Floats, X: TableLike = None) -> Ints:
        """Return each row's decision, as an index, from shifted probabilities and true costs."""
        cells = self.adjusted(cells, X)
        return least_cost(proba, cells, self.class_of, self.class_counts, wide_ties=self.wide_ties)

    def held_out_cost(self, held_out: HeldOut) -> tuple[float, float]:
        """Return the cost per row of the decisions on held-out rows, and its standard error."""
        proba, counts, cells = self.weigh(held_out)
        chosen = self.decide(proba, cells, held_out.amounts)
        paid = cells.T[chosen] if cells.ndim == 2 else cells[np.arange(len(chosen)), :, chosen]
        shares, total = counts.sum(axis=0) / counts.sum(), counts.sum()
        means = (counts * paid).sum(axis=0) / counts.sum(axis=0).clip(1e-300)
        # Rivals have the same rows of each class, so only the spread within a class counts.
        spreads = (counts * (paid - means) ** 2).sum(axis=0) / total
        variance = spreads @ (shares / held_out.cases.clip(1e-300))
        return float(shares @ means), float(np.sqrt(variance))
