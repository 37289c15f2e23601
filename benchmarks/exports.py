"""Whether exported rules decide every row of a CSV file as `costhull predict` does.

    python benchmarks/exports.py FOLDER [--target class] [--postgresql ADDRESS] [--only NAME ...]

Each table (.csv or .csv.gz) gets a default tree under uneven costs. Each engine then loads the
file itself. The figures are the rows that differ; the exit status is 1 if any do, or a query
fails. PostgreSQL is reached through `psql`, and only temporary tables are made there.
"""

import argparse
import csv
import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
import warnings
from contextlib import closing
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

import costhull


class QueryError(Exception):
    """What `psql` printed when it failed."""


ERRORS = (sqlite3.Error, duckdb.Error, QueryError, ValueError)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def in_python(model, path):
    """Every cell is text."""
    code = {}
    exec(costhull.export(model, "python"), code)
    with path.open(encoding="utf-8", newline="") as file:
        return [code["decide"](row) for row in csv.DictReader(file)]


def in_sqlite(model, path, declared="TEXT"):
    """With TEXT, this is the shell's `.import`."""
    with path.open(encoding="utf-8", newline="") as file, closing(sqlite3.connect("")) as db:
        names = next(rows := csv.reader(file))
        db.execute(f"CREATE TABLE t ({', '.join(f'{quoted(x)} {declared}' for x in names)})")
        db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(names))})", rows)
        return [x for (x,) in db.execute(f"SELECT {costhull.export(model, 'sql')} FROM t")]


def in_duckdb(model, path):
    """The types are those that `read_csv` guesses."""
    rules = costhull.export(model, "sql", dialect="duckdb")
    with duckdb.connect(config={"threads": 1}) as db:
        query = f"SELECT {rules} FROM read_csv(?, header = true)"
        return [x for (x,) in db.execute(query, [str(path)]).fetchall()]


def in_postgresql(address, model, path, types):
    """`types` has a type for each of DuckDB's guesses. Other columns are text."""
    with duckdb.connect(config={"threads": 1}) as db:
        query = "DESCRIBE FROM read_csv(?, header = true, sample_size = -1)"
        guessed = db.execute(query, [str(path)]).fetchall()
    names = ", ".join(quoted(name) for name, *_ in guessed)
    columns = ", ".join(f"{quoted(name)} {types.get(kind, 'text')}" for name, kind, *_ in guessed)
    rules = costhull.export(model, "sql", dialect="postgresql")
    script = (
        f"SET jit = off; CREATE TEMP TABLE t (row_ serial, {columns});\n"
        f"COPY t ({names}) FROM STDIN CSV HEADER;\n".encode()
        + path.read_bytes().removesuffix(b"\n")
        + f"\n\\.\nSELECT json_agg({rules} ORDER BY row_) FROM t;".encode()
    )
    return json.loads(psql(address, script))


def psql(address, script):
    command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", address]
    done = subprocess.run(command, input=script, capture_output=True)
    if done.returncode:
        raise QueryError(done.stderr.decode())
    return done.stdout


def engines(address=None):
    """Return each way to load a file and run the rules on it."""
    found = {
        "python": in_python,
        "duckdb": in_duckdb,
        "sqlite text": in_sqlite,
        "sqlite typed": partial(in_sqlite, declared="NUMERIC COLLATE NOCASE"),
    }
    if address:
        typed = {"BOOLEAN": "boolean", "BIGINT": "numeric(24, 1)", "DOUBLE": "real", "DATE": "date"}
        found["postgresql text"] = partial(in_postgresql, address, types={})
        found["postgresql typed"] = partial(
            in_postgresql, address, types=typed | {"VARCHAR": "char(60)"}
        )
    return found


def fitted(path, target):
    table = costhull.read_table(path, target=target).labelled()
    y = table.frame[table.target]
    n = y.n_unique()
    costs = np.random.default_rng(0).uniform(1, 5, (n, n)) * (1 - np.eye(n))
    return costhull.CostTreeClassifier(costs, random_state=0).fit(table.features, y)


def predicted(model, path):
    saved, out = path.with_name("model.json"), path.with_name("decided.parquet")
    costhull.save(model, saved)
    command = ["predict", saved, path, "--out", out, "--prefix", "costhull_"]
    subprocess.run([sys.executable, "-m", "costhull.cli", *command], check=True)
    return pl.read_parquet(out)["costhull_decision"].to_list()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", default="class")
    parser.add_argument("--postgresql", metavar="ADDRESS", help="a connection string")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only these tables")
    options = parser.parse_args()
    warnings.simplefilter("ignore", costhull.CostHullWarning)
    files = sorted([*options.folder.glob("*.csv"), *options.folder.glob("*.csv.gz")])
    files = [x for x in files if not options.only or x.name.partition(".")[0] in options.only]
    if not files:
        parser.error(f"found no such tables in {options.folder}")
    ways, faults = engines(options.postgresql), 0
    print(f"{'table':18}{'rows':>9}{'rules':>7}", *ways, sep="  ")
    for file in files:
        with tempfile.TemporaryDirectory() as folder:
            path, data = Path(folder, "table.csv"), file.read_bytes()
            path.write_bytes(gzip.decompress(data) if file.suffix == ".gz" else data)
            model = fitted(path, options.target)
            expected, figures = predicted(model, path), []
            for way, engine in ways.items():
                try:
                    differ = sum(a != b for a, b in zip(engine(model, path), expected, strict=True))
                except ERRORS as error:
                    print(f"{file.name}, {way}: {error}", file=sys.stderr)
                    differ = "error"
                faults += differ != 0
                figures.append(f"{differ:>{len(way)}}")
        start = f"{file.name.partition('.')[0]:18}{len(expected):>9,}{len(model.rules()):>7,}"
        print(start, *figures, sep="  ", flush=True)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
