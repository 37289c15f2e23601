from collections.abc import Callable
from typing import Any

import numpy as np

from costhull._types import Array, Floats, Ints

NODE: np.dtype[Any]

class Grower:
    def __init__(self, plan: Any) -> None: ...
    def grow(
        self,
        sample: Any,
        start: int,
        sizes: Ints,
        depth: int,
        seed: int,
        poll: Callable[[], None],
        hand_over: Callable[[int, Ints, int, bytes | None], int] | None = ...,
        hand_from: int = ...,
        counted: bytes | None = ...,
    ) -> tuple[Array, Floats]: ...
    def histogram(self, sample: Any, start: int, sizes: Ints) -> Array: ...
    def split(self, histogram: Array, depth: int) -> np.void | None: ...
    def masses(self, counts: Floats) -> Floats: ...
