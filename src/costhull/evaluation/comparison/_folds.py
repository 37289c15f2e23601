"""Cross-validating the contestants that are not fitted, all on the same folds."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import clone
from sklearn.model_selection import check_cv

from costhull._errors import InputError, Notice, about, quote, unwarned
from costhull._inputs import encode_labels, take_rows
from costhull._types import Floats, Ints, Label
from costhull.costs import CostMatrix
from costhull.data.rows import Batch, TimeFolds
from costhull.decisions import decider
from costhull.estimators import CostClassifier, relabel, with_counts
from costhull.evaluation._evaluate import evaluate
from costhull.evaluation._intervals import REFIT_ROWS, period_margin
from costhull.evaluation._models import fitted_clone
from costhull.evaluation._summary import Summary
from costhull.evaluation.comparison._contest import CLEAR
from costhull.evaluation.comparison._simulate import Draws
from costhull.evaluation.comparison._terms import Terms
from costhull.model import Classifier
from costhull.roc import Truth


def is_model(given: Any) -> bool:
    return hasattr(type(given), "predict") or hasattr(type(given), "fit")


def is_unfitted(given: Any) -> bool:
    return is_model(given) and not hasattr(given, "classes_")


@dataclass(frozen=True, eq=False)
class Folded:
    """The tested rows of every fold, end to end.

    Attributes
    ----------
    summaries : what `evaluate` found for each model that was cross-validated.
    rows, fold : each tested row's position in the table, and its fold.
    weights, cases : its weight there, and the independent cases that it stands for.
    learnt : for each fold, `{class: weight}` of the rows that its models learnt from.
    """

    summaries: dict[Label, Summary]
    rows: Ints
    fold: Ints
    weights: Floats
    cases: Floats
    learnt: list[dict[Label, float]]

    @classmethod
    def of(cls, summaries: dict[Label, Summary], table: Truth) -> Self:
        """Line up some summaries of the same table."""
        first, *others = summaries.values()
        rows = [x.rows for x in first.folds]
        for other in others:
            if len(other.folds) != len(rows) or not all(
                map(np.array_equal, rows, (x.rows for x in other.folds))
            ):
                raise InputError(
                    "These models read X so differently that they got different folds. Give cv "
                    "a splitter."
                )
        c = len(table.classes)
        tested = np.array([np.bincount(table.codes[x.rows], x.weights, c) for x in first.folds])
        unseen = tested[::-1].cumsum(axis=0)[::-1] if first.method == "time" else tested
        return cls(
            summaries,
            np.concatenate(rows),
            np.repeat(np.arange(len(rows)), [*map(len, rows)]),
            np.concatenate([x.weights for x in first.folds]),
            np.concatenate([x.sizes for x in first.folds]),
            [
                dict(zip(table.classes, x, strict=True))
                for x in (table.class_counts - unseen).clip(0)
            ],
        )

    @property
    def timed(self) -> bool:
        """Whether the folds are periods."""
        return next(iter(self.summaries.values())).method == "time"

    def take(self, given: Any) -> Any:
        """Return a column, a table or a fitted contestant for the tested rows."""
        if isinstance(given, Mapping):
            return {key: self.take(column) for key, column in given.items()}
        return given if is_model(given) else take_rows(given, self.rows)

    def widened(self, draws: Draws, paid: Floats, weights: Floats) -> Draws:
        """Allow for what resampling the rows leaves out, given their costs (entries, rows).

        That is the noise of learning, as in `evaluate`. By time it is also how much each gap to
        the cheapest differs between periods.
        """
        first = int(draws.today.argmin())
        factors = np.full(len(paid), REFIT_ROWS)
        mass = np.bincount(self.fold, weights) / weights.sum()
        if self.timed:
            gaps = (paid - paid[first]) * weights / weights.sum()
            between = np.array(
                [period_margin(mass, np.bincount(self.fold, x), CLEAR) for x in gaps]
            )
            drawn = draws.today_resampled - draws.today_resampled[:, [first]]
            within = drawn.std(axis=0) * ndtri(CLEAR)
            factors = np.maximum(factors, between / np.where(within > 0, within, np.inf))

        def stretched(fixed: Floats, resampled: Floats) -> Floats:
            noise = resampled - fixed
            shared = noise[:, [first]]
            return np.asarray(fixed + factors[first] * shared + factors * (noise - shared))

        frozen, remade = (np.array([x[0], stretched(*x)]) for x in (draws.frozen, draws.remade))
        return Draws(draws.today, stretched(draws.today, draws.today_resampled), frozen, remade)


def cross_validate(
    models: Mapping[Label, Classifier],
    rows: Batch,
    table: Truth,
    terms: Terms,
    first: Terms | None,
    *,
    cv: Any,
    counts: bool,
    n_jobs: int | None,
    seed: int,
) -> Folded:
    """Evaluate each model as it would be fitted today, or under `first` and then relabelled."""
    if isinstance(cv, str):
        raise InputError(f"cv is {quote(cv)}. Give a number of folds, or a splitter.")
    costs, settings = _settings(terms, table)
    folds = cv
    if not isinstance(cv, Integral | TimeFolds):
        # A splitter may shuffle anew each time that it is asked.
        codes = encode_labels(rows.y)[1]
        folds = list(check_cv(cv, codes, classifier=True).split(rows.X, codes, rows.groups))
    summaries = {}
    for name, given in models.items():
        with about(quote(name)):
            if not hasattr(given, "get_params") or not hasattr(given, "predict"):
                raise InputError(
                    "It is not a scikit-learn classifier, so it cannot be fitted here."
                )
            model = with_counts(clone(given), counts)
            if isinstance(inner := decider(model), CostClassifier):
                inner.set_params(**settings if first is None else _settings(first, table)[1])
            final = fitted_clone(model, rows, cv)
            final = final if first is None else relabel(final, **settings)
            # Another library's model decides among the classes, which the costs may not offer.
            priced = set(table.classes) <= set(costs.decisions)
            with unwarned():
                summaries[name] = evaluate(
                    final,
                    rows.X,
                    rows.y,
                    cv=folds,
                    costs=costs if priced else None,
                    sample_weight=rows.sample_weight,
                    counts=counts,
                    groups=rows.groups,
                    n_jobs=n_jobs,
                    random_state=seed,
                )
    _pass_on_warnings(summaries, terms)
    return Folded.of(summaries, table)


def _settings(terms: Terms, table: Truth) -> tuple[CostMatrix, dict[str, Any]]:
    """Return the costs, and the parameters that the terms set, with each range at its middle."""
    with unwarned():
        quiet = replace(terms, notes=[], warnings=[], rng=deepcopy(terms.rng))
        present = dict(zip(table.classes, table.class_counts.tolist(), strict=True))
        today = quiet.scenarios(list(table.classes), present)
    settings: dict[str, Any] = {} if terms.costs is None else {"costs": today.costs}
    if terms.priors is not None and today.shares is not None:
        shares = zip(today.costs.classes, today.shares.tolist(), strict=True)
        settings["priors"] = {label: share for label, share in shares if label in present}
    return today.costs, settings


def _pass_on_warnings(summaries: Mapping[Label, Summary], terms: Terms) -> None:
    """Say once what holds for every model, and else name the model."""
    for name, summary in summaries.items():
        for message in summary.warnings:
            if not all(message in other.warnings for other in summaries.values()):
                terms.warn(Notice(message, source=quote(name)))
            elif message not in terms.warnings:
                terms.warn(message)
