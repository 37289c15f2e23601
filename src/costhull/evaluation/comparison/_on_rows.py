"""Comparing models, probabilities, scores and decisions on the same rows."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from typing import Any

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._inputs import count_rows
from costhull._types import ColumnLike, Floats, Label, TableLike
from costhull.costs import costs_for_rows, typical_costs
from costhull.data.rows import Units
from costhull.decisions import Policy, prior_weights, single_decisions_within
from costhull.evaluation._shuffling import learnt_part
from costhull.evaluation.comparison._contest import BASELINE
from costhull.evaluation.comparison._entries import Reader, is_model, known_classes
from costhull.evaluation.comparison._result import Comparison
from costhull.evaluation.comparison._simulate import Entry, Resampled, simulate
from costhull.evaluation.comparison._terms import Findings, Terms, assemble, without_unused
from costhull.metrics import Confusion, HandTill, hand_till
from costhull.roc import HULL_CLASSES, ROCHull, Truth, dear_class, gather_scores

# The hull's sampled operating points, over all the models.
_HULL_POINTS = 400


def compare_on_rows(
    models: Mapping[Label, Any],
    X: TableLike,
    rows: Truth,
    counted: bool,
    groups: ColumnLike | None,
    terms: Terms,
) -> Comparison:
    for name, values in (("X", X), ("groups", groups)):
        if values is not None and count_rows(values) != len(rows.codes):
            raise InputError(
                f"{name} has {count_rows(values):,} rows, but y has {len(rows.codes):,}."
            )
    terms = terms.with_own(models)
    present = dict(zip(rows.classes, rows.class_counts.tolist(), strict=True))
    scenarios = terms.scenarios(known_classes(models, rows.classes), present)
    costs, counts = scenarios.costs, scenarios.class_counts
    priors = None if terms.priors is None else scenarios.shares
    policy = Policy(costs, costs.classes, counts, priors)
    reader = Reader(policy, rows, X, costs_for_rows(costs, X), terms, terms.positive)
    entries = {name: reader.read(name, given) for name, given in models.items()}

    columns = [costs.classes.index(label) for label in rows.classes]
    actual = np.array(columns)[rows.codes]
    weights = np.ones(len(actual)) if rows.weights is None else rows.weights
    fitted = next(filter(is_model, models.values()), None)
    seen = None if fitted is None else learnt_part(fitted, X)
    units = Units.of(seen, actual, weights, counted, groups)
    cases, cluster = weights / units.case_weights.clip(1e-300), units.group
    sample = Resampled(actual, weights, cases, reader.cells, cluster)
    constraints = [x for entry in entries.values() for x in entry.constraints]
    allowed = single_decisions_within(constraints, costs)
    everyone = entries | {BASELINE: reader.constant(allowed | ~allowed.any())}
    same_as = _copies(entries)
    distinct = [name for name in everyone if name not in same_as]
    outcomes = simulate(sample, [everyone[name] for name in distinct], scenarios, terms.rng)
    outcomes = outcomes.take([distinct.index(same_as.get(name, name)) for name in everyone])
    for name, first in same_as.items():
        terms.notes.append(
            f"{quote(name)} is the same as {quote(first)}: they give every row the same "
            "probabilities and decision."
        )
    if constrained := [name for name, entry in entries.items() if entry.constraints]:
        terms.notes.append(
            f"{listing(constrained)} keeps constraints that the others may break, and its "
            "decisions are never remade."
        )
        if not allowed.any():
            terms.notes.append(f"The {BASELINE} breaks them, as any would, so it cannot win.")
        elif not allowed.all():
            terms.notes.append(f"The {BASELINE} is the best of those that keep them.")

    if absent := [label for label in costs.classes if label not in present]:
        terms.warn(f"No row is of the class {listing(absent)}, so its costs are left out.")

    confusions = {name: rows.confusion(x.decided, costs.decisions) for name, x in everyone.items()}
    scores = {name: x.scores[:, columns] for name, x in entries.items() if x.scores is not None}
    fixed = {name: without_unused(confusions[name]) for name in entries if name not in scores}
    least = np.broadcast_to(reader.cells.min(axis=-1), (len(actual), len(counts)))
    reweighted = weights * (1 if priors is None else prior_weights(counts, priors)[actual])
    ranks = {name: _ranking(rows, values) for name, values in scores.items()}
    if any(len(confusion.decisions) > len(columns) for confusion in fixed.values()):
        # Beside another model's further decisions, even two-class scores must be probabilities.
        for name, entry in entries.items():
            if entry.proba is not None and scores[name].min() < 0:
                scores[name] = entry.proba[:, columns]
    dear = dear_class(rows.classes, costs, typical_costs(reader.cells, actual, weights))
    found = Findings(
        confusions,
        outcomes,
        float(np.average(least[np.arange(len(actual)), actual], weights=reweighted)),
        len(actual),
        np.bincount(actual, cases, len(counts)).astype(np.float64),
        _hull(rows, scores, fixed, dear if reader.positive is None else reader.positive),
        "paired",
        ranks,
        entries,
        same_as,
    )
    return assemble(found, scenarios, terms)


def _ranking(rows: Truth, scores: Floats) -> HandTill:
    found = hand_till(rows.codes, scores, sample_weight=rows.weights)
    pairs = {(rows.classes[i], rows.classes[j]): auc for (i, j), auc in found.pairs.items()}
    return replace(found, pairs=pairs)


def _hull(
    rows: Truth, scores: dict[Label, Floats], fixed: dict[Label, Confusion], positive: Label | None
) -> ROCHull | None:
    if len(rows.classes) > HULL_CLASSES:
        return None
    n_costs = max(5, min(100, _HULL_POINTS // max(len(scores), 1)))
    return ROCHull(gather_scores(rows, scores, None, positive, n_costs, 0, fixed))


def _copies(entries: Mapping[Label, Entry]) -> dict[Label, Label]:
    """Return, for each model with the probabilities and decisions of an earlier one, its name."""
    first: dict[tuple[bytes, ...], Label] = {}
    same_as = {}
    for name, entry in entries.items():
        if entry.scores is not None:
            parts = (x for x in (entry.decided, entry.scores, entry.proba) if x is not None)
            key = tuple(sha256(x.round(12).tobytes()).digest() for x in parts)
            if first.setdefault(key, name) != name:
                same_as[name] = first[key]
    return same_as
