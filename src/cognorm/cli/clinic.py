"""For the clinician."""

import typer

commands = typer.Typer()
