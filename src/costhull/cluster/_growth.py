"""Growing one tree on the workers' blocks.

Large nodes are split here, from histograms that the workers sum. The rows of each small node then
meet on one worker, which grows its subtree with the ordinary kernel.
"""

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from costhull._types import Array, Floats, Ints
from costhull.cluster._binning import Spread
from costhull.cluster._subtrees import Counted, Growing, step_down
from costhull.cluster._tasks import Task, combine, count_slots, fetch, fetch_each, keep, task
from costhull.tree import ELSEWHERE, LEAF, NODE, Grower, Grown, Piece, Plan, Tree, assemble

# About what a worker needs, beyond its blocks, for the subtrees of one task.
SUBTREE_BYTES = 160 << 20
# The most that one block's histograms take, unless a single one is larger.
HISTOGRAM_BYTES = 16 << 20
# Fewer rows than this are not worth a round of histograms.
LEAST_SHARED = 50_000

# Each block, with the node of the top that each of its rows has reached.
Routed = list[tuple[Task, ...]]


@dataclass(frozen=True, eq=False)
class _Open:
    """Nodes whose size is not known yet: the root, or two children with their parent's counts."""

    nodes: list[int]
    histogram: Array | None = None


class _Top:
    """The large nodes and their children. They are split in turn, so numbered level by level."""

    def __init__(self, plan: Plan, class_counts: Floats) -> None:
        self.plan, self.grower = plan, Grower(plan)
        self.splits: dict[int, np.void] = {}
        self.counts, self.depths = [class_counts], [0]

    def split(self, node: int, histogram: Array) -> _Open | None:
        """Split a node if it pays, and return its children, the lighter first."""
        found = self.grower.split(histogram, self.depths[node])
        if found is None:
            return None
        found["left"] = first = len(self.depths)
        self.splits[node] = found
        left = np.unpackbits(found["goes_left"], bitorder="little").astype(bool)
        column = histogram[:, found["feature"]]
        self.counts += [column[:, side].sum(axis=1) * self.plan.unit for side in (left, ~left)]
        self.depths += [self.depths[node] + 1] * 2
        return _Open(sorted((first, first + 1), key=lambda x: self.counts[x].sum()), histogram)

    def piece(self, counts: Floats, handed: list[int]) -> Piece:
        """Return the nodes as the kernel would, with the `handed` ones in the pieces after it."""
        nodes = np.zeros(len(self.depths), dtype=NODE)
        nodes["feature"], nodes["left"] = LEAF, np.arange(len(nodes))
        for node, found in self.splits.items():
            nodes[node] = found
        nodes["feature"][handed], nodes["left"][handed] = ELSEWHERE, 1 + np.arange(len(handed))
        return nodes, counts

    def tree(self) -> Tree:
        """Return the top as a tree on bins, with the same node numbers."""
        return assemble([self.piece(np.array(self.counts), [])], self.plan).on_bins


def grow_spread(
    table: Spread, job: Growing, class_counts: Floats, description: str
) -> tuple[Grown, Floats | None]:
    """Return the tree that `grow` would, and on a fold the held-out weight (leaves, classes)."""
    most = SUBTREE_BYTES // (3 * len(job.plan.n_bins) + 48)
    most = min(most, max(LEAST_SHARED, table.n_rows // (4 * count_slots())))
    top = _Top(job.plan, class_counts)
    small, routed = {0: table.n_rows}, _route(top, [(block,) for block in table.blocks])
    if table.n_rows > most:
        small, routed = _split_large(routed, job, top, most)

    tree = top.tree()
    weighed = [task("weigh", partial(job.weigh, tree.n_nodes), *pair) for pair in routed]
    train, test = fetch(combine("add", _add, weighed))[0]

    bundles, work = _bundle(small, most), []
    for nodes in bundles:
        extracts = [task("extract", partial(job.extract, nodes), *pair) for pair in routed]
        work.append(task("grow", partial(job.finish, [top.depths[x] for x in nodes]), *extracts))
    # Only a few bundles are under way at once, so that the table is never held twice.
    subtrees = [subtree for bundle in fetch_each(work, description) for subtree in bundle]
    handed = [node for nodes in bundles for node in nodes]
    grown = assemble([top.piece(train, handed), *(piece for piece, _ in subtrees)], job.plan)
    if job.share.folds is None:
        return grown, None
    below = {node: held for node, (_, held) in zip(handed, subtrees, strict=True)}
    parts = [below.get(node, test[node : node + 1]) for node in tree.leaves.tolist()]
    held_out = np.empty_like(grown.on_bins.leaf_counts)
    held_out[_leaves_by_subtree(tree, grown.on_bins)] = np.concatenate(parts)
    return grown, held_out


def _route(top: _Top, routed: Routed) -> Routed:
    """Send the rows through the splits that were made since they last moved."""
    step = partial(step_down, top.tree())
    reached = keep([task("route", step, *pair) for pair in routed])
    return [(pair[0], nodes) for pair, nodes in zip(routed, reached, strict=True)]


def _split_large(
    routed: Routed, job: Growing, top: _Top, most: int
) -> tuple[dict[int, int], Routed]:
    """Split nodes of more than `most` rows while it pays. Return the rows of the smaller ones."""
    plan, small = job.plan, {}
    at_once = max(1, HISTOGRAM_BYTES // (len(plan.class_weight) * len(plan.n_bins) * 1024))
    waiting = deque([_Open([0])])
    while waiting:
        turn = [waiting.popleft() for _ in range(min(at_once, len(waiting)))]
        count = partial(job.count, [family.nodes for family in turn])
        each = [task("count", count, *pair) for pair in routed]
        counted: Counted = fetch(combine("add-counts", Counted.join, each))[0]
        nodes, n_splits = [node for family in turn for node in family.nodes], len(top.splits)
        n_rows = dict(zip(nodes, counted.rows.tolist(), strict=True))
        for family, lighter in zip(turn, counted.histograms, strict=True):
            for node in sorted(family.nodes):
                if n_rows[node] <= most:
                    small[node] = n_rows[node]
                    continue
                histogram = lighter if node == family.nodes[0] else family.histogram - lighter
                if (children := top.split(node, histogram)) is not None:
                    waiting.append(children)
        if len(top.splits) > n_splits:
            routed = _route(top, routed)
    return small, routed


def _bundle(sizes: dict[int, int], most: int) -> list[list[int]]:
    """Pack nodes, the largest first, into bundles of at most `most` rows."""
    bundles: list[list[int]] = []
    room: list[int] = []
    for node in sorted(sizes, key=lambda node: -sizes[node]):
        at = next((at for at, left in enumerate(room) if left >= sizes[node]), len(room))
        if at == len(room):
            bundles.append([])
            room.append(most)
        bundles[at].append(node)
        room[at] -= sizes[node]
    return bundles


def _leaves_by_subtree(top: Tree, whole: Tree) -> Ints:
    """Order a tree's leaves by the leaf of its top that they lie under.

    Numbering by levels keeps a subtree's nodes in the order that they have on their own.
    """
    same = np.zeros(top.n_nodes, dtype=np.intp)
    for parents, left, right in top.levels():
        same[left] = whole.left[same[parents]]
        same[right] = same[left] + 1
    marked = np.zeros(whole.n_nodes, dtype=bool)
    marked[same[top.leaves]] = True
    return np.argsort(whole.topmost(marked)[whole.leaves], kind="stable")


def _add(*arrays: Array) -> Any:
    return np.sum(arrays, axis=0)
