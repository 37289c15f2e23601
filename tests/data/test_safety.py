"""Limits, and outputs that harm nothing."""

import csv
import errno
import gzip
import importlib
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from costhull import InputError, read_costs, read_table
from costhull.output import atomic_write, printable, refuse_overwrite, table_writer, write_table


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("wide.csv", lambda: "a," * 20_001 + "\n", "20,000 columns"),
        ("long.csv", lambda: "a\n" + "x" * (17 << 20), "longer than 16 MB"),
        (
            "bomb.csv.gz",
            lambda: gzip.compress(b"1,2\n" * (1 << 20)) * 100,
            "unpacks to over 256 MB",
        ),
        (
            "sparse.arff",
            lambda: (
                "".join(f"@attribute a{n} real\n" for n in range(2000)) + "@data" + "\n{}" * 60_000
            ),
            "over 100,000,000 cells",
        ),
    ],
)
def test_a_table_past_a_limit_is_refused(save, name, make, message):
    with pytest.raises(InputError, match=message):
        read_table(save(make(), name))


def test_costs_past_the_limit_are_refused(save):
    lines = "".join(f"a{n},b{n},1\n" for n in range(1200))
    with pytest.raises(InputError, match="1,100 classes or decisions"):
        read_costs(save("actual,predicted,cost\n" + lines))


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.csv.gz"])
def test_a_failure_leaves_the_earlier_output_whole(save, name, failure):
    path = save("earlier", name)
    with pytest.raises((KeyboardInterrupt, InputError)), table_writer(path) as append:  # noqa: PT012
        append(pl.DataFrame({"a": [1]}))
        raise failure
    assert [(x.name, x.read_text()) for x in path.parent.iterdir()] == [(name, "earlier")]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_full_disk_gets_a_message(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(InputError, match=r"Cannot write .*No space left"):
        write_table(pl.DataFrame({"a": range(100_000)}), tmp_path / name)


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_replaced_file_keeps_its_mode_and_its_links(save):
    path = save("earlier")
    path.chmod(0o600)
    (link := path.with_name("link.csv")).symlink_to(path)
    with atomic_write(link) as file:
        file.write(b"later")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == (
        "later",
        0o600,
        True,
    )


def test_an_output_is_never_an_input(save, tmp_path):
    path = save("a", "t.data")
    (link := tmp_path / "link").hardlink_to(path)
    for output in (path, link, tmp_path / ".." / tmp_path.name / "t.data", save("b", "t.names")):
        with pytest.raises(InputError, match="is an input"):
            refuse_overwrite([None, output], ["-", path])
    with pytest.raises(InputError, match="two outputs"):
        refuse_overwrite([tmp_path / "new", tmp_path / "new"], [path])
    with pytest.raises(InputError, match="folder does not exist"):
        refuse_overwrite([tmp_path / "no" / "new"], [path])
    refuse_overwrite([tmp_path / "new", "-"], [path, "-"])


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    risky = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", " =1", "-x"]
    harmless = ["-5", "+1.5e3", "-1,5", "-$5", "-5%", "-", "a=b"]
    frame = pl.DataFrame({"=name": risky + harmless, "n": -5})
    write_table(frame, path := tmp_path / "out.csv")
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "n"]
    assert rows == [[cell, "-5"] for cell in [*("'" + x for x in risky), *harmless]]
    back = read_table(path, types={"=name": "category"}).frame
    assert back["=name"].to_list()[:4] == risky[:4]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.parquet", "a.jsonl"])
def test_batches_append_to_one_file(tmp_path, name):
    frame = pl.DataFrame({"x": [0.1, None, 1e-20], "k": ["a,b", 'c"\nd', "é"]})
    with table_writer(tmp_path / name) as append:
        for part in (frame.head(0), frame.head(2), frame.tail(1)):
            append(part)
    assert read_table(tmp_path / name).frame.equals(frame)


def test_control_characters_do_not_reach_a_terminal(capsys, monkeypatch):
    assert printable("é\x1b[2J\n\x9b\u202e") == "é\\x1b[2J\\n\\x9b\\u202e"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    write_table(pl.DataFrame({"a": ["\x1b[2J"]}))
    assert capsys.readouterr().out == "a\n\\x1b[2J\n"


@pytest.mark.skipif(os.name != "posix", reason="the fuzzer needs POSIX")
@pytest.mark.parametrize(
    "name", ["csv", "arff", "keel", "c50", "jsonl", "costs", "formula", "model"]
)
def test_damaged_files_are_read_or_refused(monkeypatch, tmp_path, name):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "fuzz")
    run_case = importlib.import_module("run").run_case
    assert {run_case(name, number, tmp_path) for number in range(40)} == {"read", "refused"}


def test_reading_does_not_load_scikit_learn():
    code = (
        "import sys; from costhull import read_costs, read_table; print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
