"""How a table departs from a model's training rows. Import it inside a command."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from costhull._errors import listing, quote, warn
from costhull._types import Floats
from costhull.costs import match_labels
from costhull.data.formats import Table
from costhull.data.typing import same_unit
from costhull.estimators import CostClassifier
from costhull.model import OneTree, Trees, find_grown, holding, require_fitted
from costhull.tree import Feature

# A few new or missing values are usual. More than this share of the rows gets a warning.
_USUAL_SHARE = 0.1
# Fewer rows than this may by chance all be empty, or new, or far from the usual size.
_FEW_ROWS = 20
_MOST_EXAMPLES = 1000


def with_units(model: CostClassifier, table: Table) -> CostClassifier:
    """Return a fitted model that keeps the units that its training table was written with."""
    return holding(model, require_fitted(model, "This").with_units(table.units))


def check_drift(model: CostClassifier, table: Table) -> None:
    """Do as `watched` does, for a table that is read whole."""
    list(watched(model, [table]))


def watched(model: CostClassifier, batches: Iterable[Table]) -> Iterator[Table]:
    """Yield a file's batches, refusing columns that mean something else. Warn of lesser changes."""
    inner = find_grown(model)
    if inner is None:
        yield from batches
        return
    features = inner.schema.features
    tested = inner.used_features
    priced = [at for at, feature in enumerate(features) if feature.name in model.costs_.columns]
    scales = [
        _Scale(inner, at) for at in sorted({*tested, *priced}) if features[at].kind == "number"
    ]
    tallies, name = [_Tally(features[at]) for at in tested], ""
    for table in batches:
        name, present = table.name, set(table.frame.columns)
        for scale in scales:
            if scale.feature.name in present:
                scale.check(table)
        for tally in tallies:
            if tally.feature.name in present:
                tally.add(table.frame[tally.feature.name])
                if fault := tally.fault():
                    raise table.error(
                        f"the model tests column {quote(tally.feature.name)}, but {fault}. "
                        "Write the column as in training, or fit again without it."
                    )
        yield table
    for tally in tallies:
        if doubt := tally.doubt():
            warn(f"the model tests column {quote(tally.feature.name)}, but {doubt}", source=name)


class _Scale:
    """The unit of one column of numbers."""

    def __init__(self, model: Trees, index: int) -> None:
        self.model, self.index, self.settled = model, index, False
        self.feature: Feature = model.schema.features[index]

    def check(self, table: Table) -> None:
        name, trained = self.feature.name, self.feature.unit
        unit = table.units.get(name)
        if unit and trained and not same_unit(unit, trained):
            raise table.error(
                f"column {quote(name)} is in {quote(unit)}, but the model was "
                f"trained on {quote(trained)}. Convert it, or fit again on numbers in this unit."
            )
        if (unit == "%") == (trained == "%") or self.settled:
            return
        sizes = _sizes(table.frame[name].cast(pl.Float64, strict=False).to_numpy())
        if not len(sizes):
            return
        self.settled = self._are_shares(sizes, bare=unit is None)
        if not self.settled and unit is None:
            raise table.error(
                f"column {quote(name)} held percentages in training, but now has no "
                "% sign, so 5 could be 5% or 500%. Write the numbers with the sign, as 5%."
            )
        if not self.settled:
            raise table.error(
                f"column {quote(name)} holds percentages, but had no % sign in "
                "training, so 5% could stand for 5 or for 0.05. Write it as in training."
            )

    def _are_shares(self, sizes: Floats, *, bare: bool) -> bool:
        """Tell whether the numbers fit training's if the bare side is shares, and only then."""
        profile = (
            self.model.profiles.get(self.feature.name) if isinstance(self.model, OneTree) else None
        )
        if bare and (profile is None or len(sizes) < _FEW_ROWS):
            return False
        cuts = (tree.threshold[tree.feature == self.index] for tree in self.model.trees)
        typical = _sizes(np.concatenate([*cuts]) if profile is None else profile.typical)
        if not len(typical):
            return False
        low, high = np.quantile(typical, [0.05, 0.95]) * [1 / 3, 3]
        as_read = float(np.median(sizes))
        otherwise = as_read / 100 if bare else as_read * 100
        return bool(low <= as_read <= high and not low <= otherwise <= high)


def _sizes(values: Floats) -> Floats:
    return np.asarray(np.abs(values[np.isfinite(values) & (values != 0)]))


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
        found = match_labels(list(counts), self.feature.categories, each=True)
        for label in sorted(x for x, at in zip(counts, found, strict=True) if at is None):
            self.new += counts[label]
            if label in self.examples or len(self.examples) < _MOST_EXAMPLES:
                self.examples[label] += counts[label]

    def fault(self) -> str | None:
        """Say how the rows so far show that the column is not the one of training, if they do."""
        feature = self.feature
        if self.missing == self.rows >= _FEW_ROWS and not feature.had_missing:
            return f"it is missing in {self.rows:,} rows running, and never was in training"
        # Where rare categories were pooled, a rare one cannot be told from a new one.
        if feature.pooled or not self.new:
            return None
        padded = {x.lstrip("0"): x for x in map(str, feature.categories) if x.isdecimal()}
        for label in map(str, self.examples):
            if label.isdecimal() and (known := padded.get(label.lstrip("0"))):
                return f"it holds {quote(label)}, which training wrote as {quote(known)}"
        # One new value may be a new branch or month. Several, and no known one, are a new code.
        if self.rows - self.missing == self.new >= _FEW_ROWS and len(self.examples) > 1:
            return f"it has no known category in {self.rows:,} rows{self._instances()}"
        return None

    def doubt(self) -> str | None:
        feature = self.feature
        new = 0 if feature.pooled and self.new + self.missing < self.rows else self.new
        usual = feature.had_missing and not self.missing == self.rows >= _FEW_ROWS
        missing = 0 if usual else self.missing
        if new + missing <= _USUAL_SHARE * self.rows:
            return None
        parts = []
        if new:
            novelty = "rare or new" if feature.pooled else "new"
            instances = "" if feature.pooled else self._instances()
            parts.append(f"is a {novelty} category in {new:,} of {self.rows:,} rows{instances}")
        if missing:
            never = "" if feature.had_missing else " (it never was in training)"
            parts.append(f"is missing in {missing:,} of {self.rows:,} rows{never}")
        return (
            f"it {' and '.join(parts)}. Their decisions may be poor. Check that the column is "
            "written as in training."
        )

    def _instances(self) -> str:
        commonest = sorted(self.examples, key=lambda label: (-self.examples[label], label))
        known = listing(self.feature.categories, 3)
        return f" (such as {listing(commonest[:3])}; training had {known})"
