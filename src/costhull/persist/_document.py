"""The model file as a whole: its envelope, its limits and its codecs."""

import json
import os
import warnings
from dataclasses import fields
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from costhull import __version__
from costhull._errors import CostHullWarning, InputError, advice, quote
from costhull._inputs import EXACT_BELOW, all_whole
from costhull.costs import CostMatrix
from costhull.decisions import Constraint
from costhull.model import Classifier
from costhull.output import atomic_write, printable
from costhull.persist import _blend, _choice, _forest, _minimum_cost, _tree
from costhull.persist._field import Field
from costhull.persist._migration import migrate
from costhull.persist._model import CODECS, decode_model, encode_model
from costhull.tree import Schema

FORMAT = "costhull-model"
FORMAT_VERSION = 2
MAX_BYTES = 1 << 30
_REMEDY = "Restore it from a copy, or fit the model again."

CODECS["best_of"] = _choice.BEST_OF
CODECS["blend"] = _blend.BLEND
CODECS["cover"] = _choice.COVER
CODECS["forest"] = _forest.FOREST
CODECS["minimum_cost"] = _minimum_cost.MINIMUM_COST
CODECS["tree"] = _tree.TREE


def save(model: Classifier, path: str | os.PathLike[str]) -> None:
    """Write a fitted model as JSON. An earlier file at `path` is replaced only on success."""
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"costhull {__version__}",
        "model": encode_model(model),
    }
    text = json.dumps(document, allow_nan=False, separators=(",", ":"), default=_as_json) + "\n"
    if len(text) > MAX_BYTES:
        raise InputError(
            f"The model needs {len(text) >> 20:,} MB, and a model file may have "
            f"{MAX_BYTES >> 20:,}. ",
            advice("Fit it with a larger {min_samples_leaf}, or fewer trees."),
        )
    with atomic_write(path) as file:
        file.write(text.encode("ascii"))


def _as_json(value: Any) -> Any:
    """Turn a part of a model into lists or an object, for the encoder to go on with."""
    if isinstance(value, np.ndarray):
        whole = all_whole(value) and (np.abs(value) < EXACT_BELOW).all()
        return (value.astype(np.int64) if whole else value).tolist()
    if isinstance(value, Constraint):
        return str(value)
    if isinstance(value, CostMatrix):
        classes, decisions = (value.classes, value.decisions) if value.labelled else (None, None)
        return {"classes": classes, "decisions": decisions, "cells": value.cells()}
    if isinstance(value, Schema):
        return {"named": value.named, "numbered": value.numbered, "columns": value.features}
    # Any other is a dataclass. A policy's classes are the model's, and are written once.
    names = (x.name for x in fields(value) if x.name not in ("classes", "class_counts"))
    return {name: vars(value)[name] for name in names}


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
