"""Every kind of figure by name, from Python and as files."""

import io
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from cognorm.base.errors import CognormError, OutputError, suggestion
from cognorm.base.message import listing
from cognorm.base.output import PathArg, check_output, replacing
from cognorm.base.parallel import with_progress
from cognorm.evidence.findings import Findings, examine
from cognorm.evidence.lookup import At
from cognorm.evidence.subject import Subject, fittable
from cognorm.publish.figures import checks, curves, derivations
from cognorm.publish.figures.canvas import Chart
from cognorm.publish.figures.controls import coverage

FORMATS = ("png", "svg", "pdf")
Drawing = Callable[[Subject], Chart | None]
"""None where a study lacks what the figure needs."""

CURVES: dict[str, Drawing] = {
    "centiles": curves.centiles,
    "age": curves.by_age,
    "education": curves.by_education,
    "sex": curves.by_sex,
    "sd": curves.spread,
    "constant-score": curves.constant_score,
}
DERIVATIONS: dict[str, Drawing] = {
    "z-stratum": derivations.z_in_stratum,
    "z-regression": derivations.z_by_regression,
    "percentile-normal": derivations.normal_percentile,
    "percentile-observed": derivations.observed_percentile,
}
KINDS = (*CURVES, "worm", "flags", *DERIVATIONS, "coverage")


def each_figure(
    subjects: list[Subject], kinds: Collection[str] | None, at: At | None
) -> Iterator[tuple[str, Chart]]:
    wanted, drawn = [kinds] if isinstance(kinds, str) else list(kinds or KINDS), 0
    for kind in wanted:
        if kind not in KINDS:
            raise CognormError(f'There is no figure "{kind}". {suggestion(kind, KINDS)}')
    subjects = fittable(subjects)
    for subject in with_progress(subjects, len(subjects), "Drawing"):
        subject.show(at or {})
        drawings = _drawings(subject) | {"coverage": coverage}
        for kind in dict.fromkeys(wanted):
            if (kind != "coverage" or subject is subjects[0]) and (
                chart := drawings[kind](subject)
            ):
                drawn += 1
                yield kind if kind == "coverage" else f"{subject.name}-{kind}", chart
    if not drawn:
        raise CognormError(
            f"This study lacks the covariates for {listing(wanted)}. Choose another kind."
        )


def _drawings(subject: Subject) -> dict[str, Drawing]:
    findings: Callable[[], Findings] = cache(lambda: examine(subject))
    return {
        **CURVES,
        **DERIVATIONS,
        "worm": lambda _: checks.worm(subject, findings()),
        "flags": lambda _: checks.flag_rates(findings(), list(findings().held)),
    }


def save_figures(
    charts: Iterator[tuple[str, Chart]],
    folder: PathArg,
    formats: Collection[str],
    inputs: Collection[object] = (),
) -> None:
    """Write each figure in each format, and their captions; all of them, or none."""
    for extension in formats:
        if extension not in FORMATS:
            raise OutputError(
                f'Cannot write "{extension}" figures. Choose from {listing(FORMATS)}.'
            )
    folder = Path(folder)
    captions: dict[str, str] = {}
    with ExitStack() as drafts:
        drafts.enter_context(_folder(folder))

        def draft(name: str) -> Path:
            path = check_output(folder / name, [Path(name).suffix], inputs)
            return drafts.enter_context(replacing(path))

        captions_draft = draft("captions.txt")  # first, so that a protected folder costs no drawing
        for name, chart in charts:
            stem = "".join(c if c.isalnum() or c in "-_" else "_" for c in name)
            while stem.casefold() in map(str.casefold, captions):
                stem += "_"
            captions[stem] = chart.caption
            for extension in set(formats):
                file, image = draft(f"{stem}.{extension}"), io.BytesIO()
                chart.savefig(image, format=extension)
                file.write_bytes(image.getbuffer())
        text = "".join(f"{stem}: {caption}\n\n" for stem, caption in captions.items())
        captions_draft.write_text(text, encoding="utf-8")


@contextmanager
def _folder(path: Path) -> Iterator[None]:
    """A folder that this run made goes again if the run fails."""
    new = not path.exists()
    try:
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot use {path}: {error.strerror}. Name another folder.") from None
    try:
        yield
    finally:
        if new and not any(path.iterdir()):
            path.rmdir()
