"""`compare`: the methods side by side, cross-validated by person."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from cognorm.data.read import Data
from cognorm.errors import FitError
from cognorm.evidence.calibration import cut_named
from cognorm.evidence.findings import R2_MODELS, Findings, examine, known_methods
from cognorm.evidence.patients import read_patient_sample
from cognorm.evidence.subject import read_subjects
from cognorm.evidence.verdict import recommended, verdict
from cognorm.evidence.workers import each_test
from cognorm.output import PathArg
from cognorm.study import Study, StudyLike

if TYPE_CHECKING:
    from cognorm.summary import Summary


def compare(
    controls: Data,
    study: StudyLike,
    patients: Data | None = None,
    *,
    patients_where: str | None = None,
    tests: Collection[str] | None = None,
    methods: Collection[str] | None = None,
    cut: str = "p5",
    folds: int | None = None,
    parallel: bool = False,
) -> "Comparison":
    """Score each control by norms fitted without them, under every method.

    `patients` adds sensitivity, specificity and AUC. `patients_where` is an SQL condition that
    picks their rows; alone, it picks them from the controls' table. `cut` is the cut-off that
    groups and patients are judged at: "p2", "p5", "p16" or "z-1.5". `parallel` uses worker
    processes, so a script must then make the call under `if __name__ == "__main__":`.
    """
    work = partial(examine, methods=known_methods(methods), cut=cut_named(cut), folds=folds)
    written = Study.load(study)
    subjects = read_subjects(controls, written, tests=tests)
    study = subjects[0].study
    sample = read_patient_sample(controls, patients, patients_where, study, written.keep)
    found = each_test(partial(work, patients=sample), subjects, "Comparing", parallel)
    if not any(findings.held for findings in found):
        raise FitError("\n".join(f'"{findings.name}": {verdict(findings)}' for findings in found))
    return Comparison(study, {findings.name: findings for findings in found})


@dataclass(frozen=True, repr=False)
class Comparison:
    """Print it to read it. The tables are polars frames, in which shares run from 0 to 1."""

    study: Study
    findings: dict[str, Findings]

    @property
    def verdicts(self) -> dict[str, str]:
        return {name: verdict(findings) for name, findings in self.findings.items()}

    @property
    def rates(self) -> pl.DataFrame:
        """The share of held-out controls flagged, by test, method, cut-off and group."""
        return _frame(
            {"test": name, "method": method, "cut": cut.key, "group": group, "n": rate.n}
            | {"flagged": rate.share, "low": rate.low, "high": rate.high}
            | {"outside": ("too few", None, "too many")[rate.side + 1]}
            for name, findings in self.findings.items()
            for method, by_cut in findings.rates.items()
            for cut, rates in by_cut.items()
            for group, rate in rates.items()
        )

    @property
    def scores(self) -> pl.DataFrame:
        """Each method's CRPS, and its excess over the best; or why the method refused the test."""
        rows: list[dict[str, Any]] = []
        for name, findings in self.findings.items():
            best = recommended(findings)
            rows += [
                {"test": name, "method": method, "no_z": findings.unscored(method)}
                | {"crps": rank.crps, "excess": rank.excess, "excess_se": rank.error}
                | {"recommended": method in best, "refusal": None}
                for method, rank in findings.ranks.items()
            ]
            rows += [
                {"test": name, "method": m, "refusal": r} for m, r in findings.refusals.items()
            ]
        return _frame(rows)

    @property
    def r2(self) -> pl.DataFrame:
        """Adjusted R² of the linear, additive and SD models: Table 1 of Kornak et al. (2019)."""
        return _frame(
            {"test": name} | {key: findings.r2.get(key) for key in R2_MODELS}
            for name, findings in self.findings.items()
        )

    @property
    def patients(self) -> pl.DataFrame:
        """Patients scored and flagged, sensitivity, specificity and AUC. Empty without patients."""
        return _frame(
            {"test": name, "method": method} | detection._asdict()
            for name, findings in self.findings.items()
            if findings.patients
            for method, detection in findings.patients.detection.items()
        )

    @property
    def disagreements(self) -> pl.DataFrame:
        """The patients whom only some methods flag: their row in the file, and each method's z."""
        return _frame(
            {"test": name, "row": int(results.rows[index])}
            | {method: float(z[index]) for method, z in results.z.items()}
            for name, findings in self.findings.items()
            if (results := findings.patients)
            for index in results.disputed.nonzero()[0]
        )

    def save(self, path: PathArg) -> None:
        """As printed, to .html or .docx; every table to .xlsx; or `rates` to .csv."""
        from cognorm.publish.comparison import save_comparison

        save_comparison(self, path)

    def _summary(self, width: int | None) -> "Summary":
        from cognorm.publish.comparison import comparison_document

        return comparison_document(self).as_summary(width)

    def __repr__(self) -> str:
        return self._summary(100).as_text()

    def _repr_html_(self) -> str:
        return self._summary(None).as_html()


def _frame(rows: Any) -> pl.DataFrame:
    return pl.DataFrame(list(rows), infer_schema_length=None).fill_nan(None)
