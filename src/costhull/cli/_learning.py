"""The options that shape a model."""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from costhull._errors import InputError, Keyword, listing, quote
from costhull.cli._flags import flag
from costhull.cli._options import PAPERS, THE_MODEL, Text, Texts, named_values, option

if TYPE_CHECKING:
    from costhull.costs import CostMatrix
    from costhull.jobs import Labelled, TableFile

_model, _papers = partial(option, heading=THE_MODEL), partial(option, heading=PAPERS)
_KINDS = ("tree", "forest", "blend")


@dataclass(frozen=True)
class Learning:
    """Which model to fit. An option that is left out keeps the model's own default."""

    model: Literal["tree", "forest", "blend", "policy"] = _model(
        "NAME",
        "tree gives rules. blend is usually the cheapest, and forest is quicker; neither has "
        "rules. policy decides by your own model's scores in the table.",
        default="tree",
    )
    constraint: Texts = _model(
        "TEXT",
        "A limit such as 'recall(bad) >= 95%', 'precision(bad) >= 80%', 'share(review) <= 10%', "
        "'rate(good -> bad) <= 2%' or 'total(amount -> good) <= 2,000,000 per 1,000'. Repeatable.",
    )
    confidence: Text = _model(
        "SHARE", "How sure it must be that each constraint truly holds; by default 90%."
    )
    monotone: Texts = _model(
        "COLUMN=CLASS",
        "More of this column never makes this class less likely, as in debt=bad. Repeatable.",
    )
    max_rules: int | None = _model("N", "Keep at most this many rules.", min=1)
    min_saving: Text = _model(
        "SHARE", "Keep a rule only if it saves this share of the cost, such as 0.003 or 0.3%."
    )
    effort: Literal["normal", "high"] | None = _model(
        "LEVEL",
        "high, the default, searches for a page of rules; normal quickly grows a large tree "
        "without the costs.",
    )
    max_depth: int | None = _model("N", "The most conditions on one path.", min=1)
    min_samples_leaf: int | None = _model("N", "The fewest rows in a rule.", min=1)
    criterion: Text = _papers("NAME", "How splits are judged; by default entropy.")
    smoothing: Text = _papers("HOW", "auto, laplace, none, or a number of rows.")
    split_penalty: float | None = _papers(
        "X", "How much a column's many values count against it.", min=0
    )
    n_estimators: int | None = _model("N", "The number of trees in a forest.", min=1)

    def estimator(self, **common: Any) -> Any:
        """Return the unfitted model, with those of the `common` parameters that it has."""
        import costhull
        from costhull.decisions import read_share

        model = {
            "tree": costhull.CostTreeClassifier,
            "forest": costhull.CostForestClassifier,
            "blend": costhull.CostBlendClassifier,
            "policy": lambda: costhull.MinimumCostClassifier(None),
        }[self.model]()
        known = model.get_params()
        given = {name: value for name, value in vars(self).items() if value is not None}
        del given["model"]
        if "constraint" in given:
            given["constraints"] = given.pop("constraint")
        if self.monotone:
            given["monotone"] = named_values(
                self.monotone, "--monotone", "COLUMN=CLASS, such as debt=bad"
            )
        for name in given.keys() & {"min_saving", "confidence"}:
            given[name] = read_share(given[name], flag(Keyword(name)))
        if self.smoothing is not None and self.smoothing.replace(".", "", 1).isdecimal():
            given["smoothing"] = float(self.smoothing)
        for name in given.keys() - known.keys():
            raise InputError(
                Keyword(name), f" does not apply to --model {self.model}. Leave it out."
            )
        return model.set_params(**given, **{k: v for k, v in common.items() if k in known})


@dataclass(frozen=True)
class Contenders(Learning):
    """Several models to fit. Each takes those of the other options that apply to it."""

    model: Texts = _model(  # type: ignore[assignment]
        "NAME",
        "Cross-validate a tree, forest or blend on the one table. Repeatable. Options for one "
        "model follow its name: tree:max-rules=4.",
    )

    def estimators(self, **common: Any) -> dict[str, Any]:
        """Return the unfitted models, by their names as they were typed."""
        given = {k: v for k, v in vars(self).items() if v is not None and k != "model"}
        models, unused = {}, set(given)
        for name in self.model or ():
            if name in models:
                raise InputError(f"--model {quote(name)} is given twice. Keep one.")
            plain = _named(name)
            known = {*plain.estimator().get_params(), "constraint"}
            shared = {k: v for k, v in given.items() if k in known and vars(plain)[k] is None}
            models[name] = replace(plain, **shared).estimator(**common)
            unused -= known
        for name in sorted(unused):
            which = (
                "applies to none of these models" if models else "is for models that --model names"
            )
            raise InputError(Keyword(name), f" {which}. Leave it out.")
        return models


def _named(name: str) -> Learning:
    """Read a model's name, with any options of its own: `tree:max-rules=4,min-leaf=20`."""
    kind, _, options = name.partition(":")
    if kind not in _KINDS:
        raise InputError(f"--model is {quote(name)}. Use {listing(_KINDS)}.")
    by_flag = {flag(Keyword(x.name))[2:]: x for x in fields(Learning) if x.name != "model"}
    own: dict[str, Any] = {"model": kind}
    for setting in filter(None, options.split(",")):
        key, _, value = setting.strip().partition("=")
        if key not in by_flag or not value:
            raise InputError(
                f"--model {quote(name)} has {quote(setting)}. Write OPTION=VALUE, where the option "
                f"is one of {listing(by_flag, 20)}."
            )
        field = by_flag[key]
        number = next((x for x in (int, float) if field.type == x | None), str)
        try:
            own[field.name] = (
                [*own.get(field.name, ()), value] if field.type == Texts else number(value)
            )
        except ValueError:
            wanted = "a whole number" if number is int else "a number"
            raise InputError(f"In --model {quote(name)}, {key} must be {wanted}.") from None
    return Learning(**own)


def table_settings(rows: "Labelled", file: "TableFile", costs: "CostMatrix") -> dict[str, Any]:
    """Return the parameters that a model takes from a table, which must have the costs' columns."""
    present = [name for name in costs.columns if name in rows.table.frame]
    if left_out := [name for name in present if name not in rows.columns]:
        raise InputError(
            f"The costs depend on {listing(left_out)}, which another option leaves out. Let "
            "the model have that column, or copy it under another name."
        )
    declared = [x for x, kind in file.types.items() if kind == "category" and x in rows.columns]
    return {"categorical_features": declared or None, "counts": rows.roles.count is not None}
