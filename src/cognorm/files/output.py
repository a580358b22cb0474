"""Write a file so that it is either whole or untouched, and leave nothing else behind."""

import os
import secrets
import shutil
import signal
import stat
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from cognorm.base.errors import OutputError

PathArg = str | PathLike[str]


_PREFIX = ".cognorm-"
_STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGTERM", "SIGHUP", "SIGPIPE", "SIGBREAK")
    if hasattr(signal, name)
]


def check_output(path: PathArg, extensions: Collection[str], inputs: Iterable[object] = ()) -> Path:
    """Refuse an output that cannot be written, or that would replace an input.

    Whatever writes a file checks it too. Call this first to learn of a fault before long work.

    Parameters
    ----------
    path : path
        The file to write.
    extensions : collection of str
        The formats that will do, such as [".json"].
    inputs : iterable of paths
        Files that must not be replaced. Anything else among them is ignored.

    Returns
    -------
    Path
        The same path.

    Examples
    --------
    >>> import cognorm
    >>> cognorm.check_output("norms.json", [".json"], ["controls.csv"]).name
    'norms.json'
    """
    path = Path(path)
    if path.suffix.lower() not in extensions:
        raise OutputError("unknown_output_format", path=path, extensions=extensions)
    with writing(path):
        if not path.parent.is_dir():
            raise OutputError("absent_output_folder", path=path, folder=path.parent)
        for source in (Path(each) for each in inputs if isinstance(each, str | PathLike)):
            if path.exists() and source.exists() and path.samefile(source):
                raise OutputError("output_is_input", path=path)
        _check_writable(path)
    return path


def _check_writable(path: Path) -> None:
    """Refuse a protected file, which moving a draft into place would otherwise overwrite."""
    if path.exists():
        if not path.is_file():
            raise OutputError("output_not_a_file", path=path)
        if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            raise OutputError("protected_output", path=path)
        path.open("r+b").close()  # which Windows refuses while Excel or Word has the file
    folder = path.resolve().parent
    if folder.is_dir() and not os.access(folder, os.W_OK):
        raise OutputError("protected_output_folder", path=path)


@contextmanager
def writing(target: PathArg) -> Iterator[None]:
    """Turn the system's refusal to write, such as a full disk, into a plain message."""
    try:
        yield
    except OSError as error:
        raise OutputError("write_failed", path=target, cause=error.strerror or error) from None


@contextmanager
def replacing(path: PathArg) -> Iterator[Path]:
    """Yield an empty draft, which takes the place of `path` only if the block succeeds."""
    with _unwinding_when_stopped(), writing(path):
        _check_writable(Path(path))
        target = Path(path).resolve()
        # Beside the target, since on Windows a file keeps the access list it began with.
        draft = target.with_name(_PREFIX + secrets.token_hex(6) + Path(path).suffix)
        try:
            _create_like(target, draft)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _create_like(target: Path, draft: Path) -> None:
    """Create the draft, open to no one who cannot read the file that it will replace."""
    if not target.exists():
        draft.touch(exist_ok=False)
        return
    draft.touch(0o600, exist_ok=False)
    old = target.stat()
    if draft.stat().st_gid != old.st_gid:
        try:
            shutil.chown(draft, group=old.st_gid)
        except OSError:  # the group's rights must not pass to another group
            draft.chmod(stat.S_IMODE(old.st_mode) & ~stat.S_IRWXG)
            return
    shutil.copystat(target, draft)  # on Linux, this takes the access list too


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a private folder for working files, which is removed however the block ends.

    Put it beside the output: patients' rows do not belong in the system's temporary folder.
    """
    with (
        _unwinding_when_stopped(),
        tempfile.TemporaryDirectory(dir=parent, prefix=_PREFIX, ignore_cleanup_errors=True) as name,
    ):
        yield Path(name)


@contextmanager
def _unwinding_when_stopped() -> Iterator[None]:
    """Let the block clean up, as it would after Ctrl-C, before a signal ends the process."""
    received: list[int] = []

    def unwind(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise SystemExit(128 + number)  # the shell's status for death by a signal

    in_main_thread = threading.current_thread() is threading.main_thread()
    fatal = [
        number
        for number in _STOP_SIGNALS
        if in_main_thread and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
