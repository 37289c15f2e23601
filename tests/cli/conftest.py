import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from costhull.cli._app import build_app


class Command:
    """Runs `costhull` in this process."""

    def __init__(self):
        self.app = build_app()

    def __call__(self, line, status=0, stdin=None):
        words = shlex.split(line) if isinstance(line, str) else [*map(str, line)]
        result = CliRunner().invoke(self.app, words, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, line):
        return json.loads(self(f"{line} --json").stdout)

    def error(self, line):
        result = self(line, status=2)
        assert result.stdout == ""
        return result.stderr

    def table(self, line, **more):
        return pl.read_csv(self(line, **more).stdout_bytes)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Command()


def draw_loans(n, seed):
    rng = np.random.default_rng(seed)
    debt, region = rng.normal(size=n).round(2), rng.choice(["north", "south", "007"], n)
    bad = debt + (region == "south") + rng.normal(size=n) > 1
    columns = {"debt": debt, "region": region, "amount": rng.integers(1, 50, n)}
    return pl.DataFrame(columns | {"class": np.where(bad, "bad", "good")})


@pytest.fixture
def loans(run):
    """loans.csv, new.csv and costs.csv in the folder, and the first as a frame."""
    Path("costs.csv").write_text("actual\\predicted,good,bad,review\ngood,0,2,0.6\nbad,8,0,0.7\n")
    draw_loans(200, 1).write_csv("new.csv")
    frame = draw_loans(300, 0)
    frame.write_csv("loans.csv")
    return frame


@pytest.fixture
def model(run, loans):
    """The model that `fit` has saved as model.json."""
    import costhull

    run("fit loans.csv --target class --costs costs.csv --smoothing 10 --folds 2 --out model.json")
    return costhull.load("model.json")
