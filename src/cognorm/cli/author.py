"""The commands for the author of a normative study: its tables, checks, report and figures."""

from pathlib import Path
from typing import Annotated

import typer

import cognorm
from cognorm.cli import options

commands = typer.Typer()

PatientsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Patients to set beside the controls."),
]
WhereOption = Annotated[
    str | None,
    typer.Option(
        metavar="CONDITION",
        help="An SQL condition that picks the patients' rows, from --patients or else from DATA.",
    ),
]
FoldsOption = Annotated[
    int | None,
    typer.Option(help="Folds: 10; 5 from 1,000 controls; 3 from 2,000."),
]
PublishedOption = Annotated[
    list[str] | None,
    typer.Option(
        "--norms",
        metavar="NORMS",
        help="Count the controls whom these norms would flag: a file or built-in name. Repeatable.",
    ),
]
ColumnsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME=COLUMN",
        help="Where --patients, or else DATA, has a covariate or test under another name.",
    ),
]


def _patients_file(
    patients: Path | None, data: Path, sheet: str | None, encoding: str | None
) -> "cognorm.Source | None":
    """Name the patients' file. --sheet applies only if it is the controls' workbook too."""
    if not patients:
        return None
    return cognorm.Source(patients, sheet if patients == data else None, encoding)


@commands.command()
def table(
    norms: options.NormsArgument,
    output: Annotated[
        Path | None,
        options.output(
            f"{options.TABLE_FILE}; for a manual, also .docx or .html. Without it, CSV is printed."
        ),
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(
            help="lookup: expected score, SD and cut-offs. scores: raw score to z and percentile. "
            "manual: a test manual's tables, by age band. "
            "By default a workbook has the first two, and other formats the first.",
        ),
    ] = None,
    scale: Annotated[
        str | None, typer.Option(help="A printed manual's scale: scaled (default), standard or t.")
    ] = None,
    at: options.AtOption = None,
) -> None:
    """Print lookup tables, or a test manual's."""
    cognorm.load(norms).write_tables(output, kind, options.values_at(at), scale)
    options.wrote(output)


@commands.command()
def paper(
    data: options.DataArgument,
    study: options.StudyOption,
    output: Annotated[Path, options.output("A .docx, .xlsx or .html file.")],
    method: options.MethodOption = None,
    test: options.TestsOption = None,
    at: options.AtOption = None,
    style: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STYLES", help="Other methods' tables: capitani, linear, neuronorma or mayo."
        ),
    ] = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Write the tables of a normative paper."""
    cognorm.check_output(output, cognorm.PaperTables.extensions, [data, study])
    tables = cognorm.paper_tables(
        cognorm.Source(data, sheet, encoding),
        study,
        method,
        tests=options.words(test),
        at=options.values_at(at),
        styles=options.words(style),
        parallel=True,
    )
    tables.save(output)
    options.wrote(output)


@commands.command()
def grid(
    scores: Annotated[
        list[str], typer.Argument(metavar="TEST=SCORE...", help="Raw scores, as in animals=18.")
    ],
    norms: Annotated[
        list[str] | None,
        typer.Option("--norms", metavar="NORMS", help="A norm file or built-in name. Repeatable."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Controls: adds a column for each method."),
    ] = None,
    study: Annotated[
        str | None, typer.Option("--study", "-s", metavar="FILE", help="The study file of --data.")
    ] = None,
    method: options.MethodsOption = None,
    at: options.AtOption = None,
    output: Annotated[Path | None, options.output("A .xlsx, .csv, .html or .docx file.")] = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Show one raw score's z across age, education and sex."""
    if output:
        cognorm.check_output(output, cognorm.ScoreGrid.extensions, [data, study, *(norms or ())])
    found = cognorm.ScoreGrid(
        options.pairs(scores),
        norms or (),
        controls=data and cognorm.Source(data, sheet, encoding),
        study=study,
        methods=options.words(method),
        at=options.values_at(at),
    )
    if output:
        found.save(output)
    else:
        print(found)
    options.wrote(output)


@commands.command()
def compare(
    data: options.DataArgument,
    study: options.StudyOption,
    patients: PatientsOption = None,
    patients_where: WhereOption = None,
    norms: PublishedOption = None,
    test: options.TestsOption = None,
    method: options.MethodsOption = None,
    cut: Annotated[
        str, typer.Option(help="Judge groups and patients at this z or percentile: -1.5 or p5.")
    ] = "p5",
    folds: FoldsOption = None,
    output: Annotated[
        Path | None, options.output("Also write a .xlsx, .csv, .html or .docx file.")
    ] = None,
    column: ColumnsOption = None,
    codes: options.CodesOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Cross-validate the methods against each other."""
    if output:
        cognorm.check_output(output, cognorm.Comparison.extensions, [data, study, patients])
    comparison = cognorm.compare(
        cognorm.Source(data, sheet, encoding),
        study,
        _patients_file(patients, data, sheet, encoding),
        patients_where=patients_where,
        norms=norms or (),
        tests=options.words(test),
        methods=options.words(method),
        cut=cut,
        folds=folds,
        columns=options.pairs(column),
        codes=options.codes(codes),
        parallel=True,
    )
    if output:
        comparison.save(output)
    print(comparison)
    options.wrote(output)


@commands.command()
def report(
    data: options.DataArgument,
    study: options.StudyOption,
    output: Annotated[Path, options.output("A .html or .docx file.")],
    method: options.MethodOption = None,
    patients: PatientsOption = None,
    patients_where: WhereOption = None,
    norms: PublishedOption = None,
    test: options.TestsOption = None,
    folds: FoldsOption = None,
    prevalence: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="How common the condition is, for predictive values: 0.1 if unset.",
        ),
    ] = None,
    at: options.AtOption = None,
    full: Annotated[
        bool, typer.Option("--full", help="Check every method, and add the teaching figures.")
    ] = False,
    column: ColumnsOption = None,
    codes: options.CodesOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Write a report for reviewers."""
    cognorm.report(
        cognorm.Source(data, sheet, encoding),
        study,
        output,
        method,
        patients=_patients_file(patients, data, sheet, encoding),
        patients_where=patients_where,
        norms=norms or (),
        tests=options.words(test),
        folds=folds,
        prevalence=prevalence,
        full=full,
        at=options.values_at(at),
        columns=options.pairs(column),
        codes=options.codes(codes),
        parallel=True,
    )
    options.wrote(output)


@commands.command()
def figures(
    data: options.DataArgument,
    study: options.StudyOption,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A folder.")],
    method: options.MethodOption = None,
    test: options.TestsOption = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KINDS", help=f"Any of {', '.join(cognorm.FIGURE_KINDS)}. By default, all."
        ),
    ] = None,
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format", metavar="FORMATS", help="Any of png (the default), tiff, svg, pdf."
        ),
    ] = None,
    at: options.AtOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Draw figures for a journal, with their captions."""
    cognorm.write_figures(
        cognorm.Source(data, sheet, encoding),
        study,
        output,
        method,
        tests=options.words(test),
        kinds=options.words(kind),
        at=options.values_at(at),
        formats=options.words(formats) or ["png"],
    )
    options.wrote(output)


@commands.command()
def cite(
    norms: options.NormsArgument,
    output: options.NormsOutput,
    reference: Annotated[str | None, typer.Option(help="Authors, year, journal and DOI.")] = None,
    population: Annotated[str | None, typer.Option(help="Who the controls were.")] = None,
) -> None:
    """Add your paper's reference to a norm file, without refitting."""
    cognorm.check_output(output, [".json"], [norms])
    cognorm.load(norms).cite(reference, population).save(output)
    options.wrote(output)
