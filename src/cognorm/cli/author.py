"""For the author of a normative study."""

import typer

commands = typer.Typer()
