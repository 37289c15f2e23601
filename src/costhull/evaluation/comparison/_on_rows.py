"""Comparing models, probabilities, scores and decisions on the same rows."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from typing import Any

import numpy as np

from costhull._errors import InputError, about, listing, quote
from costhull._inputs import count_rows, encode_labels, label_array, take_rows
from costhull._types import ColumnLike, Floats, Label, TableLike
from costhull.costs import costs_for_rows, options_of, typical_costs
from costhull.data.rows import Units
from costhull.decisions import Constraint, Policy, prior_weights
from costhull.evaluation._shuffling import learnt_part
from costhull.evaluation.comparison._capped import Capacity, pieces, within
from costhull.evaluation.comparison._constraints import check_constraints
from costhull.evaluation.comparison._contest import BASELINE, RANDOM
from costhull.evaluation.comparison._entries import Reader, known_classes
from costhull.evaluation.comparison._folds import Folded, is_model
from costhull.evaluation.comparison._result import Answers, Comparison
from costhull.evaluation.comparison._simulate import Entry, Resampled, simulate
from costhull.evaluation.comparison._terms import Findings, Terms, rank_contestants, without_unused
from costhull.metrics import Confusion, HandTill, hand_till
from costhull.roc import HULL_CLASSES, ROCHull, Truth, dear_class, gather_scores, read_truth

# The hull's sampled operating points, over all the models.
_HULL_POINTS = 400


def compare_on_rows(
    models: Mapping[Label, Any],
    X: TableLike,
    rows: Truth,
    counted: bool,
    groups: ColumnLike | None,
    terms: Terms,
    folded: Folded | None,
    capacity: Capacity,
) -> Comparison:
    for name, values in (("X", X), ("groups", groups)):
        if values is not None and count_rows(values) != len(rows.codes):
            raise InputError(
                f"{name} has {count_rows(values):,} rows, but y has {len(rows.codes):,}."
            )
    classes = known_classes(models, rows.classes)
    if folded is not None:
        for name, given in models.items():
            _check_rows(name, given, len(rows.codes))
        models = {name: folded.take(given) for name, given in models.items()}
        X, groups = folded.take(X), None if folded.timed else folded.take(groups)
        tested = label_array(rows.classes)[rows.codes[folded.rows]]
        with about("In the rows that the folds test"):
            rows = read_truth(tested, folded.weights)
    present = dict(zip(rows.classes, rows.class_counts.tolist(), strict=True))
    scenarios = terms.scenarios(classes, present)
    costs, counts = scenarios.costs, scenarios.class_counts
    priors = None if terms.priors is None else scenarios.shares
    policy = Policy(costs, costs.classes, counts, priors)
    reader = Reader(
        policy, rows, X, costs_for_rows(costs, X), terms, terms.positive, folded, scenarios.vary
    )
    entries = {name: reader.read(name, given) for name, given in models.items()}

    columns = [costs.classes.index(label) for label in rows.classes]
    actual = np.array(columns)[rows.codes]
    weights = np.ones(len(actual)) if rows.weights is None else rows.weights
    if folded is None:
        fitted = next(filter(is_model, models.values()), None)
        seen = None if fitted is None else learnt_part(fitted, X)
        units = Units.of(seen, actual, weights, counted, groups)
        cases, cluster = weights / units.case_weights.clip(1e-300), units.group
    else:
        cases, cluster = folded.cases, None if groups is None else encode_labels(groups)[1]
    sample = Resampled(actual, weights, cases, reader.cells, cluster)
    n_rows, period, limits = len(actual), capacity.period, list[Constraint]()
    if capacity.caps is not None:
        capped = within(capacity, entries, reader, sample)
        entries, limits, period = capped.entries, capped.limits, period[capped.rows]
        sample, X = sample.pieces(capped.rows, capped.part), take_rows(X, capped.rows)
        actual, weights, cases = sample.actual, sample.weights, cases[capped.rows] * capped.part
        rows = Truth(rows.classes, rows.codes[capped.rows], weights)
        reader = replace(reader, rows=rows, X=X, cells=sample.cells)
        folded = folded and replace(folded, fold=folded.fold[capped.rows])
    checks, allowed, lottery = check_constraints(models, entries, reader, sample, period, limits)
    everyone = entries | {BASELINE: reader.constant(allowed | ~allowed.any())}
    confusions = {name: rows.confusion(x.decided, costs.decisions) for name, x in everyone.items()}
    same_as, drawn = _copies(entries), sample
    if lottery is not None:
        # A row counts once for each decision that the lot may give it, as that part of a row.
        at, part, (by_lot,) = pieces([lottery.chances[period]])
        everyone = {name: x.take(at) for name, x in everyone.items()}
        everyone[RANDOM], drawn = Entry(by_lot, constant=True), sample.pieces(at, part)
        folded = folded and replace(folded, fold=folded.fold[at])
        split = Truth(rows.classes, rows.codes[at], drawn.weights)
        confusions[RANDOM] = split.confusion(by_lot, costs.decisions)
        terms.notes.append(
            f"{quote(RANDOM)} gives by lot as many places as the model that used most."
        )
    distinct = [name for name in everyone if name not in same_as]
    outcomes = simulate(drawn, [everyone[name] for name in distinct], scenarios, terms.rng)
    outcomes = outcomes.take([distinct.index(same_as.get(name, name)) for name in everyone])
    by_class = np.ones(len(counts)) if priors is None else prior_weights(counts, priors)
    reweighted = weights * by_class[actual]
    if folded is not None:
        options = options_of(drawn.cells, drawn.actual)
        paid = [options[np.arange(len(options)), x.decided] for x in everyone.values()]
        outcomes = folded.widened(outcomes, np.array(paid), drawn.weights * by_class[drawn.actual])
    for name, first in same_as.items():
        terms.notes.append(
            f"{quote(name)} is the same as {quote(first)}: they give every row the same "
            "probabilities and decision."
        )
    if constrained := [name for name, entry in entries.items() if entry.constraints]:
        if len({x.constraints for x in entries.values()}) > 1:
            terms.notes.append(
                f"{listing(constrained)} keeps constraints that the others may break."
            )
        if scenarios.vary:
            terms.notes.append("Decisions that keep constraints are never remade in the draws.")
        if not allowed.any():
            terms.notes.append(
                f"The {BASELINE} breaks the constraints, as any would, so it cannot win."
            )
        elif not allowed.all():
            terms.notes.append(f"The {BASELINE} is the best of those that keep the constraints.")

    if absent := [label for label in costs.classes if label not in present]:
        terms.warn(f"No row is of the class {listing(absent)}, so its costs are left out.")

    scores = {name: x.scores[:, columns] for name, x in entries.items() if x.scores is not None}
    fixed = {name: without_unused(confusions[name]) for name in entries if name not in scores}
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
        float(np.average(options_of(reader.cells, actual).min(axis=1), weights=reweighted)),
        n_rows,
        np.bincount(actual, cases, len(counts)).astype(np.float64),
        _hull(rows, scores, fixed, dear if reader.positive is None else reader.positive),
        "paired",
        ranks,
        entries,
        same_as,
        checks,
        bool(allowed.any()),
        Answers(actual, weights, cases, entries),
        {} if folded is None else folded.summaries,
        RANDOM if lottery and lottery.leads else BASELINE,
    )
    return rank_contestants(found, scenarios, terms)


def _check_rows(name: Label, given: Any, n_rows: int) -> None:
    for column in given.values() if isinstance(given, Mapping) else [given]:
        if not is_model(column) and count_rows(column) != n_rows:
            raise InputError(
                f"{quote(name)} has {count_rows(column):,} rows, but y has {n_rows:,}."
            )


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
