"""The first reading of a table: its classes, and what its columns are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from costhull._types import Floats
from costhull.cluster._census import Census
from costhull.cluster._columns import ColumnSurvey
from costhull.cluster._parts import Part, join_tasks
from costhull.costs import CostMatrix, read_amounts
from costhull.data.rows import Batch
from costhull.tree import Schema, Source, check_size, declared_categories, may_hold_identifiers


@dataclass(frozen=True, eq=False)
class ColumnNames:
    """A table's column names, as `Source` describes them, and which were declared categories."""

    names: list[str]
    named: bool
    numbered: bool
    declared: set[int]


@dataclass(frozen=True, eq=False)
class Survey:
    """Some consecutive partitions. `least_amounts` is for the columns that the costs name."""

    census: Census
    layout: ColumnNames | None = None
    columns: Sequence[ColumnSurvey] = ()
    least_amounts: Floats | None = None

    @classmethod
    def of(
        cls, categorical: Any, costs: CostMatrix | None, counts: bool, part: str, batch: Batch
    ) -> Self:
        """Summarise one partition."""
        census = Census.of(batch)
        if not census.totals:
            return cls(census)
        source, weights = Source(batch.X), batch.weights()
        names = [source.name(index) for index in range(source.n_columns)]
        declared = declared_categories(categorical, source)
        columns = [
            ColumnSurvey.of(source, index, weights, index in declared, counts, part)
            for index in range(source.n_columns)
        ]
        least = (
            read_amounts(costs, batch.X).min(axis=0)
            if costs is not None and costs.columns
            else None
        )
        return cls(
            census,
            ColumnNames(names, source.names is not None, source.numbered, declared),
            columns,
            least,
        )

    @classmethod
    def join(cls, *parts: Self) -> Self:
        """Add up partitions, in their order."""
        census = Census.join(*(part.census for part in parts))
        filled = [part for part in parts if part.layout is not None]
        if not filled:
            return cls(census)
        columns = zip(*(part.columns for part in filled), strict=True)
        amounts = [part.least_amounts for part in filled if part.least_amounts is not None]
        return cls(
            census,
            filled[0].layout,
            [ColumnSurvey.join(*column) for column in columns],
            np.min(amounts, axis=0) if amounts else None,
        )

    def schema(self) -> Schema:
        """Describe the columns. Whether they had missing values is found in binning."""
        layout, n_rows = self.layout, sum(self.census.lengths)
        assert layout is not None
        suspect = may_hold_identifiers(layout.named, n_rows, len(layout.names))
        features = (
            column.feature(name, index in layout.declared, n_rows, suspect)
            for index, (name, column) in enumerate(zip(layout.names, self.columns, strict=True))
        )
        return Schema(tuple(features), layout.named, layout.numbered)


def take_survey(
    parts: Sequence[Part], categorical: Any, costs: CostMatrix | None, *, counts: bool = False
) -> Survey:
    """Read every partition once. If the weights are `counts`, a row stands for that many rows."""
    each = [x.run("survey", partial(Survey.of, categorical, costs, counts, x.name)) for x in parts]
    survey: Survey = join_tasks(parts, each, Survey.join)
    check_size(sum(survey.census.lengths))
    return survey
