"""The default fit on two small Dask workers, beside the same fit in memory.

    python benchmarks/cluster.py [--gigabytes 6] [--columns 20] [--memory 1.5GB] [--no-peer]

It writes that much float64 Parquet to a temporary folder, and removes it at the end. The fit in
memory has two threads, needs about twice the data's size, and is timed without reading the files.
The two trees must be equal. Processor seconds are shown too, for a busy machine. At the full size
it takes many minutes.
"""

import argparse
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
from distributed import Client

from costhull import CostTreeClassifier
from costhull.cluster import local_cluster

FILE_BYTES = 64_000_000
WORKERS = 2
COSTS = {0: {1: 1}, 1: {0: 5}}


def write(folder, gigabytes, n_columns):
    """Write normal columns, of which six decide the class, with noise. Return the rows."""
    n_files = max(4, round(gigabytes * 1e9 / FILE_BYTES))
    n_rows = -int(-gigabytes * 1e9 // (8 * n_columns * n_files))
    for number in range(n_files):
        rng = np.random.default_rng(number)
        x = rng.normal(size=(n_columns, n_rows))
        score = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + 0.5 * (x[4] > x[5])
        y = (score + 0.5 * rng.normal(size=n_rows) > 1).astype(np.int8)
        frame = pl.DataFrame({f"x{at}": column for at, column in enumerate(x)} | {"y": y})
        frame.write_parquet(folder / f"{number:05}.parquet", compression="uncompressed")
    return n_files * n_rows


def usage():
    """Return this process's processor seconds and peak bytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time(), peak * (1 if sys.platform == "darwin" else 1024)


def timed(fit, elsewhere=lambda: 0.0):
    wall, cpu = time.perf_counter(), time.process_time() + elsewhere()
    model = fit()
    return model, time.perf_counter() - wall, time.process_time() + elsewhere() - cpu


def on_cluster(folder, memory):
    with local_cluster(WORKERS, memory) as cluster, Client(cluster) as client:
        workers = set(client.nthreads())
        frame, model = (
            dd.read_parquet(folder),
            CostTreeClassifier(COSTS, effort="normal", random_state=0),
        )
        result = timed(
            lambda: model.fit(frame.drop(columns="y"), frame["y"]),
            lambda: sum(cpu for cpu, _ in client.run(usage).values()),
        )
        peak = max(peak for _, peak in client.run(usage).values())
        print(
            f"Peak memory: {peak / 1e9:.2f} GB a worker (limit {memory}), {usage()[1] / 1e9:.2f} "
            f"GB on the client. Workers lost: {len(workers - set(client.nthreads()))}."
        )
    return result


def in_memory(folder, n_rows, n_columns):
    X, y, start = np.empty((n_rows, n_columns)), np.empty(n_rows, dtype=np.int8), 0
    for path in sorted(folder.iterdir()):
        frame = pl.read_parquet(path)
        rows = slice(start, start := start + len(frame))
        X[rows], y[rows] = frame.drop("y").to_numpy(), frame["y"].to_numpy()
    return timed(
        lambda: CostTreeClassifier(COSTS, effort="normal", random_state=0, n_jobs=WORKERS).fit(X, y)
    )


def report(name, model, wall, cpu):
    print(
        f"{name}: {wall:.1f} s, {cpu:.1f} processor s; {model.tree_.n_leaves:,} leaves, "
        f"smoothing {model.smoothing_:g}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gigabytes", type=float, default=6.0)
    parser.add_argument("--columns", type=int, default=20, help="at least 6")
    parser.add_argument("--memory", default="1.5GB", help="each worker's limit")
    parser.add_argument("--no-peer", action="store_true", help="skip the fit in memory")
    options = parser.parse_args()
    if shutil.disk_usage(tempfile.gettempdir()).free < 1.5e9 * options.gigabytes:
        sys.exit(f"{tempfile.gettempdir()} lacks the room. Set TMPDIR, or give fewer --gigabytes.")

    with tempfile.TemporaryDirectory(prefix="costhull-cluster-") as name:
        folder = Path(name)
        n_rows = write(folder, options.gigabytes, options.columns)
        size = sum(path.stat().st_size for path in folder.iterdir())
        print(f"{n_rows:,} rows x {options.columns} columns, {size / 1e9:.2f} GB", flush=True)
        ours = on_cluster(folder, options.memory)
        report("On the cluster", *ours)
        if options.no_peer:
            return
        theirs = in_memory(folder, n_rows, options.columns)
        report("In memory", *theirs)
    same = all(
        np.array_equal(getattr(ours[0].tree_, name), getattr(theirs[0].tree_, name))
        for name in ("feature", "threshold", "missing_left", "leaf_counts")
    )
    print(
        f"Ratio: {ours[1] / theirs[1]:.2f} (target: at most 3), {ours[2] / theirs[2]:.2f} in "
        f"processor seconds. The trees are {'equal' if same else 'DIFFERENT'}."
    )
    sys.exit(not same)


if __name__ == "__main__":
    main()
