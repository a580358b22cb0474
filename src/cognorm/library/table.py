"""A paper's table of means, SDs and n, as the one fitted form."""

from collections.abc import Mapping

import numpy as np

from cognorm.library.groups import GroupTable
from cognorm.library.plausible import check_sd
from cognorm.model.distribution import Distribution
from cognorm.model.fitted import Span
from cognorm.model.strata import MIN_CONTROLS, Strata
from cognorm.model.surface import Surface
from cognorm.model.uncertainty import Uncertainty
from cognorm.study.measures import Test
from cognorm.study.settings import Study

_MAX_CONTROLS = 1e9


class MeansTable(GroupTable):
    """The figures are `mean`, `sd` and maybe `n`."""

    @property
    def n(self) -> int | None:
        return int(self.numbers("n", 1, _MAX_CONTROLS).sum()) if "n" in self.columns else None

    def distribution(self, test: Test, study: Study, covers: Mapping[str, Span]) -> Distribution:
        means, sds = self.numbers("mean", *test.range), self.numbers("sd", 1e-12)
        sizes = self.numbers("n", 1) if self.n else np.full(len(self.rows), MIN_CONTROLS)
        printed = zip(self.column("mean"), self.column("sd"), sizes, strict=True)
        for number, (mean, sd, size) in enumerate(printed, 1):
            check_sd(f"row {number}", mean, sd, size, test)
        edges, row = self.cells(("n", "mean", "sd"), study, covers)
        counts = np.where((row >= 0) & (sizes[row] >= MIN_CONTROLS), sizes[row], 0).astype(int)
        if not counts.any():
            raise ValueError(f"no group that is covered has the {MIN_CONTROLS} controls needed")
        n = np.maximum(counts, MIN_CONTROLS)
        uncertainty = Uncertainty(leverage=Surface.by_stratum(1 / n), df=Surface.by_stratum(n - 1))
        return Distribution(
            centre=Surface.by_stratum(means[row] * test.sign),
            spread=Surface.by_stratum(sds[row]),
            strata=Strata(edges=edges, counts=counts.tolist()),
            uncertainty=uncertainty if self.n else None,
        )
