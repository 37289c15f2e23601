"""The cost-sensitive forest."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self, cast

import numpy as np

from costhull._types import ColumnLike, CostsLike, Floats, TableLike
from costhull.costs import RowCostsLike
from costhull.decisions import Calibration
from costhull.estimators._grown import GrownClassifier
from costhull.estimators._parameters import check_choice, check_number
from costhull.learners import FOREST_PENALTY, ForestPlan
from costhull.metrics import Confusion
from costhull.model import Forest
from costhull.tree import Tree


@dataclass(eq=False, repr=False)
class CostForestClassifier(GrownClassifier):
    """A random forest with calibrated probabilities, which decides by least expected cost.

    It is usually cheaper than one tree, but has no rules to read. It takes the same input as
    `CostTreeClassifier`, and the parameters that they share mean the same.

    Parameters
    ----------
    n_estimators : the number of trees.
    max_features : the columns tried at each split: a number, a share, None for all, or "auto"
        for the number of columns to the power 0.6.
    smoothing : the strength of shrinkage, or "auto" to choose it by out-of-bag log loss.
    calibration : whether to calibrate the probabilities on the out-of-bag rows.
    n_jobs : threads; or inside `joblib.parallel_config(backend=...)`, that backend's workers.

    Attributes
    ----------
    trees_ : the trees as grown.
    smoothing_, calibration_ : the smoothing and the calibration in use.
    oob_confusion_ : the decisions for training rows, each by the trees that did not see it.
    oob_cost_ : their cost a row, under the present costs and class shares.
    """

    costs: CostsLike = None
    _: KW_ONLY
    priors: Any = None
    constraints: Any = None
    confidence: float = 0.9
    counts: bool = False
    monotone: Any = None
    n_estimators: int = 100
    max_features: float | str | None = "auto"
    criterion: str = "entropy"
    criterion_options: Mapping[str, Any] | None = None
    smoothing: float | str = "auto"
    calibration: bool = True
    split_penalty: float = FOREST_PENALTY
    min_samples_leaf: float = 1
    max_depth: int | None = None
    growth_weight: Any = None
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
        """Grow the trees, then smooth and calibrate them on the rows that each left out.

        `sample_weight` is as for the tree. Copies, and each of `groups`, are left out together.
        `row_costs`, as for `predict`, is needed only for constraints and `oob_cost_`. Of a Dask
        DataFrame, a sample is taken.
        """
        self._check_parameters()
        source, fitting = self._read(X, y, sample_weight, groups, row_costs)
        settings = self.n_estimators, self.max_features, self.smoothing, self.calibration
        plan = ForestPlan(self._recipe(fitting), self.n_jobs, self.random_state, *settings)
        woods, held_out = plan.grow(self._bin(source, fitting)), None
        if fitting.policy is not None:
            proba, rows = woods.out_of_bag()
            held_out = fitting.hold_out(proba, rows) if len(rows) else None
        self._state = self._priced(fitting.fitted(woods.on_values(), held_out))
        return self

    def _check_parameters(self) -> None:
        check_number(self, "n_estimators", 1, whole=True)
        check_number(self, "smoothing", 0, also=("auto",))
        check_number(self, "max_features", 1e-9, also=("auto", None))
        check_choice(self, "calibration", (True, False))

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn. A new `n_jobs` also applies to prediction."""
        super().set_params(**params)
        if self.__sklearn_is_fitted__():
            forest = replace(cast(Forest, self._grown), n_jobs=self.n_jobs)
            self._state = replace(self._state, forecaster=forest)
        return self

    @property
    def trees_(self) -> list[Tree]:
        """The trees as grown."""
        return self._grown.trees

    @property
    def calibration_(self) -> Calibration | None:
        """The calibration in use."""
        return cast(Forest, self._grown).calibration

    def _out_of_bag(self) -> tuple[Floats, Floats, Floats]:
        """Return the out-of-bag groups' counts, true costs, and decisions as rows of 0 and 1."""
        policy, held_out = self._fitted.policy, self._fitted.held_out
        if held_out is None or held_out.lacks(policy.costs.columns):
            raise AttributeError("This forest kept no out-of-bag rows that these costs can price.")
        proba, counts, cells = policy.weigh(held_out)
        return counts, cells, np.eye(cells.shape[-1])[policy.decide(proba, cells, held_out.amounts)]

    @property
    def oob_confusion_(self) -> Confusion:
        """The out-of-bag decisions, under the class shares in use."""
        counts, _, chosen = self._out_of_bag()
        return Confusion(counts.T @ chosen, self._fitted.policy.classes, self.costs_.decisions)

    @property
    def oob_cost_(self) -> float:
        """The out-of-bag decisions' mean cost."""
        counts, cells, chosen = self._out_of_bag()
        spent = chosen @ cells.T if cells.ndim == 2 else np.einsum("rd,rad->ra", chosen, cells)
        return float(np.vdot(counts, spent) / counts.sum())
