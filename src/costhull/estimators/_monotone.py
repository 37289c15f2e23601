"""Reading the `monotone` parameter."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from costhull._errors import InputError, Keyword, listing, quote
from costhull.costs import match_labels, spelling
from costhull.estimators._fitting import Fitting
from costhull.tree import Schema


def with_directions(schema: Schema, monotone: Any, fitting: Fitting) -> Schema:
    """Return the columns with the directions that `{column: class}` gives them."""
    if monotone is None or (isinstance(monotone, Mapping) and not monotone):
        return schema
    name, classes = Keyword("monotone"), fitting.recoded or fitting.target.classes.tolist()
    if not isinstance(monotone, Mapping):
        raise InputError(
            name,
            f" is {quote(monotone)}. Give each column with the class that more of it never makes "
            "less likely, as in {'debt': 'bad'}.",
        )
    if len(classes) != 2:
        raise InputError(
            name,
            f" needs two classes, but there are {len(classes):,}: {listing(classes)}. Merge "
            "classes, or leave it out. Further decisions, such as a review, are fine.",
        )
    features, names = list(schema.features), list(schema.kinds)
    for column, label in monotone.items():
        if isinstance(column, Integral) and not schema.named:
            column = f"x{column}"
        if spelling(column) not in names:
            raise InputError(
                name,
                f" names {quote(column)}, which is not a column that is learnt from. "
                f"Those are {listing(names)}.",
            )
        if (found := match_labels([label], classes)[0]) is None:
            raise InputError(
                name,
                f" gives {quote(column)} the class {quote(label)}, but the classes are "
                f"{listing(classes)}. Use one of them.",
            )
        if features[at := names.index(spelling(column))].nominal:
            raise InputError(
                name,
                f" names {quote(column)}, whose categories have no order. Make it an ordered "
                "categorical, or write its levels as numbers.",
            )
        features[at] = replace(features[at], direction=2 * found - 1)
    return replace(schema, features=tuple(features))
