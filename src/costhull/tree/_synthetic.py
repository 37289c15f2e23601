"""Made-up rows near the real ones, about which a teacher can be asked."""

import numpy as np
from numpy.typing import NDArray

from costhull._types import Floats, Ints
from costhull.tree._binning import Binned
from costhull.tree._schema import MISSING
from costhull.tree._structure import Tree

# A row's partner is one of this many on either side of it in a tree's order of leaves.
REACH = 3
# The share of a made-up row's categories and gaps that are its partner's.
SWAPPED_SHARE = 0.35
# A number moves up to the whole way to its partner's, or this share of that away from it. Moving
# only toward it would draw the classes in from their edges, where the rules must cut.
AWAY = 0.5
# The share of made-up rows drawn as if all classes were equally common.
_BALANCED_SHARE = 0.3
_BLOCK_CELLS = 1 << 22


def make_up_rows(
    binned: Binned,
    classes: Ints,
    weights: Floats,
    trees: list[Tree],
    n_rows: int,
    rng: np.random.Generator,
) -> tuple[NDArray[np.uint8], Ints, Floats]:
    """Return `n_rows` blends of neighbours, the row that each began as, and their shares.

    Rows that share a leaf of one of `trees`, or nearly, are neighbours in what bears on the class.
    """
    real = np.flatnonzero(weights)
    totals = np.bincount(classes, weights)
    share = weights[real] / weights.sum()
    balanced = weights[real] / totals[classes[real]] / np.count_nonzero(totals)
    chance = (1 - _BALANCED_SHARE) * share + _BALANCED_SHARE * balanced
    base = rng.choice(len(real), n_rows, p=chance)
    partner = np.concatenate(
        [
            _neighbours(tree.left_to_right[tree.apply(binned.codes, real)], rows, rng)
            for tree, rows in zip(trees, np.array_split(base, len(trees)), strict=True)
        ]
    )
    pairs = np.column_stack([real[base], real[partner]])
    blocks = np.array_split(pairs, n_rows * binned.codes.shape[1] // _BLOCK_CELLS + 1)
    codes = np.concatenate([_blend(binned, block, rng) for block in blocks])
    return codes, real[base], share[base] / chance[base] / n_rows


def _neighbours(place: Ints, rows: Ints, rng: np.random.Generator) -> Ints:
    order, ranks = rng.permutation(len(place)), np.empty(len(place), dtype=np.intp)
    order = order[np.argsort(place.astype(np.min_scalar_type(place.max()))[order], kind="stable")]
    ranks[order] = np.arange(len(place))
    step = rng.integers(1, REACH + 1, len(rows)) * rng.choice([-1, 1], len(rows))
    return np.asarray(order.take(ranks[rows] + step, mode="clip"))


def _blend(binned: Binned, pairs: Ints, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Move each number along the line to the partner's, and swap some other cells whole."""
    bins, own, other = binned.bins, binned.codes[pairs[:, 0]], binned.codes[pairs[:, 1]]
    luck, held = rng.random(own.shape, dtype=np.float32), bins.lows <= bins.highs
    ordered = np.array([not feature.nominal for feature in bins.schema.features])
    moved = np.rint(own + (other.astype(np.float32) - own) * ((1 + AWAY) * luck - AWAY))
    moved = moved.clip(held.argmax(axis=1), MISSING - 1).astype(np.uint8)
    # Thresholds lie between real values, so a code must be a bin that holds some.
    floor = np.maximum.accumulate(np.where(held, np.arange(MISSING + 1), 0), 1).astype(np.uint8)
    gradual = ordered & (own != MISSING) & (other != MISSING)
    swapped = np.where(luck < SWAPPED_SHARE, other, own)
    return np.asarray(np.where(gradual, floor[np.arange(len(held)), moved], swapped), order="C")
