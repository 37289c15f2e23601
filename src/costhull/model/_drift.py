"""How a table departs from a model's training rows."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from traceback import walk_stack
from typing import Any, TypeVar

import numpy as np
import polars as pl

from costhull._errors import InputError, Notice, listing, quote, warn
from costhull._types import Floats, Label, TableLike
from costhull.costs import match_labels
from costhull.data.typing import same_unit
from costhull.model._fitted import Fitted
from costhull.model._screen import SCREENED_ROWS, USUAL_SHARE, screening
from costhull.model._trees import OneTree, Trees
from costhull.tree import Feature, Source

T = TypeVar("T")

_FITTERS = ("costhull.", "sklearn.model_selection._validation")
_MOST_EXAMPLES = 1000
_MOST_SIZES = 10_000


@dataclass(eq=False)
class Drift:
    """What some rows hold in the columns that a model tests, or that its costs name.

    It is judged on all batches together, so where a table is cut changes nothing.

    Attributes
    ----------
    tallies : by the column's position in the model, the values that the model cannot place.
    rescaled : the sizes of the numbers in each column that has lost or gained a % sign.
    """

    n_rows: int = 0
    tallies: dict[int, "_Tally"] = field(default_factory=dict)
    rescaled: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(
        cls, model: Fitted | None, X: TableLike, units: Mapping[str, str] | None = None
    ) -> "Drift":
        """Look at one batch. Given a file's `units`, refuse a column that is in another."""
        if model is None or (grown := model.grown) is None:
            return cls()
        source = Source(X := model.prepare(X))
        drift, tested = cls(source.n_rows), set(grown.used_features)
        priced = () if units is None else model.policy.columns
        for at, feature, where in _located(grown, source):
            if at not in tested and feature.name not in priced:
                continue
            if at in tested and feature.kind == "category":
                drift.tallies[at] = _Tally.of_categories(feature, _count(X, source, where))
                continue
            column = source.column(where)
            if at in tested:
                gaps = np.isnan(column.values) if column.labels is None else column.values < 0
                drift.tallies[at] = _Tally(feature, source.n_rows, int(gaps.sum()))
            if units is not None and feature.kind == "number" and column.labels is None:
                unit = units.get(feature.name)
                _check_unit(feature, unit)
                if (unit == "%") != (feature.unit == "%") and len(sizes := _sizes(column.values)):
                    drift.rescaled[at] = _thinned(sizes)
        return drift

    @classmethod
    def join(cls, parts: Iterable["Drift"]) -> "Drift":
        """Add up batches."""
        total = cls()
        for part in parts:
            total.n_rows += part.n_rows
            for at, tally in part.tallies.items():
                total.tallies.setdefault(at, _Tally(tally.feature)).absorb(tally)
            for at, sizes in part.rescaled.items():
                total.rescaled[at] = _thinned(np.append(total.rescaled.get(at, ()), sizes))
        return total

    def faults(self, model: Fitted | None) -> Iterator[Notice]:
        """Say how columns mean something else than in training."""
        for at, sizes in self.rescaled.items():
            assert model is not None and model.grown is not None  # noqa: PT018
            if fault := _scale_fault(model.grown, at, sizes):
                yield Notice(fault, code="drift", column=model.grown.schema.features[at].name)
        for tally in self.tallies.values():
            if fault := tally.fault():
                yield tally.notice(
                    f"{fault}. Write the column as in training, or fit again without it."
                )

    def doubts(self) -> Iterator[Notice]:
        """Say how other columns have changed."""
        for tally in self.tallies.values():
            if not tally.fault() and (doubt := tally.doubt()):
                yield tally.notice(doubt)

    def refuse(self, model: Fitted | None, name: str = "") -> None:
        """Raise the first fault of the table that is called `name`."""
        for fault in self.faults(model):
            raise InputError(fault, source=name)

    def judge(self, model: Fitted | None, name: str = "") -> None:
        """Refuse any fault, and warn of each doubt."""
        self.refuse(model, name)
        for doubt in self.doubts():
            warn(doubt, source=name)


def watched(model: Fitted, X: TableLike, answer: Callable[[TableLike], T]) -> T:
    """Return `answer(X)`, and warn of any drift. One odd batch is no reason to stop a program."""
    result, odd = screening(answer, X)
    if odd and not in_fitting():
        drift = Drift.of(model, X)
        for notice in (*drift.faults(model), *drift.doubts()):
            warn(notice, source="X")
    return result


def in_fitting() -> bool:
    """Tell whether costhull, or scikit-learn's cross-validation, has called the estimator.

    Their rows are folds of the training table, or ones that they have checked.
    """
    names = [x.f_globals.get("__name__", "") for x, _ in walk_stack(inspect.currentframe())]
    # The first three are this function, its caller and the estimator's method.
    return any(x.startswith(_FITTERS) for x in names[3:])


def _located(grown: Trees, source: Source) -> Iterator[tuple[int, Feature, int]]:
    """Yield the model's columns with their places in a table. Prediction misses any others."""
    schema = grown.schema
    places = {name: at for at, name in enumerate(source.keys or ())}
    for at, feature in enumerate(schema.features):
        if places and (schema.named or schema.numbered):
            if (where := places.get(feature.name if schema.named else str(at))) is not None:
                yield at, feature, where
        elif source.n_columns == len(schema.features):
            yield at, feature, at


def _count(X: TableLike, source: Source, index: int) -> Counter[Any]:
    """Count a column's rows by their category, which is None if they have none."""
    if isinstance(X, pl.DataFrame) and (column := X.to_series(index)).dtype == pl.String:
        # A file's text is counted in half the time that it takes to number it.
        return Counter(dict(column.alias("label").value_counts().rows()))
    labels, codes = source.column(index).coded()
    return Counter(dict(zip([None, *labels], np.bincount(codes + 1).tolist(), strict=False)))


def _check_unit(feature: Feature, unit: str | None) -> None:
    if unit and feature.unit and not same_unit(unit, feature.unit):
        raise InputError(
            f"column {quote(feature.name)} is in {quote(unit)}, but the model was trained on "
            f"{quote(feature.unit)}. Convert it, or fit again on numbers in this unit.",
            code="drift",
            column=feature.name,
        )


def _scale_fault(grown: Trees, index: int, sizes: Floats) -> str | None:
    feature = grown.schema.features[index]
    if _are_shares(grown, index, sizes, bare=feature.unit == "%"):
        return None
    if feature.unit == "%":
        return (
            f"column {quote(feature.name)} held percentages in training, but now has no % sign, "
            "so 5 could be 5% or 500%. Write the numbers with the sign, as 5%."
        )
    return (
        f"column {quote(feature.name)} holds percentages, but had no % sign in training, so 5% "
        "could stand for 5 or for 0.05. Write it as in training."
    )


def _are_shares(grown: Trees, index: int, sizes: Floats, *, bare: bool) -> bool:
    """Tell whether the numbers fit training's if the bare side is shares, and only then."""
    name = grown.schema.features[index].name
    profile = grown.profiles.get(name) if isinstance(grown, OneTree) else None
    if bare and (profile is None or len(sizes) < SCREENED_ROWS):
        return False
    cuts = (tree.threshold[tree.feature == index] for tree in grown.trees)
    typical = _sizes(np.concatenate([[], *cuts]) if profile is None else profile.typical)
    if not len(typical):
        return False
    low, high = np.quantile(typical, [0.05, 0.95]) * [1 / 3, 3]
    as_read = float(np.median(sizes))
    otherwise = as_read / 100 if bare else as_read * 100
    return bool(low <= as_read <= high and not low <= otherwise <= high)


def _thinned(sizes: Floats) -> Floats:
    return sizes[:: len(sizes) // _MOST_SIZES + 1].copy()


def _sizes(values: Floats) -> Floats:
    return np.asarray(np.abs(values[np.isfinite(values) & (values != 0)]))


@dataclass
class _Tally:
    """The values of one column that the model cannot place."""

    feature: Feature
    rows: int = 0
    missing: int = 0
    new: int = 0
    examples: Counter[Label] = field(default_factory=Counter)

    @classmethod
    def of_categories(cls, feature: Feature, sizes: Counter[Any]) -> "_Tally":
        rows, missing = sizes.total(), sizes.pop(None, 0)
        found = match_labels(list(sizes), feature.categories, each=True)
        new = Counter({x: sizes[x] for x, at in zip(sizes, found, strict=True) if at is None})
        return cls(feature, rows, missing, new.total(), +new)

    def absorb(self, other: "_Tally") -> None:
        self.rows += other.rows
        self.missing += other.missing
        self.new += other.new
        self.examples = Counter(dict((self.examples + other.examples).most_common(_MOST_EXAMPLES)))

    def notice(self, change: str) -> Notice:
        name = self.feature.name
        return Notice(
            f"the model tests column {quote(name)}, but {change}", code="drift", column=name
        )

    def fault(self) -> str | None:
        """Say how the rows so far show that the column is not the one of training, if they do."""
        feature = self.feature
        if self.missing == self.rows >= SCREENED_ROWS and not feature.had_missing:
            return f"it is missing in {self.rows:,} rows running, and never was in training"
        # Where rare categories were pooled, a rare one cannot be told from a new one.
        if feature.pooled or not self.new:
            return None
        padded = {x.lstrip("0"): x for x in map(str, feature.categories) if x.isdecimal()}
        for label in sorted(map(str, self.examples)):
            if label.isdecimal() and (known := padded.get(label.lstrip("0"))):
                return f"it holds {quote(label)}, which training wrote as {quote(known)}"
        # One new value may be a new branch or month. Several, and no known one, are a new code.
        if self.rows - self.missing == self.new >= SCREENED_ROWS and len(self.examples) > 1:
            return f"it has no known category in {self.rows:,} rows{self._instances()}"
        return None

    def doubt(self) -> str | None:
        feature = self.feature
        new = 0 if feature.pooled and self.new + self.missing < self.rows else self.new
        usual = feature.had_missing and not self.missing == self.rows >= SCREENED_ROWS
        missing = 0 if usual else self.missing
        if new + missing <= USUAL_SHARE * self.rows:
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
        commonest = sorted(self.examples, key=lambda label: (-self.examples[label], str(label)))
        known = listing(self.feature.categories, 3)
        return f" (such as {listing(commonest[:3])}; training had {known})"
