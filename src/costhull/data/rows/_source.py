"""The row source: a table in batches, whether it is in memory, streamed or on Dask."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Generic, TypeAlias, TypeVar

from costhull._errors import about

T = TypeVar("T")
R = TypeVar("R")
# It makes one result of several, in their order, and changes none of them.
Join: TypeAlias = Callable[[Iterable[R]], R]


class RowSource(ABC, Generic[T]):
    """A table's batches, in order. A function of one may run in another process, and twice.

    `name` is for messages. A source that is a `pipe` can be gone through only once.
    """

    name: str
    pipe: bool = False

    @abstractmethod
    def then(self, change: Callable[[T], R]) -> "RowSource[R]":
        """Return the source with each batch changed."""

    @abstractmethod
    def map(self, function: Callable[[T], R]) -> Iterator[R]:
        """Yield each batch's result, holding few at a time. An error says which batch it is of."""

    def reduce(self, function: Callable[[T], R], join: Join[R]) -> R:
        """Join the batches' results."""
        return join(self.map(function))

    def checked(
        self, function: Callable[[T], R], join: Join[R], review: Callable[[R], None]
    ) -> "RowSource[T]":
        """Have `review` see what `reduce` gives: now, or of a stream once it has gone by."""
        review(self.reduce(function, join))
        return self


@dataclass(frozen=True, eq=False)
class InMemory(RowSource[T]):
    """All rows as one batch."""

    batch: T
    name: str = ""

    def then(self, change: Callable[[T], R]) -> "InMemory[R]":
        with about(self.name) if self.name else nullcontext():
            return InMemory(change(self.batch), self.name)

    def map(self, function: Callable[[T], R]) -> Iterator[R]:
        yield self.then(function).batch


@dataclass(frozen=True, eq=False)
class Streamed(RowSource[T]):
    """Batches that `read` yields one by one, each after its place in words."""

    read: Callable[[], Iterator[tuple[str, T]]]
    name: str = ""
    pipe: bool = False

    def then(self, change: Callable[[T], R]) -> "Streamed[R]":
        def read() -> Iterator[tuple[str, R]]:
            for within, batch in self.read():
                with about(self.name, within):
                    changed = change(batch)
                yield within, changed

        return Streamed(read, self.name, self.pipe)

    def map(self, function: Callable[[T], R]) -> Iterator[R]:
        return (result for _, result in self.then(function).read())

    def checked(
        self, function: Callable[[T], R], join: Join[R], review: Callable[[R], None]
    ) -> "Streamed[T]":
        def read() -> Iterator[tuple[str, T]]:
            results: list[R] = []
            for within, batch in self.read():
                results = [join([*results, function(batch)])]
                yield within, batch
            review(results[0])

        return replace(self, read=read)
