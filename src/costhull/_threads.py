"""Threads for kernels that release the GIL, which stop soon after Ctrl-C or an error."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral
from typing import TypeVar

from costhull._errors import InputError, Keyword
from costhull._progress import track

T = TypeVar("T")
R = TypeVar("R")

_local = threading.local()


def count_threads(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: None is 1, and -1 is every core."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(
            Keyword("n_jobs"), f" is {n_jobs!r}. Give a number of threads, or -1 for every core."
        )
    from joblib.parallel import ThreadingBackend

    return int(ThreadingBackend().effective_n_jobs(n_jobs or 1))


def poll() -> None:
    """Raise if this thread's work is no longer wanted. Calling it also lets Ctrl-C through."""
    if any(stop.is_set() for stop in getattr(_local, "stops", ())):
        raise CancelledError


@contextmanager
def thread_pool(n_threads: int) -> Iterator[Executor]:
    """Give a pool whose work is cancelled, at its next `poll`, when the block is left."""
    stop = threading.Event()
    stops = (*getattr(_local, "stops", ()), stop)
    pool = ThreadPoolExecutor(n_threads, initializer=setattr, initargs=(_local, "stops", stops))
    try:
        yield pool
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def map_threads(
    function: Callable[[T], R], items: Iterable[T], n_threads: int, description: str | None = None
) -> list[R]:
    """Apply `function` to `items` and keep their order. A `description` reports progress."""
    work = list(items)

    def collect(results: Iterable[R]) -> list[R]:
        return list(results if description is None else track(results, description, len(work)))

    if n_threads == 1 or len(work) < 2:
        return collect(map(function, work))
    with thread_pool(n_threads) as pool:
        return collect(pool.map(function, work))
