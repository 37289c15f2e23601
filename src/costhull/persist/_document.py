"""The model file as a whole: its envelope, its limits and its codecs."""

import json
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from costhull import __version__
from costhull._errors import CostHullWarning, InputError, advice, listing, quote
from costhull.decisions import unwrap
from costhull.estimators import (
    CostClassifier,
    CostForestClassifier,
    CostTreeClassifier,
    MinimumCostClassifier,
)
from costhull.estimators.choice import BestOfClassifier, CoverClassifier
from costhull.estimators.search import TrainingCostSearchCV
from costhull.model import Classifier, require_fitted
from costhull.output import atomic_write, printable
from costhull.persist import _choice, _forest, _minimum_cost, _tree
from costhull.persist._field import Field
from costhull.persist._migration import migrate

FORMAT = "costhull-model"
FORMAT_VERSION = 2
MAX_BYTES = 1 << 30
_REMEDY = "Restore it from a copy, or fit the model again."


# Each kind of model: its class, and how it is written and read.
_CODECS: dict[
    str, tuple[type, Callable[..., dict[str, Any]], Callable[[Field], CostClassifier]]
] = {
    "best_of": (BestOfClassifier, _choice.encode, _choice.decode_best_of),
    "cover": (CoverClassifier, _choice.encode, _choice.decode_cover),
    "forest": (CostForestClassifier, _forest.encode, _forest.decode),
    "minimum_cost": (MinimumCostClassifier, _minimum_cost.encode, _minimum_cost.decode),
    "tree": (CostTreeClassifier, _tree.encode, _tree.decode),
}


def encode_model(model: Classifier) -> dict[str, Any]:
    """Return any model that can be saved, in JSON's types."""
    inner, steps = unwrap(model)
    if isinstance(inner, TrainingCostSearchCV) and not steps:
        require_fitted(inner, "Saving")
        return encode_model(inner.best_estimator_)
    for kind, (base, encode, _) in _CODECS.items():
        if type(inner) is base and not steps:
            return {"kind": kind, **encode(inner, require_fitted(inner, "Saving"))}
    names = sorted(base.__name__ for base, *_ in _CODECS.values())
    raise InputError(
        f"A {type(model).__name__} cannot be saved without its code. A model file holds one of "
        f"{listing(names)}; keep other models with pickle or skops."
    )


def decode_model(field: Field) -> CostClassifier:
    """Return the model that `encode_model` wrote."""
    return _CODECS[field["kind"].text(list(_CODECS))][2](field)


def save(model: Classifier, path: str | os.PathLike[str]) -> None:
    """Write a fitted model as JSON. An earlier file at `path` is replaced only on success."""
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"costhull {__version__}",
        "model": encode_model(model),
    }
    text = json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n"
    if len(text) > MAX_BYTES:
        raise InputError(
            f"The model needs {len(text) >> 20:,} MB, and a model file may have "
            f"{MAX_BYTES >> 20:,}. ",
            advice("Fit it with a larger {min_samples_leaf}, or fewer trees."),
        )
    with atomic_write(path) as file:
        file.write(text.encode("ascii"))


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. No code from the file runs."""
    name = printable(path)
    document = _read_json(Path(path), name)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{name} is not a costhull model. Fit one, and save it.")
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {quote(version)}, and this costhull ({__version__}) reads "
            f"up to {FORMAT_VERSION}. Upgrade costhull."
        )
    try:
        if Field(document)["format_version"].number(1, FORMAT_VERSION) == 1:
            migrate(Field(document)["model"])
        with warnings.catch_warnings():
            # Doubts about the costs were raised when the model was fitted.
            warnings.simplefilter("ignore", CostHullWarning)
            return decode_model(Field(document)["model"])
    except InputError as error:
        raise InputError(f"{name} is damaged: {printable(error).rstrip('.')}. {_REMEDY}") from None
    except RecursionError:
        raise InputError(f"{name} is damaged: it nests too deeply. {_REMEDY}") from None


def _read_json(path: Path, name: str) -> Any:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_BYTES
            # A table given by mistake is refused at once, however long it is.
            head = b"" if too_large else file.read(4096)
            is_json = head.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")
            data = head + b"".join(_blocks(file)) if is_json else head
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    if too_large or len(data) > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES >> 20:,} MB, the limit for a model file.")
    if not data:
        raise InputError(f"{name} is empty. {_REMEDY}")
    try:
        return json.loads(data, parse_constant=_refuse) if is_json else None
    except (ValueError, RecursionError) as error:
        reason = "it nests too deeply" if isinstance(error, RecursionError) else str(error)[:100]
        raise InputError(
            f"{name} is damaged or cut short: it is not valid JSON ({reason}). {_REMEDY}"
        ) from None


def _blocks(file: Any) -> Any:
    for _ in range((MAX_BYTES >> 24) + 1):
        if not (block := file.read(1 << 24)):
            return
        yield block


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}")
