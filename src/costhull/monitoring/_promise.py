"""What a model has promised. Costs on its training rows would flatter it, so none is used."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from costhull._types import Floats, Ints, Label
from costhull.costs import match_labels, regrets_of
from costhull.data.rows import TimeFolds
from costhull.decisions import decider
from costhull.evaluation import Summary, lasting_capacity
from costhull.model import (
    Fitted,
    Histogram,
    HoldsFitted,
    Measured,
    Reference,
    cadence_of,
    find_fitted,
    has_count,
    holding,
    in_text,
    reads_probabilities,
)
from costhull.monitoring._chance import FOLD_VARIANCE
from costhull.monitoring._pass import paid
from costhull.tree import in_use

_MOST_SCORES = 10
# Rules that were searched for are flattered by their teacher's probabilities too: on the public
# tables, by about this share of what those add to the training rows' own cost.
_ALLOWANCE = 0.25

Model = TypeVar("Model", bound=HoldsFitted)


def with_promise(model: Model, summary: Summary) -> Model:
    """Return a model that keeps what `evaluate` measured of it, and under what capacity."""
    fitted = find_fitted(model)
    if fitted is None or fitted.reference is None:
        return model
    (caps, cadence), measured = lasting_capacity(summary), measured_by(summary, fitted)
    reference = replace(
        fitted.reference, measured=measured, capacity=in_text(caps) or None, cadence=cadence
    )
    return holding(model, replace(fitted, reference=reference))


def measured_by(summary: Summary, fitted: Fitted) -> Measured | None:
    """Return a summary's figures, if they are of this model's own classes and costs."""
    policy, results = fitted.policy, summary.class_results
    at: Any = match_labels([x.label for x in results], policy.classes)
    if None in at or summary.costs != policy.costs:
        return None
    shares, cases, lost = np.zeros((3, len(policy.classes)))
    shares[at], cases[at], lost[at] = np.transpose(
        [(x.share, x.rows, x.cost_share) for x in results]
    )
    counts = summary.confusion.counts[[summary.costs.classes.index(x) for x in policy.classes]]
    decided = counts / counts.sum(axis=1, keepdims=True).clip(1e-300)
    if policy.costs.columns or fitted.on_row_costs:
        # A saving is given both as an amount and as a share of the avoidable cost.
        ways = (x.saved / x.savings - x.saved for x in summary.baselines if abs(x.savings) > 1e-9)
        if (regret := next(ways, None)) is None:
            return None
        regrets = max(regret, 0) * lost / shares.clip(1e-300)
    else:
        regrets = (decided * regrets_of(policy.true_costs.values)).sum(axis=1)
    # Rounded, the figures do not show where the table was cut.
    short = np.vectorize(lambda x: float(f"{x:.9g}"))
    own = short(shares), short(cases), short(regrets), short(decided)
    caps = in_text(lasting_capacity(summary)[0])
    return Measured(summary.method, float(short(summary.mean_cost)), *own, caps)


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """Groups of earlier rows (groups, classes), with the class shares in use.

    They were held out, or else they are a tree's leaves, with the classes that its smoothed
    probabilities expect. `cases` are as many of each class as the record can be trusted for.
    `cells` and `decided` are None if the rows cannot be priced. `trained` are the training
    rows' own counts, if the leaves were searched for under the costs.
    """

    proba: Floats
    counts: Floats
    cases: Floats
    held_out: bool
    cells: Floats | None = None
    decided: Ints | None = None
    trained: Floats | None = None

    @classmethod
    def of(cls, fitted: Fitted, cases: Floats) -> Self | None:
        """Return a model's record, given the cases that it was trained on."""
        policy, held, rules = fitted.policy, fitted.held_out, fitted.rules
        if held is not None and held.proba.shape[1] == len(cases):
            own = policy.shift(held.proba), in_use(held.counts, policy), held.cases / FOLD_VARIANCE
            if held.lacks(policy.columns) or fitted.proxy is not None:
                return cls(*own, True)
            cells = policy.weigh(held)[2]
            return cls(*own, True, cells, policy.decide(own[0], cells, held.amounts))
        if rules is None:
            return None
        leaves = rules.tree.leaves
        proba = rules.grown.node_proba[leaves]
        counts = in_use(proba * rules.tree.leaf_counts.sum(axis=1, keepdims=True), policy)
        own = policy.shift(proba), counts, cases / FOLD_VARIANCE
        if rules.labelling.by_amount is not None or fitted.on_row_costs or is_raw(fitted):
            return cls(*own, False)
        trained = in_use(rules.tree.leaf_counts, policy) if rules.shaped else None
        return cls(*own, False, policy.true_costs.values, rules.labelling.decision[leaves], trained)

    def expected_regret(self) -> float | None:
        """Return the avoidable cost a row that the probabilities expected of these rows."""
        if self.cells is None or self.decided is None:
            return None
        each = (self.proba * paid(regrets_of(self.cells), self.decided)).sum(axis=1)
        return float(np.average(each, weights=self.counts.sum(axis=1)))

    def figures(self) -> Measured | None:
        """Return what the decisions cost."""
        if self.cells is None or self.decided is None:
            return None
        totals, costs = self.counts.sum(axis=0), paid(self.cells, self.decided)
        mass, shares = self.counts / totals.clip(1e-300), totals / totals.sum()
        regrets = paid(regrets_of(self.cells), self.decided)
        each, mean_cost = (mass * regrets).sum(axis=0), float(shares @ (mass * costs).sum(axis=0))
        if self.trained is not None and (regret := float(shares @ each)):
            more = _ALLOWANCE * max(regret - (self.trained * regrets).sum() / self.trained.sum(), 0)
            each, mean_cost = each * (1 + more / regret), mean_cost + float(more)
        return Measured(
            "held_out" if self.held_out else "estimate",
            mean_cost,
            shares,
            self.cases * FOLD_VARIANCE,
            each,
            mass.T @ np.eye(self.cells.shape[-1])[self.decided],
            {},
        )


def is_raw(fitted: Fitted) -> bool:
    """Tell whether a tree has no record but its training rows' own shares, which flatter it."""
    raw = fitted.rules is not None and fitted.rules.grown.smoothing in ("none", "laplace", 0)
    return raw and fitted.held_out is None


@dataclass(frozen=True, eq=False)
class Promise:
    """All that a model knows of what to expect. Another model's bare scores know next to nothing.

    Attributes
    ----------
    shares, cases : the class shares that it assumes, if known, and the cases that they rest on.
    figures : what its decisions cost, if that is known for the costs and capacity in use.
    optimism : the avoidable cost in those figures, over what its probabilities expected.
    scores : by name, the class whose chance a column of the reference is, for a model of scores.
    other_capacity : that of the measured figures, if they are of no use because it differs.
    in_time : whether the record is of later periods, and so has decay in it already.
    """

    shares: Floats | None
    cases: Floats
    reference: Reference | None
    record: TrackRecord | None
    figures: Measured | None
    optimism: float
    scores: dict[str, int]
    other_capacity: dict[str, str] | None
    in_time: bool

    @classmethod
    def of(
        cls,
        model: object,
        fitted: Fitted,
        measured: Measured | None,
        caps: dict[Label, float],
        period: str | None,
        priced: bool,
    ) -> Self:
        """Gather it for rows under `caps` in each `period`, `priced` as the model's were or not."""
        reference, counts = _reference(fitted), fitted.class_counts
        cases = counts if fitted.held_out is None else fitted.held_out.cases
        cases = cases if reference is None else reference.all_cases
        shares: Floats | None = counts / counts.sum() if fitted.priors is None else fitted.priors
        if is_bare(fitted):
            cases = np.full(len(counts), np.inf)
            shares = None if (counts == 1).all() else shares
        record = TrackRecord.of(fitted, cases)
        if record is not None and (caps or not priced):
            record = replace(record, cells=None, decided=None)
        cadence = cadence_of(fitted)
        alike = not has_count(caps) or period in (None, cadence and cadence.period)
        other = (
            None
            if not measured or (measured.capacity == in_text(caps) and alike)
            else measured.capacity
        )
        measured = measured if priced and other is None else None
        scores: dict[str, int] = {}
        if reference is not None and reads_probabilities(model):
            reference, scores = _with_scores(reference, record, fitted)
        figures = measured or (record.figures() if record else None)
        optimism = 1.0
        if figures is not None and record is not None and (own := record.expected_regret()):
            optimism = float(
                record.counts.sum(axis=0) @ figures.regrets / record.counts.sum() / own
            )
        in_time = isinstance(getattr(decider(model), "cv", None), TimeFolds)
        return cls(shares, cases, reference, record, figures, optimism, scores, other, in_time)


def is_bare(fitted: Fitted) -> bool:
    """Tell whether a model only stands in for another's probabilities, and was never fitted."""
    return fitted.reads_scores and fitted.reference is None and fitted.held_out is None


def _reference(fitted: Fitted) -> Reference | None:
    """Prefer the description by a wrapped costhull model, which says how its columns are read."""
    inner = fitted.inner
    if inner is None or fitted.grown is None or len(inner.classes) != len(fitted.classes):
        return fitted.reference
    return _reference(inner) or fitted.reference


def _with_scores(
    reference: Reference, record: TrackRecord | None, fitted: Fitted
) -> tuple[Reference, dict[str, int]]:
    """Describe the chances that a model of scores is given, beside any other named columns.

    The policy may have been fitted around a model, on that model's own table.
    """
    own, scores = fitted.score_columns or (), {}
    columns = [x for x in reference.columns if reference.positions is None and x.name not in own]
    if record is not None:
        sizes, rarest = record.counts.sum(axis=1), np.argsort(record.counts.sum(axis=0))
        for at in rarest[: min(len(rarest) - 1, _MOST_SCORES)].tolist():
            values, group = np.unique(record.proba[:, at], return_inverse=True)
            below = np.cumsum(np.bincount(group, sizes)) / sizes.sum()
            ends = np.unique(np.searchsorted(below, np.arange(1, 10) / 10))
            ends = ends[ends < len(values) - 1]
            edges, counts = (
                (values[ends] + values[ends + 1]) / 2,
                np.zeros((len(ends) + 2, len(rarest))),
            )
            np.add.at(counts, np.searchsorted(edges, record.proba[:, at]), record.counts)
            scores[name := f"chance of {fitted.classes[at]}"] = at
            columns.append(Histogram(name, "number", edges, (), counts))
    return replace(reference, columns=tuple(columns), positions=None), scores
