"""For finding norms."""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command("list")
def list_built_in(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Describe these norms in full.")
    ] = None,
    test: Annotated[
        str | None, typer.Option(help="Say who has norms for this test, and for whom.")
    ] = None,
) -> None:
    """List the built-in norms and the ready study files."""
    from cognorm.publish import listing

    if name:
        print(listing.describe(name, test))
    else:
        print(listing.norms_for(test) if test else listing.overview())
