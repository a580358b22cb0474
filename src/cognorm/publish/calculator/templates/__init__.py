"""The markup, style and scripts of the calculator and of the patient's page."""

from pathlib import Path
from typing import Any

import jinja2

from cognorm.base.version import VERSION
from cognorm.model.record import NormRecord
from cognorm.publish import wording
from cognorm.study.possible import possible

_FOLDER = Path(__file__).parent


def asset(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def render(template: str, norms: NormRecord, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording, say=wording.say, possible=possible, asset=asset, version=VERSION
    )
    return environment.get_template(template).render(norms=norms, study=norms.study, **values)
