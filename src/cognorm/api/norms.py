"""`Norms`: the verbs, as a thin face over the record.

They import what they need when called, so that loading norms stays quick.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from cognorm.base.output import PathArg, check_output, replacing
from cognorm.clinical.scales import FLAG_AT
from cognorm.model.file import to_bytes
from cognorm.model.record import NormRecord

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from cognorm.data.read import Data


class Norms(NormRecord):
    """Fitted, published or adapted norms. Immutable, and safe to send to other processes."""

    @classmethod
    def of(cls, record: NormRecord) -> Self:
        return cls.model_construct(**dict(record))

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
        from cognorm.pipeline.patients import Patients
        from cognorm.pipeline.scoring import score_columns

        read = Patients.read(patients, self, columns, ids=False)
        return read.with_results(score_columns(self, read.readings, extras))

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
        from cognorm.pipeline.patients import Patients
        from cognorm.pipeline.profile import scores_and_profile

        read = Patients.read(patients, self, columns, ids=False)
        return read.with_results(scores_and_profile(self, read.readings, cut, pairs))

    def change(
        self, visits: "Data", index: str | None = None, columns: Mapping[str, str] | None = None
    ) -> Any:
        """Every row of `visits`, with how each score has changed since that person's first.

        `index` asks for a classic reliable change index in place of the fitted model:
        "regression", "chelune" or "jacobson-truax".
        """
        from cognorm.pipeline.change import change_columns
        from cognorm.pipeline.patients import Patients

        read = Patients.read(visits, self, columns)
        return read.with_results(change_columns(self, read, index))

    def trajectory(
        self, visits: "Data", person: str | None = None, columns: Mapping[str, str] | None = None
    ) -> "Figure":
        """A figure of one person's z over their visits. `person` is an id, if there are several."""
        from cognorm.pipeline.patients import Patients
        from cognorm.publish.figures.trajectory import trajectory

        return trajectory(self, Patients.read(visits, self, columns), person)

    def adapt(
        self,
        local_controls: "Data",
        title: str | None = None,
        keep: str | None = None,
        weight: str | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> "Norms":
        """New norms for another site or population, from a few dozen of its healthy read.

        `keep` and `weight` are as in a study file. The original study's are not applied.
        """
        from cognorm.pipeline.adapting import adapt

        return Norms.of(adapt(self, local_controls, title, keep, weight, columns))

    def table(
        self, kind: str = "lookup", at: Mapping[str, Collection[Any]] | None = None
    ) -> "pl.DataFrame":
        """A printed norm table, in long form.

        "lookup" has the expected score, the SD and the raw score at each usual cut-off, and
        "scores" the z and percentile of every raw score. `at` chooses the covariates' values.
        """
        from cognorm.evidence.lookup import long_table

        return long_table(self, kind, at or {})

    def save(self, path: PathArg) -> None:
        """Write the norm file, which is JSON."""
        with replacing(check_output(path, [".json"])) as draft:
            draft.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        """The content of the norm file."""
        return to_bytes(self)

    def __str__(self) -> str:
        from cognorm.publish.overview import summarise

        return summarise(self).as_text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from cognorm.publish.overview import summarise

        return summarise(self).as_html()
