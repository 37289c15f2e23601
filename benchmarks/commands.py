"""How fast the command starts, and the time and memory of `predict`, `evaluate` and `monitor`.

python benchmarks/commands.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

COSTHULL = str(Path(sys.executable).with_name("costhull"))


def measure(*command):
    """Return a command's seconds, its peak memory in MB, and its CPU seconds."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def start_up():
    commands = (sys.executable, "-c", "import typer"), (COSTHULL, "--help")
    peer, ours = np.min([[measure(*command)[0] for command in commands] for _ in range(9)], axis=0)
    print(f"costhull --help: {ours:.3f} s, {ours / peer:.2f}x `import typer` (target: 3x)")


def write_rows(path, n_rows):
    """Write in small parts: a child's peak memory starts from its parent's."""
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for part in range(n_rows // 50_000):
            X = rng.normal(size=(50_000, 8)).round(4)
            bad = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=len(X)) > 2
            frame = pl.DataFrame(X).with_columns(
                amount=rng.lognormal(3, 1, len(X)).round(2), y=np.where(bad, "bad", "good")
            )
            frame.write_csv(file, include_header=part == 0)


def streaming(folder):
    table, model = folder / "rows.csv", str(folder / "model.json")
    write_rows(table, 50_000)
    costs = ("--cost", "bad", "good", "amount", "--cost", "good", "bad", "5")
    measure(
        COSTHULL, "fit", str(table), "--target", "y", *costs, "--effort", "normal", "--out", model
    )
    for n_rows in (1_000_000, 5_000_000):
        write_rows(table, n_rows)
        results = {
            "predict": measure(COSTHULL, "predict", model, str(table)),
            "evaluate": measure(COSTHULL, "evaluate", model, str(table), "--target", "y"),
            "monitor": measure(COSTHULL, "monitor", model, str(table), "--target", "y"),
        }
        shown = "; ".join(f"{name} {s:.1f} s, {mb:.0f} MB" for name, (s, mb, _) in results.items())
        shown += (
            f"; monitor / predict in CPU time {results['monitor'][2] / results['predict'][2]:.2f}"
        )
        print(f"{n_rows:>10,} rows, {table.stat().st_size / 2**20:4.0f} MB: {shown}", flush=True)


if __name__ == "__main__":
    start_up()
    with tempfile.TemporaryDirectory() as name:
        streaming(Path(name))
