"""Each name means one thing: no two modules define a class or a function of the same name."""

import ast
from collections import defaultdict
from pathlib import Path

import costhull

ROOT = Path(costhull.__file__).parent
# Every reader has these two.
SHARED = {"fits", "read"}


def test_no_name_is_defined_twice():
    homes = defaultdict(set)
    # A command is named after the function that it runs.
    for path in (x for x in ROOT.rglob("*.py") if x.parent.name != "commands"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and not node.name.startswith("_"):
                homes[node.name].add(path.relative_to(ROOT).as_posix())
    assert {name: x for name, x in homes.items() if len(x) > 1 and name not in SHARED} == {}
