"""The C4.5 preset against Weka's J48: accuracy on the same folds of tables without missing values.

    python benchmarks/weka.py [--data DIR] [--jar FILE]

It needs Java and Weka (Debian: `apt-get install weka`). Both run with their defaults.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold
from tables import TABLES

import costhull

NAMES = (
    "bank_marketing car cmc german_credit heart_statlog letter page_blocks pima_diabetes satimage "
    "splice vehicle yeast"
)
FOLDS, MOST_ROWS, TARGET = 3, 10_000, 2.0
DATA = TABLES


def arff(frame, rows):
    """Write some rows, with each category as a number, so that nothing needs quoting."""
    lines, columns = ["@relation table"], []
    for at, column in enumerate(frame):
        if column.dtype.is_numeric():
            lines.append(f"@attribute c{at} numeric")
        else:
            column = column.cast(pl.String).rank("dense")
            values = ",".join(map(str, range(1, column.max() + 1)))
            lines.append(f"@attribute c{at} {{{values}}}")
        columns.append(column.gather(rows))
    return "\n".join([*lines, "@data", pl.DataFrame(columns).write_csv(include_header=False)])


def j48(jar, frame, train, test):
    """Return the test rows that J48 gets right, and its leaves."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "train.arff"), Path(folder, "test.arff")]
        for file, rows in zip(files, (train, test), strict=True):
            file.write_text(arff(frame, rows))
        command = ["java", "-XX:TieredStopAtLevel=1", "-cp", jar, "weka.classifiers.trees.J48"]
        command += ["-t", files[0], "-T", files[1], "-v"]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    patterns = (r"Correctly Classified Instances\s+(\d+)", r"Number of Leaves\s*:\s*(\d+)")
    return [int(re.findall(pattern, output)[-1]) for pattern in patterns]


def preset(frame, train, test):
    X, y = frame.drop("class"), frame["class"]
    model = costhull.CostTreeClassifier.c45().fit(X[train], y[train])
    return [(model.predict(X[test]) == y[test].to_numpy()).sum(), model.tree_.n_leaves]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--jar", type=Path, default=Path("/usr/share/java/weka.jar"))
    args = parser.parse_args()
    for needed in (args.data, args.jar):
        if not needed.exists():
            parser.error(f"{needed} does not exist.")

    print(f"{'':16}{'costhull %':>11}{'J48 %':>8}{'difference':>12}{'leaves':>8}{'J48':>6}")
    differences = []
    for name in NAMES.split():
        table = costhull.read_table(args.data / f"{name}.csv.gz", target="class")
        frame = table.features.with_columns(table.frame["class"])
        frame = frame[np.random.default_rng(0).permutation(len(frame))[:MOST_ROWS]]
        folds = StratifiedKFold(FOLDS).split(np.zeros(len(frame)), frame["class"].to_numpy())
        results = [[preset(frame, *fold), j48(args.jar, frame, *fold)] for fold in folds]
        right, leaves = np.sum(results, axis=0).T
        ours, theirs = 100 * right / len(frame)
        differences.append(ours - theirs)
        sizes = f"{leaves[0] / FOLDS:8.0f}{leaves[1] / FOLDS:6.0f}"
        print(f"{name:16}{ours:11.2f}{theirs:8.2f}{ours - theirs:+12.2f}{sizes}", flush=True)
    print(
        f"Mean difference {np.mean(differences):+.2f} points; mean size of it "
        f"{np.mean(np.abs(differences)):.2f} (target: within {TARGET:g})"
    )


if __name__ == "__main__":
    main()
