"""For those who would rather point and click."""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def app(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="By default, any free port.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Open the app in your browser. It runs on this computer alone."""
    from cognorm.app.server import serve

    serve(port, open_browser=not no_browser)
