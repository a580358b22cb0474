"""`Norms`: everything needed to score a patient, and nothing about any one control."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from cognorm.clinical.battery import Battery
from cognorm.clinical.scales import FLAG_AT
from cognorm.norms.fitted import Citation, FittedTest, Parent, SampleSummary
from cognorm.output import PathArg, check_output, replacing
from cognorm.schema import Record
from cognorm.study import Study

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from cognorm.data.read import Data

FORMAT_VERSION = 2

_EDITABLE = {"title", "id", "visit", "date", "weight", "label", "column", "born"}
"""The study's titles, labels and column names, which decide no score."""


def checksum(content: Mapping[str, Any]) -> str:
    """Of everything in a norm file but what may be edited."""
    study = _without_editable(content["study"])
    for kind in ("covariates", "tests"):
        study[kind] = {name: _without_editable(own) for name, own in study[kind].items()}
    return digest({**content, "study": study})


def _without_editable(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in _EDITABLE}


def digest(content: Any) -> str:
    """The same whatever the spacing, key order and spelling of numbers."""
    plain = json.loads(
        json.dumps(content), parse_int=float, parse_float=lambda text: float(text) + 0.0
    )
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


class Norms(Record):
    """Fitted, published or adapted norms. Immutable, and safe to send to other processes.

    The verbs import what they need when called, so that loading norms stays quick.
    """

    format: Literal["cognorm-norms"] = "cognorm-norms"
    format_version: int = FORMAT_VERSION
    study: Study
    citation: Citation | None = None
    parents: tuple[Parent, ...] = ()
    sample: SampleSummary | None = None
    tests: dict[str, FittedTest]
    battery: Battery | None = None

    @model_validator(mode="after")
    def _a_fit_for_each_test(self) -> Self:
        if self.tests.keys() != self.study.tests.keys():
            raise ValueError("the fitted tests are not the study's tests")
        return self

    @property
    def title(self) -> str:
        return self.study.title or "Untitled norms"

    def score(
        self,
        patients: "Data",
        extras: Collection[str] = (),
        columns: Mapping[str, str] | None = None,
    ) -> Any:
        """Every row of `patients`, with each test's z, percentile, 95% limits and status.

        A pandas or polars frame comes back as the same kind, and a path as a polars frame.
        `extras` adds any of "expected", "t", "scaled", "standard", "percentile_limits", "label",
        "flags" and "profile", or "all". `columns` maps covariates and tests to other column names.
        """
        from cognorm.scoring import Patients, score_columns

        people = Patients.read(patients, self, columns, ids=False)
        return people.with_results(score_columns(self, people.readings, extras))

    def profile(
        self,
        patients: "Data",
        cut: float = -FLAG_AT,
        pairs: Collection[Sequence[str]] = (),
        columns: Mapping[str, str] | None = None,
    ) -> Any:
        """As `score`, with the battery read as a whole. A score is low at or below z = `cut`.

        Each of `pairs`, two tests' names, gets a test of their dissociation.
        """
        from cognorm.clinical.profile import scores_and_profile
        from cognorm.scoring import Patients

        people = Patients.read(patients, self, columns, ids=False)
        return people.with_results(scores_and_profile(self, people.readings, cut, pairs))

    def change(
        self, visits: "Data", index: str | None = None, columns: Mapping[str, str] | None = None
    ) -> Any:
        """Every row of `visits`, with how each score has changed since that person's first.

        `index` asks for a classic reliable change index in place of the fitted model:
        "regression", "chelune" or "jacobson-truax".
        """
        from cognorm.clinical.change import change_columns
        from cognorm.scoring import Patients

        people = Patients.read(visits, self, columns)
        return people.with_results(change_columns(self, people, index))

    def trajectory(
        self, visits: "Data", person: str | None = None, columns: Mapping[str, str] | None = None
    ) -> "Figure":
        """A figure of one person's z over their visits. `person` is an id, if there are several."""
        from cognorm.publish.figures.trajectory import trajectory
        from cognorm.scoring import Patients

        return trajectory(self, Patients.read(visits, self, columns), person)

    def adapt(
        self,
        local_controls: "Data",
        title: str | None = None,
        keep: str | None = None,
        weight: str | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> "Norms":
        """New norms for another site or population, from a few dozen of its healthy people.

        `keep` and `weight` are as in a study file. The original study's are not applied.
        """
        from cognorm.adapting import adapt

        return adapt(self, local_controls, title, keep, weight, columns)

    def table(
        self, kind: str = "lookup", at: Mapping[str, Collection[Any]] | None = None
    ) -> "pl.DataFrame":
        """A printed norm table, in long form.

        "lookup" has the expected score, the SD and the raw score at each usual cut-off, and
        "scores" the z and percentile of every raw score. `at` chooses the covariates' values.
        """
        from cognorm.publish.lookup import long_table

        return long_table(self, kind, at or {})

    def save(self, path: PathArg) -> None:
        """Write the norm file, which is JSON."""
        with replacing(check_output(path, [".json"])) as draft:
            draft.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        """The content of the norm file."""
        content = json.loads(self.model_dump_json(exclude_none=True))
        content["checksum"] = checksum(content)
        return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"

    def __str__(self) -> str:
        from cognorm.norms.summary import summarise

        return summarise(self).as_text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from cognorm.norms.summary import summarise

        return summarise(self).as_html()
