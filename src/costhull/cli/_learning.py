"""The options that shape a model."""

from dataclasses import dataclass
from typing import Any, Literal

from costhull._errors import InputError, Keyword
from costhull.cli._options import Text, Texts, member

_MODEL = "The model"


@dataclass(frozen=True)
class Learning:
    """Which model to fit. An option that is left out keeps the model's own default."""

    model: Literal["tree", "forest", "blend"] = member(
        _MODEL, "NAME", "tree; or without rules, forest or blend, which is the cheapest.", "tree"
    )
    constraint: Texts = member(
        _MODEL,
        "TEXT",
        "Such as 'recall(bad) >= 95%', 'share(review) <= 10%' or 'rate(good -> bad) <= 2%'. "
        "Repeatable.",
    )
    confidence: Text = member(
        _MODEL, "SHARE", "How sure it must be that each constraint truly holds; by default 90%."
    )
    max_rules: int | None = member(_MODEL, "N", "Keep at most this many rules.", min=1)
    min_saving: Text = member(
        _MODEL,
        "SHARE",
        "Keep a rule only if it saves this share of the cost, such as 0.003 or 0.3%.",
    )
    effort: Literal["normal", "high"] | None = member(
        _MODEL, "LEVEL", "normal, or high: slower, for a cheaper tree."
    )
    max_depth: int | None = member(_MODEL, "N", "The most conditions on one path.", min=1)
    min_samples_leaf: int | None = member(_MODEL, "N", "The fewest rows in a leaf.", min=1)
    criterion: Text = member(_MODEL, "NAME", "How splits are judged; by default entropy.")
    smoothing: Text = member(_MODEL, "HOW", "auto, laplace, none, or a number of rows.")
    split_penalty: float | None = member(
        _MODEL, "X", "How much a column's many values count against it.", min=0
    )
    n_estimators: int | None = member(_MODEL, "N", "The number of trees in a forest.", min=1)

    def estimator(self, **common: Any) -> Any:
        """Return the unfitted model, with those of the `common` parameters that it has."""
        import costhull
        from costhull.decisions import read_share

        model = {
            "tree": costhull.CostTreeClassifier,
            "forest": costhull.CostForestClassifier,
            "blend": costhull.CostBlendClassifier,
        }[self.model]()
        known = model.get_params()
        given = {name: value for name, value in vars(self).items() if value is not None}
        del given["model"]
        if "constraint" in given:
            given["constraints"] = given.pop("constraint")
        if self.min_saving is not None:
            given["min_saving"] = read_share(self.min_saving, "--min-saving")
        if self.confidence is not None:
            given["confidence"] = read_share(self.confidence, "--confidence")
        if self.smoothing is not None and self.smoothing.replace(".", "", 1).isdecimal():
            given["smoothing"] = float(self.smoothing)
        for name in given.keys() - known.keys():
            raise InputError(
                Keyword(name), f" does not apply to --model {self.model}. Leave it out."
            )
        return model.set_params(**given, **{k: v for k, v in common.items() if k in known})
