"""The figures of training costs: ECR curves, and the table against evaluation costs."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from costhull._errors import InputError
from costhull.costs import CostMatrix, regrets_of, wording_of
from costhull.estimators.search import (
    TrainingCostSearchCV,
    TrainingCostTable,
    log_distance,
)
from costhull.model import find_fitted, require_fitted
from costhull.plots._display import Display
from costhull.plots._style import GREY, INK, Axes, frame, heat_map, legend, name, series, short

_Search = TrainingCostSearchCV | TrainingCostTable
_SLANT: dict[str, Any] = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}
_RING: dict[str, Any] = {"marker": "o", "markersize": 13, "fillstyle": "none", "linestyle": ""}
# Extra costs, in percent, at which the shade is darkest and past which no number is written.
_DARKEST, _MOST_WRITTEN = 100, 999


class TrainingDisplay(Display):
    """A figure of a fitted search, or of its `table`, under some evaluation costs."""

    def __init__(self, search: _Search, evaluation: Any = None) -> None:
        if isinstance(search, TrainingCostTable):
            self.table = search
        elif isinstance(search, TrainingCostSearchCV) and find_fitted(search):
            self.table = search.table_
        else:
            raise InputError(
                "This figure needs a fitted TrainingCostSearchCV, and this "
                f"{type(search).__name__} is not one. Fit the search first."
            )
        self._say = wording_of(getattr(search, "costs_", None))
        # A row with weights of its own learnt with those, and only decides by its costs.
        self._verb = "decides by" if any(self.table.weights) else "trained with"

    @classmethod
    def from_estimator(
        cls, search: TrainingCostSearchCV, evaluation: Any = None, *, ax: Axes | None = None
    ) -> Self:
        """Draw a fitted search. `evaluation` is a ratio such as "1:5", a list, or `{name: costs}`.

        By default a curve is under the true costs, and a table against the candidates' own.
        """
        return cls(search, evaluation).plot(ax)

    @classmethod
    def from_confusions(
        cls, confusions: Mapping[str, Any], evaluation: Any = None, *, ax: Axes | None = None
    ) -> Self:
        """Draw `{training ratio: [[TN, FP], [FN, TP]]}`. Curves need one or more ratios."""
        return cls(TrainingCostTable.from_ratios(confusions), evaluation).plot(ax)

    def _having(self, costs: Any) -> list[int]:
        """Return the rows with these costs or a multiple, as nearly as a ratio's name says them."""
        wanted = regrets_of(self.table.cells(costs))
        distances = (log_distance(regrets_of(x.values), wanted) for x in self.table.costs)
        return [at for at, distance in enumerate(distances) if distance < 0.005]


class ECRCurveDisplay(TrainingDisplay):
    """Held-out cost against training costs, a curve for each evaluation cost ratio (ECR).

    A ring marks a candidate that has the evaluation costs themselves.

    Attributes
    ----------
    table : the candidates.
    curves : for each evaluation costs' name, each candidate's cost per row.
    marked : for each of those names, the ringed candidates.
    """

    def __init__(self, search: _Search, evaluation: Any = None) -> None:
        super().__init__(search)
        table = self.table
        if evaluation is None and isinstance(search, TrainingCostSearchCV):
            title, default = f"the true {self._say.cells}", search.default_index_
            by_row = search.costs_.columns or require_fitted(search, "This figure").on_row_costs
            self.curves = {title: search.cv_results_["mean_cost"]}
            ringed = by_row or default in self._having(search.costs_)
            self.marked = {title: [default] if ringed else []}
            self._ringed = f"the default, with {title}"
        else:
            named = _named(evaluation).items()
            self.curves = {title: table.mean_costs(costs) for title, costs in named}
            self.marked = {title: self._having(costs) for title, costs in named}
            self._ringed = f"{self._verb} the {self._say.cells} that price it"
        longest = max(len(short(x)) for x in table.names)
        self.size = max(6.4, 1.5 + 0.26 * len(set(table.names))), 4.2 + 0.05 * longest

    def _draw(self, ax: Axes) -> None:
        table, entries = self.table, list[tuple[Any, str]]()
        names, growths = list(dict.fromkeys(table.names)), list(dict.fromkeys(table.weights))
        places = np.array([names.index(x) for x in table.names])
        say = self._say
        curves = {title: say(curve, -curve) for title, curve in self.curves.items()}
        for title, curve in curves.items():
            for growth in growths:
                rows = np.flatnonzero(np.array(table.weights) == growth)
                # Only ratios have an order for a line to follow.
                style = series(len(entries))
                style["linestyle"] = style["linestyle"] if table.pair else ""
                (line,) = ax.plot(places[rows], curve[rows], markersize=4.5, **style)
                parts = [f"priced at {name(title)}"] * (len(self.curves) > 1 or len(growths) == 1)
                entries.append((line, ", ".join(parts + [growth] * (len(growths) > 1))))
        marked = [(places[at], curves[x][at]) for x, rows in self.marked.items() for at in rows]
        if marked:
            (ring,) = ax.plot(*zip(*marked, strict=True), color=INK, **_RING)
            entries.append((ring, self._ringed))
        ratio = " (false positive : false negative)" if table.pair and ":" in names[0] else ""
        frame(ax, f"Training {say.cells}{ratio}", f"Held-out {say.noun} per row")
        ax.set_xticks(range(len(names)), map(name, names), **_SLANT)
        legend(ax, entries)


class TrainingCostTableDisplay(TrainingDisplay):
    """Training costs against evaluation costs: how much dearer each is than the column's cheapest.

    Attributes
    ----------
    training, evaluation : the names of the rows and of the columns.
    extra : (training, evaluation), in percent of the cheapest's avoidable cost; it may be infinite.
    marked : for each column, the boxed rows, which have its costs.
    """

    def __init__(self, search: _Search, evaluation: Any = None) -> None:
        super().__init__(search)
        named = self.table.evaluations() if evaluation is None else _named(evaluation)
        self.training, self.evaluation = self.table.labels, list(named)
        self.marked = [self._having(costs) for costs in named.values()]
        avoidable = [regrets_of(self.table.cells(costs)) for costs in named.values()]
        totals = np.einsum("kad,ead->ke", self.table.confusions, avoidable)
        least = totals.min(axis=0)
        self.extra = np.where(totals > least, np.inf, 0.0)
        np.divide(100 * (totals - least), least, out=self.extra, where=least > 0)
        left = max(len(short(x, 44)) for x in self.training)
        below = max(len(short(x)) for x in named)
        self.size = (
            max(5.5, 0.8 + 0.07 * left + 0.36 * len(named)),
            1.4 + 0.05 * below + 0.23 * len(self.training),
        )

    def _draw(self, ax: Axes) -> None:
        from matplotlib.patches import Rectangle

        texts = [[*map(_extra_text, row)] for row in self.extra]
        heat_map(ax, np.minimum(self.extra / _DARKEST, 1), texts, 7.5)
        for cheapest in np.flatnonzero(self.extra == 0).tolist():
            ax.texts[cheapest - self.extra.size].set_fontsize(11)
        for column, row in ((at, row) for at, rows in enumerate(self.marked) for row in rows):
            box = Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, clip_on=False)
            ax.add_patch(box).set(edgecolor=series(1)["color"], linewidth=1.6)
        ax.set_yticks(range(len(self.training)), [name(x, 44) for x in self.training])
        ax.set_xticks(range(len(self.evaluation)), map(name, self.evaluation), **_SLANT)
        ax.tick_params(labelsize=8.5)
        say = self._say
        ax.set_xlabel(f"Evaluation {say.cells}", color=GREY)
        apart = f"{say.cells.capitalize()} that decide (and the weights learnt with)"
        ax.set_ylabel(apart if any(self.table.weights) else f"Training {say.cells}", color=GREY)
        title = say("% dearer than the column's cheapest (•)", "% more lost than by the best (•)")
        title += f"\nBoxed: {self._verb} the column's {say.cells}" * any(self.marked)
        ax.set_title(title, fontsize=10, color=INK, loc="left")


def _extra_text(percent: float) -> str:
    if percent > _MOST_WRITTEN:
        return "1k+"
    return "•" if percent == 0 else "<1" if percent < 0.5 else f"{percent:.0f}"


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
