"""One HiGHS model, kept between solves so that each starts from the last one's basis."""

from typing import Any

import highspy
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from costhull._types import Floats

INF = highspy.kHighsInf
_Status = highspy.HighsModelStatus
_OPTIONS: dict[str, bool | int | float | str] = {
    "output_flag": False,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
    # Both cost more than they save on many short solves of well-scaled rows.
    "presolve": "off",
    "simplex_scale_strategy": 0,
}


class LinearProgramme:
    """Minimise `cost @ x` subject to `lower <= matrix @ x <= upper` and bounds on x."""

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        """Start with rows and no columns."""
        # highspy's stubs lack some of its methods.
        self.highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in _OPTIONS.items():
            self.highs.setOptionValue(name, value)
        self.add_rows(lower, upper)

    def add_rows(self, lower: ArrayLike, upper: ArrayLike) -> None:
        """Add rows that no column is in yet."""
        low, high = np.asarray(lower, dtype=np.float64), np.asarray(upper, dtype=np.float64)
        none = np.zeros(0, dtype=np.int32)
        self.highs.addRows(len(low), low, high, 0, none, none, np.zeros(0))

    def add_columns(
        self, matrix: ArrayLike, cost: ArrayLike = 0, lower: ArrayLike = 0, upper: ArrayLike = INF
    ) -> None:
        """Add the columns of a dense or sparse matrix (rows, new columns)."""
        block = sparse.csc_array(matrix, dtype=np.float64)
        n = block.shape[1]
        vectors = (np.full(n, values, dtype=np.float64) for values in (cost, lower, upper))
        self.highs.addCols(n, *vectors, block.nnz, block.indptr[:-1], block.indices, block.data)

    def bound_rows(self, lower: Floats, upper: Floats) -> None:
        """Set the bounds of the first rows."""
        self.highs.changeRowsBounds(len(upper), np.arange(len(upper), dtype=np.int32), lower, upper)

    def solve(self) -> tuple[Floats, Floats] | None:
        """Return the columns' values and the rows' multipliers, or None if nothing is feasible."""
        for _ in range(2):
            self.highs.run()
            status = self.highs.getModelStatus()
            if status == _Status.kOptimal:
                solution = self.highs.getSolution()
                return np.array(solution.col_value), np.array(solution.row_dual)
            if status in (_Status.kInfeasible, _Status.kUnboundedOrInfeasible):
                return None
            # A basis inherited from another problem can be too ill-conditioned to go on from.
            self.highs.clearSolver()
            self.highs.setOptionValue("simplex_scale_strategy", 2)
        raise ArithmeticError(f"HiGHS ended with {self.highs.modelStatusToString(status)}.")

    def optimum(self) -> tuple[Floats, Floats]:
        """Solve a programme that is feasible by its construction."""
        solution = self.solve()
        if solution is None:
            raise ArithmeticError("HiGHS found no solution of a programme that always has one.")
        return solution
