"""Plan a normative study: how many controls it needs, and at which ages."""

from cognorm.api.norms import Norms
from cognorm.base.parallel import processes
from cognorm.evidence.planning import CHECK_STUDIES, SamplePlan, plan_sample
from cognorm.model.cuts import FIFTH_PERCENTILE, Cut, CutLike
from cognorm.render.document import Document, Paragraph
from cognorm.render.notebook import as_fragment
from cognorm.render.table import Table
from cognorm.render.terminal import as_text


class Plan(SamplePlan):
    """The controls to recruit, as `plan` returns them. Print it to read it.

    Attributes
    ----------
    n : int
        The controls needed in all.
    bands : polars.DataFrame
        Each age band's controls, and the margin that fresh simulations gave it.
    test, method : str
        What was planned for.
    cut, precision : float
        The cut-off and the margin wanted there, both in z.

    Examples
    --------
    >>> import cognorm
    >>> from cognorm.example import cohort
    >>> controls, study = cohort.synthetic_controls(150), cohort.TRAILS_STUDY
    >>> plan = cognorm.plan(cognorm.fit(controls, study, "linear"), precision=0.5, method="linear")
    >>> plan.bands.columns
    ['ages', 'controls', 'margin']
    """

    def __repr__(self) -> str:
        return as_text(_document(self))

    def _repr_html_(self) -> str:
        return as_fragment(_document(self))


def plan(
    norms: Norms,
    test: str | None = None,
    precision: float = 0.25,
    cut: CutLike = FIFTH_PERCENTILE.key,
    method: str = "joint",
    *,
    parallel: bool = False,
) -> Plan:
    """Work out, by simulation, how many controls a new study needs in each age band.

    Parameters
    ----------
    norms : Norms
        Existing norms, which stand in for the truth.
    test : str, optional
        The test to plan for, if the norms have several.
    precision : float, default 0.25
        How close to the truth a z at the cut-off should be, 95 times in 100, in every age band.
    cut : float or str, default "p5"
        A z such as -1.5 or "z-1.5", or a percentile such as "p5".
    method : str, default "joint"
        The method that will fit the new study.
    parallel : bool, default False
        As for `fit`.

    Returns
    -------
    Plan
        The controls to recruit, by age band.

    Examples
    --------
    >>> import cognorm
    >>> from cognorm.example import cohort
    >>> controls, study = cohort.synthetic_controls(150), cohort.TRAILS_STUDY
    >>> norms = cognorm.fit(controls, study, "linear")
    >>> cognorm.plan(norms, precision=0.5, cut="p5", method="linear").cut
    -1.645
    """
    with processes(parallel, "cognorm.evidence.planning", otherwise="threads") as workers:
        found = plan_sample(norms._record, test, precision, Cut.of(cut), method, workers)
    return Plan(**vars(found))


def _document(plan: SamplePlan) -> Document:
    rows = [[ages, f"{n:,}", f"±{margin:.2f}"] for ages, n, margin in plan.bands.iter_rows()]
    title = f"{plan.test}: about {plan.n:,} controls for ±{plan.precision:g} at z = {plan.cut:g}"
    note = Paragraph(
        "Margin: 95% of the z-scores at the cut-off lay this close to the truth, over "
        f"{CHECK_STUDIES} simulated studies fitted by the {plan.method} method. So few "
        "leave it uncertain by about a tenth, and a band may miss the target. "
        "The simulation takes the given norms to be true of the new population."
    )
    table = Table.of_rows("", [["ages", "controls", "margin"], *rows])
    return Document(title, blocks=[table, note])
