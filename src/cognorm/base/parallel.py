"""Run independent jobs in threads or worker processes, with a progress bar on a terminal."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from importlib import import_module
from itertools import islice
from queue import SimpleQueue
from typing import Literal, TypeVar

from cognorm.base.errors import CognormError, notify
from cognorm.base.message import Message
from cognorm.base.notices import collected_notices

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_PROCESSES = 4
"""This one among them. Each holds a copy of the libraries."""
_MIN_ROWS_FOR_THREADS = 10_000


class Processes:
    """This process and a pool of workers. A job goes to whichever is free."""

    def __init__(self, pool: Executor, worker_count: int) -> None:
        self.pool, self.size = pool, 1 + worker_count
        self._free: SimpleQueue[Executor | None] = SimpleQueue()
        self._free.put(None)
        for _ in range(worker_count):
            # The pool starts a worker only when given a job. No other job waits for that start.
            pool.submit(os.getpid).add_done_callback(lambda _: self._free.put(pool))

    def run(self, work: Callable[[Job], Result], job: Job) -> Result:
        """Do one job, and pass on its notices."""
        pool = self._free.get()
        try:
            if pool is None:
                return work(job)
            result, messages = pool.submit(_with_notices, work, job).result()
        finally:
            self._free.put(pool)
        for message in messages:
            notify(message.kind, **message.facts)
        return result


Workers = Literal["threads", "serial"] | Processes
"""Threads suit work on large arrays. Drawing, and fitting many small models, hold Python's lock,
so they gain only from processes, which need `work` and the jobs to be picklable."""


def threads_for(rows: int) -> Workers:
    """Choose threads, unless the work on so few rows would be done before they had started."""
    return "threads" if rows >= _MIN_ROWS_FOR_THREADS else "serial"


@contextmanager
def processes(wanted: bool, module: str, otherwise: Workers = "serial") -> Iterator[Workers]:
    """Start worker processes, which import `module` while this process prepares their jobs."""
    worker_count = min(MAX_PROCESSES, os.cpu_count() or 1) - 1
    if not (wanted and worker_count):
        yield otherwise
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # A forked copy of a process that has run polars can hang.
    pool = ProcessPoolExecutor(worker_count, get_context("spawn"), _start_worker, (module,))
    try:
        with _signals_blocked():
            workers = Processes(pool, worker_count)
        yield workers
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
    """Apply `work` to each job, and return the results in order. `doing` titles a progress bar."""
    if workers == "serial" or len(jobs) < 2:
        return list(with_progress(map(work, jobs), len(jobs), doing))
    count = os.cpu_count()
    if isinstance(workers, Processes):
        work, count = partial(workers.run, work), workers.size
    threads = ThreadPoolExecutor(count)
    try:
        # The caller's context says where notices go, and in what language.
        futures = [threads.submit(copy_context().run, work, job) for job in jobs]
        return list(with_progress(map(Future.result, futures), len(jobs), doing))
    finally:
        threads.shutdown(cancel_futures=True)


def undisturbed(work: Callable[[], Result]) -> Result:
    """Do work in another thread, where Ctrl-C is never raised. It ends only the wait here."""
    thread = ThreadPoolExecutor(1)
    try:
        return thread.submit(work).result()
    finally:
        thread.shutdown(wait=False)


def one_ahead(steps: Iterable[Result]) -> Generator[Result, None, None]:
    """Yield each step, while another thread works out the next. Close it to stop that thread."""
    remaining, context = iter(steps), copy_context()

    def next_step() -> list[Result]:
        return context.run(lambda: list(islice(remaining, 1)))

    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next_step)
        while done := coming.result():
            coming = thread.submit(next_step)
            yield done.pop()


def with_progress(steps: Iterable[Result], total: int, doing: str | None) -> Iterable[Result]:
    """Show a progress bar titled `doing` while the steps are taken, if there is a terminal."""
    if doing is None or total <= 1 or not (sys.stderr and sys.stderr.isatty()):
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, doing, total=total, console=Console(stderr=True), transient=True)


def _with_notices(work: Callable[[Job], Result], job: Job) -> tuple[Result, list[Message]]:
    with collected_notices() as messages:
        return work(job), messages


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """Block Ctrl-C and SIGPIPE, for good in the processes and threads that start meanwhile.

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


def _start_worker(module: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(300_000)  # importing makes many objects, and no garbage
    import_module(module)
    gc.freeze()  # or every sweep for garbage would also go through all the libraries


def _end_with_parent() -> None:
    """End this worker if its parent is killed; it would otherwise wait for jobs for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
