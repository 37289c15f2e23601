"""The model file as a whole: its envelope, its limits and its codecs."""

import json
import os
import warnings
from itertools import islice
from pathlib import Path
from typing import Any

from costhull import __version__
from costhull._errors import CostHullWarning, InputError, about, quote
from costhull.estimators import around
from costhull.model import Classifier
from costhull.output import atomic_write, printable
from costhull.persist import _blend, _choice, _forest, _minimum_cost, _tree
from costhull.persist._field import MAX_BYTES, Field
from costhull.persist._migration import migrate
from costhull.persist._model import CODECS, decode_model, encode_model
from costhull.persist._writing import as_json, check_bytes

FORMAT = "costhull-model"
FORMAT_VERSION = 2
_REMEDY = "Restore it from a copy, or fit the model again."

CODECS["best_of"] = _choice.BEST_OF
CODECS["blend"] = _blend.BLEND
CODECS["cover"] = _choice.COVER
CODECS["forest"] = _forest.FOREST
CODECS["minimum_cost"] = _minimum_cost.MINIMUM_COST
CODECS["tree"] = _tree.TREE


def save(model: Classifier, path: str | os.PathLike[str]) -> None:
    """Write a fitted model as JSON. An earlier file at `path` is replaced only on success.

    Around another library's model that came ready fitted, the file holds only the policy.
    """
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"costhull {__version__}",
        "model": encode_model(model),
    }
    data = as_json(document) + b"\n"
    check_bytes(len(data))
    with atomic_write(path) as file:
        file.write(data)


def load(path: str | os.PathLike[str], *, estimator: Any = None) -> Any:
    """Read a model that `save` wrote. No code from the file runs.

    A policy decides from another model's scores; given that fitted `estimator`, from its rows.
    """
    if estimator is not None:
        policy = load(path)
        with about(printable(path)):
            return around(policy, estimator)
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
            blocks = islice(iter(lambda: file.read(1 << 24), b""), (MAX_BYTES >> 24) + 1)
            data = b"".join([head, *blocks]) if is_json else head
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


def _refuse(constant: str) -> None:
    raise ValueError(f"it holds {constant}")
