"""`costhull study`: rerun a paper's experiments, on its tables or on one's own."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from costhull._errors import InputError, quote
from costhull.cli._console import note, say
from costhull.cli._options import IgnoreOption, Reading, Seed, TargetOption, Text, Texts, option

if TYPE_CHECKING:
    from costhull.studies import Dataset, Results

_Table = Annotated[
    Text, typer.Argument(metavar="TABLE", help="Your own table, in place of the paper's.")
]
_Data = Annotated[
    Text,
    option("--data", "DIR", "A folder with the paper's tables; by default they are downloaded."),
]
_Out = Annotated[str, option("--out", "DIR", "The folder for the tables and the figures.")]
_Quick = Annotated[bool, option("--quick", None, "A small sample of the study, to see it run.")]
_Jobs = Annotated[
    int | None,
    option(
        "--jobs", "N", "The processes to use; by default one a core, or 1 with --quick.", min=-1
    ),
]


def methods(
    reading: Reading,
    table: _Table = None,
    target: TargetOption = None,
    ignore: IgnoreOption = None,
    data: _Data = None,
    out: _Out = "study-methods",
    quick: _Quick = False,
    seed: Seed = 0,
    jobs: _Jobs = None,
) -> None:
    """Compare ways to split and label a tree (Ferri, Flach and Hernández-Orallo 2002)."""
    from costhull import studies

    n_jobs = _n_jobs(jobs, quick)
    own = _own_table(table, data, target, ignore, reading)
    datasets = [own] if own else studies.load_datasets(studies.METHODS_TABLES, data)
    Path(out).mkdir(parents=True, exist_ok=True)
    runs = studies.run_methods(datasets, quick=quick, seed=seed, n_jobs=n_jobs)
    _finish(studies.report_methods(runs), out, table, quick)


def training_costs(
    reading: Reading,
    table: _Table = None,
    target: TargetOption = None,
    ignore: IgnoreOption = None,
    positive: Annotated[
        Texts,
        option(
            "--positive",
            "CLASS",
            "The class to set against the rest; by default the rarest. Repeatable.",
            "Columns",
        ),
    ] = None,
    data: _Data = None,
    out: _Out = "study-training-costs",
    quick: _Quick = False,
    seed: Seed = 0,
    jobs: _Jobs = None,
) -> None:
    """Train with other cost ratios than the true one (Ciraco, Rogalewski and Weiss 2005)."""
    from costhull import studies

    n_jobs = _n_jobs(jobs, quick)
    if own := _own_table(table, data, target, ignore, reading):
        two = studies.one_against_the_rest(own, positive or None)
        datasets = [two]
        note(f"The positive class is {quote(two.classes[1])}, with {two.codes.mean():.1%} of rows.")
    elif positive:
        raise InputError("--positive is for a table of your own. Name one, or leave it out.")
    else:
        datasets = studies.load_datasets(studies.TRAINING_TABLES, data)
    Path(out).mkdir(parents=True, exist_ok=True)
    outcomes = studies.run_training_costs(datasets, quick=quick, seed=seed, n_jobs=n_jobs)
    _finish(studies.report_training_costs(*outcomes), out, table, quick)


def _n_jobs(jobs: int | None, quick: bool) -> int:
    from costhull.cli._loading import n_jobs

    return (1 if quick else -1) if jobs is None else n_jobs(jobs)


def _own_table(
    path: Text, data: Text, target: Text, ignore: Texts, reading: Reading
) -> "Dataset | None":
    from costhull.cli._loading import load_rows
    from costhull.studies import Dataset

    if path is None:
        if target is not None or ignore or reading != Reading():
            raise InputError("The options about columns and reading need a TABLE. Name yours.")
        return None
    if data is not None:
        raise InputError("Give either your own TABLE or --data with the paper's, and not both.")
    rows = load_rows(path, reading, target=target, ignore=ignore)
    if rows.batch.sample_weight is not None:
        raise InputError(
            f"{rows.name} weighs its rows, and a study takes them as equal. Remove the weights."
        )
    return Dataset.of(Path(rows.name).name, rows.batch.X, rows.batch.y)


def _finish(results: "Results", out: str, table: Text, quick: bool) -> None:
    from costhull.output import refuse_overwrite

    say(results.text)
    paths = results.paths(Path(out))
    refuse_overwrite(list(map(str, paths)), [table])
    results.write(Path(out))
    if quick:
        note("This was the quick form, which is too small to conclude anything from.")
    note(f"Wrote {len(results.tables)} tables and {len(results.figures)} figures in {out}.")
