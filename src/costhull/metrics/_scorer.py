"""Costs as a score for scikit-learn's searches and cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any, Literal, cast

from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import MetadataRequest

from costhull._errors import InputError, listing, quote
from costhull._types import Array, ColumnLike, CostsLike, TableLike
from costhull.costs import CostMatrix, RowCostsLike, as_costs
from costhull.decisions import decider, reach
from costhull.metrics._cost import mean_cost, savings


@dataclass(frozen=True, eq=False)
class CostScorer:
    """What `cost_scorer` returns."""

    costs: CostMatrix | None
    metric: str
    priors: Any

    def __call__(
        self,
        estimator: BaseEstimator,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        row_costs: RowCostsLike = None,
    ) -> float:
        costs = self.costs
        # A fold may lack a class, and a bare array is in the order of all of them.
        if costs is not None and not costs.labelled and hasattr(estimator, "classes_"):
            costs = as_costs(costs, list(estimator.classes_))
        return self._sign * self._measure(
            y,
            predict_with(estimator, X, row_costs),
            costs,
            sample_weight=sample_weight,
            priors=self.priors,
            X=X,
            row_costs=row_costs,
        )

    @property
    def _measure(self) -> Callable[..., float]:
        return savings if self.metric == "savings" else mean_cost

    # TunedThresholdClassifierCV takes a scorer apart into the next three.

    @property
    def _sign(self) -> int:
        return 1 if self.metric == "savings" else -1

    @property
    def _kwargs(self) -> dict[str, Any]:
        return {"priors": self.priors}

    def _score_func(self, y: ColumnLike, decisions: ColumnLike, **given: Any) -> float:
        if self.costs is not None and self.costs.columns and given.get("row_costs") is None:
            raise InputError(
                f"The costs depend on {listing(self.costs.columns)}, but this search shows its "
                "scorer no columns. Use MinimumCostClassifier, which gives each row its own "
                "threshold; or turn on metadata routing, and pass row_costs to fit."
            )
        return self._measure(y, decisions, self.costs, **given)

    def _accept_sample_weight(self) -> bool:
        # Without routing, a search with several scorers calls this on each of them.
        return True

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask for the weights and the rows' costs, wherever routing is on and they are given."""
        request = MetadataRequest(owner=type(self).__name__)
        for name in ("sample_weight", "row_costs"):
            request.score.add_request(param=name, alias=True)
        return request


def cost_scorer(
    costs: CostsLike, *, metric: Literal["cost", "savings"] = "cost", priors: Any = None
) -> CostScorer:
    """Return a scorer, for `scoring=`, that prices any classifier's `predict`.

    Scores are higher when better, so `metric="cost"` gives minus the `mean_cost`.
    `metric="savings"` gives `savings`. Formulas in the costs are read from X.
    """
    if metric not in ("cost", "savings"):
        raise InputError(f"metric is {quote(metric)}. Use 'cost' or 'savings'.")
    return CostScorer(None if costs is None else CostMatrix(costs), metric, priors)


def predict_with(estimator: BaseEstimator, X: TableLike, row_costs: RowCostsLike) -> Array:
    """Call `predict`, with `row_costs` if the estimator, or one inside it, decides by them."""
    if row_costs is None or "row_costs" not in signature(decider(estimator).predict).parameters:
        return cast(Array, estimator.predict(X))
    inner, X = reach(estimator, X)
    return cast(Array, inner.predict(X, row_costs=row_costs))
