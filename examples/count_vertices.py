"""How many vertices has the ROC polytope of a three-class tree with L leaves?

Ferri, Flach and Hernández-Orallo (2002) asked for a formula in L. There is none: from five leaves
on, the count depends on the leaves. Run `python examples/count_vertices.py [TREES]`.
"""

import sys
from collections import Counter

import numpy as np

from costhull import TreeHull

LEAVES = {
    "A": [[28, 31, 45], [57, 3, 9], [49, 56, 15], [19, 52, 25], [17, 49, 16], [25, 38, 33]],
    "B": [[54, 13, 30], [16, 2, 45], [4, 17, 30], [29, 7, 58], [45, 57, 6], [43, 18, 32]],
}


def count(leaves, kind):
    return len(TreeHull.from_counts(leaves).vertices(kind))


def main(n_trees=20):
    sizes = range(1, 7)
    print(f"{'leaves':22}", *(f"{n:4}" for n in sizes))
    print(f"{'labellings':22}", *(f"{3**n:4}" for n in sizes))
    for kind in ("all", "optimal"):
        for name, leaves in LEAVES.items():
            print(
                f"{f'{kind} vertices of {name}':22}",
                *(f"{count(leaves[:n], kind):4}" for n in sizes),
            )
    rng = np.random.default_rng(0)
    for n in (4, 5, 6):
        found = Counter(count(rng.uniform(1, 60, (n, 3)), "all") for _ in range(n_trees))
        listed = ", ".join(f"{vertices} ({trees})" for vertices, trees in sorted(found.items()))
        print(f"{n_trees} random trees of {n} leaves, vertices (trees): {listed}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
