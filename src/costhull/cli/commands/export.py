"""`costhull export`: a model's rules or policy in a form that needs no costhull."""

import costhull
from costhull._errors import InputError
from costhull.cli._console import note, say
from costhull.cli._options import PRIORS, Costs, Text, Texts, argument, option
from costhull.exports import FORMAT_NAMES


def export(
    *,
    model: str = argument("MODEL", "A model file from `fit --out`."),
    costs: Costs,
    to: Text = option("FORMAT", f"{FORMAT_NAMES}, unless --out's ending says."),
    dialect: Text = option("NAME", "For SQL: sqlite (the default), postgresql or duckdb."),
    out: Text = option("FILE", "Write here, not to standard output."),
    priors: Texts = PRIORS,
) -> None:
    """Write a tree's rules, or a policy, as SQL, Python and more.

    SQL is one expression, and Python one function without dependencies. Both decide as predict
    does, or stop at a cell that is in doubt. Other costs need no new fit.
    """
    from costhull.cli._loading import costs_on, parse_priors
    from costhull.exports import check_format, format_of
    from costhull.output import atomic_write, refuse_overwrite

    if to is None and (to := format_of(out or "")) is None:
        raise InputError(f"Say what to write: --to {FORMAT_NAMES}.")
    check_format(to, dialect, out)
    refuse_overwrite([out], [model, costs.costs])
    fitted = costhull.load(model)
    given = {"costs": costs_on(costs, fitted), "priors": parse_priors(priors)}
    if changes := {name: value for name, value in given.items() if value is not None}:
        fitted = fitted.with_costs(**changes)
    text = costhull.export(fitted, to, dialect=dialect)
    if out is None or out == "-":
        say(text.removesuffix("\n"), exact=True)
        return
    with atomic_write(out) as file:
        file.write(text.encode())
    note(f"Wrote {out}.")
