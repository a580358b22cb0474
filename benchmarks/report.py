"""Time and peak memory of the whole 16-test example report, cross-validation included.

Run `python benchmarks/report.py`. Memory is read from /proc, so this needs Linux.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from cognorm.example.cohort import synthetic_controls
from cognorm.example.demo import STUDY


def measure() -> tuple[float, float]:
    """Seconds from starting the command to its exit, and the peak megabytes of all its processes.

    The peaks are added up, which overstates a little: they need not coincide, and share libraries.
    """
    with tempfile.TemporaryDirectory() as folder:
        synthetic_controls().write_csv(Path(folder) / "controls.csv")
        words = ["report", "controls.csv", "--study", str(STUDY), "-o", "report.html"]
        start = time.perf_counter()
        peaks: dict[int, float] = {}
        with subprocess.Popen([sys.executable, "-m", "cognorm", *words], cwd=folder) as command:
            while command.poll() is None:
                peaks |= _peak_megabytes(command.pid)
                with suppress(subprocess.TimeoutExpired):
                    command.wait(0.2)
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


if __name__ == "__main__":
    seconds, megabytes = measure()
    print(f"{seconds:.1f} s, {megabytes:.0f} MB")
