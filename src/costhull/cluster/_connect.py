"""Reaching a scheduler for the length of a command."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from typing import Any

from costhull._errors import InputError, Keyword, quote

LOCAL = "local"
_CONNECT_SECONDS = 10
_WAIT_SECONDS, _WAITS_FOR_WORKERS = 10, 6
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
    # These log a traceback for each task that an interrupt or a lost connection cuts short.
    for name in ("asyncio", "distributed", "tornado"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    with ExitStack() as stack:
        if scheduler == LOCAL:
            # The workers inherit this, and so leave Ctrl-C to the command, which stops them.
            with _ignoring_interrupts():
                cluster = stack.enter_context(local_cluster(n_workers))
            client = stack.enter_context(distributed.Client(cluster))
        else:
            client = stack.enter_context(_client(scheduler))
        deserted = stack.enter_context(_watching_workers(client))
        try:
            client.wait_for_workers(1)
            yield
        except distributed.KilledWorker:
            raise InputError(
                "Workers kept dying on one task, most likely for lack of memory. Give each more, "
                "or write the files in smaller row groups."
            ) from None
        except Exception as error:
            if isinstance(error, InputError) or client.status == "running":
                raise
            problem = "has no workers. Start some" if deserted.is_set() else "stopped. Start it"
            raise InputError(
                f"The scheduler at {quote(scheduler)} {problem}, and run the command again."
            ) from None


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Polars sets a handler of its own, which only a mask keeps the signal from. Starting
    # multiprocessing's tracker would lift the mask, so that comes first.
    if masks := hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        if masks:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _watching_workers(client: Any) -> Iterator[threading.Event]:
    """Close the client, and set the yielded event, if the scheduler long has no workers."""
    done, deserted = threading.Event(), threading.Event()

    def watch() -> None:
        idle = 0
        # A lost scheduler is noticed by the work itself.
        with suppress(Exception):
            while not done.wait(_WAIT_SECONDS):
                idle = 0 if client.nthreads() else idle + 1
                if idle == _WAITS_FOR_WORKERS:
                    deserted.set()
                    client.close()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield deserted
    finally:
        done.set()


def _client(address: str) -> Any:
    if not address.rpartition(":")[2].isdecimal() or ":" not in address:
        raise InputError(Keyword("scheduler"), f" is {quote(address)}. {_FORMS}")
    try:
        return _distributed().Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError):
        raise InputError(f"No Dask scheduler answers at {quote(address)}. {_FORMS}") from None


def _distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError("This needs Dask. Install it: pip install 'costhull[dask]'") from None
    return distributed
