"""An output is whole or untouched, no more open than before, and leaves nothing behind."""

import os
import shlex
import signal
import subprocess
import sys

import polars as pl
import pytest
from cohorts import cohort, study

import cognorm
from cognorm.files.formats import TABLE_EXTENSIONS
from cognorm.files.output import check_output, replacing
from cognorm.files.write import write_frames
from cognorm.shell import command_line

if not (ON_WINDOWS := sys.platform == "win32"):
    import resource

needs_size_limit = pytest.mark.skipif(ON_WINDOWS, reason="Windows cannot limit the size of a file")
needs_modes = pytest.mark.skipif(ON_WINDOWS, reason="Windows has access lists, not Unix modes")
STOPS = ["SIGINT", "SIGTERM", "SIGBREAK" if ON_WINDOWS else "SIGHUP"]

STUDY = '[covariates.age]\n[tests.score]\nbetter = "higher"\nrange = [0, 100]\n'
STOPPED_WHILE_WRITING = """
import pathlib, signal, sys, polars as pl
from cognorm.files.write import write_frames

def stop(*_):
    signal.raise_signal(int(sys.argv[2]))

def parts():
    yield pl.DataFrame({"name": ["Ann", "Bob"]})
    if not sys.argv[1].endswith(".xlsx"):
        stop()

signal.signal(int(sys.argv[2]), signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
pathlib.Path.write_bytes = stop
write_frames(parts(), sys.argv[1])
"""


def run(folder, *words, room=None, stdout=subprocess.PIPE, **environment):
    """Python in `folder`, on a disk where no file can outgrow `room` bytes."""
    return subprocess.run(
        [sys.executable, "-B", *map(str, words)],
        cwd=folder,
        env=os.environ | environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=room and (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))),
    )


@pytest.fixture
def files(tmp_path):
    cohort().to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "study.toml").write_text(STUDY)
    cognorm.fit(cohort(), study(), "linear").save(tmp_path / "norms.json")
    return set(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
@pytest.mark.parametrize("stop", STOPS)
def test_a_stopped_write_leaves_no_rows_anywhere(suffix, stop, tmp_path):
    number = int(getattr(signal, stop))
    words = ["-c", STOPPED_WHILE_WRITING, f"out{suffix}", number]
    on_windows = 0xC000013A if stop == "SIGINT" else 3  # Ctrl+C's status, and any other signal's
    ended = run(tmp_path, *words, TMPDIR=str(tmp_path))
    assert ended.returncode == (on_windows if ON_WINDOWS else -number)
    assert not list(tmp_path.iterdir())


INTERRUPTED_IN_A_CELL = """
import _thread, sys, polars as pl
from cognorm.files.write import write_frames

class Cell:
    def __str__(self):
        _thread.interrupt_main()
        return "ok"

rows = pl.DataFrame.iter_rows
pl.DataFrame.iter_rows = lambda frame, **how: ((Cell(),) for _ in rows(frame, **how))
try:
    write_frames([pl.DataFrame({"status": ["ok"]})], "out.xlsx")
except KeyboardInterrupt:
    sys.exit(130)
"""


def test_ctrl_c_while_a_cell_is_written_keeps_the_older_workbook(tmp_path):
    (target := tmp_path / "out.xlsx").write_text("old")
    ended = run(tmp_path, "-c", INTERRUPTED_IN_A_CELL)
    assert (ended.returncode, ended.stderr) == (130, "")
    assert target.read_text() == "old" and list(tmp_path.iterdir()) == [target]


@needs_size_limit
@pytest.mark.parametrize("suffix", TABLE_EXTENSIONS)
def test_a_full_disk_is_noticed_wherever_it_strikes(suffix, tmp_path):
    frame, target = pl.DataFrame({"a": range(900), "b": "text"}), tmp_path / f"out{suffix}"
    write_frames([frame], target)
    whole, limits = target.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (0, 50, 100, 700, len(whole) // 2, len(whole) - 20):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(cognorm.OutputError, match=f"out{suffix}.*disk is not full"):
                write_frames([frame], target)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert target.read_bytes() == whole and list(tmp_path.iterdir()) == [target]


@needs_size_limit
@pytest.mark.parametrize(
    "words",
    [
        "score norms.json data.csv -o out.xlsx",
        "calculator norms.json -o out.xlsx",
        "paper data.csv --study study.toml -m linear -o out.docx",
        "figures data.csv --study study.toml -m linear --kind age --format pdf -o out",
    ],
)
def test_a_full_disk_gets_one_plain_line(words, files, tmp_path):
    result = run(tmp_path, "-m", "cognorm", *words.split(), room=600)
    assert "disk is not full" in result.stderr and "Traceback" not in result.stderr
    assert result.returncode == 1 and set(tmp_path.iterdir()) == files


@needs_size_limit
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("words", ["score norms.json data.csv", "copy study ecas"])
def test_a_full_disk_under_standard_output(words, unbuffered, files, tmp_path):
    with (tmp_path / "out").open("wb") as out:
        command = ["-m", "cognorm", *words.split()]
        result = run(tmp_path, *command, room=100, stdout=out, PYTHONUNBUFFERED=unbuffered)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert result.stderr.startswith("Error: Cannot write standard output")


def test_a_write_protected_file_is_refused_before_any_work(cli, tmp_path):
    (target := tmp_path / "out.csv").write_text("old")
    target.chmod(0o444)
    refusal = cli("score", "absent.json", "absent.csv", "-o", "out.csv", refuses=True)
    assert "write-protected" in refusal.stderr
    with pytest.raises(cognorm.OutputError, match="write-protected"), replacing(target):
        pass
    assert target.read_text() == "old"


def test_only_a_file_is_replaced(tmp_path):
    (os.mkdir if ON_WINDOWS else os.mkfifo)(tmp_path / "pipe.csv")
    with pytest.raises(cognorm.OutputError, match="folder or a device"):
        check_output(tmp_path / "pipe.csv", TABLE_EXTENSIONS)


@needs_modes
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_draft_lies_beside_its_target_and_is_as_private(mode, tmp_path):
    (target := tmp_path / "out.csv").touch()
    target.chmod(mode)
    with replacing(target) as draft:
        assert (draft.parent, draft.stat().st_mode & 0o777) == (tmp_path, mode)
    assert target.stat().st_mode & 0o777 == mode


@needs_modes
@pytest.mark.parametrize("suffix", TABLE_EXTENSIONS)
def test_no_writer_changes_who_may_read(suffix, tmp_path):
    (usual := tmp_path / "usual").touch()
    write_frames([pl.DataFrame({"a": [1]})], target := tmp_path / f"out{suffix}")
    assert target.stat().st_mode == usual.stat().st_mode
    target.chmod(0o600)
    write_frames([pl.DataFrame({"a": [1]})], target)
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(not ON_WINDOWS, reason="only Windows keeps an open file from being replaced")
@pytest.mark.parametrize("suffix", TABLE_EXTENSIONS)
def test_a_file_that_another_program_holds_is_left_whole(suffix, files, cli, tmp_path):
    (target := tmp_path / f"out{suffix}").write_text("old")
    with target.open("rb"):
        refusal = cli("score", "norms.json", "data.csv", "-o", target.name, refuses=True)
    assert target.name in refusal.stderr and "open in another program" in refusal.stderr
    assert target.read_text() == "old" and set(tmp_path.iterdir()) == files | {target}


@pytest.mark.skipif(not ON_WINDOWS, reason="only Windows keeps an open file from being replaced")
def test_a_file_that_is_locked_as_excel_locks_it_is_refused_before_the_work(tmp_path):
    import _winapi as windows

    (target := tmp_path / "out.xlsx").write_text("old")
    others_may_only_read = 1
    access = windows.GENERIC_READ | windows.GENERIC_WRITE, others_may_only_read
    handle = windows.CreateFile(str(target), *access, 0, windows.OPEN_EXISTING, 0, 0)
    with pytest.raises(cognorm.OutputError, match="open in another program"):
        cognorm.check_output(target, [".xlsx"])
    windows.CloseHandle(handle)
    assert cognorm.check_output(target, [".xlsx"]).read_text() == "old"


@pytest.mark.parametrize("suffix", TABLE_EXTENSIONS)
def test_a_path_may_have_spaces_and_any_letters(suffix, tmp_path):
    """Windows' older ways of opening a file know only the letters of one region."""
    (folder := tmp_path / "Zoë's Łódź [東京]").mkdir()
    people, norms = cohort(), cognorm.fit(cohort(), study(), "linear")
    write_frames([pl.DataFrame(people.to_dict("list"))], source := folder / f"é ł{suffix}")
    norms.score_file(source, target := folder / f"ü ż{suffix}")
    assert norms.score(source)["score"].to_list() == pytest.approx(people["score"].to_list())
    assert set(folder.iterdir()) == {source, target}
    source.unlink()  # which Windows refuses, if a reader still has it open


def test_a_redirected_table_is_the_same_as_a_named_one(files, tmp_path):
    words = ["-m", "cognorm", "score", "norms.json", "data.csv"]
    with (tmp_path / "redirected.csv").open("wb") as redirected:
        run(tmp_path, *words, stdout=redirected)
    run(tmp_path, *words, "-o", "named.csv")
    assert (tmp_path / "redirected.csv").read_bytes() == (tmp_path / "named.csv").read_bytes()


def test_a_reader_that_has_had_enough_causes_no_traceback():
    command = [sys.executable, "-m", "cognorm", "copy", "study", "ecas"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_commands_run_with_no_console(files, tmp_path):
    """Python then has no standard streams, as under Windows' pythonw."""
    code = (
        "import sys; sys.stdout = sys.stderr = None;"
        "from cognorm.base.parallel import run_all; run_all(abs, [1, 2], 'Working');"
        "from cognorm.cli import main; main()"
    )
    ended = run(tmp_path, "-c", code, "score", "norms.json", "data.csv", "-o", "out.csv")
    assert ended.returncode == 0 and "score_z" in pl.read_csv(tmp_path / "out.csv")


def test_redirected_output_is_utf8(tmp_path):
    cohort().rename(columns={"score": "Wörter"}).to_csv(tmp_path / "data.csv", index=False)
    assert (
        "Wörter"
        in run(tmp_path, "-m", "cognorm", "init", "data.csv", PYTHONIOENCODING="cp1252").stdout
    )
    assert (
        "Łódź"
        in run(tmp_path, "-m", "cognorm", "init", "Łódź.csv", PYTHONIOENCODING="cp1252").stderr
    )


def test_suggested_commands_use_the_quotes_that_every_shell_knows(cli, tmp_path):
    cohort().to_excel(tmp_path / "Ann's data.xlsx", sheet_name="R&D", index=False)
    printed = cli("init", "Ann's data.xlsx", "--sheet", "R&D", "-o", "my study.toml").stdout
    assert """fit "Ann's data.xlsx" --sheet "R&D" --study "my study.toml" -o""" in printed
    assert command_line("cd", r"C:\My data") == r'cd "C:\My data"'
    if not ON_WINDOWS:
        assert shlex.split(command_line("cd", 'a "$b"')) == ["cd", 'a "$b"']
