import pytest
from cohorts import cohort, study

import cognorm
from cognorm import plan


def test_matches_the_formula_when_there_are_no_covariates():
    norms = cognorm.fit(cohort(), study(()), "naive")
    needed = 1.96**2 * (1 + 1.645**2 / 2) / 0.2**2
    assert plan(norms, precision=0.2, method="naive").n == pytest.approx(needed, rel=0.35)


def test_recruits_most_at_the_ends_and_reaches_the_precision():
    result = plan(cognorm.fit(cohort(), study(), "linear"), precision=0.2, method="linear")
    counts = result.bands["controls"]
    assert min(counts[0], counts[-1]) > counts[2]
    assert result.bands["margin"].max() == pytest.approx(0.2, rel=0.2)


def test_an_unreachable_precision_is_refused(cli, tmp_path):
    cognorm.fit(cohort(), study(), "linear").save(tmp_path / "norms.json")
    assert "out of reach" in cli("plan", "norms.json", "--precision", "0.001", refuses=True).stderr


def test_a_cut_off_is_a_z_or_a_percentile():
    norms = cognorm.fit(cohort(), study(()), "naive")
    plans = {str(plan(norms, cut=cut, method="naive")) for cut in (-1.645, "z-1.645", "p5")}
    assert len(plans) == 1
