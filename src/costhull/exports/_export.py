"""Checking that a model can be exported, and handing its rules or policy to a writer."""

from dataclasses import replace
from typing import cast

from costhull import exports
from costhull._errors import InputError, advice, listing, quote, warn
from costhull.decisions import decider
from costhull.estimators import MinimumCostClassifier
from costhull.exports._dialects import DIALECTS
from costhull.exports._formats import EXPORTS
from costhull.model import (
    Classifier,
    Wrapped,
    cadence_of,
    in_text,
    require_fitted,
    require_rules,
    room_words,
    unkept_capacity,
)
from costhull.output import check_ending


def export(model: Classifier, to: str, *, dialect: str | None = None) -> str:
    """Return a tree's rules, or a policy over another model's scores, as text that stands alone.

    Parameters
    ----------
    model : a fitted `CostTreeClassifier`, or a search or a `BestOfClassifier` that chose one. For
        SQL and Python, also a `MinimumCostClassifier` around another library's model or its
        probabilities: the text then reads that model's scores, and holds nothing of the model.
    to : "sql" for one expression, "python" for the source of a function `decide(row)`,
        "dot" for Graphviz, or "csv" or "markdown" for a table of the rules.
    dialect : for SQL, "sqlite" (the default), "postgresql" or "duckdb".

    Examples
    --------
    >>> import costhull
    >>> X, y = [[1], [2], [3], [4]] * 5, ["good", "good", "good", "bad"] * 5
    >>> code = {}
    >>> exec(costhull.export(costhull.CostTreeClassifier().fit(X, y), "python"), code)
    >>> code["decide"]({"x0": 4})
    'bad'
    """
    check_format(to, dialect)
    fitted, form = require_fitted(model, "An export"), EXPORTS[to]
    source: object
    if isinstance(decider(model), MinimumCostClassifier) and fitted.inner is None:
        if form.for_scores is None:
            raise InputError(
                f"This model is a policy over another model's scores, and has no rules to write "
                f"as {to}. Export it as sql or python."
            )
        source, write = (
            exports.ScorePolicy.of(
                cast(Wrapped, fitted.forecaster), fitted.policy, fitted.notation
            ),
            form.for_scores(),
        )
    else:
        rules = require_rules(model, "An export")
        source, write = replace(rules, notation=fitted.notation), form.writer()
    if fitted.rules and fitted.grown is None:
        raise InputError(
            "A Pipeline's earlier steps cannot be exported. Fit a CostTreeClassifier on the table "
            "itself, which needs no preprocessing, or export pipeline[-1] and give it the "
            "transformed columns."
        )
    if fitted.on_row_costs:
        if fitted.needs_row_costs and form.for_scores:
            raise InputError(
                "This model decides only with row_costs, which an export cannot take. Write the "
                "costs as formulas of columns, or choose a cost matrix with with_costs."
            )
        warn(
            "This model was fitted with row_costs, which an export cannot take, so it follows the "
            "cost matrix. To export costs that differ by row, write them as formulas of columns."
        )
    if caps := unkept_capacity(fitted):
        warn(
            "The capacity is not in the export, which sees one row at a time. The model was "
            f"measured with {room_words(caps, cadence_of(fitted))}, so its figures do not hold "
            "for the export. ",
            advice("To keep it, decide whole batches with {capacity=}. ", capacity=in_text(caps)),
            "An export does keep a constraint on a decision's share, so you could fit with that.",
        )
    return write(source) if dialect is None else write(source, DIALECTS[dialect])


def check_format(to: str, dialect: str | None, path: str | None = None) -> None:
    """Refuse a format or a dialect that there is not, and a `path` named for another format."""
    if to not in EXPORTS:
        raise InputError(f"Cannot export to {quote(to)}. Choose one of {listing(EXPORTS)}.")
    if dialect is not None and to != "sql":
        raise InputError(f"A dialect is for SQL, not for {quote(to)}. Leave it out.")
    if dialect not in (None, *DIALECTS):
        raise InputError(
            f"There is no SQL dialect {quote(dialect)}. Choose one of {listing(DIALECTS)}."
        )
    check_ending(path, f"the {to} export", EXPORTS[to].endings)
