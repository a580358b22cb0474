"""The command line. Each command imports its work when it runs, so that help is instant."""

from cognorm.cli.app import main

__all__ = ["main"]
