"""What a path down a tree requires of one column, in exact terms and in words."""

import datetime
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from costhull.tree._schema import OTHER, Feature
from costhull.tree._structure import Tree

_EPOCH = datetime.datetime(1970, 1, 1)


def plain(label: Any) -> str:
    """Show a name or a label bare if that cannot be misread, or else quoted."""
    text = str(label)
    simple = text.replace("_", "a").replace("-", "a").replace(".", "a").isalnum()
    return text if not isinstance(label, str) or (simple and text != "missing") else repr(text)


@dataclass(frozen=True)
class Condition:
    """The values of one column that a rule lets through.

    Attributes
    ----------
    low, high : a number passes if low < number <= high. For a date the numbers are days since
        1970, for a datetime seconds (UTC), and for a boolean 0 and 1.
    categories : the known categories that pass.
    other : whether any other category passes: a new one, or one too rare to be kept.
    missing : whether a missing value passes.
    """

    feature: Feature
    low: float = -math.inf
    high: float = math.inf
    categories: tuple[Any, ...] = ()
    other: bool = True
    missing: bool = True

    @classmethod
    def anything(cls, feature: Feature) -> Self:
        """Return the condition that every value meets."""
        return cls(feature, categories=feature.categories)

    @property
    def column(self) -> str:
        """The column's name."""
        return self.feature.name

    @property
    def excluded(self) -> tuple[Any, ...]:
        """The known categories that do not pass."""
        passing = set(self.categories)
        return tuple(label for label in self.feature.categories if label not in passing)

    @property
    def flags(self) -> list[bool]:
        """Which of false and true pass."""
        return [flag for flag in (False, True) if self.low < flag <= self.high]

    @property
    def bounds(self) -> list[tuple[str, float]]:
        """The finite bounds, each after its sign."""
        return [(sign, x) for sign, x in ((">", self.low), ("<=", self.high)) if math.isfinite(x)]

    def narrowed(self, tree: Tree, node: int, left: bool) -> Self:
        """Add the requirement of one side of a split."""
        missing = self.missing and bool(tree.missing_left[node]) == left
        if self.feature.kind != "category":
            cut = float(tree.threshold[node])
            if left:
                return replace(self, high=min(self.high, cut), missing=missing)
            return replace(self, low=max(self.low, cut), missing=missing)
        passes = tree.left_codes(node) == left
        allowed = {
            self.feature.categories[code]
            for code in np.flatnonzero(passes[: len(self.feature.categories)])
        }
        kept = tuple(label for label in self.categories if label in allowed)
        return replace(
            self, categories=kept, other=self.other and bool(passes[OTHER]), missing=missing
        )

    def __str__(self) -> str:
        """Say it in words. What training never showed, the words leave to the rules' footnote."""
        name, test = plain(self.column), self._test()
        missing = self.missing and self.feature.had_missing
        if test is None:
            return f"{name} is missing"
        if not test:
            return f"{name} is any" if self.missing else f"{name} is not missing"
        return f"({test} or missing)" if missing else test

    def _test(self) -> str | None:
        """Describe the present values that pass: "" if all do, None if none does."""
        name, kind = plain(self.column), self.feature.kind
        if kind == "category":
            return self._category_test(name)
        if self.low >= self.high:
            return None
        if (self.low, self.high) == (-math.inf, math.inf):
            return ""
        if kind == "boolean":
            return f"{name} is {'true' if self.high == math.inf else 'false'}"
        if self.low == -math.inf:
            return f"{name} <= {self.spell(self.high)}"
        if self.high == math.inf:
            return f"{name} > {self.spell(self.low)}"
        return f"{self.spell(self.low)} < {name} <= {self.spell(self.high)}"

    def _category_test(self, name: str) -> str | None:
        excluded = self.excluded
        if not self.categories and not self.other:
            return None
        if not self.categories and not self.feature.pooled:
            return (
                None if self.missing and self.feature.had_missing else f"{name} is a new category"
            )
        if not excluded and (self.other or not self.feature.pooled):
            return ""
        negated = self.other if self.feature.pooled else len(excluded) < len(self.categories) - 1
        labels = [plain(label) for label in (excluded if negated else self.categories)]
        if len(labels) == 1:
            return f"{name} is {'not ' * negated}{labels[0]}"
        return f"{name} {'not ' * negated}in {{{', '.join(labels)}}}"

    def spell(self, bound: float) -> str:
        """Write a bound as a user would, without changing which values pass it."""
        try:
            if self.feature.kind == "date":
                return (_EPOCH + datetime.timedelta(days=math.floor(bound))).date().isoformat()
            if self.feature.kind == "datetime":
                return (_EPOCH + datetime.timedelta(seconds=bound)).isoformat(" ")
        except OverflowError:
            pass
        return repr(bound).removesuffix(".0")

    def to_dict(self) -> dict[str, Any]:
        """Return the exact condition in JSON's types; a bound that is absent is None."""
        result: dict[str, Any] = {"column": self.column, "kind": self.feature.kind}
        if self.feature.kind == "category":
            result |= {"categories": list(self.categories), "other_categories": self.other}
        else:
            for key, bound in (("above", self.low), ("at_most", self.high)):
                dated = self.feature.kind in ("date", "datetime")
                result[key] = None if math.isinf(bound) else self.spell(bound) if dated else bound
            result["only_missing"] = self.low >= self.high
        return result | {"missing": self.missing, "text": str(self)}
