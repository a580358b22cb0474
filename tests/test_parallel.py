"""However jobs are shared out, the results are the same."""

import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from evidence.simulated import OPEN, STUDY, people
from polars.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

import cognorm
from cognorm.base.errors import notify
from cognorm.base.notices import collected_notices
from cognorm.base.parallel import Processes, one_ahead, processes, run_all

NAMES = [f"test{seed}" for seed in range(6)]
BATTERY = STUDY | {"tests": dict.fromkeys(NAMES, OPEN)}
CONTROLS = people(80).with_columns(
    pl.Series(name, people(80, seed)["memory"]) for seed, name in enumerate(NAMES)
)


def process_of(job):
    return job, os.getpid()


def test_threads_keep_the_order():
    assert run_all(process_of, range(12)) == [(job, os.getpid()) for job in range(12)]


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


@pytest.fixture
def only_a_worker(monkeypatch, two_cores):
    """Send every job to the worker, or these small jobs would be done before it had started."""
    start = Processes.__init__

    def without_this_process(self, *arguments):
        start(self, *arguments)
        assert self._free.get() is None

    monkeypatch.setattr(Processes, "__init__", without_this_process)


def test_unwanted_processes_do_not_start(two_cores):
    with processes(False, "os") as workers:
        assert run_all(process_of, [1, 2], workers=workers) == [(1, os.getpid()), (2, os.getpid())]
        assert not multiprocessing.active_children()


def meet(place):
    """Wait until another process has come to the same folder."""
    (place.parent / str(os.getpid())).touch()
    while len(list(place.parent.iterdir())) < 2:
        time.sleep(0.01)
    return process_of(place)


def test_this_process_and_a_worker_share_the_jobs_in_order(two_cores, tmp_path):
    places = [tmp_path / f"job{job}" for job in range(12)]
    with processes(True, "os") as workers:
        jobs, ids = zip(*run_all(meet, places, workers=workers), strict=True)
    assert list(jobs) == places
    assert len(set(ids) - {os.getpid()}) == 1
    assert os.getpid() in ids


def test_a_workers_notices_reach_the_caller(only_a_worker):
    with collected_notices() as held, processes(True, "os") as workers:
        ids = run_all(speak, ["first", "second"], workers=workers)
    assert os.getpid() not in ids
    assert {message.facts["type"] for message in held} == {"first", "second"}


def speak(word):
    notify("not_a_study", type=word)
    return os.getpid()


def touch_slowly(path):
    path.touch()
    time.sleep(0.2)


def test_an_interruption_leaves_no_job_waiting(monkeypatch, two_cores, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("cognorm.base.parallel.with_progress", interrupt)
    with pytest.raises(KeyboardInterrupt), processes(True, "os") as workers:
        run_all(touch_slowly, [tmp_path / str(job) for job in range(12)], workers=workers)
    assert len(list(tmp_path.iterdir())) <= 2


WITH_A_WORKER = """
import multiprocessing, os, signal
from cognorm.base.errors import CognormError
from cognorm.base.parallel import processes

def wait_for_both():
    started = set()
    while len(started) < 2:
        started.add(workers.pool.submit(os.getpid).result())

os.cpu_count = lambda: 3
if os.name != "nt":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # as on the command line
try:
    with processes(True, "os") as workers:
        worker, _ = multiprocessing.active_children()
        {}
except CognormError as error:
    print(error.kind)
"""


@pytest.mark.parametrize(
    ("steps", "printed"),
    [
        pytest.param(
            "os.kill(worker.pid, signal.SIGINT); print(workers.pool.submit(abs, -1).result())",
            "1",
            marks=pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals"),
        ),
        (
            "job = workers.pool.submit(len, bytes(10**7)); worker.kill(); job.result()",
            "worker_stopped",
        ),
        ("wait_for_both(); os.kill(os.getpid(), 9)", ""),
    ],
    ids=["Ctrl-C as a worker starts", "a worker is killed", "the parent is killed"],
)
def test_workers_end_cleanly(steps, printed):
    """A worker that stayed behind would hold the output open, and this would time out."""
    command = [sys.executable, "-c", WITH_A_WORKER.format(steps)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.stdout.strip() == printed
    # On Windows, Python's own queue prints one if a job was on its way to the dead worker.
    from_queue = ended.stderr.count(", in _feed\n") if sys.platform == "win32" else 0
    assert ended.stderr.count("Traceback") == from_queue


def test_working_ahead_keeps_the_order_and_passes_errors_on():
    steps = one_ahead(1 / number for number in (1, 2, 0))
    assert [next(steps), next(steps)] == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(steps)


def test_a_worker_fits_as_this_process_does(only_a_worker):
    serial, parallel = (cognorm.fit(CONTROLS, BATTERY, parallel=p) for p in (False, True))
    assert serial.to_bytes() == parallel.to_bytes()


def test_a_worker_plans_as_this_process_does(only_a_worker):
    norms = cognorm.fit(CONTROLS, BATTERY, "linear")
    serial, parallel = (
        cognorm.plan(norms, NAMES[0], 0.5, method="linear", parallel=p) for p in (False, True)
    )
    assert_frame_equal(serial.bands, parallel.bands, check_exact=True)


def test_a_worker_tabulates_as_this_process_does(only_a_worker):
    serial, parallel = (
        cognorm.paper_tables(CONTROLS, BATTERY, tests=NAMES[:2], styles=["capitani"], parallel=p)
        for p in (False, True)
    )
    assert list(serial.frames) == list(parallel.frames)
    for name, frame in serial.frames.items():
        assert_frame_equal(frame, parallel.frames[name], check_exact=True)


def test_a_worker_compares_as_this_process_does(only_a_worker):
    serial, parallel = (
        cognorm.compare(CONTROLS, BATTERY, methods=["linear", "joint"], folds=2, parallel=parallel)
        for parallel in (False, True)
    )
    assert_frame_equal(serial.rates, parallel.rates, check_exact=True)
    assert_frame_equal(serial.scores, parallel.scores, check_exact=True)


def test_threads_fit_as_one_thread_does(monkeypatch):
    files = []
    for cores in (1, 4):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        files.append(cognorm.fit(CONTROLS, BATTERY).to_bytes())
    assert files[0] == files[1]


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_scoring_from_four_threads_never_changes_the_callers_blas():
    norms = cognorm.fit(CONTROLS, BATTERY, "linear")
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as threads:
        before, seen = blas_threads(), set()
        jobs = [threads.submit(norms.score, CONTROLS) for _ in range(16)]
        while not all(job.done() for job in jobs):
            seen |= blas_threads()
        assert all(len(job.result()) == len(CONTROLS) for job in jobs)
        assert seen | blas_threads() == before


def test_fits_from_four_threads_are_the_same_and_leave_the_callers_blas_as_it_was():
    study = BATTERY | {"tests": dict.fromkeys(NAMES[:2], OPEN)}
    alone = cognorm.fit(CONTROLS, study).to_bytes()
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as threads:
        before = blas_threads()
        files = set(threads.map(lambda _: cognorm.fit(CONTROLS, study).to_bytes(), range(6)))
        assert blas_threads() == before
    assert files == {alone}


def test_a_thread_holds_back_only_its_own_notices(caplog):
    with collected_notices() as held, ThreadPoolExecutor(1) as stranger:
        stranger.submit(notify, "not_a_study", type="stranger").result()
        run_all(lambda job: notify("not_a_study", type=job), ["first", "second"])
        list(one_ahead(notify("not_a_study", type="third") for _ in range(1)))
    assert {message.facts["type"] for message in held} == {"first", "second", "third"}
    assert "stranger" in caplog.text
