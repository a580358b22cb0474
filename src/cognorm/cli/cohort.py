"""The commands for cohorts: change, adapt and plan."""

from pathlib import Path
from typing import Annotated

import typer

import cognorm
from cognorm.base.notices import gathered_notices
from cognorm.cli import options

commands = typer.Typer()


@commands.command()
def change(
    norms: options.NormsArgument,
    data: options.DataArgument,
    output: options.TableOutput = None,
    index: Annotated[
        str | None,
        typer.Option(
            help="A classic index in place of the model: regression, chelune or jacobson-truax."
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw one person's trajectory: .png, .svg or .pdf.")
    ] = None,
    person: Annotated[str | None, typer.Option(metavar="ID", help="Whom to draw.")] = None,
    column: options.ColumnsOption = None,
    codes: options.CodesOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Compare each later visit with the person's first."""
    if person and not plot:
        raise typer.BadParameter(
            "it says whom to draw, so add --plot person.png.", param_hint="--person"
        )
    loaded = options.norms_to_score(norms, data, output)
    visits = cognorm.Source(data, sheet, encoding)
    columns, stated = options.pairs(column), options.codes(codes)
    with gathered_notices():  # drawing and scoring give the same ones
        if plot:
            loaded.trajectory(visits, person, columns, stated, index=index, output=plot)
        scored = (output or not plot) and loaded.score_file(
            visits, output, "change", index=index, columns=columns, codes=stated
        )
    options.wrote(plot)
    if scored:
        options.report_scored(scored)


@commands.command()
def adapt(
    norms: options.NormsArgument,
    data: options.DataArgument,
    output: options.NormsOutput,
    title: Annotated[str | None, typer.Option(help="A name for the new norms.")] = None,
    keep: Annotated[
        str | None,
        typer.Option(metavar="CONDITION", help="Picks the controls, as in a study file."),
    ] = None,
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="Sampling weights.")] = None,
    column: options.ColumnsOption = None,
    codes: options.CodesOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Move norms to a new site or population with local controls."""
    cognorm.check_output(output, [".json"], [data, norms])
    local = cognorm.Source(data, sheet, encoding)
    adapted = cognorm.load(norms).adapt(
        local, title, keep, weight, options.pairs(column), options.codes(codes)
    )
    adapted.save(output)
    print(adapted)
    options.wrote(output)


@commands.command()
def plan(
    norms: options.NormsArgument,
    test: Annotated[str | None, typer.Option(help="The test, if the norms have several.")] = None,
    precision: Annotated[float, typer.Option(help="The 95% margin wanted, in z.")] = 0.25,
    cut: Annotated[
        str, typer.Option(help="The cut-off: a z, or a percentile such as p5.")
    ] = "-1.645",
    method: options.MethodOption = None,
) -> None:
    """Work out how many controls to recruit, and at which ages."""
    print(cognorm.plan(cognorm.load(norms), test, precision, cut, method or "joint", parallel=True))
