"""The `cognorm` program: it gathers the commands, runs one, and prints any refusal."""

import atexit
import errno
import gc
import io
import logging
import os
import signal
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import cognorm
from cognorm.base.errors import CognormError, OutputError, notices
from cognorm.base.message import Message
from cognorm.cli import author, basics, clinic, cohort

TERMS = {
    "@columns": '--column "{name}=..."',
    "@codes": "--codes {name}:{pairs}",
    "@years": "--codes {name}:years",
    "@sheet": "--sheet",
    "@encoding": "--encoding cp1250",
    "@patients_where": "--patients-where \"group <> 'control'\"",
    "@at": "--at age=60,70,80",
    "@fit": "`cognorm fit`",
}
"""What the command line calls the arguments that a message may point to."""

app = typer.Typer(
    context_settings={"max_content_width": 110, "help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (basics, author, clinic, cohort):
    app.add_typer(group.commands)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cognorm {cognorm.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Norms for cognitive tests. New here? Run: cognorm demo"""


def main() -> None:
    """Run the command that `sys.argv` names."""
    _start_quickly()
    _prepare_streams()
    notices.addFilter(_in_our_terms)
    if hasattr(signal, "SIGPIPE"):  # end quietly when a reader such as `head` has had enough
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        _run()
    except CognormError as error:
        sys.exit(f"Error: {error.text(TERMS)}")
    except MemoryError:
        sys.exit("Error: out of memory. Remove unused columns, or split the file.")


def _start_quickly() -> None:
    """Tune this process, which is cognorm's own, before the numerical libraries are imported."""
    # Importing them makes many objects and no garbage. Sweep less often, and not on the way out.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
    # Our matrices are small, so BLAS's threads would only idle.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _in_our_terms(record: logging.LogRecord) -> bool:
    if isinstance(record.msg, Message):
        record.msg = record.msg.text(TERMS)
    return True


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # on Windows, a program with no console has neither
            setattr(sys, name, io.TextIOWrapper(Path(os.devnull).open("wb")))  # noqa: SIM115
    if isinstance(getattr(sys.stdout, "buffer", None), io.FileIO):
        # Unbuffered, Python would overlook a write that a full disk cut short.
        sys.stdout = open(sys.stdout.fileno(), "w", buffering=1, closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal may lack characters such as ≤; that must not end a run.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _run() -> None:
    """Run the command. Files report their own failures, so a full disk here is standard output."""
    try:
        try:
            app(prog_name="cognorm", windows_expand_args=False)  # or a[1].csv could mean a1.csv
        finally:
            sys.stdout.flush()
    except OSError as error:
        unread = _is_closed_pipe(error)
        if not unread and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        with suppress(OSError):  # or Python would try again at exit, with a traceback
            sys.stdout.close()
        if unread:
            sys.exit(1)
        raise OutputError("output_disk_full", cause=error.strerror) from None


def _is_closed_pipe(error: OSError) -> bool:
    """Tell whether standard output's reader has gone. Windows calls that an invalid argument."""
    if error.errno not in (errno.EINVAL, errno.EPIPE) or error.filename:
        return False
    return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
