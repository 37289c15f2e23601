"""The options that shape a model."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from costhull._errors import InputError, Keyword
from costhull.cli._options import Text, Texts, option

_MODEL = "The model"


@dataclass(frozen=True)
class Learning:
    """Which model to fit. An option that is left out keeps the model's own default."""

    model: Annotated[
        Literal["tree", "forest"],
        option("--model", "NAME", "tree, or forest: cheaper, but without rules.", _MODEL),
    ] = "tree"
    constraint: Annotated[
        Texts,
        option(
            "--constraint",
            "TEXT",
            "Such as 'recall(bad) >= 95%', 'share(review) <= 10%' or 'rate(good -> bad) <= 2%'. "
            "Repeatable.",
            _MODEL,
        ),
    ] = None
    confidence: Annotated[
        Text,
        option(
            "--confidence",
            "SHARE",
            "How sure it must be that each constraint truly holds; by default 90%.",
            _MODEL,
        ),
    ] = None
    max_rules: Annotated[
        int | None, option("--max-rules", "N", "Keep at most this many rules.", _MODEL, min=1)
    ] = None
    min_saving: Annotated[
        Text,
        option(
            "--min-saving",
            "SHARE",
            "Keep a rule only if it saves this share of the cost, such as 0.003 or 0.3%.",
            _MODEL,
        ),
    ] = None
    effort: Annotated[
        Literal["normal", "high"] | None,
        option("--effort", "LEVEL", "normal, or high: slower, for a cheaper tree.", _MODEL),
    ] = None
    max_depth: Annotated[
        int | None, option("--max-depth", "N", "The most conditions on one path.", _MODEL, min=1)
    ] = None
    min_samples_leaf: Annotated[
        int | None, option("--min-leaf", "N", "The fewest rows in a leaf.", _MODEL, min=1)
    ] = None
    criterion: Annotated[
        Text, option("--criterion", "NAME", "How splits are judged; by default entropy.", _MODEL)
    ] = None
    smoothing: Annotated[
        Text, option("--smoothing", "HOW", "auto, laplace, none, or a number of rows.", _MODEL)
    ] = None
    split_penalty: Annotated[
        float | None,
        option(
            "--split-penalty",
            "X",
            "How much a column's many values count against it.",
            _MODEL,
            min=0,
        ),
    ] = None
    n_estimators: Annotated[
        int | None, option("--trees", "N", "The number of trees in a forest.", _MODEL, min=1)
    ] = None

    def estimator(self, **common: Any) -> Any:
        """Return the unfitted model, with those of the `common` parameters that it has."""
        import costhull
        from costhull.decisions import read_share

        model = (
            costhull.CostForestClassifier()
            if self.model == "forest"
            else costhull.CostTreeClassifier()
        )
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
