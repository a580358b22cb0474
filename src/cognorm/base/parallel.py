"""Running independent jobs on all cores, with a progress bar on a terminal."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def run_all(
    work: Callable[[Job], Result], jobs: Sequence[Job], doing: str | None = None
) -> list[Result]:
    """`work` applied to each job, in order. `doing` titles the progress bar."""
    # One BLAS thread a job: the matrices are small, and results stay the same on any core count.
    with _thread_pools().limit(limits=1, user_api="blas"):
        if len(jobs) <= 1:
            return [work(job) for job in jobs]
        pool = ThreadPoolExecutor(min(len(jobs), os.cpu_count() or 1))
        try:
            return list(with_progress(pool.map(work, jobs), len(jobs), doing))
        finally:
            pool.shutdown(cancel_futures=True)


def with_progress(steps: Iterable[Result], total: int, doing: str | None) -> Iterable[Result]:
    if doing is None or total <= 1 or not sys.stderr.isatty():
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, doing, total=total, console=Console(stderr=True), transient=True)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
