"""The list of commands, and what happens when one refuses."""

import signal
import sys
from typing import Annotated

import typer

import cognorm
from cognorm.cli import author, clinic, cohort, core
from cognorm.errors import CognormError

app = typer.Typer(
    context_settings={"max_content_width": 110, "help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (core, author, clinic, cohort):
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
    # A Windows console or pipe may lack characters such as ≤; that must not end a run.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if hasattr(signal, "SIGPIPE"):  # end quietly when a reader such as `head` has had enough
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        app(prog_name="cognorm")
    except CognormError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. Remove unused columns, or split the file.")
