"""Type names shared by every package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

# A class or a decision: text, a number or a boolean.
Label: TypeAlias = Any
# A NumPy array, a sparse matrix, or a pandas, polars or Arrow frame.
TableLike: TypeAlias = Any
# A list, a NumPy array, or a pandas, polars or Arrow series.
ColumnLike: TypeAlias = Any
# Anything that `CostMatrix` accepts, or None for 0/1 loss.
CostsLike: TypeAlias = Any

# What a column can be.
KINDS = ("number", "category", "boolean", "date", "datetime", "ignored")
