"""`costhull study`: rerun a paper's experiments, on its tables or on one's own."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from costhull._errors import InputError, quote
from costhull._threads import count_threads
from costhull.cli import _options as shared
from costhull.cli._console import note, say
from costhull.cli._options import Reading, Text, Texts, argument, option, switch

if TYPE_CHECKING:
    from costhull.studies import Dataset, Results

_OUT = "The folder for the tables and the figures."


@dataclass(frozen=True)
class _Study:
    """The tables that a study is run on, and how."""

    reading: Reading
    table: Text = argument("TABLE", "Your own table, in place of the paper's.", None)
    target: Text = shared.TARGET
    ignore: Texts = shared.IGNORE
    data: Text = option("DIR", "A folder with the paper's tables; by default they are downloaded.")
    quick: bool = switch("A small sample of the study, to see it run.")
    seed: int = shared.seed_option()
    jobs: int | None = option(
        "N", "The processes to use; by default one a core, or 1 with --quick.", min=-1
    )

    @property
    def settings(self) -> dict[str, Any]:
        n_jobs = self.jobs or (1 if self.quick else -1)
        return {"quick": self.quick, "seed": self.seed, "n_jobs": n_jobs}


def methods(study: _Study, out: str = option("DIR", _OUT, default="study-methods")) -> None:
    """Compare ways to split and label a tree (Ferri, Flach and Hernández-Orallo 2002)."""
    from costhull import studies

    own = _own_table(study)
    datasets = [own] if own else studies.load_datasets(studies.METHODS_TABLES, study.data)
    Path(out).mkdir(parents=True, exist_ok=True)
    _finish(studies.report_methods(studies.run_methods(datasets, **study.settings)), out, study)


def training_costs(
    study: _Study,
    positive: Texts = option(
        "CLASS", "The class to set against the rest; by default the rarest. Repeatable.", "Columns"
    ),
    out: str = option("DIR", _OUT, default="study-training-costs"),
) -> None:
    """Train with other cost ratios than the true one (Ciraco, Rogalewski and Weiss 2005)."""
    from costhull import studies

    if own := _own_table(study):
        two = studies.one_against_the_rest(own, positive or None)
        datasets = [two]
        note(f"The positive class is {quote(two.classes[1])}, with {two.codes.mean():.1%} of rows.")
    elif positive:
        raise InputError("--positive is for a table of your own. Name one, or leave it out.")
    else:
        datasets = studies.load_datasets(studies.TRAINING_TABLES, study.data)
    Path(out).mkdir(parents=True, exist_ok=True)
    outcomes = studies.run_training_costs(datasets, **study.settings)
    _finish(studies.report_training_costs(*outcomes), out, study)


def _own_table(study: _Study) -> "Dataset | None":
    from costhull.cli._loading import table_file
    from costhull.jobs import Labelled, Roles
    from costhull.studies import Dataset

    count_threads(study.jobs)
    if study.table is None:
        if study.target is not None or study.ignore or study.reading != Reading():
            raise InputError("The options about columns and reading need a TABLE. Name yours.")
        return None
    if study.data is not None:
        raise InputError("Give either your own TABLE or --data with the paper's, and not both.")
    rows = Labelled(
        table_file(study.table, study.reading), Roles(study.target, ignore=study.ignore)
    )
    if rows.batch.sample_weight is not None:
        raise InputError(
            f"{rows.name} weighs its rows, and a study takes them as equal. Remove the weights."
        )
    return Dataset.of(Path(rows.name).name, rows.batch.X, rows.batch.y)


def _finish(results: "Results", out: str, study: _Study) -> None:
    from costhull.output import refuse_overwrite

    say(results.text)
    refuse_overwrite([*map(str, results.paths(Path(out)))], [study.table])
    results.write(Path(out))
    if study.quick:
        note("This was the quick form, which is too small to conclude anything from.")
    note(f"Wrote {len(results.tables)} tables and {len(results.figures)} figures in {out}.")
