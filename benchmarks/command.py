"""Time and peak memory of a command. Memory is read from /proc, so this needs Linux."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


def run(words: str, folder: Path) -> tuple[float, float]:
    """Seconds from starting `cognorm WORDS` to its exit, and the peak megabytes of its processes.

    The peaks are added up, which overstates a little: they need not coincide, and share libraries.
    """
    start, peaks = time.perf_counter(), {}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [sys.executable, "-m", "cognorm", *words.split()], cwd=folder, **quiet
    ) as command:
        while command.poll() is None:
            peaks |= _peak_megabytes(command.pid)
            with suppress(subprocess.TimeoutExpired):
                command.wait(0.05)
    seconds = time.perf_counter() - start
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, command.args)
    return seconds, sum(peaks.values())


def _peak_megabytes(process: int) -> dict[int, float]:
    """Of a process and its children."""
    parents, peaks = {}, {}
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError, KeyError):  # a process may end while it is read
            fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
            own = int(status.parent.name)
            peaks[own], parents[own] = int(fields["VmHWM"].split()[0]) / 1024, int(fields["PPid"])
    return {own: peak for own, peak in peaks.items() if process in (own, parents[own])}
