import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import costhull
from costhull._errors import warn
from costhull._progress import track
from costhull.cli._app import main
from costhull.cli._console import say

COMMAND = [sys.executable, "-m", "costhull.cli"]


def test_help_loads_no_heavy_library():
    script = "import sys, costhull.cli as c\ntry: c.main(['--help'])\nfinally: print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "predict" in done.stdout
    heavy = {"numpy", "scipy", "sklearn", "polars", "matplotlib", "narwhals", "rich"}
    assert not heavy & set(done.stdout.split())


def test_version(run):
    assert run("--version").stdout == f"costhull {costhull.__version__}\n"


def test_options_stand_under_their_headings(run):
    text = run("fit --help").stdout
    order = ["Everyday options:", "--target", "--max-rules", "Costs:", "--priors", "The model:"]
    places = [text.index(f"\n{'  ' * x.startswith('-')}{x}") for x in order]
    assert places == sorted(places)
    assert "x>=" not in text
    assert "<str>" not in text


def test_the_papers_commands_and_flags_come_last(run):
    everyday, papers = run("--help").stdout.split("From the papers:")
    assert ("study" in everyday, "study" in papers, "predict" in everyday) == (False, True, True)
    assert "--criterion" in run("fit --help").stdout.split("From the papers:")[1]
    assert "--paper" in run("tune-costs --help").stdout.split("From the papers:")[1]


def test_an_option_with_too_few_values_says_how_many_it_takes(run):
    assert "--cost takes 3 values" in run.error("fit t.csv --cost a b --target y")


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (costhull.InputError("no \x1b[31m"), 2, "Error: no \\x1b[31m\n"),
        (
            PermissionError(13, "Permission denied", "a.csv"),
            2,
            "Error: a.csv: Permission denied.\n",
        ),
        (KeyboardInterrupt(), 130, "Stopped.\n"),
    ],
)
def test_errors_become_a_line_and_a_status(run, error, status, message):
    @run.app.add
    def fail():
        raise error

    assert run("fail", status).stderr == message


def test_each_warning_goes_once_to_standard_error(run):
    @run.app.add
    def doubt():
        for _ in track(range(3), "Working", 3):
            warn("[bold]odd[/bold]")
        say("[red]result\x07")

    result = run("doubt")
    assert (result.stdout, result.stderr) == ("[red]result\\x07\n", "Warning: [bold]odd[/bold]\n")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal and signals")
def test_a_terminal_shows_progress_and_ctrl_c_stops_it():
    script = (
        "import time, costhull.cli as c, costhull._progress as p\n"
        "app = c.build_app()\n"
        "@app.add\n"
        "def slow():\n"
        "    for _ in p.track(range(600), 'Waiting [b]', 600): time.sleep(0.1)\n"
        "app(['slow'])"
    )
    screen, terminal = os.openpty()
    process = subprocess.Popen(
        [sys.executable, "-c", script],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    os.close(terminal)
    seen = b""
    while b"/600" not in seen:
        seen += os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    while b"Stopped." not in seen:
        seen += os.read(screen, 4096)
    assert process.wait() == 130
    os.close(screen)
    assert b"Waiting [b]" in seen
    assert b"Traceback" not in seen


def test_a_closed_pipe_ends_quietly(run):
    Path("p.csv").write_text("p_a\n" + "0.5\n" * 100_000)
    words = ["predict", "p.csv", "--cost", "a", "b", "1", "--cost", "b", "a", "2"]
    with subprocess.Popen(
        COMMAND + words, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline() == b"p_a,decision,expected_cost\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_c32_windows_expands_wildcards_only_in_lists_of_files(run, monkeypatch):
    seen = {}

    @run.app.add
    def show(files: list[str], missing: str = "", out: str = ""):
        seen.update(files=list(files), missing=missing, out=out)

    for name in ("a", "b.json", "c.json"):
        Path(name).touch()
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr("costhull.cli._app.build_app", lambda: run.app)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    words = ["show", "*.json", "x.csv", "--missing", "?", "--out", "~/m"]
    monkeypatch.setattr("sys.argv", ["costhull", *words])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert seen["files"] == ["b.json", "c.json", "x.csv"]
    assert (seen["missing"], Path(seen["out"])) == ("?", Path.home() / "m")
