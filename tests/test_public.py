"""The public names, arguments and flags are those of public.txt, so none changes by accident.

`python tests/test_public.py > tests/public.txt` writes it again. A word that a release's manual
shows may leave it only with an upgrade step in CHANGELOG.md.
"""

import inspect
from pathlib import Path

import typer

import costhull
from costhull.cli._app import build_app


def arguments(function):
    parameters = [x for x in inspect.signature(function).parameters.values() if x.name != "self"]
    bare = (x.replace(annotation=x.empty, default=x.empty) for x in parameters)
    return str(inspect.Signature(list(bare)))


def members(kind):
    """Yield a class's methods and properties, but for those that scikit-learn gives it."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("costhull")]
    settings = {*getattr(kind, "__dataclass_fields__", ()), "confidence", "constraints"}
    for name in sorted({name for base in ours for name in vars(base)} - settings):
        if not name.startswith("_") and not name.endswith("_request"):
            member = getattr(kind, name)
            yield name + (arguments(member) if callable(member) else "")


def commands(command, words):
    names = [x.opts[0] if x.param_type_name == "option" else x.name.upper() for x in command.params]
    yield " ".join(words + sorted(names, key=lambda name: name if name[0] == "-" else ""))
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from commands(inner, [*words, name])


def surface():
    for name in costhull.__all__:
        value = getattr(costhull, name)
        is_error = inspect.isclass(value) and issubclass(value, Exception)
        # A hull is made by its from_ methods alone.
        yield name + ("" if is_error or value is costhull.ROCHull else arguments(value))
        if inspect.isclass(value):
            yield from (f"{name}.{member}" for member in members(value))
    yield from commands(typer.main.get_command(build_app()), ["costhull"])


def test_the_surface_is_the_listed_one():
    listed = Path(__file__).with_name("public.txt").read_text().splitlines()
    assert list(surface()) == listed


if __name__ == "__main__":
    print("\n".join(surface()))
