"""Running independent jobs on all cores, with a progress bar on a terminal."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib import import_module
from itertools import islice
from queue import SimpleQueue
from typing import Any, Literal, NamedTuple, TypeVar

from cognorm.base.errors import CognormError
from cognorm.base.start_up import start_quickly

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_PROCESSES = 3
"""This one included. Each holds a copy of the libraries."""


class Processes(NamedTuple):
    """Worker processes beside this one."""

    pool: Executor
    size: int


Workers = Literal["threads", "serial"] | Processes
"""Threads suit work on large arrays. Drawing, and fitting many small models, hold Python's lock,
so they gain only from processes, which need `work` and the jobs to be picklable."""


@contextmanager
def processes(wanted: bool, module: str) -> Iterator[Workers]:
    """Starts them at once, so that they import `module` while this process prepares their jobs."""
    size = min(MAX_PROCESSES, os.cpu_count() or 1) - 1
    if not (wanted and size):
        yield "serial"
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # A forked copy of a process that has run polars can hang.
    pool = ProcessPoolExecutor(size, get_context("spawn"), initializer=_start_worker)
    try:
        with _signals_blocked():
            for _ in range(size):
                pool.submit(_import, module)
        yield Processes(pool, size)
    except BrokenExecutor:
        raise CognormError("worker_stopped") from None
    finally:
        pool.shutdown(cancel_futures=True)


def run_all(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    doing: str | None = None,
    workers: Workers = "threads",
) -> list[Result]:
    """`work` applied to each job, in order. `doing` titles the progress bar."""
    count = os.cpu_count() or 1
    if workers != "threads":
        work, count = partial(_run_and_collect_garbage, work), 1
    if isinstance(workers, Processes):
        work, count = _shared_with(workers, work), 1 + workers.size
    with _one_blas_thread(), ExitStack() as stack:
        if min(count, len(jobs)) < 2:
            return list(with_progress(map(work, jobs), len(jobs), doing))
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)
        return list(with_progress(threads.map(work, jobs), len(jobs), doing))


def one_ahead(steps: Iterable[Result]) -> Iterator[Result]:
    """Each step is worked out in another thread, while the one before it is being used."""
    remaining = iter(steps)
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(list, islice(remaining, 1))
        while done := coming.result():
            coming = thread.submit(list, islice(remaining, 1))
            yield done.pop()


def with_progress(steps: Iterable[Result], total: int, doing: str | None) -> Iterable[Result]:
    if doing is None or total <= 1 or not sys.stderr.isatty():
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, doing, total=total, console=Console(stderr=True), transient=True)


def _shared_with(others: Processes, work: Callable[[Job], Result]) -> Callable[[Job], Result]:
    """`work`, done by whichever process is idle, this one first."""
    idle: SimpleQueue[Callable[[Job], Result]] = SimpleQueue()
    idle.put(work)
    for _ in range(others.size):
        idle.put(lambda job: others.pool.submit(work, job).result())

    def dispatch(job: Job) -> Result:
        runner = idle.get()
        try:
            return runner(job)
        finally:
            idle.put(runner)

    return dispatch


def _import(module: str) -> None:
    import_module(module)  # a module itself cannot be sent back


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """The processes and threads that start here keep the block for good.

    Ctrl-C then cannot interrupt a worker's start, nor a dead worker's pipe end this process.
    """
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGPIPE})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    start_quickly()


def _end_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for jobs for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_and_collect_garbage(work: Callable[[Job], Result], job: Job) -> Result:
    gc.freeze()  # or every sweep for a figure's garbage also goes through all the libraries
    try:
        with _one_blas_thread():  # a new process starts without the limit
            return work(job)
    finally:
        gc.collect()
        gc.unfreeze()


def _one_blas_thread() -> Any:
    """The matrices are small, and results then stay the same on any number of cores."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
