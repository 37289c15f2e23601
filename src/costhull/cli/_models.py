"""A saved model, or a table of probabilities in its place. Import it inside a command."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import polars as pl

from costhull._errors import InputError, about, listing, quote
from costhull.cli._console import note
from costhull.cli._drift import check_drift, watched
from costhull.cli._loading import declaring_table, load_costs, parse_priors
from costhull.cli._options import Costs, Reading, Shares
from costhull.cli._sheets import readings
from costhull.data.formats import Table, check_pairing, read_batches, read_table
from costhull.decisions import probability_columns
from costhull.estimators import CostClassifier
from costhull.evaluation import given_probabilities
from costhull.model import estimate_priors, find_grown, reads_probabilities
from costhull.output import check_ending


@dataclass(frozen=True, eq=False)
class Job:
    """A fitted model, the table that it is to decide, and the `types` of the columns it needs.

    `beside` holds the probabilities, one for each row, if they are in a file of their own.
    """

    model: CostClassifier
    path: str
    reading: Reading
    types: dict[str, Any]
    beside: Table | None = None

    def batches(self, types: dict[str, Any], target: str | None = None) -> Iterator[Table]:
        """Read the table bit by bit."""
        return watched(self.model, self._batches(types, target))

    def _batches(self, types: dict[str, Any], target: str | None) -> Iterator[Table]:
        done = 0
        for table in read_batches(self.path, types=types, target=target, **self.reading.keywords()):
            yield self._joined(table, done)
            done += len(table.frame)
        self._check_length(done)

    def whole(self) -> Table:
        """Read the table at once."""
        table = read_table(self.path, types=self.types, infer=False, **self.reading.keywords())
        self._check_length(len(table.frame))
        check_drift(self.model, table)
        return self._joined(table, 0)

    def _joined(self, table: Table, start: int) -> Table:
        if self.beside is None:
            return table
        columns = self.beside.frame.slice(start, len(table.frame))
        if len(columns) < len(table.frame):
            self._check_length(start + len(table.frame))
        if twice := [name for name in columns.columns if name in table.frame.columns]:
            raise InputError(
                f"{self.beside.name} and {table.name} both have the column {listing(twice)}. "
                "Rename one, or give only the file that holds everything."
            )
        check_pairing(table, self.beside, start)
        return replace(table, frame=table.frame.hstack(columns))

    def _check_length(self, n_rows: int) -> None:
        if self.beside is not None and len(self.beside.frame) != n_rows:
            raise InputError(
                f"{self.beside.name} has probabilities for {len(self.beside.frame):,} rows, but "
                f"{self.path} has {'more' if n_rows > len(self.beside.frame) else f'{n_rows:,}'}. "
                "They must be the same rows, in the same order."
            )


def open_job(
    source: str,
    path: str | None,
    costs: Costs,
    shares: Shares,
    reading: Reading,
    target: str | None = None,
) -> Job:
    """Load a model or probabilities, and apply the costs and the class shares that are given."""
    priors = given_priors(shares.priors, shares.priors_from)
    training = parse_priors(shares.training_priors, "--training-priors")
    saved = is_model_file(source)
    for_source, for_rows, for_shares = readings(
        reading, None if saved else source, path, shares.priors_from
    )
    if saved:
        if path is None:
            raise InputError(f"{source} is a model. Name the table to use it on, after it.")
        if training is not None:
            raise InputError(
                "--training-priors is for a file of probabilities; a model knows them."
            )
        job = _saved_model(source, path, target, costs, for_rows)
    else:
        if (priors is None and shares.priors_from is None) != (training is None):
            raise InputError(
                "With a file of probabilities, give both the class shares in use (--priors or "
                "--priors-from) and those that they were learnt on (--training-priors), or neither."
            )
        job = _probabilities(source, path, costs, training, for_source, for_rows)
    if shares.priors_from is not None:
        types = job.types
        if reads_probabilities(job.model):
            types = _probability_types(shares.priors_from, job.model, for_shares)
        priors = priors_from(job.model, shares.priors_from, types, for_shares)
    return job if priors is None else replace(job, model=job.model.with_costs(priors=priors))


def given_priors(values: list[str] | None, table: str | None) -> dict[str, float] | None:
    """Return the shares of `--priors`, which rules out `--priors-from`."""
    if values and table is not None:
        raise InputError("--priors and --priors-from cannot be used together. Choose one.")
    return parse_priors(values)


def priors_from(
    model: CostClassifier, path: str, types: dict[str, Any], reading: Reading
) -> dict[Any, float]:
    """Estimate the class shares of a table's rows, and say what they are."""
    table = read_table(path, types=types, infer=False, **reading.keywords())
    check_drift(model, table)
    with naming(table):
        priors = estimate_priors(model, features(model, table.frame), sample_weight=table.weights)
    shown = ", ".join(f"{quote(label)} {share:.2%}" for label, share in priors.items())
    note(f"Class shares estimated from the {len(table.frame):,} rows of {table.name}: {shown}.")
    return priors


def model_types(model: CostClassifier) -> dict[str, Any]:
    """Return the types with which a table must be read for a fitted model."""
    types: dict[str, Any] = {}
    inner = find_grown(model)
    for feature in () if inner is None else inner.schema.features:
        if feature.categories and all(isinstance(x, str) for x in feature.categories):
            types[feature.name] = list(feature.categories)
        elif feature.years is not None:
            types[feature.name] = "{}:{:04}-{:04}".format(feature.kind, *feature.years)
        elif feature.kind != "ignored":
            types[feature.name] = feature.kind
    return dict.fromkeys(model.costs_.columns, "number") | types


def features(model: CostClassifier, frame: pl.DataFrame) -> pl.DataFrame:
    """Return the model's X. One that was fitted on an array finds its columns as x0, x1, ..."""
    if (grown := find_grown(model)) is None or (schema := grown.schema).named:
        return frame
    if absent := [name for name in schema.kinds if name not in frame.columns]:
        raise InputError(
            "The model was fitted on an array, so it knows its columns as x0, x1 and so on, but "
            f"the table lacks {listing(absent)}. Rename the columns, or fit on a DataFrame."
        )
    return frame.select(list(schema.kinds))


def check_model_name(path: str | None) -> None:
    """Refuse to save a model under another format's ending."""
    check_ending(path, "a model", (".json",))


def is_model_file(path: str) -> bool:
    """Tell a model, which is one JSON object, from a table."""
    name = path.lower()
    if name.endswith((".json", ".json.gz")):
        return True
    if path == "-" or name.endswith((".jsonl", ".ndjson")):
        return False
    Path(path).stat()
    # Looking into a pipe would use up its first bytes.
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")


def naming(table: Table, first: bool = True) -> AbstractContextManager[None]:
    """Say in any error which file, and which part of it unless it is the `first`, is meant."""
    part = "" if first or not len(table.frame) else f", in the rows from {table.where(0)} on"
    return about(table.name, part)


def _saved_model(
    source: str, path: str, target: str | None, options: Costs, reading: Reading
) -> Job:
    from costhull.persist import load

    model = load(source)
    table = declaring_table(path, target, options, reading)
    costs = load_costs(options, table=table, classes=model.classes_.tolist(), base=model.costs_)
    if costs is not None:
        model = model.with_costs(costs)
    types = model_types(model)
    if reads_probabilities(model):
        types |= _probability_types(path, model, reading)
    return Job(model, path, reading, reading.beside(types))


def _probabilities(
    source: str,
    path: str | None,
    options: Costs,
    training: Any,
    reading: Reading,
    for_rows: Reading,
) -> Job:
    costs = load_costs(options)
    if costs is None:
        raise InputError(
            f"{source} is no model file, so it is taken to hold probabilities, and those need "
            "costs. Give --costs FILE, or name a model that `costhull fit --out` wrote."
        )
    model = given_probabilities(costs, training)
    types = _probability_types(source, model, reading)
    amounts = reading.types() | dict.fromkeys(costs.columns, "number")
    if path is None:
        return Job(model, source, reading, amounts | types)
    table = read_table(source, types=types, infer=False, **reading.keywords())
    with naming(table):
        model.predict_proba(table.frame)
    columns = table.frame[[name for name in types if name in table.frame.columns]]
    return Job(model, path, for_rows, amounts, replace(table, frame=columns))


def _probability_types(path: str, model: CostClassifier, reading: Reading) -> dict[str, Any]:
    classes = model.classes_.tolist()
    if path == "-" or not Path(path).is_file():
        # A pipe can be read only once, so there is no looking at its header first.
        return {f"{prefix}{label}": "number" for label in classes for prefix in ("p_", "")}
    with closing(cast(Any, read_batches(path, types={}, **reading.keywords()))) as batches:
        first = next(batches)
    with naming(first):
        names = probability_columns(first.frame.columns, classes)
    return {name: "number" for name in names if name is not None}
