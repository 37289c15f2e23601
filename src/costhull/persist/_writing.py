"""Turning the parts of a model into JSON."""

import base64
import json
import zlib
from dataclasses import fields
from typing import Any

import numpy as np

from costhull._errors import InputError, advice
from costhull._inputs import EXACT_BELOW, all_whole
from costhull._types import Array
from costhull.costs import CostMatrix
from costhull.decisions import Constraint
from costhull.model import Reference
from costhull.persist._field import MAX_BYTES
from costhull.tree import Schema


def as_json(value: Any) -> bytes:
    """Write JSON's own types, arrays, bytes, costs and plain dataclasses."""
    return json.dumps(value, allow_nan=False, separators=(",", ":"), default=_plain).encode()


def _plain(value: Any) -> Any:
    """Turn a part of a model into lists or an object, for the encoder to go on with."""
    if isinstance(value, np.ndarray):
        whole = all_whole(value) and (np.abs(value) < EXACT_BELOW).all()
        return (value.astype(np.int64) if whole else value).tolist()
    if isinstance(value, bytes):
        check_bytes(len(value))
        return base64.b64encode(zlib.compress(value)).decode()
    if isinstance(value, Constraint):
        return str(value)
    if isinstance(value, CostMatrix):
        classes, decisions = (value.classes, value.decisions) if value.labelled else (None, None)
        key = value.wording("cells", "benefits")
        return {"classes": classes, "decisions": decisions, key: value.as_given().cells()}
    if isinstance(value, Schema):
        return {"named": value.named, "numbered": value.numbered, "columns": value.features}
    # Any other is a dataclass. A policy's classes are the model's, and are written once.
    unwritten: tuple[str, ...] = ("classes", "class_counts", "layout", "unprepared")
    if isinstance(value, Reference):
        unwritten += ("cadence",) * (value.cadence is None)
        # A capacity is written once: with the measured cost, for as long as there is one.
        unwritten += ("capacity",) * bool(value.measured or not value.capacity)
    names = (x.name for x in fields(value) if x.name not in unwritten)
    return {name: vars(value)[name] for name in names}


def pack(array: Array, dtype: Any) -> bytes:
    """Return a long array's little-endian bytes, row by row, which are written compressed."""
    return array.astype(np.dtype(dtype).newbyteorder("<")).tobytes()


def check_bytes(size: int) -> None:
    """Refuse to write what could not be read."""
    if size > MAX_BYTES:
        raise InputError(
            f"The model needs {size >> 20:,} MB, and a model file may have {MAX_BYTES >> 20:,}. ",
            advice("Fit it with a larger {min_samples_leaf}, or fewer trees."),
        )
