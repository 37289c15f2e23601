"""The papers' tables, from a folder or from OpenML."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from http.client import HTTPException
from pathlib import Path

import numpy as np
import polars as pl

from costhull._errors import InputError, Keyword, advice, listing, quote, warn
from costhull._inputs import encode_labels
from costhull._progress import track
from costhull._types import Bools, Floats, Ints
from costhull.costs import match_labels
from costhull.data.formats import read_table
from costhull.estimators import CostTreeClassifier
from costhull.model import require_rules

_ENDINGS = (".csv.gz", ".csv", ".parquet", ".arff")


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table's features, and each row's index among `classes`.

    The features are numbers, with the `categorical` ones coded, which spares each of a study's
    thousands of fits from reading text. If the table comes with its own split, the first
    `n_train` rows are for training.
    """

    name: str
    X: Floats
    categorical: Bools
    codes: Ints
    classes: tuple[str, ...]
    n_train: int | None = None

    @classmethod
    def of(cls, name: str, X: pl.DataFrame, y: pl.Series, n_train: int | None = None) -> "Dataset":
        """Encode the columns and the classes, of which there must be two or more."""
        labels, codes = encode_labels(y)
        if len(labels) < 2:
            raise InputError(f"{name} has only the class {listing(labels)}. A study needs two.")
        kinds = {}
        if X.width:
            # A tree that does not grow still tells the columns' kinds, and spots identifiers.
            kinds = require_rules(
                CostTreeClassifier(smoothing="none", max_depth=0).fit(X, codes), "A study"
            ).schema.kinds
        X = X[[column for column, kind in kinds.items() if kind != "ignored"]]
        if not X.width:
            raise InputError(f"{name} has no column to learn from, besides the classes.")
        plain = [kinds[column] != "category" for column in X.columns]
        columns = [
            (column.to_physical() if number else column.cast(pl.String).rank("dense"))
            for column, number in zip(X, plain, strict=True)
        ]
        numbers = np.column_stack([column.cast(pl.Float64).to_numpy() for column in columns])
        return cls(name, numbers, ~np.array(plain), codes, tuple(map(str, labels)), n_train)

    def split(self, shares: Sequence[float], rng: np.random.Generator) -> list[Ints]:
        """Deal the rows at random, class by class. The first part has a row of every class."""
        parts: list[list[Ints]] = [[] for _ in shares]
        for code in range(len(self.classes)):
            rows = rng.permutation(np.flatnonzero(self.codes == code))
            ends = np.ceil(np.round(np.cumsum(shares) * len(rows), 9)).astype(int)
            for part, piece in zip(parts, np.split(rows, ends)[:-1], strict=True):
                part.append(piece)
        return [np.sort(np.concatenate(part)) for part in parts]


@dataclass(frozen=True)
class Origin:
    """Where a table is found, and how its columns and classes are meant.

    Attributes
    ----------
    stems : its file's name without the ending; or two, for training and for testing.
    openml : its name, version and number of rows on OpenML, or None if it is not taken from there.
    numbers : if it codes categories as integers, the columns that do hold numbers.
    positive : the classes that count as positive, in any copy's spelling.
    """

    stems: tuple[str, ...]
    openml: tuple[str, int, int] | None
    numbers: tuple[str, ...] | None = None
    positive: tuple[str, ...] = ()


METHODS_TABLES = {
    "monks2": Origin(("monks2_train", "monks2_test"), ("monks-problems-2", 1, 601), numbers=()),
    "tae": Origin(("tae",), ("tae", 1, 151), numbers=("Class_size",)),
    "car": Origin(("car",), ("car", 3, 1728), numbers=()),
    "drug200": Origin(("drug200",), None),
}
TRAINING_TABLES = {
    "Cover-Type": Origin(("covertype",), ("covertype", 4, 581_012), None, ("Lodgepole Pine", "2")),
    "Adult": Origin(("adult",), ("adult", 2, 48_842), positive=(">50K",)),
    "Letter-Vowel": Origin(("letter",), ("letter", 1, 20_000), positive=tuple("AEIOU")),
    "Mushroom": Origin(("mushroom",), ("mushroom", 1, 8124), positive=("p",)),
    "Splice-Junction": Origin(("splice",), ("splice", 1, 3190), positive=("EI",)),
}


def load_datasets(sources: dict[str, Origin], folder: str | None) -> list[Dataset]:
    """Read the tables from `folder`, or download them if that is None."""
    if folder is not None and not Path(folder).is_dir():
        raise InputError(Keyword("data"), f" is {quote(folder)}, which is not a folder.")
    datasets = []
    for name, source in track(sources.items(), "Reading the tables", len(sources)):
        if folder is None and source.openml is None:
            warn(
                f"{name} is left out, as it is not downloaded. ",
                advice("Give a folder with it as {data}."),
            )
            continue
        if folder is None:
            frames = _download(name, source)
        else:
            frames = [_read(Path(folder), stem) for stem in source.stems]
        if frames[0].columns != frames[-1].columns:
            raise InputError(f"The two files of {name} must have the same columns.")
        frame = pl.concat(frames, how="vertical_relaxed")
        X = frame.drop("class")
        if source.numbers is not None:
            X = X.with_columns(pl.exclude(source.numbers).cast(pl.String))
        dataset = Dataset.of(name, X, frame["class"], len(frames[0]) if frames[1:] else None)
        if source.openml is not None and len(frame) != source.openml[2]:
            warn(f"{name} has {len(frame):,} rows here; the whole table has {source.openml[2]:,}.")
        if source.positive:
            known = [label for label in source.positive if label in dataset.classes]
            dataset = one_against_the_rest(dataset, known or source.positive)
        datasets.append(dataset)
    return datasets


def one_against_the_rest(dataset: Dataset, positive: Sequence[str] | None = None) -> Dataset:
    """Make two classes: the rest, and the `positive` ones, by default the rarest."""
    if positive is None:
        positive = [dataset.classes[int(np.bincount(dataset.codes).argmin())]]
    found = match_labels(positive, dataset.classes)
    if None in found or len(set(found)) == len(dataset.classes):
        raise InputError(
            f"The positive class is {listing(positive)}, but {dataset.name} has the classes "
            f"{listing(dataset.classes)}. Name one or more of them, and not all."
        )
    codes = np.isin(dataset.codes, np.array(found)).astype(np.int32)
    return replace(dataset, codes=codes, classes=("the rest", ", ".join(positive)))


def _read(folder: Path, stem: str) -> pl.DataFrame:
    for path in (folder / f"{stem}{ending}" for ending in _ENDINGS):
        if path.exists():
            table = read_table(path, target="class").labelled()
            return table.features.with_columns(table.frame["class"].cast(pl.String))
    raise InputError(
        f"{folder} has no {stem}.csv, nor {stem}.csv.gz, .parquet or .arff. Add it, with the ",
        advice("classes in the column 'class', or leave out {data} to download the tables."),
    )


def _download(name: str, source: Origin) -> list[pl.DataFrame]:
    from sklearn import datasets

    assert source.openml is not None
    title, version, _ = source.openml
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            # This parser needs no pandas.
            found = datasets.fetch_openml(
                title, version=version, as_frame=False, parser="liac-arff", n_retries=1
            )
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"Cannot download {name} from OpenML ({error}). Connect to the internet, or give ",
            advice("{data=DIR} with the tables in it, or name a table of your own."),
        ) from None
    columns = []
    for title, values in zip(found.feature_names, found.data.T, strict=True):
        column = pl.Series(title, values, pl.Float64, nan_to_null=True)
        if title in found.categories:
            column = pl.Series(title, found.categories[title]).gather(column.cast(pl.UInt32))
        columns.append(column)
    frame = pl.DataFrame([*columns, pl.Series("class", found.target.tolist(), pl.String)])
    if len(source.stems) == 1:
        return [frame]
    # OpenML joins MONK's two files. Every case is tested, so those that repeat were trained on.
    first = frame.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    return [frame.filter(~first), frame.filter(first)]
