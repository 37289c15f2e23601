from costhull._types import Array, Floats, Ints

def propose(
    values: Floats,
    needs: Floats,
    trust: Floats,
    kinds: Array,
    effects: Floats,
    lowest: Floats,
    grid: Floats,
    starts: Array,
    spreads: Floats,
    categories: Array,
    most: int,
    column: float,
) -> tuple[Floats, Ints, Floats]: ...
def rank(merits: Floats, most: int, slight: float) -> Ints: ...
