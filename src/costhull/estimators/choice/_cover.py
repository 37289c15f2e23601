"""Covering ROC space with trees that are each grown for other costs."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from costhull._errors import InputError, listing, quote
from costhull._progress import track
from costhull._types import ColumnLike, CostsLike, Floats, TableLike
from costhull.costs import CostMatrix, RowCostsLike
from costhull.decisions import HeldOut
from costhull.estimators._grown import GrownClassifier
from costhull.estimators._tree import CostTreeClassifier
from costhull.estimators._wrapped import Trainer, check_nothing_dropped
from costhull.estimators.choice._chooser import Chooser, Member
from costhull.roc import (
    HULL_CLASSES,
    Space,
    check_count,
    longest_edges,
    regret_bounds,
    sweep,
    tally,
)

Strategy = Literal["regret", "random", "midpoint", "normal", "angles", "axis"]

_ANY_CLASSES = ("regret", "random")
_TWO_CLASSES = ("midpoint", "normal", "angles", "axis")
_N_PROBES = 200
_MAX_TREES = 200


@dataclass(eq=False, repr=False)
class CoverClassifier(Chooser):
    """Trees grown for different costs, of which the cheapest under the costs in force decides.

    The first tree ignores costs. Each further one is grown with class weights from costs that
    `strategy` chooses. Every tree is labelled for the costs in force, and judged out of fold.
    Another tree replaces the first only if it is cheaper by more than one standard error.

    Parameters
    ----------
    estimator : the `CostTreeClassifier` or `CostForestClassifier` to copy; None is a default tree.
    costs, priors, constraints, confidence : as for `BestOfClassifier`. Growing ignores them.
    counts : whether `sample_weight` counts cases, and so acts as repeated rows.
    n_estimators : the most trees to grow.
    strategy : how the next costs are chosen.
        "regret": where the trees so far may be furthest above the least cost.
        "random": uniformly, as weights on the rates of mistakes.
        The others are for two classes (Ferri, Flach and Hernández-Orallo 2002).
        "midpoint", "normal": at the midpoint of the hull's longest edge, or square to that edge.
        "angles", "axis": evenly in angle, or along an axis.
    cv : a number of folds, or a scikit-learn splitter.
    random_state : seeds the folds, the costs and the trees.

    Attributes
    ----------
    estimators_, best_name_, best_estimator_, held_out_costs_ : as for `BestOfClassifier`.
    training_costs_ : by name, the costs that each tree was grown for.
    """

    estimator: GrownClassifier | None = None
    costs: CostsLike = None
    _: KW_ONLY
    priors: Any = None
    constraints: Any = None
    confidence: float = 0.9
    counts: bool = False
    n_estimators: int = 8
    strategy: Strategy = "regret"
    cv: Any = 5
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
        """Grow the trees one after another, and record how each does out of fold."""
        count = check_count(self.n_estimators, "n_estimators", 1, _MAX_TREES)
        X, target = self._read(X, y, sample_weight, groups)
        # The held-out rows steer the growth, which must not depend on the costs in force.
        fitting = replace(self._begin(X, target, row_costs), pools_by_cost=False)
        self._check_settings(len(target.classes))
        check_nothing_dropped(self, self._template())
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        template = clone(self._template()).set_params(priors=None, constraints=None)
        if template.random_state is None:
            template.set_params(random_state=seed)
        if getattr(template, "effort", None) == "auto":
            template.set_params(effort="normal")
        folds, classes = self._folds(X, target, groups), tuple(target.classes.tolist())
        members: dict[str, Member] = {}
        cover = _Cover(Space(classes, classes), target.class_counts, np.random.default_rng(seed))
        for weights in track(cover.targets(self.strategy, count), "Growing the trees", count):
            name, cells = f"tree {len(members) + 1}", cover.cells(weights)
            tree = clone(template).set_params(
                costs=cover.space.costs(cells / cells.max()),
                growth_weight="costs" if members else None,
            )
            trainer = Trainer.of(tree, X, target, sample_weight is not None, groups, {})
            members[name] = self._train(trainer, fitting, folds)
            cover.add(weights, members[name].held_out)
        return self._end(fitting, members)

    def _pick(self, costs: dict[str, float], errors: dict[str, float]) -> str:
        # The trees differ little, so the cheapest of them out of fold is mostly the luckiest.
        first, cheapest = next(iter(costs)), super()._pick(costs, errors)
        return first if costs[first] <= costs[cheapest] + errors.get(first, 0) else cheapest

    @property
    def training_costs_(self) -> dict[str, CostMatrix]:
        """The costs that each tree was grown for."""
        return {name: tree.costs_ for name, tree in self.estimators_.items()}

    def _template(self) -> Any:
        return CostTreeClassifier() if self.estimator is None else self.estimator

    def _check_settings(self, c: int) -> None:
        possible = _ANY_CLASSES + _TWO_CLASSES * (c == 2)
        if self.strategy not in possible:
            raise InputError(
                f"strategy is {quote(self.strategy)}. With {c} classes, use one of "
                f"{listing(possible)}."
            )
        if c > HULL_CLASSES:
            raise InputError(
                f"y has {c:,} classes, and covering takes at most {HULL_CLASSES}. Merge classes, "
                "or relabel one tree with with_costs."
            )
        if not isinstance(self._template(), GrownClassifier):
            raise InputError(
                f"estimator is {quote(self.estimator)}, which cannot be grown for given costs. "
                "Use a CostTreeClassifier or a CostForestClassifier, or else BestOfClassifier."
            )

    def _wrapped(self) -> list[Any]:
        return [self._template()]


class _Cover:
    """The trees so far, and where to aim the next. A target is weights on the rates of mistakes."""

    def __init__(self, space: Space, class_counts: Floats, rng: np.random.Generator) -> None:
        self.space = space
        # A class whose rows all weigh 0 has no rates; any positive share serves for it.
        counts = np.where(class_counts > 0, class_counts, class_counts[class_counts > 0].min())
        self.shares = counts / counts.sum()
        self.probes = rng.dirichlet(np.ones(len(space.axes)), _N_PROBES)
        self.aimed: list[Floats] = []
        self.trees: list[HeldOut] = []

    def cells(self, weights: Floats) -> Floats:
        return self.space.cells(weights, self.shares)

    def add(self, weights: Floats, held_out: HeldOut) -> None:
        self.aimed.append(weights / weights.sum())
        self.trees.append(held_out)

    def point(self, tree: HeldOut, weights: Floats) -> Floats:
        """Return a tree's rates out of fold, when it is labelled for a target."""
        chosen = (tree.proba @ self.cells(weights)).argmin(axis=1)
        return np.nan_to_num(self.space.coordinates(tally(tree.counts, chosen, len(self.shares))))

    def targets(self, strategy: Strategy, count: int) -> Iterator[Floats]:
        """Yield each target. The tree for it must be added before the next is asked for."""
        yield np.repeat(self.shares, len(self.shares) - 1)
        if strategy == "regret":
            yield from self._by_regret(count - 1)
        elif strategy == "random":
            yield from self.probes[: count - 1]
        elif strategy in ("angles", "axis"):
            yield from sweep(count - 1, strategy == "angles")
        else:
            yield from self._by_edges(count - 1, strategy == "normal")

    def _by_regret(self, count: int) -> Iterator[Floats]:
        costs, untried = np.full(_N_PROBES, np.inf), np.ones(_N_PROBES, dtype=bool)
        for _ in range(count):
            costs = np.minimum(costs, [self.point(self.trees[-1], u) @ u for u in self.probes])
            reached = [min(self.point(tree, u) @ u for tree in self.trees) for u in self.aimed]
            bounds = regret_bounds(self.probes, costs, np.array(self.aimed), np.array(reached))
            worst = np.where(untried, bounds, -np.inf).argmax()
            untried[worst] = False
            yield self.probes[worst]

    def _by_edges(self, count: int, normal: bool) -> Iterator[Floats]:
        tried: set[bytes] = set()
        for _ in range(count):
            points = np.array(list(map(self.point, self.trees, self.aimed)))
            edges = [x for x in longest_edges(points) if x.midpoint.tobytes() not in tried]
            if not edges:
                return
            tried.add(edges[0].midpoint.tobytes())
            yield edges[0].weights(normal)
