from typing import Any

import numpy as np

from costhull._types import Array

SPLIT: np.dtype[Any]

def add_trees(codes: Array, splits: Array, sizes: Array, values: Array, scores: Array) -> None: ...

class Booster:
    def __init__(
        self,
        codes: Array,
        n_bins: Array,
        nominal: Array,
        slopes: Array,
        classes: Array,
        weights: Array,
        proba: Array,
        luck: Array,
        pace: object,
    ) -> None: ...
    def grow(self, columns: Array, directions: Array, draws: Array) -> tuple[Array, ...]: ...
