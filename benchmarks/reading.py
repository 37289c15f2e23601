"""How fast tables are read, beside bare polars and SciPy, and how that grows with their rows.

    python benchmarks/reading.py [--megabytes 500] [--cpu] [--wide]

Each reading runs in a process of its own, and the best of three counts. Memory is the growth of
that process's peak (Linux). `--cpu` counts processor seconds, for a busy machine. `--wide` times
only the tables of many messy columns.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl

BLOCK_ROWS = 50_000


def make_frame(kind):
    """Twenty features and a class: all fractions, or a mix as in a business's table."""
    rng = np.random.default_rng(0)
    columns = {}
    for at in range(20):
        if kind == "numbers" or at < 10:
            columns[f"x{at}"] = rng.normal(100, 50, BLOCK_ROWS).round(6 if at % 2 else 2)
        elif at < 16:
            columns[f"x{at}"] = rng.integers(0, 10 ** (at - 9), BLOCK_ROWS)
        else:
            columns[f"x{at}"] = rng.choice(["north", "south", "east", "west"], BLOCK_ROWS)
    return pl.DataFrame(columns | {"class": rng.choice(["good", "bad"], BLOCK_ROWS)})


def write(path, frame, megabytes):
    head = ",".join(frame.columns) + "\n"
    if path.suffix == ".arff":
        kinds = [
            "{" + ",".join(x.unique().sort()) + "}" if x.dtype == pl.String else "numeric"
            for x in frame
        ]
        lines = (f"@attribute {a} {b}\n" for a, b in zip(frame.columns, kinds, strict=True))
        head = f"@relation r\n{''.join(lines)}@data\n"
    frame.write_csv(buffer := io.BytesIO(), include_header=False)
    block, size = buffer.getvalue(), int(megabytes * 1e6)
    with path.open("wb") as file:
        file.write(head.encode())
        file.writelines([block] * (size // len(block)))
        file.write(block[: block.rfind(b"\n", 0, size % len(block)) + 1])
    return path


def write_messy(path, n_rows=100, n_columns=3000):
    """Columns as people type them, nearly every cell a different one."""
    rng = np.random.default_rng(0)
    spellings = [
        lambda n: f'"${n / 7:,.2f}"',
        lambda n: f"{n / 1000:.1f}%",
        lambda n: f"{n % 12 + 1}/{n % 28 + 1}/{n % 25:02}",
        lambda n: f"{n % 28 + 1} Mar {1990 + n % 31} {n % 24}:{n % 60:02}",
        lambda n: (" north", "North", "south ", "east")[n % 4],
        lambda n: f"({n})" if n % 2 else f" {n}",
        lambda n: ("TRUE", "false")[n % 2],
        lambda n: f"K-{n}",
    ]
    lines = [",".join(f"x{at}" for at in range(n_columns))]
    for row in rng.integers(100_000, size=(n_rows, n_columns)).tolist():
        cells = ("n/a" if n % 19 == 0 else spellings[at % 8](n) for at, n in enumerate(row))
        lines.append(",".join(cells))
    path.write_text("\n".join(lines) + "\n")
    return path


def write_repeated(path):
    """What the fuzzer makes by repeating a few bytes: 15 kB, one row, and 3,004 columns."""
    path.write_text("1.5," + "3/14/24,$5,x12," * 1000 + "a,b,yes\n", "utf-8")
    return path


def report_wide(folder, cpu):
    for name, write_wide in (("100 rows", write_messy), ("One row", write_repeated)):
        path = write_wide(Path(folder, "wide.csv"))
        seconds, _ = measure("costhull", path, cpu)
        print(
            f"{name} of 3,000 messy columns, {path.stat().st_size / 1e3:,.0f} kB: {seconds:.2f} s"
        )


def peak_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def read_once(reader, path):
    from scipy.io import arff

    from costhull.data.formats import read_table

    read = {"polars": pl.read_csv, "scipy": arff.loadarff, "costhull": read_table}[reader]
    warnings.simplefilter("ignore")
    before = peak_megabytes(), time.perf_counter(), time.process_time()
    read(path)
    after = peak_megabytes(), time.perf_counter(), time.process_time()
    print(json.dumps(np.subtract(after, before).tolist()))


def measure(reader, path, cpu, repeats=3):
    """Return the seconds and the megabytes."""
    command = [sys.executable, __file__, "--once", reader, str(path)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
    best = np.min(runs, axis=0)
    return best[2 if cpu else 1], best[0]


def report_growth(name, small, large):
    times, memory = np.divide(large, small)
    print(
        f"{name}, ten times the rows: {times:.1f}× the time, {memory:.1f}× the memory (at most 12×)"
    )


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--megabytes", type=float, default=500)
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--wide", action="store_true")
    parser.add_argument("--once", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.once:
        return read_once(*arguments.once)
    size, cpu = arguments.megabytes, arguments.cpu
    with tempfile.TemporaryDirectory() as folder:
        report_wide(folder, cpu)
        if arguments.wide:
            return None
        for kind in ("numbers", "mixed"):
            frame = make_frame(kind)
            path = write(Path(folder, "table.csv"), frame, size)
            ours, theirs = measure("costhull", path, cpu), measure("polars", path, cpu)
            print(
                f"CSV of {kind} columns, {size:g} MB: {ours[0]:.2f} s and {ours[1]:.0f} MB; polars "
                f"{theirs[0]:.2f} s and {theirs[1]:.0f} MB: "
                f"{ours[0] / theirs[0]:.2f}× (at most 1.5×)"
            )
        report_growth("CSV", measure("costhull", write(path, frame, size / 10), cpu), ours)
        path = write(Path(folder, "table.arff"), frame, size / 10)
        ours, theirs = measure("costhull", path, cpu), measure("scipy", path, cpu, repeats=1)
        print(
            f"ARFF, {size / 10:g} MB: {ours[0]:.2f} s; SciPy {theirs[0]:.2f} s: "
            f"{theirs[0] / ours[0]:.1f}× faster (at least 3×)"
        )
        report_growth("ARFF", measure("costhull", write(path, frame, size / 100), cpu), ours)
    return None


if __name__ == "__main__":
    main()
