"""Long work reports its steps here; nothing is shown unless a caller listens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Called with the work's description, the steps done and the steps in all.
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of the work inside this block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(steps: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `steps`, reporting each as it ends."""
    listener = _listener.get()
    if listener is None:
        yield from steps
        return
    listener(description, 0, total)
    for done, step in enumerate(steps, start=1):
        yield step
        listener(description, done, total)
