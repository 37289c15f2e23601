"""Wording the library's notices for the command line, where options are flags."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from costhull._errors import InputError, Keyword, Notice, quote

# The flags that are not their keywords with dashes.
_flags = {
    "as_json": "--json",
    "counts": "--count",
    "cv": "--folds",
    "folder": "--dir",
    "groups": "--group",
    "min_samples_leaf": "--min-leaf",
    "n_estimators": "--trees",
    "n_jobs": "--jobs",
    "random_state": "--seed",
    "sample_weight": "--weight",
    "scores": "--score",
    "training_costs": "--ratios",
    "types": "--type",
}
# For a notice's code, what this command advises after its `fault`, in place of the library.
remedies: dict[str, str] = {}


def flag(option: Keyword) -> str:
    """Write an option as it would be typed."""
    name, value = option
    own = _flags.get(name, f"--{name.replace('_', '-')}")
    if value is None or value is ... or value is True:
        return own
    if name == "types":
        ((column, kind),) = value.items()
        return f"--ignore {quote(column)}" if kind == "ignored" else f"{own} {quote(column)} {kind}"
    if name == "capacity":
        value = [f"{decision}={cap}" for decision, cap in value.items()]
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{own} {shlex.quote(str(item))}" for item in values)


def worded(message: str) -> Notice:
    """Return a message as the command says it."""
    notice = Notice(message)
    if notice.code in remedies:
        return Notice(notice.fields["fault"], remedies[notice.code])
    return notice.worded(flag)


@contextmanager
def flags(**own: str) -> Iterator[None]:
    """Give keywords other flags in what the block raises or warns of: `sheet="--test-sheet"`."""
    usual = dict(_flags)
    _flags.update(own)
    try:
        yield
    except InputError as error:
        raise InputError(worded(error.notice)) from None
    finally:
        _flags.clear()
        _flags.update(usual)
