"""`fit --model policy`: its own options, and what it says. Import it inside a command."""

from typing import Any

from costhull._errors import InputError, Keyword, listing, quote
from costhull.cli._loading import parse_priors
from costhull.cli._options import Text, Texts
from costhull.estimators import MinimumCostClassifier
from costhull.model import require_fitted
from costhull.output import paragraph


def policy_settings(
    kind: str, scores: Texts, training_priors: Texts, scheduler: Text
) -> dict[str, Any]:
    """Return the parameters that only a policy has, having checked that it is one."""
    given = {
        "scores": _columns(scores),
        "training_priors": parse_priors(training_priors, "--training-priors"),
    }
    given = {name: value for name, value in given.items() if value is not None}
    for name in given if kind != "policy" else ():
        raise InputError(Keyword(name), " is for another model's scores. Add --model policy.")
    if kind == "policy" and scheduler is not None:
        raise InputError(
            "--model policy sets a few numbers, on rows in memory. Leave out --scheduler, and give "
            "it a sample if the table is too long."
        )
    return given


def _columns(values: Texts) -> dict[str, str] | None:
    columns: dict[str, str] = {}
    for text in values or ():
        # A class such as <=50K holds the sign more often than a column's name does.
        label, _, column = (part.strip() for part in text.rpartition("="))
        if not label or not column or label in columns:
            raise InputError(
                f"--score is {quote(text)}. Write CLASS=COLUMN, such as bad=score, once a class."
            )
        columns[label] = column
    return columns or None


def policy_text(model: MinimumCostClassifier) -> str:
    """Say what a fitted policy reads, and what it does to that."""
    columns = filter(None, require_fitted(model, "This").score_columns or ())
    text = f"The policy reads the scores in {listing(columns)}. "
    if model.calibration_ is None:
        text += "They needed no calibration."
    else:
        text += "It calibrates them, as they were off by more than chance."
    if model.tuned_weights_ is not None:
        text += " It also moves the cut-offs, which saved more than chance explains."
    return paragraph(f"{text} The figures are fair only if the scores are for unseen rows.")
