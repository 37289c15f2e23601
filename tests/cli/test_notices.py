"""A message names a keyword in Python, and a flag in the command."""

import ast
import pickle
import re
from pathlib import Path

import pytest
from support import plain_tree

import costhull
from costhull import CostHullWarning, InputError, read_costs, read_table
from costhull._errors import Notice, about, advice
from costhull.cli._flags import worded

FIT = "fit loans.csv --target class --costs costs.csv --folds 2 --effort normal"


def test_no_text_outside_the_command_has_a_flag():
    root, found = Path(costhull.__file__).parent, []
    # A page is read by someone who will go back to the command.
    for path in set(root.rglob("*.py")) - {*root.glob("cli/**/*.py"), root / "report/_advice.py"}:
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [x.value for x in nodes if isinstance(x, ast.Constant) and x not in docstrings]
        found += [(path.name, x) for x in texts if re.search(r"(^|[ `])--[a-z]", str(x))]
    assert found == []


@pytest.mark.parametrize(
    ("cells", "keyword", "flag"),
    [
        (["03/04/2025", "05/06/2025"], "date_order='dmy' or", "--date-order dmy or"),
        (["1,234", "5,678"], "decimal='point' or", "--decimal point or"),
        ([*range(30), "{sheet}"], "types={'x': 'category'}.", "--type 'x' category."),
        ([*range(30), *["not yet"] * 20], "missing=['not yet'];", "--missing 'not yet';"),
    ],
)
def test_a_table_s_fault(run, cells, keyword, flag):
    Path("t.csv").write_text("x;y\n" + "".join(f"{cell};a\n" for cell in cells))
    with pytest.raises(InputError, match=re.escape(keyword)) as raised:
        read_table("t.csv", target="y")
    said = run.error("costs check --cost a b 1 --table t.csv --target y")
    assert flag in said
    assert str(raised.value).partition(". ")[0] in said


def test_a_cost_file_s_warning(run):
    Path("c.csv").write_bytes("actual\\predicted,sûr,b\nsûr,0,1\nb,5,0\n".encode("cp1252"))
    with pytest.warns(CostHullWarning, match="give encoding=.$"):
        read_costs("c.csv")
    assert "give --costs-encoding." in run("costs check c.csv").stderr
    assert "--costs-format is 'x'" in run.error("costs check c.csv --costs-format x")
    assert "--to is 'x'" in run.error("costs convert c.csv --to x")


@pytest.mark.parametrize(
    ("settings", "keyword", "flags", "flag"),
    [
        ({"confidence": 0.2}, "confidence is", "--confidence 0.2", ": --confidence is"),
        ({"priors": {"x": 0.2}}, "priors names", "--priors x=0.2", ": --priors names"),
        ({"criterion": "x"}, "criterion is", "--criterion x", ": --criterion is"),
        ({"smoothing": "x"}, "smoothing is", "--smoothing x", ": --smoothing is"),
        (
            {"effort": "high", "smoothing": "none"},
            "take smoothing. Leave that out, or use effort='normal'.",
            "--effort high --smoothing none",
            "take --smoothing. Leave that out, or use --effort normal.",
        ),
    ],
)
def test_a_model_s_fault(run, loans, settings, keyword, flags, flag):
    with pytest.raises(InputError, match=f"(^| ){keyword}"):
        plain_tree(**settings).fit(loans.drop("class"), loans["class"])
    assert flag in run.error(f"{FIT} {flags}")


@pytest.mark.parametrize("kind", [InputError, CostHullWarning])
def test_a_notice_survives_pickling(kind):
    sent = kind("{cv} --cv. ", advice("Give {cv=}.", cv=3), code="folds", source="t.csv", rows=2)
    got = pickle.loads(pickle.dumps(sent))
    assert (type(got), str(got)) == (kind, "t.csv: {cv} --cv. Give cv=3.")
    assert (got.notice.code, got.notice.fields) == ("folds", {"rows": 2})
    assert worded(got.notice) == "t.csv: {cv} --cv. Give --folds 3."


def test_a_source_is_named_once():
    with pytest.raises(InputError) as raised, about("t.csv", ", part 2"), about("t.csv"):
        raise InputError(Notice("it is empty.", source="t.names"))
    assert str(raised.value) == "t.csv: t.names: it is empty."
