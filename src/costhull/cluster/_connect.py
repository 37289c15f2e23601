"""Reaching a scheduler for the length of a command."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from costhull._errors import InputError, quote

LOCAL = "local"
_WAIT_SECONDS = 10
_FORMS = f"Give {LOCAL!r}, or a running scheduler's address, such as tcp://scheduler:8786."


def local_cluster(n_workers: int, memory_limit: int | str = "auto") -> Any:
    """Start worker processes of one thread each, which listen on this machine alone."""
    return _distributed().LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        memory_limit=memory_limit,
        host="127.0.0.1",
        silence_logs=logging.CRITICAL,
        # Even without a dashboard, a scheduler would claim port 8787.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@contextmanager
def connected(scheduler: str, n_workers: int) -> Iterator[None]:
    """Run the block's tasks on a scheduler, or if that is "local" on `n_workers` new workers."""
    distributed = _distributed()
    with ExitStack() as stack:
        if scheduler == LOCAL:
            stack.enter_context(distributed.Client(stack.enter_context(local_cluster(n_workers))))
        else:
            _await_workers(stack.enter_context(_client(scheduler)), scheduler)
        try:
            yield
        except distributed.KilledWorker:
            raise InputError(
                "Workers kept dying on one task, most likely for lack of memory. Give each more, "
                "or write the files in smaller row groups."
            ) from None


def _client(address: str) -> Any:
    if not address.rpartition(":")[2].isdecimal() or ":" not in address:
        raise InputError(f"--scheduler is {quote(address)}. {_FORMS}")
    try:
        return _distributed().Client(address, timeout=_WAIT_SECONDS)
    except (OSError, ValueError, RuntimeError):
        raise InputError(f"No Dask scheduler answers at {quote(address)}. {_FORMS}") from None


def _await_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=6 * _WAIT_SECONDS)
    except TimeoutError:
        raise InputError(f"The scheduler at {quote(address)} has no workers. Start some.") from None


def _distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError("This needs Dask. Install it: pip install 'costhull[dask]'") from None
    return distributed
