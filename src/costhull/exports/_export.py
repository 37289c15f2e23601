"""Choosing the format of an export."""

from pathlib import Path

from costhull._errors import InputError, listing, quote, warn
from costhull.exports._dialects import DIALECTS
from costhull.exports._dot import to_dot
from costhull.exports._python import to_python
from costhull.exports._sql import to_sql
from costhull.exports._tables import to_csv, to_markdown
from costhull.model import Classifier, require_fitted, require_rules
from costhull.output import check_ending

_WRITERS = {"python": to_python, "dot": to_dot, "csv": to_csv, "markdown": to_markdown}
_FORMATS = ("sql", *_WRITERS)
_SUFFIXES = {".sql": "sql", ".py": "python", ".dot": "dot", ".gv": "dot", ".csv": "csv"}
_SUFFIXES |= {".md": "markdown"}


def export(model: Classifier, to: str, *, dialect: str | None = None) -> str:
    """Return a tree's rules, under its present costs, as text that needs no costhull.

    Parameters
    ----------
    model : a fitted `CostTreeClassifier`, or a search or a `BestOfClassifier` that chose one.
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
    ruleset, fitted = require_rules(model, "An export"), require_fitted(model, "An export")
    if fitted.grown is None:
        raise InputError(
            "A Pipeline's earlier steps cannot be exported. Fit a CostTreeClassifier on the table "
            "itself, which needs no preprocessing, or export pipeline[-1] and give it the "
            "transformed columns."
        )
    if fitted.on_row_costs:
        if fitted.needs_row_costs and to in ("sql", "python"):
            raise InputError(
                "This model decides only with row_costs, which an export cannot take. Write the "
                "costs as formulas of columns, or choose a cost matrix with with_costs."
            )
        warn(
            "This model was fitted with row_costs, which an export cannot take, so it follows the "
            "cost matrix. To export costs that differ by row, write them as formulas of columns."
        )
    return to_sql(ruleset, DIALECTS[dialect or "sqlite"]) if to == "sql" else _WRITERS[to](ruleset)


def check_format(to: str, dialect: str | None, path: str | None = None) -> None:
    """Refuse a format or a dialect that there is not, and a `path` named for another format."""
    if to not in _FORMATS:
        raise InputError(f"Cannot export to {quote(to)}. Choose one of {listing(_FORMATS)}.")
    if dialect is not None and to != "sql":
        raise InputError(f"A dialect is for SQL, not for {quote(to)}. Leave it out.")
    if dialect not in (None, *DIALECTS):
        raise InputError(
            f"There is no SQL dialect {quote(dialect)}. Choose one of {listing(DIALECTS)}."
        )
    check_ending(path, f"the {to} export", [end for end, name in _SUFFIXES.items() if name == to])


def format_of(path: str) -> str | None:
    """Return the format that a file's name implies, if any."""
    return _SUFFIXES.get(Path(path).suffix.lower())
