"""The figures of training costs: ECR curves, and the table against evaluation costs."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from costhull._errors import InputError
from costhull._types import Floats
from costhull.costs import CostMatrix
from costhull.estimators.search import TrainingCostTable, like, log_distance, regrets
from costhull.model import require_fitted
from costhull.plots._display import Display
from costhull.plots._style import GREY, INK, frame, legend, name, series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SLANT: dict[str, Any] = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}
_RING: dict[str, Any] = {"marker": "o", "markersize": 13, "fillstyle": "none", "linestyle": ""}
# Extra costs, in percent, at which the shade is darkest and past which no number is written.
_DARKEST, _MOST_WRITTEN = 100, 999


class ECRCurveDisplay(Display):
    """Held-out cost against training costs, a curve for each evaluation cost ratio (ECR).

    A ring marks a candidate that has the evaluation costs themselves.

    Attributes
    ----------
    table : the candidates.
    curves : for each evaluation costs' name, each candidate's cost per row.
    marked : for each of those names, the ringed candidates.
    """

    def __init__(
        self,
        table: TrainingCostTable,
        curves: Mapping[str, Floats],
        marked: Mapping[str, list[int]],
    ) -> None:
        self.table, self.curves, self.marked = table, curves, marked
        self._ringed = f"{_verb(table)} the costs that price it"

    @classmethod
    def from_estimator(
        cls, search: Any, evaluation: Any = None, *, ax: "Axes | None" = None
    ) -> Self:
        """Draw a fitted `TrainingCostSearchCV`, under its true costs or under `evaluation`.

        That is a ratio such as "1:5", a list of ratios, or `{name: costs}`.
        """
        return cls._of(search, evaluation).plot(ax)

    @classmethod
    def from_confusions(
        cls, confusions: Mapping[str, Any], evaluation: Any, *, ax: "Axes | None" = None
    ) -> Self:
        """Draw `{training ratio: [[TN, FP], [FN, TP]]}` under one or more evaluation ratios."""
        return cls._of_table(TrainingCostTable.from_ratios(confusions), evaluation).plot(ax)

    @classmethod
    def _of(cls, search: Any, evaluation: Any = None) -> Self:
        table = _table_of(search)
        if evaluation is not None:
            return cls._of_table(table, evaluation)
        title, default = "the true costs", search.default_index_
        by_row = search.costs_.columns or require_fitted(search, "This figure").on_row_costs
        marked = [default] if by_row or default in _having(table, search.costs_) else []
        display = cls(table, {title: search.cv_results_["mean_cost"]}, {title: marked})
        display._ringed = "the default, with the true costs"
        return display

    @classmethod
    def _of_table(cls, table: TrainingCostTable, evaluation: Any) -> Self:
        named = _named(evaluation)
        return cls(
            table,
            {title: table.mean_costs(costs) for title, costs in named.items()},
            {title: _having(table, costs) for title, costs in named.items()},
        )

    def _size(self) -> tuple[float, float]:
        longest = max(len(name(x)) for x in self.table.names)
        return max(6.4, 1.5 + 0.26 * len(set(self.table.names))), 4.2 + 0.05 * longest

    def _draw(self, ax: "Axes") -> None:
        table, entries = self.table, list[tuple[Any, str]]()
        names, growths = list(dict.fromkeys(table.names)), list(dict.fromkeys(table.weights))
        places = np.array([names.index(x) for x in table.names])
        for title, curve in self.curves.items():
            for growth in growths:
                rows = np.flatnonzero(np.array(table.weights) == growth)
                # Only ratios have an order for a line to follow.
                style: dict[str, Any] = series(len(entries)) | (
                    {} if table.pair else {"linestyle": ""}
                )
                (line,) = ax.plot(places[rows], curve[rows], markersize=4.5, **style)
                parts = [f"priced at {name(title)}"] * (len(self.curves) > 1 or len(growths) == 1)
                entries.append((line, ", ".join(parts + [growth] * (len(growths) > 1))))
        marked = [
            (places[at], self.curves[x][at]) for x, rows in self.marked.items() for at in rows
        ]
        if marked:
            (ring,) = ax.plot(*zip(*marked, strict=True), color=INK, **_RING)
            entries.append((ring, self._ringed))
        ratio = " (false positive : false negative)" if table.pair else ""
        frame(ax, f"Training costs{ratio}", "Held-out cost per row")
        ax.set_xticks(range(len(names)), map(name, names), **_SLANT)
        legend(ax, entries)


class TrainingCostTableDisplay(Display):
    """Training costs against evaluation costs: how much dearer each is than the column's cheapest.

    Attributes
    ----------
    training, evaluation : the names of the rows and of the columns.
    extra : (training, evaluation), in percent of the cheapest's avoidable cost; it may be infinite.
    marked : for each column, the boxed rows, which have its costs.
    """

    def __init__(
        self,
        table: TrainingCostTable,
        evaluation: Sequence[str],
        extra: Floats,
        marked: Sequence[list[int]],
    ) -> None:
        self._table, self.training, self.evaluation = table, table.labels, evaluation
        self.extra, self.marked = extra, marked

    @classmethod
    def from_estimator(
        cls, search: Any, evaluation: Any = None, *, ax: "Axes | None" = None
    ) -> Self:
        """Draw a fitted `TrainingCostSearchCV`, against its own candidates' costs or `evaluation`.

        That is a ratio such as "1:5", a list of ratios, or `{name: costs}`.
        """
        return cls._of(search, evaluation).plot(ax)

    @classmethod
    def from_confusions(
        cls, confusions: Mapping[str, Any], evaluation: Any = None, *, ax: "Axes | None" = None
    ) -> Self:
        """Draw `{training ratio: [[TN, FP], [FN, TP]]}`."""
        return cls._of_table(TrainingCostTable.from_ratios(confusions), evaluation).plot(ax)

    @classmethod
    def _of(cls, search: Any, evaluation: Any = None) -> Self:
        return cls._of_table(_table_of(search), evaluation)

    @classmethod
    def _of_table(cls, table: TrainingCostTable, evaluation: Any = None) -> Self:
        named = table.evaluations() if evaluation is None else _named(evaluation)
        totals = np.column_stack([table.total_costs(_avoidable(table, x)) for x in named.values()])
        least = totals.min(axis=0)
        extra = np.where(totals > least, np.inf, 0.0)
        np.divide(100 * (totals - least), least, out=extra, where=least > 0)
        return cls(table, list(named), extra, [_having(table, x) for x in named.values()])

    def _size(self) -> tuple[float, float]:
        left = max(len(name(x, 44)) for x in self.training)
        below = max(len(name(x)) for x in self.evaluation)
        return (
            max(5.5, 0.8 + 0.07 * left + 0.36 * len(self.evaluation)),
            1.4 + 0.05 * below + 0.23 * len(self.training),
        )

    def _draw(self, ax: "Axes") -> None:
        from matplotlib import colormaps
        from matplotlib.patches import Rectangle

        depth = np.sqrt(np.minimum(self.extra / _DARKEST, 1))
        edges = (np.arange(count + 1) - 0.5 for count in depth.shape[::-1])
        ax.pcolormesh(*edges, colormaps["Blues"](0.9 * depth), edgecolors="white", linewidth=0.6)
        for (row, column), value in np.ndenumerate(self.extra):
            text = "•" if value == 0 else "<1" if value < 0.5 else f"{value:.0f}"
            ax.text(
                column,
                row,
                "1k+" if value > _MOST_WRITTEN else text,
                ha="center",
                va="center",
                color="white" if depth[row, column] > 0.72 else INK,
                fontsize=11 if value == 0 else 7.5,
                in_layout=False,
            )
        for column, row in ((at, row) for at, rows in enumerate(self.marked) for row in rows):
            box = Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, clip_on=False)
            ax.add_patch(box).set(edgecolor=series(1)["color"], linewidth=1.6)
        ax.set_yticks(range(len(self.training)), [name(x, 44) for x in self.training])
        ax.set_xticks(range(len(self.evaluation)), map(name, self.evaluation), **_SLANT)
        ax.set_ylim(len(self.training) - 0.5, -0.5)
        ax.tick_params(length=0, labelsize=8.5, colors=INK)
        ax.spines[:].set_visible(False)
        ax.grid(False)
        ax.set_xlabel("Evaluation costs", color=GREY)
        apart = "Costs that decide (and the weights learnt with)"
        ax.set_ylabel(apart if any(self._table.weights) else "Training costs", color=GREY)
        title = "% dearer than the column's cheapest (•)"
        title += f"\nBoxed: {_verb(self._table)} the column's costs" * any(self.marked)
        ax.set_title(title, fontsize=10, color=INK, loc="left")


def _having(table: TrainingCostTable, costs: Any) -> list[int]:
    """Return the rows with these costs or a multiple, as nearly as a ratio's name can say them."""
    wanted = regrets(table._cells(costs))
    return [
        at for at, x in enumerate(table.costs) if log_distance(regrets(x.values), wanted) < 0.005
    ]


def _verb(table: TrainingCostTable) -> str:
    """A row with weights of its own learnt with those, and only decides by its costs."""
    return "decides by" if any(table.weights) else "trained with"


def _table_of(search: Any) -> TrainingCostTable:
    if not isinstance(table := getattr(search, "table_", None), TrainingCostTable):
        raise InputError(
            f"This figure needs a fitted TrainingCostSearchCV, and this {type(search).__name__} is "
            "not one. Fit the search first."
        )
    return table


def _named(evaluation: Any) -> dict[str, Any]:
    """Read a ratio, a list of ratios, a CostMatrix, or `{name: costs}`."""
    if isinstance(evaluation, CostMatrix):
        return {"these costs": evaluation}
    if isinstance(evaluation, Mapping) and evaluation:
        return {str(title): costs for title, costs in evaluation.items()}
    ratios = [evaluation] if isinstance(evaluation, str) else evaluation
    if not isinstance(ratios, list | tuple) or {type(x) for x in ratios} != {str}:
        raise InputError("evaluation is a ratio such as '1:5', a list of them, or {name: costs}.")
    return {ratio: ratio for ratio in ratios}


def _avoidable(table: TrainingCostTable, costs: Any) -> Any:
    if isinstance(costs, str):
        return costs
    matrix = like(costs, table.costs[0], "The table")
    return CostMatrix(regrets(matrix.values), matrix.classes, matrix.decisions)
