"""However jobs are shared out, the results are the same."""

import os

import polars as pl
import pytest
from evidence.simulated import OPEN, STUDY, people
from polars.testing import assert_frame_equal

import cognorm
from cognorm.base.parallel import one_ahead, processes, run_all

NAMES = [f"test{seed}" for seed in range(6)]
BATTERY = STUDY | {"tests": dict.fromkeys(NAMES, OPEN)}
CONTROLS = people(80).with_columns(
    pl.Series(name, people(80, seed)["memory"]) for seed, name in enumerate(NAMES)
)


def process_of(job):
    return job, os.getpid()


def test_threads_keep_the_order():
    assert run_all(process_of, range(12)) == [(job, os.getpid()) for job in range(12)]


@pytest.mark.parametrize(("wanted", "count"), [(False, 1), (True, 2)])
def test_processes_keep_the_order(monkeypatch, wanted, count):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with processes(wanted, "os") as workers:
        jobs, ids = zip(*run_all(process_of, range(12), workers=workers), strict=True)
    assert jobs == tuple(range(12))
    assert len(set(ids)) == count


def test_working_ahead_keeps_the_order_and_passes_errors_on():
    steps = one_ahead(1 / number for number in (1, 2, 0))
    assert [next(steps), next(steps)] == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(steps)


def test_processes_compare_as_one_process_does(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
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
