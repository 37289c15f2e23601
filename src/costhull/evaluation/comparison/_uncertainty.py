"""Costs and class shares that are known only roughly: reading their ranges, and drawing them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np

from costhull._errors import InputError, Keyword, listing, quote
from costhull._inputs import as_frame
from costhull._types import Floats, Label
from costhull.costs import CostMatrix, as_costs, match_labels, read_range
from costhull.metrics import weights_for_priors

_NAMED = re.compile(r"(-?)`([^`]*)`")
MAX_FACTOR = 1000


def between(low: Floats, high: Floats, place: Any) -> Floats:
    """Go a share of the way: evenly in ratio, or in difference if the range reaches 0."""
    ratio = np.divide(high, low, out=np.ones_like(low), where=low * high > 0)
    return np.asarray(np.where(low * high > 0, low * ratio**place, low + (high - low) * place))


def cost_ends(
    costs: Any, classes: Sequence[Label], benefits: bool = False
) -> tuple[CostMatrix, CostMatrix]:
    """Return the matrices of the ranges' lower and upper ends. Other cells are in both."""
    if costs is None:
        return as_costs(None, classes), as_costs(None, classes)
    if isinstance(costs, CostMatrix):
        benefits, costs = benefits or costs.benefits, costs.as_given()
        costs = costs.to_dict() if costs.labelled else costs.cells()

    def end(cell: Any, side: int) -> Any:
        if not isinstance(cell, str) or cell in classes:
            return cell
        # A range that has been through a CostMatrix is there as the name of a column.
        named = _NAMED.fullmatch(cell)
        ends = read_range(named[2] if named else cell)
        if ends is None:
            return cell
        return repr(-ends[1 - side] if named and named[1] else ends[side])

    low, high = (as_costs(_map_cells(costs, partial(end, side=at)), classes) for at in (0, 1))
    if benefits:
        low, high = (CostMatrix(x, benefits=True).match(classes) for x in (high, low))
    return low, high


def _map_cells(costs: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(costs, Mapping):
        return {key: _map_cells(value, change) for key, value in costs.items()}
    if isinstance(costs, list | tuple) or (
        isinstance(costs, np.ndarray) and costs.dtype.kind in "OU"
    ):
        return [_map_cells(value, change) for value in costs]
    if hasattr(costs, "iloc"):
        return costs.map(change)
    if (frame := as_frame(costs)) is not None:
        cells = {name: [*map(change, frame[name].to_list())] for name in frame.columns}
        return nw.from_dict(cells, backend=frame.implementation).to_native()
    return change(costs)


@dataclass(frozen=True, eq=False)
class Scenarios:
    """Today's costs and class shares, and what they may turn out to be.

    Attributes
    ----------
    costs : today's, with each range at its middle.
    class_counts : the rows of each of their classes.
    scale, shift : (draws, classes, decisions). A draw's costs are `scale * costs + shift`.
    shares, drawn_shares : (classes,) and (draws, classes), or None if they are the rows' own.
    cost_ranges, share_ranges : the ranges that were given, by (actual, decision) and by class.
    """

    costs: CostMatrix
    class_counts: Floats
    scale: Floats
    shift: Floats
    shares: Floats | None
    drawn_shares: Floats | None
    cost_ranges: dict[tuple[Label, Label], tuple[float, float]]
    share_ranges: dict[Label, tuple[float, float]]

    @property
    def ratios(self) -> Floats:
        """(draws, classes): each drawn share over today's."""
        if self.shares is None or self.drawn_shares is None:
            return np.ones(self.scale.shape[:2])
        return np.where(self.shares > 0, self.drawn_shares / np.maximum(self.shares, 1e-300), 1)

    @property
    def vary(self) -> bool:
        return bool((self.scale != 1).any() or not np.allclose(self.ratios, 1))


def draw_scenarios(
    ends: tuple[CostMatrix, CostMatrix],
    priors: Any,
    class_counts: Floats,
    factors: tuple[float, float],
    n_draws: int,
    rng: np.random.Generator,
) -> Scenarios:
    """Draw every cost and share on its own. `ends` are matched, and `class_counts` their rows'."""
    for name, factor in zip(("cost", "prior"), factors, strict=True):
        if not isinstance(factor, Real) or not 1 <= factor <= MAX_FACTOR:
            raise InputError(
                f"The {name} factor is {quote(factor)}. Give a number from 1 (exact) to "
                f"{MAX_FACTOR:,}; 2 means from half to double."
            )
    matrix, low, high = ends[0], ends[0].values, ends[1].values
    ranged, size = low != high, (n_draws, *low.shape)
    scale = np.where(ranged, 0, factors[0] ** rng.uniform(-1, 1, size))
    shift = np.where(ranged, between(low, high, rng.random(size)), 0)
    today = matrix.adjust(shift=np.where(ranged, between(low, high, 0.5) - low, 0))
    cost_ranges = {
        (matrix.classes[a], matrix.decisions[d]): (float(low[a, d]), float(high[a, d]))
        for a, d in np.argwhere(ranged)
    }
    if priors is None and factors[1] == 1:
        return Scenarios(today, class_counts, scale, shift, None, None, cost_ranges, {})
    shares, drawn, ranges = _draw_shares(priors, matrix.classes, class_counts, n_draws, rng)
    if ranges and factors[1] > 1:
        raise InputError("The class shares have both ranges and a factor. Keep one or the other.")
    # Half the factor each way, so that the ratio of any two shares is off by at most all of it.
    drawn = drawn * factors[1] ** rng.uniform(-0.5, 0.5, drawn.shape)
    drawn /= drawn.sum(axis=1, keepdims=True)
    return Scenarios(today, class_counts, scale, shift, shares, drawn, cost_ranges, ranges)


def _draw_shares(
    priors: Any, classes: Sequence[Label], counts: Floats, n_draws: int, rng: np.random.Generator
) -> tuple[Floats, Floats, dict[Label, tuple[float, float]]]:
    def checked(given: Any) -> Floats:
        return np.asarray(weights_for_priors(given, classes, counts) * counts / counts.sum())

    if not isinstance(priors, Mapping) or not any(map(read_range, priors.values())):
        return checked(priors), np.tile(checked(priors), (n_draws, 1)), {}
    found = match_labels(list(priors), classes)
    if None in found:
        raise InputError(
            Keyword("priors"), f" names {listing(priors)}, but the classes are {listing(classes)}."
        )
    named, ends = np.array(found, dtype=int), [read_range(x) or (x, x) for x in priors.values()]
    if not all(isinstance(x, Real) and 0 <= float(x) <= 1 for pair in ends for x in pair):
        raise InputError(
            Keyword("priors"),
            " must be shares from 0 to 1, or ranges of them such as '0.01..0.05' or "
            f"'1%..5%', not {listing(priors.values())}.",
        )
    low, high = np.zeros(len(classes)), (counts > 0).astype(float)
    low[named], high[named] = np.transpose(ends)
    ranges = {classes[at]: (float(low[at]), float(high[at])) for at in named if low[at] < high[at]}
    unnamed = np.setdiff1d(np.flatnonzero(counts), named)
    if len(unnamed) > 1:
        raise InputError(
            Keyword("priors"), f" must give a share for each class but one: {listing(classes)}."
        )
    # One class takes what the others leave, and draws that put it out of its range are dropped.
    rest = unnamed[0] if len(unnamed) else (high - low).argmax()
    places = np.vstack([np.full(len(low), 0.5), rng.random((50 * n_draws, len(low)))])
    drawn = between(low, high, places)
    drawn[:, rest] += 1 - drawn.sum(axis=1)
    valid = (drawn[:, rest] >= low[rest] - 1e-9) & (drawn[:, rest] <= high[rest] + 1e-9)
    if valid[1:].sum() < n_draws:
        raise InputError(
            f"Shares within {listing(priors.values())} seldom or never sum to 1. Widen the "
            "ranges, or leave out one class to take the rest."
        )
    kept = drawn[1:][valid[1:]][:n_draws].clip(0)
    today = (drawn[0] if valid[0] else kept.mean(axis=0)).clip(0)
    return checked(dict(zip(classes, today, strict=True))), kept, ranges
