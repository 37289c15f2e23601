"""What the figures of a ROC hull share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from costhull._errors import InputError, quote
from costhull._types import ColumnLike, Label, TableLike
from costhull.costs import as_costs
from costhull.model import find_fitted
from costhull.plots._display import Display
from costhull.plots._style import MOST_SERIES
from costhull.roc import ROCHull, by_name, dear_class, read_rows, scored_class

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class HullDisplay(Display):
    """A figure of `hull`. Its `from_` methods pass any further keywords to the constructor."""

    # Whether the figure is of every threshold of a model, or of the decisions that it makes.
    _scores = True

    def __init__(self, hull: ROCHull) -> None:
        if not isinstance(hull, ROCHull):
            raise InputError(
                f"{type(self).__name__} draws a ROCHull, not a {type(hull).__name__}. Make one "
                "with ROCHull.from_confusions, or use from_predictions."
            )
        self.hull = hull

    @classmethod
    def from_hull(cls, hull: ROCHull, *, ax: "Axes | None" = None, **options: Any) -> Self:
        """Draw a `ROCHull`."""
        return cls(hull, **options).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y: ColumnLike,
        predictions: Any,
        *,
        sample_weight: ColumnLike | None = None,
        positive: Label | None = None,
        ax: "Axes | None" = None,
        **options: Any,
    ) -> Self:
        """Draw `{name: predictions}`, or one model's: scores for curves, and else decisions.

        With `costs`, the positive class is by default the dearer to miss.
        """
        if cls._scores and positive is None and options.get("costs") is not None:
            rows = read_rows(y, None)
            positive = scored_class(by_name(predictions, "model", "scores"), rows, None)
            if positive is None:
                costs = as_costs(options["costs"], rows.classes)
                positive = dear_class(rows.classes, costs, costs.values)
        build = ROCHull.from_scores if cls._scores else ROCHull.from_decisions
        hull = build(y, predictions, sample_weight=sample_weight, positive=positive)
        return cls.from_hull(hull, ax=ax, **options)

    @classmethod
    def from_estimator(cls, models: Any, X: TableLike, y: ColumnLike, **options: Any) -> Self:
        """Draw a fitted model, or `{name: model}`, on some rows, as `from_predictions` does."""
        named = models if isinstance(models, Mapping) else {type(models).__name__: models}
        predictions = {}
        for name, model in named.items():
            if not cls._scores:
                predictions[name] = model.predict(X)
            elif (fitted := find_fitted(model)) is not None and fitted.rules is not None:
                predictions[name] = fitted.deciding_proba(X)
            elif hasattr(model, "predict_proba"):
                predictions[name] = model.predict_proba(X)
            elif hasattr(model, "decision_function"):
                scores = model.decision_function(X)
                lone = np.ndim(scores) == 1
                predictions[name] = np.column_stack([-scores, scores]) if lone else scores
            else:
                raise InputError(
                    f"{quote(name)} gives no scores. Draw its decisions with "
                    "from_hull(ROCHull.from_decisions(y, decisions))."
                )
        return cls.from_predictions(y, predictions, **options)

    def _named(self) -> tuple[list[Label], list[Label]]:
        """Return the classifiers that get a style of their own, those kept first, and the rest."""
        names, kept = self.hull.names, set(self.hull.kept)
        if len(names) <= MOST_SERIES:
            return names, []
        totals = zip(self.hull.points, self.hull.coordinates.sum(axis=1), strict=True)
        least = {point.name: total for point, total in sorted(totals, key=lambda x: -x[1])}
        names = sorted(names, key=lambda name: (name not in kept, least[name]))
        return names[:MOST_SERIES], names[MOST_SERIES:]
