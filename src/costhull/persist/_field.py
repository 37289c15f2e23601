"""Reading JSON that may be damaged: every value is checked as it is taken."""

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from costhull._errors import InputError, listing, quote
from costhull._types import Array, Floats, Ints, Label

# Weights and costs past this would overflow in sums and products.
LARGEST = 1e150
MAX_BYTES = 1 << 30


@dataclass(frozen=True)
class Field:
    """A JSON value, and where it lies in the file."""

    value: Any
    path: str = ""

    def wrong(self, wanted: str) -> InputError:
        """Describe a value that is not what the format has here."""
        return InputError(f"{self.path or 'the file'} must be {wanted}")

    def __getitem__(self, key: str) -> "Field":
        path = f"{self.path}.{key}".lstrip(".")
        if not isinstance(self.value, dict):
            raise self.wrong("an object")
        if key not in self.value:
            raise InputError(f"{path} is missing")
        return Field(self.value[key], path)

    def __bool__(self) -> bool:
        """Tell whether the value is not null."""
        return self.value is not None

    def items(self) -> list[tuple[str, "Field"]]:
        """Return an object's keys and values."""
        if not isinstance(self.value, dict):
            raise self.wrong("an object")
        return [(key, self[key]) for key in self.value]

    def each(self, least: int = 0, most: int = 1_000_000) -> list["Field"]:
        """Return a list's values."""
        if not isinstance(self.value, list) or not least <= len(self.value) <= most:
            raise self.wrong(f"a list of {least:,} to {most:,} items")
        return [Field(item, f"{self.path}[{at}]") for at, item in enumerate(self.value)]

    def text(self, among: Sequence[str] = ()) -> str:
        """Return text, which must be one of `among` if any are given."""
        if not isinstance(self.value, str) or (among and self.value not in among):
            raise self.wrong(f"one of {listing(among)}" if among else "text")
        return self.value

    def flag(self) -> bool:
        """Return true or false."""
        if not isinstance(self.value, bool):
            raise self.wrong("true or false")
        return self.value

    def number(self, least: float = -LARGEST, most: float = LARGEST) -> float:
        """Return a number within bounds."""
        if type(self.value) not in (int, float) or not least <= self.value <= most:
            raise self.wrong(f"a number from {least:g} to {most:g}")
        return float(self.value)

    def label(self) -> Label:
        """Return a class, a decision or a category."""
        value = self.value
        if not (isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e308)):
            raise self.wrong("text, a number or a boolean")
        return value

    def labels(self, least: int = 0, most: int = 1_000_000) -> tuple[Label, ...]:
        """Return a list of labels that all differ."""
        labels = tuple(item.label() for item in self.each(least, most))
        if len(set(labels)) < len(labels):
            raise self.wrong("a list without repeats")
        return labels

    def floats(self, *shape: int | None, least: float = -LARGEST, most: float = LARGEST) -> Floats:
        """Return an array of numbers within bounds. None in `shape` is any length."""
        return np.asarray(self._array(shape, "iuf", least, most, "numbers"), np.float64)

    def ints(self, length: int | None, least: int, most: int) -> Ints:
        """Return a list of whole numbers within bounds."""
        return np.asarray(self._array((length,), "iu", least, most, "whole numbers"), np.intp)

    def packed(self, dtype: Any, *shape: int) -> Array:
        """Return what `pack` wrote, of which floats must be finite. One size may be -1, for any."""
        try:
            array = np.frombuffer(self._inflated(), np.dtype(dtype).newbyteorder("<")).reshape(
                shape
            )
        except ValueError:
            array = np.array(np.nan)
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            sizes = " by ".join("any number of" if size < 0 else f"{size:,}" for size in shape)
            raise self.wrong(f"{sizes} finite values, packed")
        return array.astype(dtype)

    def unpacked(self) -> "Field":
        """Return the JSON that packed text holds. Any other value stands for itself."""
        try:
            return (
                Field(json.loads(self._inflated()), self.path)
                if isinstance(self.value, str)
                else self
            )
        except ValueError:
            raise self.wrong("JSON, packed") from None

    def _inflated(self) -> bytes:
        stream = zlib.decompressobj()
        try:
            data = stream.decompress(base64.b64decode(self.text(), validate=True), MAX_BYTES)
        except zlib.error as error:
            raise ValueError from error
        if not stream.eof:
            raise ValueError
        return data

    def _array(
        self, shape: tuple[int | None, ...], kinds: str, least: float, most: float, noun: str
    ) -> Any:
        try:
            array = np.array(self.value if _numeric(self.value, len(shape)) else None)
            if array.dtype.kind == "O" and array.ndim and "f" in kinds:
                array = array.astype(np.float64)
        except (ValueError, OverflowError):
            array = np.array(None)
        if array.shape == (0,) and not shape[0]:
            return np.empty([size or 0 for size in shape])
        fits = array.ndim == len(shape) and all(
            size in (None, found) for size, found in zip(shape, array.shape, strict=True)
        )
        if not (fits and array.dtype.kind in kinds and ((least <= array) & (array <= most)).all()):
            sizes = " by ".join("any number of" if size is None else f"{size:,}" for size in shape)
            raise self.wrong(f"{sizes} {noun} from {quote(least)} to {quote(most)}")
        return array


def _numeric(value: Any, depth: int) -> bool:
    """Tell whether lists nested this deep hold only numbers, before NumPy sizes an array."""
    items = [value]
    for _ in range(depth):
        if set(map(type, items)) - {list}:
            return False
        items = list(chain.from_iterable(items))
    return set(map(type, items)) <= {int, float}
