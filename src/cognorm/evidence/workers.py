"""A job for each test, shared with worker processes if asked. Threads would not help: fitting
small models and drawing both hold Python's lock."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue

from cognorm.base.errors import CognormError
from cognorm.base.parallel import Job, Result, run_all, with_progress

MAX_PROCESSES = 3
"""This one included. Each holds its own copy of the libraries."""
_MIN_JOBS_EACH = 3


def each_test(
    work: Callable[[Job], Result], jobs: Sequence[Job], doing: str, parallel: bool = False
) -> list[Result]:
    count = min(MAX_PROCESSES, os.cpu_count() or 1, len(jobs) // _MIN_JOBS_EACH)
    here = partial(_run, work)
    if not parallel or count < 2:
        return list(with_progress(map(here, jobs), len(jobs), doing))
    # A forked copy of a process that has run polars can hang. Ctrl-C is the parent's to handle.
    context, deaf = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    workers = ProcessPoolExecutor(count - 1, context, initializer=signal.signal, initargs=deaf)
    # This process takes jobs too, so that no time is lost while the others start.
    idle: SimpleQueue[Callable[[Job], Result]] = SimpleQueue()
    idle.put(here)
    for _ in range(count - 1):
        idle.put(lambda job: workers.submit(here, job).result())

    def dispatch(job: Job) -> Result:
        runner = idle.get()
        try:
            return runner(job)
        finally:
            idle.put(runner)

    with ExitStack() as stack:
        threads = ThreadPoolExecutor(count)
        for pool in (workers, threads):
            stack.callback(pool.shutdown, cancel_futures=True)
        try:
            return list(with_progress(threads.map(dispatch, jobs), len(jobs), doing))
        except BrokenProcessPool:
            raise CognormError(
                "A worker process stopped. Memory may be short; or, in a script, parallel=True "
                'needs the call to be under `if __name__ == "__main__":`.'
            ) from None


def _run(work: Callable[[Job], Result], job: Job) -> Result:
    """On one BLAS thread, so that results are the same however the jobs are shared out."""
    gc.freeze()  # or every sweep for a figure's garbage also goes through all the libraries
    try:
        return run_all(work, [job])[0]
    finally:
        gc.collect()
        gc.unfreeze()
