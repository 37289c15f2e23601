"""The blend of a forest, boosted trees and a smooth member."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self, cast

from sklearn.utils import check_random_state

from costhull._errors import InputError, listing, warn
from costhull._types import ColumnLike, CostsLike, TableLike
from costhull.costs import RowCostsLike
from costhull.data.rows import TimeFolds, make_folds
from costhull.estimators._table import TableClassifier
from costhull.learners import BlendPlan, enough_folds, fair_folds
from costhull.model import Blend


@dataclass(eq=False, repr=False)
class CostBlendClassifier(TableClassifier):
    """A forest, boosted trees and a smooth model in one, which decides by least expected cost.

    It is usually the cheapest of costhull's models and needs no tuning, but has no rules to read.
    It learns without the costs, so `with_costs` needs no refit. It takes the same input as
    `CostTreeClassifier`, and the parameters that they share mean the same.

    Parameters
    ----------
    cv : the number of folds, or a splitter, on which the members are stopped and weighed.
    n_jobs : threads; the result does not depend on it.
    random_state : seeds the folds and the members.

    Attributes
    ----------
    members_ : `{name: share}` for those of "forest", "boosting" and "smooth" that were kept.
    """

    costs: CostsLike = None
    _: KW_ONLY
    priors: Any = None
    constraints: Any = None
    confidence: float = 0.9
    counts: bool = False
    monotone: Any = None
    cv: Any = 5
    categorical_features: Any = None
    n_jobs: int | None = None
    random_state: Any = None

    def fit(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        *,
        groups: ColumnLike | None = None,
        row_costs: RowCostsLike = None,
    ) -> Self:
        """Fit the members, then weigh and calibrate them on out-of-fold rows.

        The arguments are as for the tree. Of a Dask DataFrame, a sample is taken.
        """
        source, fitting = self._read(X, y, sample_weight, groups, row_costs)
        if fitting.thinning is not None and not isinstance(self.cv, Integral | TimeFolds):
            raise InputError(
                "The blend learns from a sample of this frame, so cv must be a number of folds, or "
                "TimeFolds."
            )
        rng = check_random_state(self.random_state)
        folds = make_folds(self.cv, fitting.X, fitting.target, fitting.groups, rng)
        if not folds:
            raise InputError(
                "A blend is weighed on folds, but these rows make none. Give more rows, or more "
                "than one group or time."
            )
        folds, untested = fair_folds(folds, fitting.target)
        if untested:
            folds = []
            warn(
                f"No fold that learns every class also tests {listing(untested)}, so the members "
                "cannot be weighed, and the blend is its forest alone. Use folds, groups or times "
                "with each class on both sides."
            )
        if not fitting.constrained:
            folds = enough_folds(folds, source.n_rows)
        shuffled, seed = isinstance(self.cv, Integral), int(rng.randint(2**31 - 1))
        plan = BlendPlan(self._bin(source, fitting), folds, shuffled, self.n_jobs, seed)
        blend, _, proba, rows, weights = plan.learn()
        held_out = fitting.hold_out(proba, rows, weights) if fitting.policy and len(rows) else None
        self._state = self._priced(fitting.fitted(blend, held_out))
        return self

    @property
    def members_(self) -> dict[str, float]:
        """The share of the answer that each kept member has."""
        return cast(Blend, self._grown).stack.shares
