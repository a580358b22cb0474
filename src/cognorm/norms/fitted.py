"""What a norm file holds about each test, and about the sample."""

from pydantic import FiniteFloat, NonNegativeInt

from cognorm.norms.distribution import Distribution
from cognorm.norms.retest import Retest
from cognorm.schema import Ordered, Record

Span = tuple[FiniteFloat, FiniteFloat]
Details = dict[str, bool | int | FiniteFloat | str]


class Support(Record):
    """Whom a test's controls represent, and which scores they showed."""

    ranges: dict[str, Span] = {}
    """The lowest and highest value of each numeric covariate."""
    allowed: dict[str, Span] = {}
    """The same, with the allowance within which a person is scored at the edge."""
    levels: dict[str, tuple[bool, ...]] = {}
    """For each level of each categorical covariate, whether it has norms."""
    scores: Span | None = None
    """The lowest and highest raw score."""
    suspect_codes: tuple[FiniteFloat, ...] = ()
    """On a scale with an open end, the usual missing codes that lie far beyond every control."""


class FittedTest(Record):
    """One test's norms. `details` holds the method's choices and fit statistics."""

    method: str
    n: NonNegativeInt | None = None
    step: FiniteFloat = 1.0
    """The gap between neighbouring raw scores."""
    decimals: NonNegativeInt | None = None
    """What raw scores are rounded to, where the step is one such as 100 / 12."""
    support: Support
    distribution: Distribution
    retest: Retest | None = None
    left_out: dict[str, NonNegativeInt] = {}
    details: Details = {}
    notes: tuple[str, ...] = ()


class CovariateSummary(Record):
    """Mean and SD of a numeric covariate, or the count of each level."""

    mean: FiniteFloat | None = None
    sd: FiniteFloat | None = None
    counts: Ordered[NonNegativeInt] = {}


class SampleSummary(Record):
    """The controls as a whole. `excluded` counts the rows that each rule removed, in order."""

    rows: NonNegativeInt
    n: NonNegativeInt
    effective_n: FiniteFloat
    excluded: Ordered[NonNegativeInt] = {}
    covariates: dict[str, CovariateSummary] = {}
    notes: tuple[str, ...] = ()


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
