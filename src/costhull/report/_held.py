"""How a page follows an edit on the measured rows, though it may know only groups of them.

Rows are counted by *place*, and a place has FEWEST_ROWS rows or more. It is one of:

- a number, which is a decision that stays;
- a list of leaves, numbered through all the `trees`, which the page labels as `with_costs` does;
- a band: the least and the most that its rows' probabilities are;
- None, for rows of which the page may know nothing.

An edit that gives each place one decision is priced exactly. Otherwise the page gives the least
and the most that the command can find.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from costhull._types import Floats, Ints, Label
from costhull.costs import CostMatrix, regrets_of
from costhull.decisions import FEWEST_ROWS, are_few, decider, neighbours, positions
from costhull.learners import reads_costs
from costhull.model import Fitted, RuleModel, find_fitted, spread_over
from costhull.report._page_tree import PageTree, fits_a_page

# The bands on a page hold about this many numbers, or else each model has the fewest.
_NUMBERS, _FEWEST_BANDS, _MOST_BANDS = 100_000, 20, 2_000
_DIGITS = 4
# Each probe multiplies the costs by random factors, whose logarithms have one of these spreads.
_PROBES = np.linspace(0, 1, 48)
TOO_FINE = (
    f"would choose its rules anew, among branches of under {FEWEST_ROWS} rows or too many branches "
    "for this page to hold"
)


class Run(NamedTuple):
    """Some rows in a row, the costhull model that decided them if one did, and their leaves."""

    fitted: Fitted | None
    leaves: Ints | None
    n_rows: int


@dataclass(frozen=True, eq=False)
class PagePlaces:
    """The places, and the one `of` each row."""

    places: list[Any]
    of: Ints
    trees: Sequence[dict[str, Any]] = ()

    def counted(self, kinds: Ints, n_kinds: int, weights: Floats) -> dict[str, Any]:
        """Add the rows' weight by place and kind, as pairs: a step to the cell, and its sum."""
        used = weights > 0
        cells, cell = np.unique((self.of * n_kinds + kinds)[used], return_inverse=True)
        sums = np.bincount(cell, weights[used]).tolist()
        pairs = zip(np.diff(cells, prepend=0).tolist(), sums, strict=True)
        counts = [x for step, n in pairs for x in (step, int(n) if n % 1 == 0 else n)]
        return {"trees": self.trees, "places": self.places, "counts": counts}


def why_redone(model: object) -> str | None:
    """Say what a model would do under other costs, if that is more than to decide by them."""
    if (fitted := find_fitted(model)) is None:
        return None
    if fitted.policy.constraints:
        return "would set the prices of its constraints again"
    if fitted.chosen or fitted.policy.scale is not None or getattr(decider(model), "tune", False):
        return "would be tuned again"
    return None


def is_shaped(model: object) -> bool:
    """Tell whether fitting again under other costs would give another model than `with_costs`."""
    if (fitted := find_fitted(model)) is None:
        return False
    given = vars(decider(model))
    own = fitted.rules.shaped if fitted.rules else "growth_weight" in given and reads_costs(given)
    return own or hasattr(model, "best_estimator_")


def follow(
    runs: Sequence[Run],
    own: Floats | None,
    even: Floats,
    sizes: Floats,
    costs: CostMatrix,
    n_models: int = 1,
) -> PagePlaces | None:
    """Place the rows of one of `n_models`, unless a tree of theirs is `TOO_FINE`.

    `own` are their probabilities, if an edit may leave the class shares alone, and `even` those for
    equal shares. `sizes` are the rows that each counts for.
    """
    trees, pages, leaf, n_nodes = [], [], [], 0
    for fitted, leaves, n_rows in runs:
        rules = None if fitted is None or leaves is None else fitted.rules
        if fitted is not None and rules is not None and (page := _exactly(rules)) is not None:
            trees.append(page.figures(costs, fitted))
            pages.append(page)
            leaf.append(n_nodes + page.leaf_of[leaves])
            n_nodes += len(page.tops)
        elif fitted is not None and fitted.rules is not None and fitted.rules.limits:
            return None
        else:
            leaf.append(np.full(n_rows, -1))
    reached = np.concatenate(leaf)
    places: list[Any] = [None]
    of = np.zeros(len(sizes), dtype=np.intp)
    if not are_few(sizes[rows := reached >= 0].sum()):
        found, of[rows] = _by_leaves(pages, reached[rows], sizes[rows], costs.classes)
        of[rows], places = of[rows] + 1, places + found
    if not are_few(sizes[rows := (reached < 0) & (sizes > 0)].sum()):
        given = {k: x[rows] for k, x in (("even", even), ("own", own)) if x is not None}
        most = np.clip(_NUMBERS // (5 * even.shape[1] * n_models), _FEWEST_BANDS, _MOST_BANDS)
        found, of[rows] = _by_bands(given, sizes[rows] * min(1, FEWEST_ROWS * most / sizes.sum()))
        of[rows], places = of[rows] + len(places), places + found
    return PagePlaces(places, of, trees)


def _exactly(rules: RuleModel) -> PageTree | None:
    tree = rules.tree
    # Without a limit on the rules no small leaf is out of reach, which is quicker to tell.
    if not fits_a_page(rules) or (not rules.limits and are_few(tree.rows[tree.leaves]).any()):
        return None
    return page if (page := PageTree.of(rules)).exact else None


def _by_leaves(
    pages: Sequence[PageTree], reached: Ints, sizes: Floats, classes: Sequence[Label]
) -> tuple[list[Any], Ints]:
    """Pool the leaves with a few rows, or none, with those that most edits decide alike."""
    is_leaf = np.concatenate([page.splits < 0 for page in pages])
    rows = np.bincount(reached, sizes, len(is_leaf))[is_leaf].astype(np.float64)
    group: Ints = np.arange(len(rows))
    if rows[are_few(rows)].any():
        decided = np.concatenate([_probed(page) for page in pages])[is_leaf]
        marks = np.eye(decided.max() + 1)[decided].reshape(len(rows), -1)
        mass = np.concatenate([spread_over(x.mass, x.model.policy.classes, classes) for x in pages])
        proba = mass[is_leaf] / mass[is_leaf].sum(axis=1, keepdims=True).clip(1e-300)
        # Probabilities only order the leaves that the probes do not tell apart.
        points = np.hstack([marks, 0.1 * positions([proba], [], rows)])
        group = _pooled(points, rows, decided[:, 0])
    leaves = np.flatnonzero(is_leaf)[np.argsort(group, kind="stable")]
    members = np.split(leaves, np.bincount(group).cumsum()[:-1])
    return [x.tolist() for x in members], group[is_leaf.cumsum()[reached] - 1]


def _probed(page: PageTree) -> Ints:
    """Return (nodes, probes): the decisions under costs ever further from today's."""
    model, costs, found = page.model, page.model.policy.costs, []
    rng = np.random.default_rng(0)
    for spread in _PROBES:
        factors = rng.lognormal(0, spread, costs.values.shape)
        other = CostMatrix(regrets_of(costs.values) * factors, costs.classes, costs.decisions)
        found.append(replace(model, policy=replace(model.policy, costs=other)).within(model.limits))
    return np.column_stack([x.labelling.decision[page.tops] for x in found])


def _by_bands(given: dict[str, Floats], sizes: Floats) -> tuple[list[Any], Ints]:
    # Rows of one leaf stay together, so that their band has no width.
    points, point = np.unique(given["even"], axis=0, return_inverse=True)
    rows = np.bincount(point.ravel(), sizes).astype(np.float64)
    band = _pooled(positions([points], [], rows), rows)[point.ravel()]
    limits = [_limits(proba, band) for proba in given.values()]
    return [dict(zip(given, x, strict=True)) for x in zip(*limits, strict=True)], band


def _pooled(points: Floats, rows: Floats, *kinds: Ints) -> Ints:
    """Number groups of points. One that has enough rows stays alone, unless the rest need it."""
    few, group = are_few(rows), np.arange(len(rows))
    if rows[few].any():
        if are_few(rows[few].sum()):
            few[np.where(few, np.inf, rows).argmin()] = True
        group[few] = len(rows) + neighbours(points[few], rows[few], *(x[few] for x in kinds))
    return np.unique(group, return_inverse=True)[1]


def _limits(proba: Floats, band: Ints) -> list[Any]:
    """Return each band's lowest and highest probabilities, rounded outward."""
    order, sizes = np.argsort(band, kind="stable"), np.bincount(band)
    ends = []
    for extreme, outward in ((np.minimum, np.floor), (np.maximum, np.ceil)):
        values = extreme.reduceat(proba[order], sizes.cumsum() - sizes)
        unit = 10.0 ** (np.floor(np.log10(values.clip(1e-30))) + 1 - _DIGITS)
        ends.append(outward(values / unit) * unit)
    return [
        [[float(f"{x:.{_DIGITS}g}") for x in end] for end in pair]
        for pair in zip(*ends, strict=True)
    ]
