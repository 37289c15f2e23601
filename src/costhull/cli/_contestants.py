"""From the files of `costhull compare` to its contestants. Import it inside a command."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from costhull._errors import CostHullWarning, InputError, listing, quote
from costhull._types import Floats
from costhull.cli._drift import check_drift
from costhull.cli._loading import (
    declaring_table,
    load_costs,
    load_rows,
    parse_priors,
    require_costs,
)
from costhull.cli._models import features, is_model_file, model_types
from costhull.cli._options import Columns, Costs, Reading, Texts
from costhull.costs import CostMatrix, positive_of, read_range
from costhull.data.formats import (
    confusion_columns,
    confusion_types,
    read_confusions,
    read_predictions,
    read_table,
)
from costhull.decisions import are_probabilities
from costhull.persist import load

_RANGED_SHARE = re.compile(r"([^,=]+)=([^,=]*\.\.[^,=]*)(?:,|$)")


@dataclass(frozen=True, eq=False)
class Contestants:
    """The arguments of `compare`. Confusion matrices have no rows."""

    models: dict[str, Any]
    costs: CostMatrix | None
    X: Any = None
    y: Any = None
    weights: Floats | None = None
    groups: Any = None
    baseline: Any = None

    def check_shares(self, priors: Any, training_priors: Any) -> None:
        """Refuse to move probabilities to other class shares without those that they assume."""
        if any(map(_are_probabilities, self.models.values())):
            if (priors is None) != (training_priors is None):
                raise InputError(
                    "With a file of probabilities, give both the class shares in use (--priors) "
                    "and those that they were learnt on (--training-priors), or neither."
                )
        elif training_priors is not None:
            raise InputError("--training-priors is for a file of probabilities. Leave it out.")


def _are_probabilities(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return are_probabilities(given)
    return isinstance(given, dict)


def load_contestants(
    files: list[str],
    columns: Columns,
    costs: Costs,
    reading: Reading,
    baseline: str | None,
    positive: str | None,
) -> Contestants:
    """Tell the models from the one table, and the kind of table by its columns."""
    saved = [path for path in files if is_model_file(path)]
    tables = [path for path in files if path not in saved]
    if len(tables) != 1:
        found = f"{listing(tables)} are all tables" if tables else "there is none"
        raise InputError(f"compare takes one table, after any saved models, but {found}.")
    if saved:
        return _saved_models(saved, tables[0], columns, costs, reading, baseline)
    if columns.target is None and tables[0] != "-":
        with warnings.catch_warnings(action="ignore", category=CostHullWarning):
            names = read_table(tables[0], types={}, infer=False, **reading.keywords()).frame.columns
        if roles := confusion_columns(names):
            if baseline or columns != Columns(ignore=columns.ignore):
                raise InputError(
                    f"{tables[0]} holds confusion matrices, so of the options for columns it "
                    "takes only --ignore."
                )
            types: Any = dict.fromkeys(columns.ignore or (), "ignored") | confusion_types(roles)
            table = read_table(tables[0], types=types, **reading.keywords())
            matrices = read_confusions(table, roles)
            classes = list(next(iter(matrices.values())).classes)
            return Contestants(
                matrices, require_costs(load_costs(costs, classes=classes, ranges=True))
            )
    return _predictions(tables[0], columns, costs, reading, baseline, positive)


def ranged_priors(values: Texts) -> dict[str, Any] | None:
    """Read `--priors`, in which a share may be a range."""
    ranges: dict[str, Any] = {}
    for label, text in _RANGED_SHARE.findall(",".join(values or ())):
        if read_range(text) is None or label.strip() in ranges:
            raise InputError(
                f"--priors has {quote(f'{label}={text}')}. Write one range a class, as bad=1%..5%."
            )
        ranges[label.strip()] = text
    rest = (_RANGED_SHARE.sub("", text) for text in values or ())
    shares = parse_priors([text for text in rest if text or not ranges]) or {}
    if twice := shares.keys() & ranges.keys():
        raise InputError(f"--priors gives {listing(twice)} twice. Keep one.")
    return shares | ranges or None


def _saved_models(
    paths: list[str],
    table: str,
    columns: Columns,
    costs: Costs,
    reading: Reading,
    baseline: str | None,
) -> Contestants:
    stems = [Path(path).stem for path in paths]
    if len(set(paths)) < len(paths):
        raise InputError("A model is named twice. Name each once.")
    names = stems if len({*stems, baseline}) > len(stems) else paths
    models = {name: load(path) for name, path in zip(names, paths, strict=True)}
    first = next(iter(models.values()))
    agreed = all(model.costs_ == first.costs_ for model in models.values())
    declaring = declaring_table(table, columns.target, costs, reading)
    base = first.costs_ if agreed else None
    classes = first.classes_.tolist()
    matrix = load_costs(costs, table=declaring, classes=classes, base=base, ranges=True)
    if matrix is None and not agreed:
        raise InputError(f"{listing(paths)} have different costs. Give --costs to compare them by.")
    types = _amounts(matrix) | _shared_types(models)
    rows = load_rows(table, columns, reading, baseline=baseline, types=types)
    for model in models.values():
        check_drift(model, rows.table)
    X = features(first, rows.X)
    return Contestants(models, matrix, X, rows.y, rows.weights, rows.groups, rows.baseline)


def _amounts(costs: CostMatrix | None) -> dict[str, Any]:
    names = () if costs is None else costs.columns
    return {name: "number" for name in names if read_range(name) is None}


def _shared_types(models: dict[str, Any]) -> dict[str, Any]:
    """Return types that serve every model, and every member of one."""
    types: dict[str, Any] = {}
    for name, model in models.items():
        members = getattr(model, "estimators_", None)
        own = _shared_types(members) if isinstance(members, dict) else model_types(model)
        for column, kind in own.items():
            known = types.setdefault(column, kind)
            if isinstance(known, list) and isinstance(kind, list):
                types[column] = list(dict.fromkeys(known + kind))
            elif isinstance(kind, str) and str(known).partition(":")[0] == kind.partition(":")[0]:
                types[column] = kind if known == kind else kind.partition(":")[0]
            else:
                raise InputError(
                    f"{quote(name)} reads the column {quote(column)} as another type than an "
                    "earlier model does. Fit them with the same --type."
                )
    return types


def _predictions(
    path: str,
    columns: Columns,
    costs: Costs,
    reading: Reading,
    baseline: str | None,
    positive: str | None,
) -> Contestants:
    rows = load_rows(path, columns, reading, baseline=baseline)
    classes = rows.classes
    matrix = require_costs(load_costs(costs, classes=classes, ranges=True)).match(classes)
    names = [name for name in rows.X.columns if name not in _amounts(matrix)]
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
    X = rows.table.frame
    return Contestants(models, matrix, X, rows.y, rows.weights, rows.groups, rows.baseline)
