"""A fitted model, or another model's probabilities, with the table that it is to decide."""

from dataclasses import dataclass, replace
from typing import Any, Self

from costhull._errors import about
from costhull._types import Label
from costhull.costs import CostMatrix
from costhull.data.formats import Table
from costhull.decisions import probability_columns
from costhull.estimators import CostClassifier
from costhull.evaluation import given_probabilities
from costhull.jobs._files import TableFile
from costhull.jobs._models import as_in_training, features, model_types, time_types
from costhull.model import Drift, estimate_priors, find_fitted, reads_probabilities, require_fitted


@dataclass(frozen=True, eq=False)
class Job:
    """A model, a table's file, and the `types` of the columns that the model needs."""

    model: CostClassifier
    file: TableFile
    types: dict[str, Any]

    @classmethod
    def of(cls, model: CostClassifier, file: TableFile, capacity: Any = None) -> Self:
        """Set a fitted model to a table, which it is to decide under any `capacity`."""
        file = as_in_training(file, model)
        types = time_types([model], file, capacity) | model_types(model)
        if reads_probabilities(model) and file.beside is None:
            types |= _probability_types(model, file)
        return cls(model, file, types)

    @classmethod
    def of_probabilities(
        cls, costs: CostMatrix, training_priors: Any, source: TableFile, rows: TableFile | None
    ) -> Self:
        """Decide by the probabilities in `source`, for its own rows or those of another file."""
        model = given_probabilities(costs, training_priors)
        if rows is None:
            return cls.of(model, source)
        types = _probability_types(model, source)
        table = replace(source, types={}).read(types)
        with about(table.name):
            model.predict_proba(table.frame)
        columns = table.frame[[name for name in types if name in table.frame.columns]]
        return cls.of(model, replace(rows, beside=replace(table, frame=columns)))

    def drift(self, table: Table) -> Drift:
        """Hold some of the table's rows against the training rows."""
        return Drift.of(find_fitted(self.model), features(self.model, table.frame), table.units)

    def estimate_priors(self) -> tuple[dict[Label, float], int]:
        """Return the likeliest class shares of the table's rows, and their number."""
        table = self.file.read(self.types)
        with about(table.name):
            self.drift(table).judge(find_fitted(self.model), table.name)
            X = features(self.model, table.frame)
            return estimate_priors(self.model, X, sample_weight=table.weights), len(X)


def _probability_types(model: CostClassifier, file: TableFile) -> dict[str, Any]:
    classes, known = model.classes_.tolist(), require_fitted(model, "This").score_columns
    if file.pipe:
        # There is no looking at its header first.
        return {f"{prefix}{label}": "number" for label in classes for prefix in ("p_", "")}
    tables = file.open({}, whole=False)
    names = next(tables.map(lambda x: probability_columns(x.frame.columns, classes, known)))
    return {name: "number" for name in names if name is not None}
