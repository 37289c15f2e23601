"""The cost matrix."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from costhull._errors import InputError, Notice, listing, quote
from costhull._inputs import sort_labels
from costhull._types import CostsLike, Floats, Label
from costhull.costs._forms import check_labels, parse_cells, to_grid
from costhull.costs._formula import format_formula, parse_formula
from costhull.costs._irregularity import Irregularity, measure_irregularity
from costhull.costs._labels import check_sorted, match_labels, typed_like
from costhull.costs._wording import Wording
from costhull.costs._words import format_matrix, format_number


class CostMatrix:
    """What each decision costs for each actual class. It cannot be changed once made.

    Parameters
    ----------
    costs : `{actual: {decision: cost}}`, a labelled DataFrame, a 2-D array or a CostMatrix.
        Rows are actual classes and columns are decisions. A cell is a number, or text that is
        linear in the table's columns, such as `"5 + 0.02 * amount"`. A right decision that is
        left out costs 0.
    classes, decisions : labels for an array's rows and columns. `decisions` defaults to
        `classes`. An array without labels is square, and in sorted class order.
    benefits : the cells are gains. They are held as costs, with their signs changed, but every
        text and page speaks of profit, with the signs as given.

    Attributes
    ----------
    classes, decisions : tuples of labels. A decision need not be a class.
    values : array (classes, decisions) of the costs, or of the formulas' constants.
    slopes : for each column that a formula names, an array of its coefficients.
    labelled : False for a bare array, whose classes are numbered from 0 until it meets data.
    benefits : whether it was given as gains. `values`, `cells` and `to_dict` are costs even so.
    """

    classes: tuple[Label, ...]
    decisions: tuple[Label, ...]
    values: Floats
    slopes: Mapping[str, Floats]
    labelled: bool
    benefits: bool = False

    def __init__(
        self,
        costs: CostsLike,
        classes: Sequence[Label] | None = None,
        decisions: Sequence[Label] | None = None,
        *,
        benefits: bool = False,
    ) -> None:
        if isinstance(costs, CostMatrix):
            benefits, given = benefits or costs.benefits, costs.as_given()
            costs = given.to_dict() if given.labelled else given.cells()
        cells, rows, columns = to_grid(costs)
        if rows is not None and (classes is not None or decisions is not None):
            raise InputError("These costs have labels already. Leave out classes and decisions.")
        if rows is not None:
            classes, decisions = rows, columns
        n_rows, n_columns = len(cells), len(cells[0]) if len(cells) else 0
        if n_rows < 1 or n_columns < 2:
            raise InputError(
                f"The costs are {n_rows}x{n_columns}. Give a row for each class and a column for "
                "each of two or more decisions."
            )
        if decisions is None and n_rows != n_columns:
            raise InputError(
                f"The costs are {n_rows}x{n_columns}, but their columns have no labels. "
                "Name them: CostMatrix(costs, classes=[...], decisions=[...])."
            )
        if classes is None and decisions is not None:
            raise InputError("decisions is given without classes. Name the rows too.")
        row_labels = check_labels(range(n_rows) if classes is None else classes, n_rows, "rows")
        names = check_labels(row_labels if decisions is None else decisions, n_columns, "columns")
        # A column that is a class takes the row's own spelling and type.
        hits = match_labels(names, row_labels)
        names = tuple(
            n if at is None else row_labels[at] for n, at in zip(names, hits, strict=True)
        )
        values, slopes = parse_cells(cells, row_labels, names)
        if benefits:
            values, slopes = -values, {name: -slope for name, slope in slopes.items()}
        _fill(self, row_labels, names, values, slopes, classes is not None, bool(benefits))

    def _map(
        self,
        change: Callable[[Floats], Floats],
        classes: Sequence[Label] | None = None,
        decisions: Sequence[Label] | None = None,
        benefits: bool | None = None,
    ) -> "CostMatrix":
        """Apply a linear change to the constants and to every column's coefficients."""
        return _fill(
            object.__new__(CostMatrix),
            self.classes if classes is None else classes,
            self.decisions if decisions is None else decisions,
            change(self.values),
            {name: change(slope) for name, slope in self.slopes.items()},
            self.labelled or classes is not None,
            self.benefits if benefits is None else benefits,
        )

    # Other ways to make one

    @classmethod
    def zero_one(cls, classes: Sequence[Label]) -> Self:
        """Every mistake costs 1."""
        return cls(1 - np.eye(len(classes)), classes)

    @classmethod
    def from_abridged(
        cls,
        correct: ArrayLike,
        incorrect: ArrayLike,
        *,
        side: Literal["actual", "predicted"] = "actual",
        classes: Sequence[Label] | None = None,
    ) -> Self:
        """Build from each class's cost of being right, and of mistakes on one `side`."""
        right, wrong = np.asarray(correct, dtype=float), np.asarray(incorrect, dtype=float)
        if right.ndim != 1 or right.shape != wrong.shape:
            raise InputError("correct and incorrect must each hold one number a class.")
        if side not in ("actual", "predicted"):
            raise InputError(f"side is {quote(side)}. Use 'actual' or 'predicted'.")
        mistakes = wrong[:, None] if side == "actual" else wrong[None, :]
        return cls(np.where(np.eye(len(right), dtype=bool), right, mistakes), classes)

    @classmethod
    def from_weights(cls, weights: Mapping[Label, float] | ArrayLike) -> Self:
        """Build the matrix that class weights imply: a mistake costs w, and being right earns w."""
        classes = list(weights) if isinstance(weights, Mapping) else None
        w = np.asarray([*weights.values()] if isinstance(weights, Mapping) else weights, float)
        if (w < 0).any():
            raise InputError(f"Class weights must not be negative, but are {listing(w)}.")
        return cls.from_abridged(-w, w, classes=classes)

    # Meeting data

    def match(self, classes: Sequence[Label]) -> "CostMatrix":
        """Return this matrix in the labels of `classes`, and in the standard order.

        The order is: classes sorted, those that `classes` lacks among them; then, for the
        columns, the decisions that are classes, and last the others as they were given.
        """
        labels = sort_labels(list(check_labels(classes, len(classes), "rows")))
        if not self.labelled:
            check_sorted(classes)
            if len(labels) != len(self.classes):
                raise InputError(
                    f"costs is {len(self.classes)}x{len(self.classes)} but there are "
                    f"{len(labels)} classes ({listing(labels)}). Give a row and a column for "
                    "each, best with labels: {actual: {decision: cost}}."
                )
            return self._map(np.asarray, labels, labels)
        found = match_labels(labels, self.classes)
        if None in found:
            lacking = [label for label, at in zip(labels, found, strict=True) if at is None]
            raise InputError(
                f"The costs have no row for the class {listing(lacking)}; their rows are "
                f"{listing(self.classes)}. Add the row, or correct the spelling."
            )
        renamed = {
            self.classes[at]: x for x, at in zip(labels, found, strict=True) if at is not None
        }
        for label in self.classes:
            typed = typed_like(label, labels[0]) if labels else label
            renamed.setdefault(label, label if typed in labels else typed)
        old = {new: label for label, new in renamed.items()}
        rows = [old[label] for label in sort_labels(list(old))]
        columns = [label for label in rows if label in self.decisions] + [*self.extra_decisions]
        index = np.ix_([*map(self.classes.index, rows)], [*map(self.decisions.index, columns)])
        return self._map(
            lambda values: values[index],
            [renamed[label] for label in rows],
            [renamed.get(label, label) for label in columns],
        )

    def select(self, classes: Sequence[Label]) -> "CostMatrix":
        """Keep the rows of `classes`, in that order, and every decision."""
        rows = [self.classes.index(label) for label in classes]
        return self._map(lambda values: values[rows], [self.classes[row] for row in rows])

    @property
    def columns(self) -> tuple[str, ...]:
        """The table's columns that the costs depend on; empty if they are the same in every row."""
        return tuple(self.slopes)

    # Checks

    @property
    def extra_decisions(self) -> tuple[Label, ...]:
        """The decisions that are not classes, such as `review`."""
        return tuple(label for label in self.decisions if label not in self.classes)

    def is_reasonable(self, *, strict: bool = True) -> bool:
        """Tell whether being right costs less than (or, if not `strict`, at most) any mistake."""
        return not self._unreasonable(strict)

    def _unreasonable(self, strict: bool) -> list[tuple[Label, Label]]:
        values, pairs = fixed_values(self, "This check"), []
        for actual, row in zip(self.classes, values, strict=True):
            if actual in self.decisions:
                right = row[self.decisions.index(actual)]
                cheap = np.flatnonzero(row <= right if strict else row < right)
                wrong = (self.decisions[column] for column in cheap)
                pairs += [(actual, x) for x in wrong if x != actual and x in self.classes]
        return pairs

    def dominated_decisions(self) -> list[Label]:
        """List the decisions that cost more than some other one for every class."""
        values = fixed_values(self, "This check")
        return [
            decision
            for decision, column in zip(self.decisions, values.T, strict=True)
            if (values < column[:, None]).all(axis=0).any()
        ]

    def problems(self) -> list[str]:
        """Say in words what looks unintended. None of it stops the matrix from being used."""
        if self.slopes:
            return []
        found, say = [], self.wording
        for column, (decision, costs) in enumerate(zip(self.decisions, self.values.T, strict=True)):
            no_dearer = (self.values <= costs[:, None]).all(axis=0)
            no_dearer[column] = False
            if no_dearer.any():
                found.append(
                    f"{quote(decision)} can never be the {say.better} choice: deciding "
                    f"{quote(self.decisions[no_dearer.argmax()])} "
                    f"{say('costs no more', 'earns no less')} for any class."
                )
        for actual, wrong in self._unreasonable(strict=False)[:3]:
            fault = (
                f"When it is {quote(actual)}, deciding {quote(wrong)} "
                f"{say('costs less', 'earns more')} than being right. "
            )
            remedy = say(
                "If the cells are gains, give benefits=True.",
                "The cells were taken for gains. If they are costs, leave out benefits=True.",
            )
            found.append(Notice(fault, remedy, code="benefits", fault=fault))
        return found

    def irregularity(self) -> Irregularity:
        """Measure how uneven the costs are."""
        return measure_irregularity(square_values(self, "Irregularity"))

    # Transforms. The first three change no decision and no ranking of classifiers.

    def normalise(self) -> "CostMatrix":
        """Subtract from each row its cost of being right."""
        right = np.diag(square_values(self, "Normalising"))
        return self._map(lambda values: values - right[:, None], benefits=False)

    def positivate(self) -> "CostMatrix":
        """Add to every cell just enough that none is negative."""
        lowest = min(0.0, fixed_values(self, "Positivating").min())
        return self._map(lambda values: values - lowest, benefits=False)

    def standardise(self) -> "CostMatrix":
        """Positivate, then scale the cells to sum 1."""
        positive = self.positivate().values
        if not positive.any():
            raise InputError("These costs cannot be standardised: every cell is the same.")
        return self._map(lambda _: positive / positive.sum(), benefits=False)

    def to_weights(self) -> dict[Label, float]:
        """Reduce to class weights that sum to 1: each class's mean extra cost of a mistake."""
        values = square_values(self, "Reducing costs to class weights")
        weights = (values - np.diag(values)[:, None]).sum(axis=1)
        if (weights < 0).any() or not weights.any():
            raise InputError("Class weights need mistakes that cost more than being right.")
        return dict(zip(self.classes, (weights / weights.sum()).tolist(), strict=True))

    def adjust(
        self,
        scale: ArrayLike = 1.0,
        shift: ArrayLike = 0.0,
        slopes: Mapping[str, ArrayLike] | None = None,
    ) -> "CostMatrix":
        """Multiply by `scale` (a number, or one for each class), then add `shift` to the cells.

        `slopes` adds, for each column that it names, so much for each unit of that column.
        """
        factor = np.asarray(scale, dtype=np.float64).reshape(-1, 1)
        scaled = self._map(lambda values: values * factor)
        values = scaled.values + np.asarray(shift, dtype=np.float64)
        labels, sloped = (self.classes, self.decisions), dict(scaled.slopes)
        for name, slope in (slopes or {}).items():
            sloped[name] = sloped.get(name, np.zeros_like(values)) + np.asarray(slope, np.float64)
        return _fill(scaled, *labels, values, sloped, self.labelled, self.benefits)

    # Showing it

    @property
    def wording(self) -> Wording:
        """The words and signs in which to speak of these costs, and of what they price."""
        return Wording(self.benefits)

    def as_given(self) -> "CostMatrix":
        """Return a plain matrix of the cells as they were written: gains, if they were gains."""
        return self._map(np.negative, benefits=False) if self.benefits else self

    def _cell(self, row: int, column: int) -> float | str:
        terms = {name: float(slope[row, column]) for name, slope in self.slopes.items()}
        constant = float(self.values[row, column])
        return format_formula({None: constant} | terms) if any(terms.values()) else constant

    def cells(self) -> list[list[float | str]]:
        """Return the rows as numbers and formulas, which make the same matrix again."""
        columns = range(len(self.decisions))
        return [[self._cell(row, column) for column in columns] for row in range(len(self.classes))]

    def to_dict(self) -> dict[Label, dict[Label, float | str]]:
        """Return `{actual: {decision: cost}}`."""
        rows = (dict(zip(self.decisions, row, strict=True)) for row in self.cells())
        return dict(zip(self.classes, rows, strict=True))

    def dearest(self, *, as_cost: bool = False) -> str:
        """Say the dearest cell in words; with formulas, the one that grows fastest.

        Of gains it is the worst, unless `as_cost`.
        """
        size = sum(self.slopes.values()) if self.slopes else self.values
        row, column = np.unravel_index(np.argmax(size), self.values.shape)
        cell = self._cell(int(row), int(column))
        if as_cost or not self.benefits:
            outcome = f"costs {_show(cell)}"
        elif isinstance(cell, str):
            outcome = f"earns {_show(self.as_given().cells()[row][column])}"
        else:
            outcome = self.wording.outcome(cell, _show)
        return (
            f"deciding {quote(self.decisions[column])} when it is {quote(self.classes[row])} "
            f"{outcome}"
        )

    def __str__(self) -> str:
        cells = (map(_show, row) for row in self.as_given().cells())
        table = format_matrix(self.classes, self.decisions, cells)
        return f"{table}\n{self.wording('Dearest', 'These are gains. Worst')}: {self.dearest()}."

    def __repr__(self) -> str:
        given = self.as_given()
        cells = given.to_dict() if self.labelled else given.cells()
        return f"CostMatrix({cells!r}{self.wording('', ', benefits=True')})"

    def __getitem__(self, cell: tuple[Label, Label]) -> float | str:
        """Return `costs[actual, decision]`."""
        (row,) = match_labels(cell[:1], self.classes)
        (column,) = match_labels(cell[1:], self.decisions)
        if row is None or column is None:
            raise KeyError(cell)
        return self._cell(row, column)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CostMatrix) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((frozenset(self.classes), frozenset(self.decisions)))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A CostMatrix cannot be changed. Make a new one.")


def as_costs(costs: CostsLike, classes: Sequence[Label]) -> CostMatrix:
    """Return any form of costs, None included, matched to the classes of some data."""
    if costs is None:
        return CostMatrix.zero_one(classes).match(classes)
    return (costs if isinstance(costs, CostMatrix) else CostMatrix(costs)).match(classes)


def wording_of(costs: CostsLike) -> Wording:
    """Return the wording for any form of costs, None included."""
    return costs.wording if isinstance(costs, CostMatrix) else Wording()


def fixed_values(costs: CostMatrix, purpose: str) -> Floats:
    """Return `values`, for a `purpose` that needs the same costs in every row."""
    if costs.slopes:
        raise InputError(
            f"{purpose} needs one cost matrix, but these costs depend on "
            f"{listing(costs.columns)}. Write the costs of a typical row as numbers."
        )
    return costs.values


def square_values(costs: CostMatrix, purpose: str) -> Floats:
    """Return the costs with columns in the rows' order, for a `purpose` that needs that."""
    if set(costs.decisions) != set(costs.classes):
        raise InputError(
            f"{purpose} needs a square cost matrix, with one decision for each class. The "
            f"classes are {listing(costs.classes)} and the decisions {listing(costs.decisions)}."
        )
    return fixed_values(costs, purpose)[:, [costs.decisions.index(x) for x in costs.classes]]


def _fill(
    costs: CostMatrix,
    classes: Sequence[Label],
    decisions: Sequence[Label],
    values: Floats,
    slopes: Mapping[str, Floats],
    labelled: bool,
    benefits: bool,
) -> CostMatrix:
    slopes = {name: _frozen(slopes[name]) for name in sorted(slopes)}
    vars(costs).update(classes=tuple(classes), decisions=tuple(decisions), slopes=slopes)
    vars(costs).update(values=_frozen(values), labelled=labelled, benefits=benefits)
    return costs


def _frozen(values: Floats) -> Floats:
    copy = np.array(values, dtype=np.float64, order="C") + 0.0  # Adding 0 turns -0 into 0.
    copy.flags.writeable = False
    return copy


def _show(cell: float | str) -> str:
    if isinstance(cell, str):
        return format_formula(parse_formula(cell), 12)
    return format_number(cell, 6)
