"""The markup, style and scripts of the calculator and of the patient's page."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import jinja2

from cognorm.base.language import local_name, local_number
from cognorm.base.version import VERSION
from cognorm.model.record import NormRecord
from cognorm.publish import footnotes, results, wording
from cognorm.study.possible import possible

_FOLDER = Path(__file__).parent


def asset(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def render(template: str, norms: NormRecord, tests: Collection[str] = (), **values: Any) -> str:
    """A page about these `tests`, by default all."""
    tests = tests or norms.tests
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording,
        footnotes=footnotes,
        say=wording.say,
        possible=possible,
        asset=asset,
        version=VERSION,
        all_columns=list(results.COLUMNS),
    )
    environment.filters.update(local_name=local_name, local_number=local_number)
    return environment.get_template(template).render(
        norms=norms,
        study=norms.study,
        columns=results.columns(norms, tests),
        sources=footnotes.sources(norms, tests),
        **values,
    )
