"""The first commands that a user meets: app, demo, init, fit and score."""

from pathlib import Path
from typing import Annotated

import typer

import cognorm
from cognorm.cli import options
from cognorm.shell import command_line, flags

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


@commands.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("cognorm-demo"),
) -> None:
    """Write a synthetic example, fit it and score it."""
    from cognorm.example.demo import run_demo

    print(run_demo(folder, parallel=True))


@commands.command()
def init(
    data: options.DataArgument,
    output: Annotated[Path | None, options.output("The study file to write (.toml).")] = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Draft a study file for your own data."""
    draft = cognorm.draft_study(cognorm.Source(data, sheet, encoding), output)
    if not output:
        print(draft.text, end="")
        return
    options.wrote(output)
    reading = flags(sheet=sheet, encoding=encoding)
    print(
        f"Open {output} in a text editor and replace each ? as its TO DO note says. Then:\n"
        f"  cognorm fit {command_line(data, *reading, '--study', output)} -o norms.json"
    )


@commands.command()
def fit(
    data: options.DataArgument,
    study: options.StudyOption,
    output: options.NormsOutput,
    method: options.MethodOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Fit norms to a table of healthy controls."""
    cognorm.check_output(output, [".json"], [data, study])
    norms = cognorm.fit(cognorm.Source(data, sheet, encoding), study, method, parallel=True)
    norms.save(output)
    print(norms)
    options.wrote(output)


@commands.command()
def score(
    norms: options.NormsArgument,
    data: options.DataArgument,
    output: options.TableOutput = None,
    extra: options.ExtrasOption = None,
    column: options.ColumnsOption = None,
    codes: options.CodesOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Add z, percentile and status to a table of patients."""
    scored = options.norms_to_score(norms, data, output).score_file(
        cognorm.Source(data, sheet, encoding),
        output,
        extras=extra or (),
        columns=options.pairs(column),
        codes=options.codes(codes),
    )
    options.report_scored(scored)
