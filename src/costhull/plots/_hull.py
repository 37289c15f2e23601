"""What the figures of a ROC hull share."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from costhull._errors import InputError, quote
from costhull._types import ColumnLike, Label, TableLike
from costhull.costs import as_costs
from costhull.model import Classifier, find_fitted
from costhull.plots._display import Display
from costhull.plots._style import MOST_SERIES, PALE, Axes, series, short
from costhull.roc import ROCHull, by_name, dear_class, read_truth, scored_class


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
        self.hull, names = hull, hull.names
        if len(names) > MOST_SERIES:
            totals = zip(hull.points, hull.coordinates.sum(axis=1), strict=True)
            least = {point.name: total for point, total in sorted(totals, key=lambda x: -x[1])}
            kept = set(hull.kept)
            names = sorted(names, key=lambda name: (name not in kept, least[name]))
        # Only the first few classifiers get a style of their own.
        self._named, self._others = names[:MOST_SERIES], names[MOST_SERIES:]

    @classmethod
    def from_hull(cls, hull: ROCHull, *, ax: Axes | None = None, **options: Any) -> Self:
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
        ax: Axes | None = None,
        **options: Any,
    ) -> Self:
        """Draw `{name: predictions}`, or one model's: scores for curves, and else decisions.

        With `costs`, the positive class is by default the dearer to miss.
        """
        if cls._scores and positive is None and options.get("costs") is not None:
            rows = read_truth(y, None)
            positive = scored_class(by_name(predictions, "model", "scores"), rows, None)
            if positive is None:
                costs = as_costs(options["costs"], rows.classes)
                positive = dear_class(rows.classes, costs, costs.values)
        build = ROCHull.from_scores if cls._scores else ROCHull.from_decisions
        hull = build(y, predictions, sample_weight=sample_weight, positive=positive)
        return cls.from_hull(hull, ax=ax, **options)

    @classmethod
    def from_estimator(
        cls,
        models: Classifier | Mapping[Label, Classifier],
        X: TableLike,
        y: ColumnLike,
        **options: Any,
    ) -> Self:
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

    def _classifier(self, ax: Axes, name: Label, own: list[int], style: dict[str, Any]) -> Any:
        """Draw one classifier, whose points in the hull are `own`, and return its line."""
        raise NotImplementedError

    def _label(self, name: Label) -> str:
        return short(name)

    def _classifiers(self, ax: Axes, named: dict[str, Any], **rest: Any) -> list[tuple[Any, str]]:
        """Draw all, with these additions to the styles, and return the legend's entries."""

        def draw(name: Label, style: dict[str, Any]) -> Any:
            own = [at for at, point in enumerate(self.hull.points) if point.name == name]
            return self._classifier(ax, name, own, style)

        pale = [draw(name, {"color": PALE, "linewidth": 0.5} | rest) for name in self._others]
        lines = [(draw(x, series(at) | named), self._label(x)) for at, x in enumerate(self._named)]
        return lines + [(line, f"{len(pale):,} more") for line in pale[:1]]
