"""The ROC hull of several classifiers, for any number of classes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._types import Bools, ColumnLike, CostsLike, Floats, Label, TableLike
from costhull.decisions import named_class
from costhull.metrics import Confusion
from costhull.model import Classifier
from costhull.roc._curves import CostCurve, IsoLine, ROCCurve
from costhull.roc._filter import filter_points
from costhull.roc._gather import Gathered, gather_confusions, gather_scores, gather_trees
from costhull.roc._order import Cobweb, Lattice, build_lattice, no_worse
from costhull.roc._plane import filter_plane
from costhull.roc._points import Certificate, Cheapest, OperatingPoint
from costhull.roc._reading import by_name, count_decisions, read_confusion, read_truth, scored_class
from costhull.roc._sources import Leaves, Probabilities, Thresholded
from costhull.roc._space import HULL_TOLERANCE, Space, check_count, make_rng, mean_costs
from costhull.roc._tree_hull import TreeHull
from costhull.roc._volume import Volume, estimate_volume, make_volume


class ROCHull:
    """Which classifiers are worth keeping while the costs are unknown, and which to use later.

    Make one with `from_confusions`, `from_decisions`, `from_scores` or `from_tree`. An operating
    point is on the hull if some costs make it alone the cheapest.

    Attributes
    ----------
    classes, decisions : the labels. Of two classes, the second is the positive one.
    absent : classes that the models know but no row has. The hull leaves them out.
    priors : the rows' class shares.
    names : the classifiers that were given.
    kept, discarded : the names that have a point on the hull, trivial classifiers included, and
        the given names that have none.
    same : `{discarded name: kept name}` for those that reach the very same points.
    points : every operating point. The trivial classifiers, named "always ...", come last.
    axes, coordinates : each kind of mistake as (actual, decision), and its rate (points, axes).
    on_hull : for each point, whether it is kept.
    approximate : True if the points are a sample of those that the models can reach.

    Examples
    --------
    >>> hull = ROCHull.from_confusions({"a": [[90, 10], [4, 6]], "b": [[70, 30], [4, 6]]})
    >>> hull.discarded
    ['b']
    >>> hull.best([[0, 1], [5, 0]]).name
    'a'
    """

    def __init__(self, gathered: Gathered) -> None:
        space = self._space = gathered.space
        self._sources, self._class_counts = gathered.sources, gathered.class_counts
        self.classes, self.decisions, self.absent = space.classes, space.decisions, space.absent
        self.axes, self.names = space.axes, list(self._sources)
        self.priors: Floats = self._class_counts / self._class_counts.sum()
        self.approximate = not space.is_binary and any(
            isinstance(source, Probabilities) for source in self._sources.values()
        )
        given = [point for source in self._sources.values() for point in source.points]
        self.points = (*given, *self._trivial(space))
        self.coordinates = space.coordinates(np.array([p.confusion.counts for p in self.points]))
        # A classifier that only matches a trivial one is the one to discard.
        self._order = np.roll(np.arange(len(self.points)), len(self.decisions))
        judge = filter_plane if space.is_binary else filter_points
        self._verdicts = judge(self.coordinates[self._order])
        self.on_hull: Bools = np.zeros(len(self.points), dtype=bool)
        self.on_hull[self._order[list(self._verdicts.weights)]] = True
        kept = dict.fromkeys(self.points[at].name for at in np.flatnonzero(self.on_hull))
        self.kept, self.discarded = list(kept), [name for name in self.names if name not in kept]

    def _trivial(self, space: Space) -> list[OperatingPoint]:
        points = []
        for decision, column in zip(space.decisions, np.eye(len(space.decisions)), strict=True):
            name = f"always {decision}"
            while name in self._sources:
                name += " (trivial)"
            confusion = Confusion(
                np.outer(self._class_counts, column), space.classes, space.decisions
            )
            points.append(OperatingPoint(name=name, confusion=confusion))
        return points

    @classmethod
    def from_confusions(
        cls,
        confusions: Mapping[Label, Any],
        *,
        classes: Sequence[Label] | None = None,
        decisions: Sequence[Label] | None = None,
        positive: Label | None = None,
    ) -> Self:
        """Build from `{name: matrix}`, with rows for actual classes and columns for decisions.

        A matrix is a `Confusion`, `{actual: {decision: count}}`, a pandas frame, or an array that
        `classes` and `decisions` label. `positive` chooses the positive one of two classes.
        """
        if not isinstance(confusions, Mapping):
            raise InputError("Give the confusion matrices with names, as {name: matrix}.")
        named = by_name(confusions, "", "confusion matrices")
        read = {name: read_confusion(name, m, classes, decisions) for name, m in named.items()}
        return cls(gather_confusions(read, positive))

    @classmethod
    def from_decisions(
        cls,
        y: ColumnLike,
        decisions: Mapping[Label, ColumnLike] | ColumnLike,
        *,
        sample_weight: ColumnLike | None = None,
        positive: Label | None = None,
    ) -> Self:
        """Build from the actual classes and `{name: each row's decision}`."""
        rows, named = read_truth(y, sample_weight), by_name(decisions, "model", "decisions")
        counted = {name: count_decisions(name, made, rows) for name, made in named.items()}
        return cls(gather_confusions(counted, positive))

    @classmethod
    def from_scores(
        cls,
        y: ColumnLike,
        scores: Mapping[Label, TableLike] | TableLike,
        *,
        classes: Sequence[Label] | None = None,
        sample_weight: ColumnLike | None = None,
        positive: Label | None = None,
        n_costs: int = 100,
        random_state: int | None = 0,
    ) -> Self:
        """Build from the actual classes and `{name: scores}`.

        Scores have a column for each of `classes`, which default to a frame's column names, or
        else to the sorted classes of y. With two classes, one column for `positive` is enough,
        any numbers will do, and the hull is exact. With more, the scores must be probabilities,
        and the hull is approximate: it pools each model's decisions under `n_costs` random costs.
        A lone column that is named for a class, such as `p_bad`, is read as that class's. Any
        other needs `positive`, unless the labels are 0 and 1, -1 and 1, or booleans.
        """
        rows, named = read_truth(y, sample_weight), by_name(scores, "model", "scores")
        positive = scored_class(named, rows, positive)
        meant = {named_class(column, rows.classes) for column in named.values()}
        if positive is None and meant == {0}:
            positive = rows.classes[0]
        return cls(gather_scores(rows, named, classes, positive, n_costs, random_state))

    @classmethod
    def from_tree(
        cls,
        trees: Classifier | TreeHull | Mapping[Label, Classifier | TreeHull],
        X: TableLike = None,
        y: ColumnLike | None = None,
        *,
        sample_weight: ColumnLike | None = None,
        raw: bool = False,
        positive: Label | None = None,
        n_costs: int = 100,
        random_state: int | None = 0,
    ) -> Self:
        """Build from the labellings of a fitted tree or a `TreeHull`, or of `{name: tree}`.

        X, y, `sample_weight` and `raw` are those of `TreeHull`. Beyond two classes the hull pools
        the labellings for `n_costs` random costs.
        """
        hulls = {}
        for name, tree in by_name(trees, "tree", "trees").items():
            if not isinstance(tree, TreeHull):
                tree = TreeHull(tree, X, y, sample_weight=sample_weight, raw=raw)
            elif X is not None or y is not None or raw:
                raise InputError("A TreeHull has its rows already. Leave out X, y and raw.")
            hulls[name] = tree
        return cls(gather_trees(hulls, positive, n_costs, random_state))

    # Verdicts

    @cached_property
    def same(self) -> dict[Label, Label]:
        """For each classifier that is discarded only as a copy of a kept one, that one's name."""
        reached: dict[Label, set[bytes]] = {}
        for point, rates in zip(self.points, self.coordinates.round(9) + 0.0, strict=True):
            reached.setdefault(point.name, set()).add(rates.tobytes())
        kept = {frozenset(reached[name]): name for name in self.kept}
        return {x: kept[own] for x in self.discarded if (own := frozenset(reached[x])) in kept}

    @cached_property
    def certificates(self) -> tuple[Certificate, ...]:
        """The proof of each of `points`' verdicts."""
        return tuple(map(self._certificate, range(len(self.points))))

    def certificate(self, name: Label) -> Certificate:
        """Return the proof that a classifier is kept or discarded.

        Of a model's many points it is about a kept one if there is any, and about the one with
        the lowest sum of rates. `certificates` has the others.
        """
        own = self._indices(name)
        return self._certificate(
            min(own, key=lambda at: (not self.on_hull[at], self.coordinates[at].sum()))
        )

    def _certificate(self, index: int) -> Certificate:
        judged = (index + len(self.decisions)) % len(self.points)
        if self.on_hull[index]:
            cells = self._space.cells(self._verdicts.weights[judged], self.priors)
            return Certificate(self.points[index], self._space.costs(cells / cells.max()), ())
        parts = sorted(self._verdicts.mixtures[judged].items(), key=lambda part: -part[1])
        members, shares = self._order[[at for at, _ in parts]], np.array([x for _, x in parts])
        # The largest parts are often proof enough, and are easier to read.
        mixed = np.cumsum(shares[:, None] * self.coordinates[members], axis=0)
        enough = (mixed / np.cumsum(shares)[:, None] <= self.coordinates[index]).all(axis=1)
        shares = shares[: enough.argmax() + 1] if enough.any() else shares
        used = (self.points[at] for at in members)
        mixture = tuple(zip(used, (shares / shares.sum()).tolist(), strict=False))
        return Certificate(self.points[index], None, mixture)

    def _indices(self, name: Label) -> list[int]:
        own = [at for at, point in enumerate(self.points) if point.name == name]
        if not own:
            raise InputError(
                f"There is no classifier {quote(name)}. Use one of {listing(self.names)}."
            )
        return own

    def best(self, costs: CostsLike, priors: Any = None) -> Cheapest:
        """Return the cheapest operating point, and its cost per row at the class shares `priors`.

        Scores offer every threshold, or beyond two classes their decisions under these costs and
        the sampled ones. A tree offers the labelling that its own probabilities give.
        """
        cells, wide = self._space.match(costs, "Choosing from a hull")
        shares = self._space.shares(priors, self.priors)
        given = None if priors is None else shares
        offers = [p for source in self._sources.values() for p in source.offers(cells, wide, given)]
        offers += self._trivial(wide)
        prices = np.array([_price(point, cells, shares) for point in offers])
        tied = np.flatnonzero(prices <= prices.min() + 1e-12 * np.abs(cells).max())
        kept = {id(self.points[at]) for at in np.flatnonzero(self.on_hull)}
        at = min(
            tied, key=lambda at: (id(offers[at]) not in kept, offers[at].name not in self.kept)
        )
        return Cheapest(**vars(offers[at]), cost=float(prices[at]))

    def volume(self, n_draws: int = 20_000, *, random_state: int | None = 0) -> Volume:
        """Return the volume under the ROC surface: the share of all classifiers that it beats.

        It is exact for two classes. For more it is estimated from `n_draws` random classifiers,
        or fewer if they are slow to judge, and refused if the hull beats too few of them.
        """
        if not self._space.is_square:
            raise InputError(
                "The volume needs one decision for each class, but the classes are "
                f"{listing(self.classes)} and the decisions {listing(self.decisions)}."
            )
        if self._space.is_binary:
            return make_volume(self.auc, 0.0, 2, 0)
        n_draws = check_count(n_draws, "n_draws", 100, 10_000_000)
        rng = make_rng(random_state)
        return estimate_volume(self._space, self.coordinates[self.on_hull], n_draws, rng)

    # Plain dominance, which ignores mixtures and so discards less

    def dominance(self) -> list[tuple[OperatingPoint, OperatingPoint]]:
        """List the pairs (better, worse) in which one makes no mistake more often, and differs."""
        order = no_worse(self.coordinates[: -len(self.decisions)])
        return [(self.points[i], self.points[j]) for i, j in np.argwhere(order & ~order.T)]

    def cobweb(self) -> Cobweb:
        """Return the data of the cobweb plot of the given classifiers."""
        given = slice(-len(self.decisions))
        return Cobweb(self.axes, self.points[given], self.coordinates[given])

    def lattice(self) -> Lattice:
        """Return the diagram of `dominance`."""
        given = slice(-len(self.decisions))
        return build_lattice(self.points[given], self.coordinates[given])

    # Two classes

    @property
    def auc(self) -> float:
        """The area under the hull of two classes. A model's own is `curve(name).auc`."""
        return self.curve().auc

    def curve(self, name: Label | None = None) -> ROCCurve:
        """Return the hull of two classes, or the ROC curve of one classifier, convex or not."""
        self._need_two("A ROC curve")
        source = self._sources.get(name)
        if isinstance(source, Thresholded | Leaves):
            return (source.ranking if isinstance(source, Leaves) else source).curve
        inner = self._vertices() if name is None else self._indices(name)
        inner = [at for at in inner if np.ptp(self.coordinates[at]) < 1]
        fpr, fnr = self.coordinates[inner].T
        thresholds = np.array(
            [np.inf, *(self.points[at].threshold for at in inner), -np.inf], float
        )
        return ROCCurve(np.array([0, *fpr, 1]), np.array([0, *(1 - fnr), 1]), thresholds)

    def cost_ratios(self, priors: Any = None) -> list[tuple[OperatingPoint, float, float]]:
        """List each vertex as (point, low, high): it is cheapest between these two ratios.

        The ratio is the cost of a miss over that of a false alarm, each less that of being right.
        """
        self._need_two("A range of cost ratios")
        negative, positive = self._space.shares(priors, self.priors)
        if not negative * positive:
            raise InputError("Cost ratios need a share above 0 for both classes.")
        vertices = self._vertices()
        run, fall = np.abs(np.diff(self.coordinates[vertices], axis=0)).T
        ties = [0.0, *(negative * run / (positive * fall)).tolist(), np.inf]
        return [(self.points[at], ties[k], ties[k + 1]) for k, at in enumerate(vertices)]

    def iso_line(self, costs: CostsLike, priors: Any = None) -> IsoLine:
        """Return the line of equal cost that touches the hull. Its slope may be infinite."""
        self._need_two("An iso-performance line")
        cells, wide = self._space.match(costs, "An iso-performance line")
        self._need_two("An iso-performance line", wide)
        weights = (cells - np.diag(cells)[:, None]).sum(axis=1) * self._space.shares(
            priors, self.priors
        )
        if not weights.any():
            raise InputError("Under these costs and class shares, every point costs the same.")
        prices = self.coordinates @ weights - HULL_TOLERANCE * np.abs(weights).sum() * self.on_hull
        fpr, fnr = self.coordinates[prices.argmin()].tolist()
        return IsoLine(float(weights[0] / weights[1]) if weights[1] else np.inf, fpr, 1 - fnr)

    def cost_curve(self, name: Label | None = None) -> CostCurve:
        """Return the least cost in every condition: the hull's, or one classifier's."""
        self._need_two("A cost curve")
        return self.curve(name).cost_curve()

    def _vertices(self) -> list[int]:
        return sorted(np.flatnonzero(self.on_hull).tolist(), key=lambda at: self.coordinates[at, 0])

    def _need_two(self, what: str, space: Space | None = None) -> None:
        space = space or self._space
        if not space.is_binary:
            raise InputError(
                f"{what} needs two classes and no other decisions, but the classes are "
                f"{listing(space.classes)} and the decisions {listing(space.decisions)}. "
                "best, certificate and cobweb take any number."
            )

    def __repr__(self) -> str:
        kind = "approximate ROC hull" if self.approximate else "ROC hull"
        dropped = f"; discards {listing(self.discarded)}" if self.discarded else ""
        return f"<{kind} of {len(self.classes)} classes: keeps {listing(self.kept)}{dropped}>"


def _price(point: OperatingPoint, cells: Floats, shares: Floats) -> float:
    """A point's matrix lacks the last columns of `cells` if it knows nothing of those decisions."""
    counts = point.confusion.counts
    return float(mean_costs(counts, cells[:, : counts.shape[1]], shares))
