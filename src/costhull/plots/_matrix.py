"""The figure of a confusion matrix or a cost matrix."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from costhull._errors import InputError, quote
from costhull._types import ColumnLike, CostsLike, Floats, Label, TableLike
from costhull.costs import CostMatrix, format_number, wording_of
from costhull.metrics import Confusion
from costhull.model import Classifier, find_fitted
from costhull.plots._display import Display
from costhull.plots._style import GREY, INK, Axes, heat_map, literal, name, short

Show = Literal["counts", "rates", "costs"]
# Past these many rows or columns, the cells lose their numbers, and then the labels are thinned.
_MOST_WRITTEN, _MOST_LABELLED = 32, 60


class MatrixDisplay(Display):
    """A matrix with actual classes in its rows and decisions in its columns.

    Attributes
    ----------
    values, texts : (classes, decisions), what shades each cell and what is written in it.
    classes, decisions : the labels.
    title : what the cells are.
    """

    def __init__(
        self,
        values: Floats,
        texts: Sequence[Sequence[str]],
        classes: Sequence[Label],
        decisions: Sequence[Label],
        title: str,
    ) -> None:
        self.values, self.texts, self.title = values, texts, title
        self.classes, self.decisions = classes, decisions
        width, height = self._cell()
        left, below = (max(len(short(x)) for x in labels) for labels in (classes, decisions))
        self._slanted = below * 0.075 > width
        self.size = (
            max(width * len(decisions) + 0.075 * left + 0.7, 4),
            height * len(classes) + 1.15 + 0.05 * below * self._slanted + 0.2 * (len(title) // 45),
        )

    @classmethod
    def from_costs(cls, costs: CostsLike, *, ax: Axes | None = None) -> Self:
        """Draw a cost matrix. A formula is written out, and not shaded."""
        matrix = CostMatrix(costs)
        cells = matrix.as_given().cells()
        texts = [[x if isinstance(x, str) else format_number(x) for x in row] for row in cells]
        values = np.array([[np.nan if isinstance(x, str) else x for x in row] for row in cells])
        title = f"{matrix.wording('Dearest', 'Worst')}: {matrix.dearest()}"
        return cls(values, texts, matrix.classes, matrix.decisions, title).plot(ax)

    @classmethod
    def from_confusion(
        cls,
        confusion: Any,
        *,
        show: Show = "counts",
        costs: CostsLike = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw a `Confusion`: its "counts", its "rates" in each class, or its cells' "costs"."""
        return cls.of(confusion, show, costs).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y: ColumnLike,
        decisions: ColumnLike,
        *,
        show: Show = "counts",
        costs: CostsLike = None,
        sample_weight: ColumnLike | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Count the actual classes against the decisions, and draw as `from_confusion` does."""
        confusion = Confusion.from_decisions(y, decisions, costs, sample_weight=sample_weight)
        return cls.from_confusion(confusion, show=show, costs=costs, ax=ax)

    @classmethod
    def from_estimator(
        cls,
        model: Classifier,
        X: TableLike,
        y: ColumnLike,
        *,
        show: Show = "counts",
        costs: CostsLike = None,
        sample_weight: ColumnLike | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw a fitted model's decisions on some rows. `costs` default to the model's."""
        decisions = model.predict(X)
        if costs is None and (fitted := find_fitted(model)) is not None:
            own = fitted.policy.costs
            costs = own if show == "costs" or not own.columns else None
        return cls.from_predictions(
            y, decisions, show=show, costs=costs, sample_weight=sample_weight, ax=ax
        )

    @classmethod
    def of(cls, confusion: Any, show: Show, costs: CostsLike = None) -> Self:
        """Do as `from_confusion` does, but draw nothing yet."""
        confusion = confusion if isinstance(confusion, Confusion) else Confusion(confusion)
        if show == "counts":
            values, title = confusion.counts, "Rows"
        elif show == "rates":
            values, title = 100 * confusion.rates, "Percentage of each class"
        elif show != "costs":
            raise InputError(f"show is {quote(show)}. Use 'counts', 'rates' or 'costs'.")
        elif costs is None:
            raise InputError("show='costs' needs the costs. Pass costs=.")
        else:
            values, say = confusion.cell_costs(costs), wording_of(costs)
            values = say(values, 0.0 - values)
            title = f"{say.noun.capitalize()} of each outcome, {format_number(values.sum())} in all"
        crowded = max(values.shape) > 8

        def write(value: float) -> str:
            if np.isnan(value) or (crowded and value == 0):
                return ""
            if show == "rates" and crowded:
                return "<1" if value < 0.5 else f"{value:.0f}"
            return format_number(value, 3)

        texts = [[write(value) for value in row] for row in values]
        return cls(values, texts, confusion.classes, confusion.decisions, title)

    def _cell(self) -> tuple[float, float]:
        """Return a cell's width and height, in inches."""
        side = max(self.values.shape)
        if side > _MOST_WRITTEN:
            return 9 / side, 9 / side
        longest = min(max(len(text) for row in self.texts for text in row), 16)
        height = float(np.clip(4.5 / side, 0.26, 0.7))
        width = 0.1 + longest * (0.085 if side < 9 else 0.06)
        return max(height * (1.3 if side < 9 else 1), width), height

    def _draw(self, ax: Axes) -> None:
        values, side = np.nan_to_num(self.values), max(self.values.shape)
        texts = None if side > _MOST_WRITTEN else self.texts
        heat_map(ax, values / (np.abs(values).max() or 1), texts, 10 if side < 9 else 7.5)
        step = -(-side // _MOST_LABELLED)
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        ax.set_yticks(range(0, len(self.classes), step), map(name, self.classes[::step]))
        names = map(name, self.decisions[::step])
        ax.set_xticks(range(0, len(self.decisions), step), names, **slant if self._slanted else {})
        ax.set_xlabel("Decision", color=GREY)
        ax.set_ylabel("Actual class", color=GREY)
        room = max(30, int(self._cell()[0] * values.shape[1] / 0.08))
        ax.set_title(literal(self.title, room), fontsize=10, color=INK, loc="left")
