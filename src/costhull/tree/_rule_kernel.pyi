from typing import Any

import numpy as np

from costhull._types import Array, Floats

NODE: np.dtype[Any]

class Searcher:
    work: float
    def __init__(
        self, table: Any, vectors: Array, n_decisions: int, n_votes: int, max_depth: int
    ) -> None: ...
    def solve(
        self,
        guide: Array,
        most_rules: int,
        charge: float,
        listing: float,
        effort: float,
        keep: bool = False,
    ) -> Floats: ...
    def tree(self, size: int) -> Array: ...
    def refine(self, nodes: Array, listing: float, slack: float, moves: bool) -> None: ...
