"""The commands on a folder of Parquet files, against the same rows in one file."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

from costhull import CostMatrix, InputError, write_costs
from costhull.cli._app import build_app

FIT = "--target risk --costs costs.csv --smoothing 10"


def run(line, status=0):
    result = CliRunner().invoke(build_app(), shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def frame(dd, make_table, costs, tmp_path, monkeypatch):
    """The same rows as all.parquet and in the folder parts, one of whose files is empty."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("costhull.data.formats._slices.SLICE_CELLS", 3000)
    X, y = make_table(900)
    frame = pl.from_pandas(X.assign(risk=y.mask(X.index.isin([400, 800]))))
    frame.write_parquet("all.parquet")
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for name, rows in [("1", frame[:0]), ("2", frame[:300]), ("10", frame[300:, ::-1])]:
        rows.write_parquet(f"parts/part-{name}.parquet")
    write_costs(CostMatrix(costs), "costs.csv")
    return frame


@pytest.fixture
def on_cluster(cluster):
    return f"--scheduler {cluster.scheduler_address}"


def test_fit_saves_the_same_model_and_says_the_same(frame, on_cluster):
    options = f"{FIT} --ignore noise --time day --folds 2 --by noise"
    ours = run(f"fit parts {options} {on_cluster} --out ours.json")
    theirs = run(f"fit all.parquet {options} --out theirs.json")
    assert Path("ours.json").read_text() == Path("theirs.json").read_text()
    assert ours.stdout.split() == theirs.stdout.replace("all.parquet", "parts").split()
    assert "left out 2 of 900 rows" in ours.stderr
    assert "part-10.parquet, row 101" in ours.stderr


def test_evaluate_cuts_periods_and_groups_alike(frame, on_cluster):
    run(f"fit all.parquet {FIT} --effort normal --folds 2 --ignore day --out model.json")
    options = "--target risk --time day --by shop"
    ours = run(f"evaluate model.json parts {options} {on_cluster}").stdout
    theirs = run(f"evaluate model.json all.parquet {options}").stdout
    assert "By period" in ours
    assert ours.split() == theirs.replace("all.parquet", "parts").split()


def test_predict(frame, on_cluster):
    run(f"fit all.parquet {FIT} --folds 2 --out model.json")
    expected = run("predict model.json all.parquet").stdout
    assert run(f"predict model.json parts {on_cluster}").stdout == expected
    run("predict model.json all.parquet --out one.parquet")
    run(f"predict model.json parts {on_cluster} --out decided")
    assert_frame_equal(pl.read_parquet("decided"), pl.read_parquet("one.parquet"))

    frame[:5].with_columns(size=float("inf")).write_parquet("parts/part-11.parquet")
    failed = run(f"predict model.json parts {on_cluster} --out again", status=2)
    assert "part-11.parquet" in failed.stderr
    assert not list(Path().glob("*again*"))
    assert "is a folder" in run(f"predict model.json parts {on_cluster} --out parts", 2).stderr
    assert "--capacity" in run(f"predict model.json parts {on_cluster} --capacity low=3", 2).stderr


def test_columns_in_the_names_of_folders_are_read(frame):
    from costhull.data.formats._slices import list_slices

    for name, shop in [
        ("shop=7/town=New%20York", 1),
        ("shop=__HIVE_DEFAULT_PARTITION__/town=01", 2),
    ]:
        Path("hive", name).mkdir(parents=True)
        frame[:shop, :2].write_parquet(Path("hive", name, "000"))
    read = pl.concat(piece.read(None, {}, True).frame for piece in list_slices("hive"))
    assert read["shop", "town"].rows() == [(7, "New York"), (None, "01"), (None, "01")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.drop("flag"), "part-3.parquet lacks the column 'flag', unlike parts"),
        (lambda x: x.cast({"shop": pl.String}), "part-3.parquet a category column"),
        (lambda x: x.with_columns(risk=pl.lit("odd")), "'odd'"),
    ],
)
def test_files_that_differ_are_named(frame, on_cluster, change, message):
    change(frame[:50]).write_parquet("parts/part-3.parquet")
    assert message in run(f"fit parts {FIT} {on_cluster}", status=2).stderr


def test_other_mistakes(frame, on_cluster):
    Path("void").mkdir()
    for line, message in [
        (f"parts {FIT}", "add --scheduler local"),
        (f"parts {FIT} --scheduler lokal", "--scheduler is 'lokal'"),
        (f"parts {FIT} {on_cluster} --weight absent", "no column 'absent'"),
        (f"parts --costs costs.csv {on_cluster}", "Name it with --target"),
        (f"parts {FIT} {on_cluster} --report r.html", "--report needs the rows in memory"),
        (f"void {FIT} {on_cluster}", "holds no Parquet files"),
        (f"costs.csv {FIT} {on_cluster}", "tables must be Parquet"),
    ]:
        assert message in run(f"fit {line}", status=2).stderr


def test_a_scheduler_that_does_not_answer(frame, monkeypatch):
    monkeypatch.setattr("costhull.cluster._connect._CONNECT_SECONDS", 0.2)
    # The port is this test's own, and nothing listens on it.
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        failed = run(f"fit parts {FIT} --scheduler {address}", status=2)
    assert f"No Dask scheduler answers at '{address}'" in failed.stderr


@pytest.mark.parametrize("out", ["decided.parquet", "run-1.2/"])
def test_files_that_store_a_column_differently_give_one_table(frame, on_cluster, out):
    run(f"fit all.parquet {FIT} --folds 2 --out model.json")
    first = frame[:300].with_columns(pl.col("colour").cast(pl.Categorical), extra=None)
    first.write_parquet("parts/part-2.parquet")
    rest = frame[300:].with_columns(pl.col("shop").cast(float), extra=pl.lit(7))
    rest.write_parquet("parts/part-10.parquet")
    Path("parts/part-1.parquet").unlink()
    run(f"predict model.json parts {on_cluster} --out {out}")
    run("predict model.json all.parquet --out one.parquet")
    found = pl.read_parquet(out)
    assert Path(out).is_dir() == out.endswith("/")
    assert found["extra"].to_list() == [None] * 300 + [7] * 600
    assert_frame_equal(found.drop("extra"), pl.read_parquet("one.parquet"), check_dtypes=False)

    first.with_columns(extra=pl.lit("a")).write_parquet("parts/part-2.parquet")
    refused = run(f"predict model.json parts {on_cluster} --out other.parquet", 2)
    assert "'extra' is String" in refused.stderr


def test_no_part_of_a_folder_is_left_out_unsaid(frame, on_cluster):
    Path("elsewhere").mkdir()
    Path("parts/part-10.parquet").rename("elsewhere/part.parquet")
    Path("parts/linked").symlink_to("../elsewhere")
    Path("parts/more.csv").write_text("a\n1\n")
    run(f"fit all.parquet {FIT} --folds 2 --out model.json")
    result = run(f"predict model.json parts {on_cluster}")
    assert len(result.stdout.splitlines()) == 901
    assert "left out 'more.csv'" in result.stderr
    for target, message in (("nowhere", "a link to nothing"), (".", "a folder above it")):
        Path("parts/odd").symlink_to(target)
        assert message in run(f"predict model.json parts {on_cluster}", 2).stderr
        Path("parts/odd").unlink()


@pytest.mark.parametrize("lost", ["has no workers", "stopped"])
def test_a_scheduler_that_cannot_go_on_ends_the_work(dd, monkeypatch, lost):
    from distributed import get_client

    from costhull.cluster import connected, fetch, local_cluster
    from costhull.cluster._tasks import task

    if lost == "has no workers":
        monkeypatch.setattr("costhull.cluster._connect._WAIT_SECONDS", 0.05)
    waits = 1 if lost == "has no workers" else -1
    monkeypatch.setattr("costhull.cluster._connect._WAITS_FOR_WORKERS", waits)

    def work(cluster):
        with connected(cluster.scheduler_address, 0):
            if lost == "stopped":
                # This is only how long it goes on trying a scheduler that is gone for good.
                get_client()._timeout = 0.1
                cluster.close()
            else:
                cluster.scale(0)
                while cluster.scheduler.workers:
                    time.sleep(0.01)
            # Nothing is left that could run it.
            fetch(task("wait", int))

    with local_cluster(1) as cluster, pytest.raises(InputError, match=lost):
        work(cluster)


# The command, but no part's task ends while the draft is there, so only a signal can end it.
STALLED = """
import sys, time
from costhull.cli import main
from costhull.jobs import _deciding

def stalled(decide, folder, part):
    from costhull.jobs._deciding import _write_part

    seen = _write_part(decide, folder, part)
    while folder.exists():
        time.sleep(0.01)
    return seen

_deciding._write_part = stalled
main(sys.argv[1:])
"""


@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.parametrize(("number", "said"), [(signal.SIGINT, "Stopped."), (signal.SIGTERM, "")])
def test_a_stopped_command_leaves_no_traceback_and_no_draft(frame, number, said):
    run(f"fit all.parquet {FIT} --folds 2 --out model.json")
    words = ["predict", "model.json", "parts", "--scheduler", "local", "--out", "decided"]
    with subprocess.Popen(
        [sys.executable, "-c", STALLED, *words],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while process.poll() is None and not list(Path().glob(".decided*/*.parquet")):
            time.sleep(0.01)
        # A terminal interrupts the workers too; a job runner ends the command alone.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert process.communicate()[1].strip() == said
    assert process.returncode == 128 + number
    assert not list(Path().glob("*decided*"))
