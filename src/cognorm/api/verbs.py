"""Fitting norms, and opening them."""

from typing import TYPE_CHECKING

from cognorm.api.norms import Norms
from cognorm.base.output import PathArg
from cognorm.pipeline.loading import load_record
from cognorm.study.settings import Study, StudyLike

if TYPE_CHECKING:
    from cognorm.data.read import Data


def fit(controls: "Data", study: StudyLike, method: str | None = None) -> Norms:
    """Fit norms for each of the study's tests.

    `controls` is a path, a pandas frame or a polars frame; `study` a path, a dict or a `Study`.
    `method` overrides the study's choice for every test; the default is "joint".
    """
    from cognorm.data.controls import read_controls
    from cognorm.pipeline.fitting import fit_controls

    return Norms.of(fit_controls(read_controls(controls, Study.load(study)), method))


def load(source: PathArg) -> Norms:
    """Norms from a saved `.json` file, a published-norms `.toml` file or a built-in name."""
    return Norms.of(load_record(source))
