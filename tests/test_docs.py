"""Every example of the README and the docs runs, page by page, and prints what the page shows.

Each page starts in a fresh folder in which `costhull demo` has been run. `python` blocks are run,
and `pycon` blocks are doctests. In a `console` block a command must succeed, unless it is shown
printing "Error:". Any output that is shown must be all of it, with `...` for what is left out.
Blocks of any other language are not run.
"""

import contextlib
import doctest
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import typer
from support import shows
from typer.testing import CliRunner

import costhull
from costhull.cli._app import build_app

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", *MANUAL, ROOT / "benchmarks/papers.md"]
BLOCK = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```", re.M | re.S)
SHELL_WORDS = re.compile(r"""'[^']*'|"[^"$`]*"|([|<>;&$*`#])""")
QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

pytestmark = pytest.mark.filterwarnings("ignore::costhull.CostHullWarning")


def name(path):
    return path.relative_to(ROOT).as_posix()


def commands(block):
    """Yield each command, with its continued lines and here-document, and the output shown."""
    for entry in re.split(r"^\$ ", block, flags=re.M)[1:]:
        end = re.match(r"(.*\\\n)*.*\n", entry).end()
        if here := re.search(r"<<-?\s*['\"]?(\w+)", entry[:end]):
            end = re.search(rf"^{here[1]}\n", entry, re.M).end()
        yield entry[:end], entry[end:]


def run(command):
    """Return a command's status and output. Plain ones run in this process, which is quicker."""
    if command.startswith("costhull ") and not any(SHELL_WORDS.findall(command)):
        words = shlex.split(command.replace("\\\n", " "))[1:]
        result = CliRunner().invoke(build_app(), words, catch_exceptions=False)
        return result.exit_code, result.output
    if shutil.which("bash") is None:
        pytest.skip("needs bash")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", command], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    # In a pipeline, the status is only the last command's.
    failed = re.search(r"^(Error:|Traceback)", done.stderr, re.M)
    return done.returncode or (2 if failed else 0), done.stdout + done.stderr


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's folder, and its status and output, so that no page needs to run it again."""
    with contextlib.chdir(tmp_path_factory.mktemp("docs")):
        return Path("costhull-demo").absolute(), run("costhull demo")


@pytest.fixture
def folder(demo, tmp_path, monkeypatch):
    shutil.copytree(demo[0], tmp_path / "costhull-demo")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", PAGES, ids=name)
def test_examples_print_what_is_shown(page, demo):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for found in BLOCK.finditer(text):
        language, block = found[2], textwrap.dedent(found[3])
        line = text.count("\n", 0, found.start(3))
        if language == "pycon":
            example = doctest.DocTestParser().get_doctest(block, names, name(page), str(page), line)
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert (
                not doctest.DocTestRunner(optionflags=flags).run(example, clear_globs=False).failed
            )
            names = example.globs
        elif language == "python":
            exec(compile("\n" * line + block, page, "exec"), names)
        elif language == "console":
            for command, shown in commands(block):
                status, output = demo[1] if command == "costhull demo\n" else run(command)
                expected = 2 if re.search(r"^Error:", shown, re.M) else 0
                assert status == expected, f"{name(page)}: {command}{output}"
                assert not shown or shows(shown, output), f"{name(page)}: {command}{output}"


def test_a_wrong_figure_or_an_unmarked_omission_is_caught():
    output = "2 rules\n  if a > 1\n\nIt costs 0.64 a row.\n"
    assert shows("2 rules\n...\nIt costs 0.64\na row.\n", output)
    assert not shows("2 rules\n...\nIt costs 0.65 a row.\n", output)
    assert not shows("2 rules\n", output)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", re.sub(r"`[^`\n]*`", "", prose))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_from_disk_the_search_finds_a_flag_and_only_commands_are_copied(tmp_path):
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    if (program := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("needs chromium on PATH")
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    # The reference takes most of a build's time.
    settings = {"site_dir": str(tmp_path), "exclude_docs": "reference.md"}
    with contextlib.chdir(ROOT):
        build(load_config("mkdocs.yml", **settings))
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_BROWSER)
        page = browser.new_context(offline=True).new_page()
        page.goto((tmp_path / "tutorial.html").as_uri())
        page.evaluate("addEventListener('copy', () => { copied = document.activeElement.value })")
        page.locator("[data-clipboard-target]").first.click()
        assert page.evaluate("copied") == "costhull demo"
        page.locator(".md-search__input").press_sequentially("--max-rules")
        found = page.locator(".md-search-result__link[href$='commands.html#fit']")
        api.expect(found).to_contain_text("--max-rules", timeout=30_000)


def flags(command):
    yield from (x.opts[0] for x in command.params if x.param_type_name == "option")
    for inner in getattr(command, "commands", {}).values():
        yield from flags(inner)


def test_the_manual_has_every_flag():
    text = "".join(page.read_text(encoding="utf-8") for page in MANUAL)
    every = set(flags(typer.main.get_command(build_app())))
    assert "--max-rules" in every
    assert every - set(re.findall(r"--[a-z-]+", text)) == set()


def test_the_reference_has_every_public_name():
    text = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert set(costhull.__all__) - set(re.findall(r"costhull\.(\w+)", text)) == set()


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("script", ["cheapest_decisions.py", "your_own_model.py"])
def test_scripts_run(script, capsys):
    runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")
    assert "better than" in capsys.readouterr().out
