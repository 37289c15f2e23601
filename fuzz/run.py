"""Fuzz the parsers under a cap on memory, and list every crash, hang and traceback.

    python fuzz/run.py csv --seconds 600    one target; several take turns
    python fuzz/run.py csv --case 123       one case again, with its traceback and its files

A case depends only on its target and number. Needs Linux or macOS.
"""

import argparse
import faulthandler
import itertools
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from targets import TARGETS

from costhull import InputError

MEMORY_BYTES = 3 << 30
CASE_SECONDS = 10


def run_case(name, number, folder):
    """Return "read" or "refused". Anything else that happens is raised."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            TARGETS[name](random.Random(f"{name} {number}"), folder)
        except InputError as error:
            assert "\x1b" not in str(error), "a control character reached the message"  # noqa: PT017
            return "refused"
    return "read"


class Hang(KeyboardInterrupt):
    """Raised by the timer. The readers let an interrupt through, whatever else they catch."""


def hang(*_):
    raise Hang


def fuzz(names, seconds, first, folder):
    outcomes, seen, end = Counter(), set(), time.monotonic() + seconds
    for number, name in zip(itertools.count(first), itertools.cycle(names)):
        if time.monotonic() > end:
            break
        # This file outlives a crash of the interpreter.
        (folder / "current").write_text(f"{name} --case {number}\n")
        signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
        try:
            outcomes[name, run_case(name, number, folder)] += 1
        except BaseException as error:
            if type(error) is KeyboardInterrupt:
                raise
            outcomes[name, "FAILED"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            place = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
            if place not in seen:
                seen.add(place)
                print(f"{name} --case {number}: {place}: {ascii(str(error))[:150]}", flush=True)
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(", ".join(f"{name} {kind} {n:,}" for (name, kind), n in sorted(outcomes.items())))
    print(f"{seconds:g} s, of which {time.process_time():.0f} s on the CPU")
    return bool(seen)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0, help="the first case's number")
    parser.add_argument("--case", type=int)
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, hang)
    faulthandler.enable()
    if arguments.case is not None:
        print("The files are in", folder := Path(tempfile.mkdtemp(prefix="fuzz-")))
        print(run_case(arguments.targets[0], arguments.case, folder))
        return 0
    with tempfile.TemporaryDirectory(prefix="fuzz-") as folder:
        return fuzz(arguments.targets, arguments.seconds, arguments.first, Path(folder))


if __name__ == "__main__":
    sys.exit(main())
