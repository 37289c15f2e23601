"""`costhull demo`: a first fit, on real data, that leaves its files to be edited."""

import shlex
from pathlib import Path

import typer

from costhull.cli._console import say
from costhull.cli._options import option

_COSTS = {
    "benign": {"benign": 0, "malignant": 10, "review": 2},
    "malignant": {"benign": 50, "malignant": 0, "review": 2},
}

_STORY = """\
Each row describes a sample of breast tissue (Wolberg, Street and Mangasarian, Wisconsin
Diagnostic Breast Cancer, CC BY 4.0). The costs are made up: a missed cancer costs 50, a false
alarm 10, and a review by a specialist 2.
"""


def demo(
    context: typer.Context,
    folder: str = option(
        "FOLDER", "Where to leave the table, costs, model and report.", default="costhull-demo"
    ),
) -> None:
    """Try costhull on real data, and keep the files to edit."""
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    from costhull.data.cost_files import write_costs
    from costhull.output import write_table

    Path(folder).mkdir(parents=True, exist_ok=True)
    table, costs, model, report = (
        Path(folder, x) for x in ("breast_cancer.csv", "costs.csv", "model.json", "report.html")
    )
    # A file that is there already may hold the user's edits.
    kept = [path.name for path in (table, costs) if path.exists()]
    if table.name not in kept:
        data = load_breast_cancer()
        frame = pl.DataFrame(data.data, schema=[x.replace(" ", "_") for x in data.feature_names])
        write_table(frame.with_columns(diagnosis=data.target_names[data.target]), table)
    if costs.name not in kept:
        write_costs(_COSTS, costs)

    say(f"Using your {' and '.join(kept)} in {folder}.\n" if kept else _STORY)
    fit = ["fit", str(table), "--target", "diagnosis", "--costs", str(costs)]
    words = [*fit, *["--out", str(model)] * (not model.exists()), "--report", str(report)]
    say(f"$ costhull {shlex.join(words)}\n")
    context.find_root().command.main(words, "costhull", standalone_mode=False)
    say(f"\nOpen {report} to try other costs. Or edit {costs}, and try:")
    say(f"  costhull {shlex.join([*fit, '--out', str(model)])}")
    say(f"  costhull {shlex.join(['predict', str(model), str(table)])}")
