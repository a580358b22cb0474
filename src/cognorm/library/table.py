"""A paper's table of means, SDs and n, as the one fitted form."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from cognorm.base.arrays import Array
from cognorm.base.errors import suggestion
from cognorm.base.message import listing
from cognorm.base.schema import Record
from cognorm.model.distribution import Distribution
from cognorm.model.fitted import Span
from cognorm.model.strata import MAX_STRATA, MIN_CONTROLS, Strata
from cognorm.model.surface import Surface
from cognorm.model.uncertainty import Uncertainty
from cognorm.study.bands import parse_band
from cognorm.study.measures import Test
from cognorm.study.settings import Study

_FIGURES = ("n", "mean", "sd")
_INF = math.inf


class MeansTable(Record):
    """A row for each group: a band or level of each covariate, then `mean`, `sd` and maybe `n`."""

    columns: tuple[str, ...]
    rows: Annotated[tuple[tuple[Any, ...], ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _rectangular(self) -> Self:
        if not {"mean", "sd"} <= set(self.columns) or len(set(self.columns)) < len(self.columns):
            raise ValueError('columns must name "mean" and "sd", and nothing twice')
        for number, row in enumerate(self.rows, 1):
            if len(row) != len(self.columns):
                raise ValueError(
                    f"row {number} has {len(row)} values for {len(self.columns)} columns; "
                    "write decimals with a point"
                )
        return self

    @property
    def n(self) -> int | None:
        return int(self._figures("n").sum()) if "n" in self.columns else None

    def distribution(self, test: Test, study: Study, covers: Mapping[str, Span]) -> Distribution:
        means, sds = self._figures("mean", *test.range), self._figures("sd", 1e-12)
        sizes = self._figures("n", 1) if self.n else np.full(len(self.rows), MIN_CONTROLS)
        edges, row = self._cells(study, covers)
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

    def _column(self, name: str) -> list[Any]:
        return [row[self.columns.index(name)] for row in self.rows]

    def _figures(self, name: str, low: float = 0, high: float = _INF) -> Array:
        for number, cell in enumerate(self._column(name), 1):
            possible = type(cell) in (int, float) and math.isfinite(cell) and low <= cell <= high
            if not possible or (name == "n" and cell % 1):
                raise ValueError(
                    f"row {number} has {name} {cell!r}, which is not possible. Write numbers "
                    "without quotes, and check the order of the columns."
                )
        return np.array(self._column(name), float)

    def _cells(
        self, study: Study, covers: Mapping[str, Span]
    ) -> tuple[dict[str, tuple[float, ...]], Array]:
        """The edges that all rows' bands make together, and each cell's row, or -1 for none."""
        edges, bands = {}, {}
        for name in self.columns:
            if name in _FIGURES:
                continue
            if name not in study.covariates:
                known = [*study.covariates, *_FIGURES]
                raise ValueError(f'the column "{name}" is unknown. {suggestion(name, known)}')
            levels = list(study.covariates[name].levels or ())
            bands[name] = [_band(str(cell), name, levels) for cell in self._column(name)]
            low, high = (0, len(levels) - 1) if levels else covers[name]
            for number, (start, end) in enumerate(bands[name], 1):
                if end <= low or start > high:
                    raise ValueError(f"row {number} lies outside what {name} covers. Widen covers.")
            inner = {edge for band in bands[name] for edge in band if low < edge <= high}
            edges[name] = (low, *sorted(inner))
        if math.prod(map(len, edges.values())) > MAX_STRATA:
            raise ValueError(f"the bands make over {MAX_STRATA:,} groups; check them")
        row = np.full([len(cuts) for cuts in edges.values()], -1)
        for index in range(len(self.rows)):
            spans = (slice(*np.searchsorted(edges[name], bands[name][index])) for name in edges)
            cells: Array = row[(*spans, ...)]  # type: ignore[arg-type]
            if (cells >= 0).any():
                raise ValueError(
                    f"rows {cells.max() + 1} and {index + 1} overlap. A band includes both its "
                    'ends, so "50-59" is followed by "60-69".'
                )
            cells[...] = index
        return edges, row.ravel()


def _band(cell: str, name: str, levels: list[str]) -> tuple[float, float]:
    if cell in levels:
        return levels.index(cell), levels.index(cell) + 1
    if levels and cell.strip().casefold() != "all":
        raise ValueError(f'{name} has no level "{cell}". Write one of {listing(levels)}, or all.')
    if band := parse_band(cell):
        return band
    raise ValueError(
        f'"{cell}" is not a band of {name}. Write it like "60-69", "<60", ">12", "80+", "16" or '
        '"all", or with fractions like "6 to <6.5".'
    )
