from costhull._types import Array, Floats

CREDIT_WIDTH: int

def credit_paths(
    leaves: Array, parent: Array, place: Array, values: Floats, pairs: Array, credits: Floats
) -> None: ...
def weigh_splits(
    codes: Array, splits: Array, sizes: Array, values: Array
) -> tuple[Array, Floats]: ...
def credit_trees(
    codes: Array, splits: Array, sizes: Array, steps: Array, pairs: Array, credits: Array
) -> None: ...
