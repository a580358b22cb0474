"""Where norms come from: a sample of controls, a paper, or other norms."""

from pydantic import FiniteFloat, NonNegativeInt

from cognorm.base.schema import EMPTY, Frozen, Note, Ordered, Record


class CovariateSummary(Record):
    """Mean and SD of a numeric covariate, or the count of each level."""

    mean: FiniteFloat | None = None
    sd: FiniteFloat | None = None
    counts: Ordered[NonNegativeInt] = EMPTY


class SampleSummary(Record):
    """The controls as a whole. `excluded` has each rule in order, with its `count` of rows."""

    rows: NonNegativeInt
    n: NonNegativeInt
    effective_n: FiniteFloat
    excluded: tuple[Note, ...] = ()
    covariates: Frozen[CovariateSummary] = EMPTY
    notes: tuple[Note, ...] = ()


class Citation(Record):
    """Where published norms come from, and how far their figures were checked."""

    reference: str
    population: str | None = None
    verified: str | None = None
    assumptions: tuple[str, ...] = ()


class Parent(Record):
    """The norms that adapted ones came from. `sha256` is that of their norm file."""

    title: str
    sha256: str
    controls: NonNegativeInt | None = None


class Provenance(Record):
    """One source of norms. `title` is its own, where that is not the study's."""

    title: str | None = None
    citation: Citation | None = None
    sample: SampleSummary | None = None
    parents: tuple[Parent, ...] = ()
