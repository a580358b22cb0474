"""For cohorts: change over time, other sites, and planning."""

import typer

commands = typer.Typer()
