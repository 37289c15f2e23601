"""How a table departs from a model's training rows. Import it inside a command."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from costhull._errors import InputError, listing, quote, warn
from costhull.costs import match_labels
from costhull.files import Table, same_unit
from costhull.tree import Feature

# A few new or missing values are usual. More than this share of the rows gets a warning.
_USUAL_SHARE = 0.1
# A column that had gaps in training may be empty in fewer rows than this by chance.
_FEW_ROWS = 20
_MOST_EXAMPLES = 1000


def grown(model: Any) -> Any:
    """Return the tree or forest that reads a model's columns, or None if there is none."""
    if hasattr(model, "best_name_"):
        return grown(model.estimators_[model.best_name_])
    if getattr(model, "estimator_", None) is not None:
        return grown(model.estimator_)
    return model if hasattr(model, "_schema") else None


def remember_units(model: Any, table: Table) -> None:
    """Have a fitted model keep the units that its training table was written with."""
    inner = grown(model)
    inner._set_schema(inner._schema.with_units(table._units))


def check_drift(model: Any, table: Table) -> None:
    """Do as `watched` does, for a table that is read whole."""
    list(watched(model, [table]))


def watched(model: Any, batches: Iterable[Table]) -> Iterator[Table]:
    """Yield a file's batches, refusing other units. Then warn of columns that are much changed."""
    inner = grown(model)
    if inner is None:
        yield from batches
        return
    features = inner._schema.features
    tested = sorted({at for tree in inner._trees() for at in tree.used_features})
    tallies, name = [_Tally(features[at]) for at in tested], ""
    for table in batches:
        name, present = table.name, set(table.frame.columns)
        for feature in features:
            if feature.unit is not None and feature.name in present:
                _check_unit(feature.name, feature.unit, table)
        for tally in tallies:
            if tally.feature.name in present:
                tally.add(table.frame[tally.feature.name])
        yield table
    for tally in tallies:
        if doubt := tally.doubt():
            warn(f"{name}: the model tests column {quote(tally.feature.name)}, but {doubt}")


def _check_unit(name: str, trained: str, table: Table) -> None:
    unit = table._units.get(name)
    if unit is not None and not same_unit(unit, trained):
        raise InputError(
            f"{table.name}: column {quote(name)} is in {quote(unit)}, but the model was trained on "
            f"{quote(trained)}. Convert it, or fit again on numbers in this unit."
        )
    if unit is None and trained == "%" and (table.frame[name] != 0).any():
        warn(
            f"{table.name}: column {quote(name)} held percentages in training, but now has no % "
            "sign, so it is read as shares: 0.05 is 5%, and 5 is 500%. If these are percentages, "
            "add the sign."
        )


@dataclass
class _Tally:
    """The values of one column that the model cannot place."""

    feature: Feature
    rows: int = 0
    missing: int = 0
    new: int = 0
    examples: Counter[str] = field(default_factory=Counter)

    def add(self, column: pl.Series) -> None:
        self.rows += len(column)
        self.missing += column.null_count()
        if self.feature.kind != "category":
            return
        counts = dict(column.drop_nulls().alias("label").value_counts().rows())
        found = match_labels(list(counts), self.feature.categories)
        for label in sorted(x for x, at in zip(counts, found, strict=True) if at is None):
            self.new += counts[label]
            if label in self.examples or len(self.examples) < _MOST_EXAMPLES:
                self.examples[label] += counts[label]

    def doubt(self) -> str | None:
        feature = self.feature
        # Where rare categories were pooled, a rare one cannot be told from a new one.
        new = 0 if feature.pooled and self.new + self.missing < self.rows else self.new
        usual = feature.had_missing and not self.missing == self.rows >= _FEW_ROWS
        missing = 0 if usual else self.missing
        if new + missing <= _USUAL_SHARE * self.rows:
            return None
        parts = []
        if new:
            commonest = sorted(self.examples, key=lambda label: (-self.examples[label], label))
            parts.append(
                f"is a new category in {new:,} of {self.rows:,} rows (such as "
                f"{listing(commonest[:3])}; training had {listing(feature.categories, 3)})"
            )
        if missing:
            never = "" if feature.had_missing else " (it never was in training)"
            parts.append(f"is missing in {missing:,} of {self.rows:,} rows{never}")
        return (
            f"it {' and '.join(parts)}. Their decisions may be poor. Check that the column is "
            "written as in training."
        )
