"""Norms for cognitive tests: fit them to healthy controls, and score patients against them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cognorm.data.table import Source as Source
    from cognorm.errors import CognormError as CognormError
    from cognorm.errors import DataError as DataError
    from cognorm.errors import FitError as FitError
    from cognorm.errors import NormFileError as NormFileError
    from cognorm.errors import OutputError as OutputError
    from cognorm.errors import StudyError as StudyError
    from cognorm.evidence.comparison import Comparison as Comparison
    from cognorm.evidence.comparison import compare as compare
    from cognorm.evidence.planning import plan as plan
    from cognorm.evidence.score_grid import score_grid as score_grid
    from cognorm.fitting import fit as fit
    from cognorm.norms.file import load as load
    from cognorm.norms.norms import Norms as Norms
    from cognorm.publish.figures.catalogue import figures as figures
    from cognorm.publish.paper.tables import paper_tables as paper_tables
    from cognorm.publish.report.assemble import report as report
    from cognorm.study import METHODS as METHODS
    from cognorm.study import Study as Study

__version__ = "0.1.0"

# Names load on first use, so that `cognorm --help` imports no numerical library.
_HOMES = {
    "CognormError": "errors",
    "Comparison": "evidence.comparison",
    "DataError": "errors",
    "FitError": "errors",
    "METHODS": "study",
    "NormFileError": "errors",
    "Norms": "norms.norms",
    "OutputError": "errors",
    "Source": "data.table",
    "Study": "study",
    "StudyError": "errors",
    "compare": "evidence.comparison",
    "figures": "publish.figures.catalogue",
    "fit": "fitting",
    "load": "norms.file",
    "paper_tables": "publish.paper.tables",
    "plan": "evidence.planning",
    "report": "publish.report.assemble",
    "score_grid": "evidence.score_grid",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cognorm' has no attribute '{name}'")
    return getattr(import_module(f"cognorm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
