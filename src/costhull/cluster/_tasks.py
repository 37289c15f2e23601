"""Pure tasks on whichever Dask scheduler is in use, so that it can redo what a worker lost."""

import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import dask
import joblib
from dask.base import get_scheduler

from costhull._errors import InputError, Notice
from costhull._threads import map_threads

# A dask.Delayed.
Task: TypeAlias = Any

_FAN_IN = 8
_dask: Any = dask


@dataclass(frozen=True)
class _Refusal:
    """Bad input travels as a value, because a worker logs a traceback for whatever is raised."""

    notice: Notice


def _run(function: Callable[..., Any], *inputs: Any) -> Any:
    for item in inputs:
        if isinstance(item, _Refusal):
            return item
    try:
        return function(*inputs)
    except InputError as error:
        return _Refusal(error.notice)


def task(name: str, function: Callable[..., Any], *inputs: Task) -> Task:
    """Describe a call on other tasks' results. Bind any other arguments with `partial`."""
    key = f"costhull-{name}-{uuid.uuid4().hex}"
    return _dask.delayed(partial(_run, function), name=key)(*inputs, dask_key_name=key)


def shared(value: Any) -> Task:
    """Wrap a large value, so that each worker gets it once. Unlike a scatter, it is never lost."""
    return _dask.delayed(value, name=f"costhull-shared-{uuid.uuid4().hex}", traverse=False)


def combine(name: str, function: Callable[..., Any], tasks: Sequence[Task]) -> Task:
    """Reduce results on the workers, a few at a time and in their order."""
    while len(tasks) > 1:
        starts = range(0, len(tasks), _FAN_IN)
        tasks = [task(name, function, *tasks[start : start + _FAN_IN]) for start in starts]
    return tasks[0]


def keep(tasks: Sequence[Task]) -> list[Task]:
    """Start tasks, and hold their results on the workers for as long as the list lives."""
    with _quietly():
        return list(_dask.persist(*tasks))


def fetch(*tasks: Task) -> list[Any]:
    """Return the tasks' results, or raise the first one's refusal."""
    with _quietly():
        return [_accepted(result) for result in _dask.compute(*tasks)]


def fetch_each(tasks: Sequence[Task], description: str | None = None) -> list[Any]:
    """Do as `fetch`, but with only enough tasks under way to keep the workers busy."""
    scheduler = _scheduler()

    def one(item: Task) -> Any:
        return _accepted(item.compute(scheduler=scheduler))

    slots = count_slots()
    with _quietly():
        return map_threads(one, tasks, slots + (slots + 1) // 2, description)


def count_slots() -> int:
    """Return how many tasks can run at once."""
    client = getattr(_scheduler(), "__self__", None)
    if client is not None and hasattr(client, "nthreads"):
        return max(1, int(sum(client.nthreads().values())))
    return int(_dask.config.get("num_workers", None) or joblib.cpu_count())


def _scheduler() -> Any:
    find: Any = get_scheduler
    return find()


def _accepted(result: Any) -> Any:
    if isinstance(result, _Refusal):
        raise InputError(result.notice)
    return result


@contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings():
        # Dask's remedy, a scatter, would not survive the loss of a worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        yield
