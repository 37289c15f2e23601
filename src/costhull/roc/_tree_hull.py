"""Everything that one tree can do by changing its leaves' labels, without listing them all."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from costhull._errors import InputError, listing, quote
from costhull._inputs import check_weights, encode_labels, label_array
from costhull._types import Array, ColumnLike, CostsLike, Floats, Ints, Label, TableLike
from costhull.costs import CostMatrix, match_labels, square_values
from costhull.decisions import Policy, least_cost, shift_priors
from costhull.metrics import Confusion
from costhull.model import Classifier, OneTree, RuleModel, require_fitted
from costhull.roc import _randomised, _search
from costhull.roc._curves import ROCCurve
from costhull.roc._points import Labelling, Reach
from costhull.roc._reading import positive_last
from costhull.roc._space import (
    HULL_TOLERANCE,
    Space,
    as_numbers,
    check_classes,
    check_count,
    first_unsorted,
    mean_costs,
    rates_of,
)
from costhull.roc._vertices import MAX_VERTICES, list_vertices
from costhull.tree import pool


class TreeHull:
    """The ROC points of all the labellings of one tree's leaves.

    Labellings are chosen by the tree's probabilities. X and y only measure their results.

    Parameters
    ----------
    model : a fitted model that has rules. Its costs, priors and constraints play no part, except
        that the splits which `max_rules` or `min_saving` gave up under them stay given up.
    X, y, sample_weight : the rows that give the results. Without them the training rows do, and
        flatter the tree.
    raw : choose by the leaves' training counts, as Ferri, Flach and Hernández-Orallo (2002) do,
        and not by the smoothed probabilities.

    Attributes
    ----------
    classes : the labels.
    axes : each kind of mistake, as (actual, decision). A point has a rate for each.
    leaves : the leaves' node ids.
    proba, planned : (leaves, classes), the probabilities, and those times the training rows.
    counts : (leaves, classes), the rows that give the results.
    class_counts : the training rows of each class.
    """

    def __init__(
        self,
        model: Classifier,
        X: TableLike = None,
        y: ColumnLike | None = None,
        *,
        sample_weight: ColumnLike | None = None,
        raw: bool = False,
    ) -> None:
        fitted = require_fitted(model, "A tree's hull")
        grown = fitted.forecaster if fitted.rules is None else fitted.rules.grown
        if not isinstance(grown, OneTree):
            raise InputError(
                f"A tree's hull needs a fitted CostTreeClassifier, which this "
                f"{type(model).__name__} is not. Pass another model's probabilities to "
                "ROCHull.from_scores."
            )
        if (X is None) != (y is None) or (sample_weight is not None and y is None):
            raise InputError("Give both X and y to measure on new rows, or neither.")
        stops: Ints = np.empty(0, np.intp)
        self._rules = fitted.rules
        # Beneath searched rules lie the leaves by which `with_costs` decides.
        if fitted.rules is not None and (grown.outlook is None or fitted.rules.limits.max_rules):
            stops = fitted.rules.labelling.stops
        proba, owner = pool(grown.tree, grown.node_proba, stops, grown.schema)
        leaves = np.array(list(dict.fromkeys(owner[grown.tree.leaves].tolist())))
        training = np.asarray(grown.tree.counts, dtype=np.float64)[leaves]
        self._fill(model.classes_.tolist(), leaves, training, None if raw else proba[leaves])
        if y is not None:
            self.counts = self._count(owner[grown.apply(fitted.prepare(X))], y, sample_weight)

    @classmethod
    def from_counts(cls, counts: ArrayLike, classes: Sequence[Label] | None = None) -> Self:
        """Build from any tree's raw counts, an array (leaves, classes)."""
        values = as_numbers(counts, "The leaves' counts")
        if values.ndim != 2 or values.shape[1] < 2 or not values.any():
            raise InputError(
                "Give the counts as an array (leaves, classes), of two or more classes."
            )
        if not (np.isfinite(values) & (values >= 0)).all():
            raise InputError("The leaves' counts must be finite and not negative.")
        hull = object.__new__(cls)
        hull._rules = None
        labels = check_classes(classes, values.shape[1], "The counts' columns")
        hull._fill(labels, np.arange(len(values)), values, None)
        return hull

    def _fill(
        self, classes: Sequence[Label], leaves: Ints, training: Floats, proba: Floats | None
    ) -> None:
        self.classes, self.leaves, self.counts = tuple(classes), leaves, training
        self._space = Space(self.classes, self.classes, (), first_unsorted([self.classes]))
        self.axes = self._space.axes
        self.class_counts: Floats = training.sum(axis=0)
        sizes = training.sum(axis=1, keepdims=True)
        overall = self.class_counts / self.class_counts.sum()
        self.proba = np.where(sizes > 0, rates_of(training), overall) if proba is None else proba
        self.planned = training if proba is None else proba * sizes

    def _count(self, nodes: Ints, y: ColumnLike, sample_weight: ColumnLike | None) -> Floats:
        present, codes = encode_labels(y)
        if len(codes) != len(nodes) or not len(codes):
            raise InputError(
                f"X has {len(nodes):,} rows and y has {len(codes):,}. Give as many, and some."
            )
        found = match_labels(present, self.classes)
        if None in found:
            raise InputError(
                f"y has the class {quote(present[found.index(None)])}, but the tree knows only "
                f"{listing(self.classes)}. Correct the spelling, or drop those rows."
            )
        counts = np.zeros((self.leaves.max() + 1, len(self.classes)))
        weights = check_weights(sample_weight, len(codes))
        np.add.at(counts, (nodes, np.array(found, dtype=int)[codes]), weights)
        return np.asarray(counts[self.leaves])

    def labelling(self, labels: ColumnLike) -> Labelling:
        """Return the results of giving the leaves these classes."""
        used, codes = encode_labels(labels, "The labelling")
        found = match_labels(used, self.classes)
        if None in found or len(codes) != len(self.leaves):
            raise InputError(
                f"A labelling gives each of the {len(self.leaves):,} leaves one of "
                f"{listing(self.classes)}, but this has {len(codes):,} labels, of {listing(used)}."
            )
        return self._result(np.array(found, dtype=int)[codes])

    def _result(self, chosen: Array, space: Space | None = None, **notes: Any) -> Labelling:
        space = space or self._space
        shares = np.eye(len(space.decisions))[chosen] if chosen.ndim == 1 else chosen
        counts = self.counts.T @ shares
        return Labelling(
            labels=label_array(space.decisions)[shares.argmax(axis=1)],
            shares=shares,
            confusion=Confusion(counts, space.classes, space.decisions),
            point=space.coordinates(counts),
            planned=Confusion(self.planned.T @ shares, space.classes, space.decisions),
            **notes,
        )

    def best(self, costs: CostsLike, priors: Any = None) -> Labelling:
        """Return the labelling of least expected cost. The costs may offer further decisions."""
        cells, wide = self._space.match(costs, "Labelling a tree's leaves")
        present = self.counts.sum(axis=0)
        shares, proba = self._space.shares(priors, present / present.sum()), self.proba
        if priors is not None:
            self._need_rows(present, shares > 0)
            proba = shift_priors(proba, self.class_counts, shares)
        chosen = least_cost(proba, cells, wide.class_of, self.class_counts)
        cost = mean_costs(self.counts.T @ np.eye(len(wide.decisions))[chosen], cells, shares)
        if (rules := self._rules) is not None and rules.grown.outlook is not None:
            matrix, counts = CostMatrix(cells, wide.classes, wide.decisions), self.class_counts
            policy = Policy(matrix, self.classes, counts, None if priors is None else shares)
            RuleModel.of(rules.grown, policy, rules.limits, rules.shaped).advise()
        return self._result(chosen, wide, cost=float(cost))

    def curve(self, positive: Label | None = None) -> ROCCurve:
        """For two classes, turn the leaves positive one by one, the likeliest first.

        That gives one more point than there are leaves, or fewer if probabilities tie. The order
        is the tree's, so on other counts than those behind it the curve need not be convex.
        """
        if len(self.classes) != 2:
            raise InputError(
                f"A ROC curve needs two classes, but the tree has {len(self.classes)}. "
                "Use best, reachable or vertices."
            )
        self._need_rows(self.counts.sum(axis=0))
        order = positive_last(self.classes, positive)
        return ROCCurve.from_groups(self.proba[:, order[1]], self.counts[:, order])

    def vertices(
        self, kind: Literal["optimal", "all"] = "optimal", *, limit: int = 2000
    ) -> list[Labelling]:
        """List the labellings that some costs make alone the cheapest, unless over `limit`.

        "optimal" takes only costs in which mistakes are no cheaper than being right. "all" takes
        any, and so gives every vertex of the polytope of labellings.
        """
        if kind not in ("optimal", "all"):
            raise InputError(f"kind is {quote(kind)}. Use 'optimal' or 'all'.")
        limit = check_count(limit, "limit", 1, MAX_VERTICES)
        found = list_vertices(self.planned, kind == "all", limit)
        found[:, ~self.planned.any(axis=1)] = self.class_counts.argmax()
        return [self._result(chosen) for chosen in found]

    def reachable(self, point: Any) -> Reach:
        """Tell whether some labelling, randomised if need be, expects at most these rates.

        `point` has a rate for each of `axes`: a list, a matrix or `{(actual, decision): rate}`.
        """
        rates = self._space.point(point, "The point")
        if rates.max() > 1:
            raise InputError(f"The point's rates must be from 0 to 1, but are {listing(rates)}.")
        gap, shares, weights = _randomised.nearest(self._leaf_rates(), rates)
        if gap <= HULL_TOLERANCE:
            return Reach(min(gap, 0.0), self._result(shares), None)
        cells = self._space.cells(weights, self.planned.sum(axis=0))
        return Reach(gap, self._result(shares), self._space.costs(cells / cells.max()))

    def steer(
        self,
        direction: Any,
        *,
        randomised: bool = False,
        measure: Literal["angle", "area"] = "angle",
    ) -> Labelling:
        """Label the leaves so that the rates of mistakes are in proportion to `direction`.

        With `randomised` leaves the answer is exact: the rates are at most t × `direction`, for
        the least t. A plain labelling minimises `measure`: its angle to the direction, or the
        area of its triangle with it. Ties go to the most accurate.
        """
        ray = self._space.point(direction, "The direction")
        if not ray.any():
            raise InputError("The direction is 0 on every axis. Make at least one positive.")
        if measure not in ("angle", "area"):
            raise InputError(f"measure is {quote(measure)}. Use 'angle' or 'area'.")
        aim, mistakes = _search.Ray(ray, measure), 1 - np.eye(len(self.classes))
        if not randomised:
            result = self._steer(aim, ray / ray.sum(), np.ones((len(ray),) * 2), mistakes, False)
        elif (shares := _randomised.along(self._leaf_rates(), ray)) is not None:
            result = self._result(shares, miss=float(aim(self._leaf_rates().T @ shares)))
        else:
            raise InputError(
                "No labelling avoids every mistake that the direction sets to 0. Give those a "
                "small positive number."
            )
        angle = _search.Ray(ray, "angle")(rates_of(result.confusion.counts))
        return replace(result, angle=float(angle))

    def error_profile(self, costs: CostsLike) -> Floats:
        """Return how costs would divide each class's mistakes: in inverse proportion to them."""
        return _search.profile_of(self._square(costs))

    def steer_to_profile(
        self, profile: Any = None, *, costs: CostsLike = None, randomised: bool = False
    ) -> Labelling:
        """Label the leaves so that each class's mistakes divide as `profile` says.

        `profile` has a number for each of `axes`, and defaults to `error_profile(costs)`. Of the
        nearest labellings, the cheapest under `costs` is taken, or else the most accurate.
        """
        if profile is None and costs is None:
            raise InputError("Give a profile, or the costs that imply one.")
        cells = self._square(costs)
        wanted = _search.profile_of(cells)
        if profile is not None:
            wanted[self._space.errors] = self._space.point(profile, "The profile")
            if not wanted.any(axis=1).all():
                raise InputError("The profile needs a positive number for each actual class.")
            wanted = rates_of(wanted)
        c = len(self.classes)
        same_class = np.kron(np.eye(c), np.ones((c - 1, c - 1))).astype(np.float64)
        parts = wanted[self._space.errors]
        return self._steer(_search.ErrorProfile(wanted), parts, same_class, cells, randomised)

    def _steer(
        self, aim: _search.Aim, parts: Floats, wholes: Floats, cells: Floats, randomised: bool
    ) -> Labelling:
        leaf_rates, prices = self._leaf_rates(), cells * self.planned.sum(axis=0)[:, None]
        starts = []
        if randomised or not _search.can_enumerate(*leaf_rates.shape):
            shares = _randomised.in_proportion(leaf_rates, parts, wholes, prices)
            if randomised:
                return self._result(shares, miss=float(aim(leaf_rates.T @ shares)))
            starts = [shares.argmax(axis=1), least_cost(self.proba, cells)]
        chosen, miss = _search.search(leaf_rates, aim, prices, starts)
        return self._result(chosen, miss=miss, exact=not starts)

    def _square(self, costs: CostsLike) -> Floats:
        cells, wide = self._space.match(costs, "An error profile")
        return square_values(wide.costs(cells), "An error profile")

    def _leaf_rates(self) -> Floats:
        """Return (leaves, classes): the share of each class that each leaf is expected to get."""
        totals = self.planned.sum(axis=0)
        self._need_rows(totals)
        return np.asarray(self.planned / totals)

    def _need_rows(self, totals: Floats, needed: Any = True) -> None:
        empty = np.flatnonzero((totals == 0) & needed)
        if len(empty):
            raise InputError(
                f"No row is of the class {quote(self.classes[empty[0]])}, so its rates are "
                "undefined. Give rows of every class."
            )

    def __repr__(self) -> str:
        return f"<TreeHull of {len(self.leaves):,} leaves and {len(self.classes)} classes>"
