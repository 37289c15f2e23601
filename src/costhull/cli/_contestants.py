"""From the files of `costhull compare` to its contestants. Import it inside a command."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from costhull._errors import InputError, about, listing, unwarned
from costhull.cli._learning import table_settings
from costhull.cli._loading import costs_on, is_model_file, needed_costs, table_file
from costhull.cli._options import Costs, Reading, Text
from costhull.costs import CostMatrix, positive_of, read_range
from costhull.data.formats import (
    confusion_columns,
    confusion_types,
    read_confusions,
    read_predictions,
)
from costhull.data.rows import Batch
from costhull.decisions import are_probabilities
from costhull.jobs import Job, Labelled, Roles, TableFile, as_in_training, shared_types, time_types
from costhull.model import find_fitted
from costhull.persist import load


@dataclass(frozen=True, eq=False)
class Contestants:
    """The arguments of `compare`. Confusion matrices have no rows."""

    models: dict[str, Any]
    costs: CostMatrix | None
    rows: Batch | None = None

    @property
    def have_probabilities(self) -> bool:
        """Whether any is a table's probabilities."""
        return any(
            are_probabilities(x) if isinstance(x, np.ndarray) else isinstance(x, dict)
            for x in self.models.values()
        )


def load_contestants(
    files: list[str], roles: Roles, costs: Costs, reading: Reading, positive: Text, capacity: Any
) -> Contestants:
    """Tell the models from the one table, and the kind of table by its columns."""
    saved = [path for path in files if is_model_file(path)]
    tables = [path for path in files if path not in saved]
    if len(tables) != 1:
        found = f"{listing(tables)} are all tables" if tables else "there is none"
        raise InputError(f"compare takes one table, after any saved models, but {found}.")
    file = table_file(tables[0], reading)
    if saved:
        return _saved_models(saved, file, roles, costs, capacity)
    if roles.target is None and file.path != "-":
        with unwarned():
            names = file.read({}).frame.columns
        if columns := confusion_columns(names):
            if roles != Roles(ignore=roles.ignore):
                raise InputError(
                    f"{file.name} holds confusion matrices, so of the options for columns it "
                    "takes only --ignore."
                )
            table = file.read({**roles.types(), **confusion_types(columns)}, infer=True)
            matrices = read_confusions(table, columns)
            classes = list(next(iter(matrices.values())).classes)
            return Contestants(matrices, needed_costs(costs, classes=classes, ranges=True))
    return _predictions(Labelled(file, roles), costs, positive)


def to_cross_validate(
    models: dict[str, Any], files: list[str], roles: Roles, costs: Costs, reading: Reading
) -> Contestants:
    """Read the one table that unfitted models are to learn from."""
    if len(files) > 1 or is_model_file(files[0]):
        raise InputError(
            f"--model takes one table and no saved model, but the files are {listing(files)}. "
            "To compare saved models, leave out --model."
        )
    file = table_file(files[0], reading)
    rows = Labelled(file, roles)
    matrix = needed_costs(costs, rows, ranges=True)
    settings = table_settings(rows, file, matrix)
    return Contestants({k: x.set_params(**settings) for k, x in models.items()}, matrix, rows.batch)


def _saved_models(
    paths: list[str], file: TableFile, roles: Roles, costs: Costs, capacity: Any
) -> Contestants:
    stems = [Path(path).stem for path in paths]
    if len(set(paths)) < len(paths):
        raise InputError("A model is named twice. Name each once.")
    names = stems if len({*stems, roles.baseline}) > len(stems) else paths
    models = {name: load(path) for name, path in zip(names, paths, strict=True)}
    first = next(iter(models.values()))
    agreed = all(model.costs_ == first.costs_ for model in models.values())
    base = first.costs_ if agreed else None
    matrix = costs_on(costs, first, file, roles.target, base=base, ranges=True)
    if matrix is None and not agreed:
        raise InputError(f"{listing(paths)} have different costs. Give --costs to compare them by.")
    file = as_in_training(file, *models.values())
    types = time_types(models.values(), file, capacity) | _amounts(matrix) | shared_types(models)
    rows = Labelled(file, roles, types, first)
    with about(file.name):
        # Only here are the file's units known.
        for model in models.values():
            Job(model, file, types).drift(rows.table).refuse(find_fitted(model))
    return Contestants(models, matrix, rows.batch)


def _amounts(costs: CostMatrix | None) -> dict[str, Any]:
    names = () if costs is None else costs.columns
    return {name: "number" for name in names if read_range(name) is None}


def _predictions(rows: Labelled, costs: Costs, positive: str | None) -> Contestants:
    classes, baseline = list(rows.sizes), rows.roles.baseline
    matrix = needed_costs(costs, classes=classes, ranges=True).match(classes)
    names = [name for name in rows.columns if name not in _amounts(matrix)]
    names += [] if baseline is None else [baseline]
    models = read_predictions(rows.table, names, matrix.classes, matrix.decisions)
    unnamed = [name for name, given in models.items() if isinstance(given, np.ndarray)]
    if unnamed and positive is None:
        try:
            positive_of(classes, None, "The score")
        except InputError:
            raise InputError(
                f"{rows.table.name}: of which class are the scores in {listing(unnamed)}? Give "
                f"--positive with one of {listing(classes)}, or --ignore what is no model's."
            ) from None
    # The baseline was read with the models only so that a wrong decision is named by its line.
    models = {name: given for name, given in models.items() if name != baseline}
    return Contestants(models, matrix, replace(rows.batch, X=rows.table.frame))
