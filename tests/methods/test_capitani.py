import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, patient, people, study
from scipy import special, stats

import cognorm
from cognorm.evidence.fits import read_fits
from cognorm.methods.capitani.equivalent_scores import limit_ranks, tolerance_ranks
from cognorm.methods.capitani.selection import select
from cognorm.pipeline.samples import sample_for


def selected(data, settings):
    (fits,) = read_fits(data, settings)
    return dict(select(sample_for(fits.sample.controls, "score").sample))


def limits(norms):
    return norms.tests["score"].conversion.tables["es"].staircases[0].edges


@pytest.mark.parametrize(
    ("n", "ranks"),
    [(58, (None, 7)), (59, (1, 7)), (100, (2, 10)), (300, (9, 22)), (1000, (39, 63))],
)
def test_tolerance_ranks(n, ranks):
    assert tolerance_ranks(n) == ranks


def test_the_worked_ranks():
    assert limit_ranks(440, "capitani").tolist() == [15, 49, 119, 219]
    assert limit_ranks(440, "facchin").tolist() == [15, 83, 152, 220]


def test_the_worked_values_on_the_italian_moca(shared):
    data = pd.read_csv(shared / "data/real/italy_moca.csv").rename(columns=str.lower)
    data = data.rename(columns={"moca": "score"})
    assert selected(data, study(range=[0, 30])) == {"age": "{}^3", "education": "1/{}"}
    arcara = study(range=[0, 30], capitani={"selection": "arcara"})
    assert selected(data, arcara) == {"age": "{}^2", "education": "1/{}"}
    norms = cognorm.fit(data, arcara, "capitani")
    centre = norms.tests["score"].distribution.centre
    equation = [centre.constant, *(term.coefficient for term in centre.terms)]
    assert equation == pytest.approx([30.05, -0.0005702, -18.08], rel=1 / 440)
    assert norms.score(data).score_adjusted[0] == pytest.approx(23.00168, abs=0.02)
    assert limits(norms) == pytest.approx([20.67977, 22.46747, 24.09836, 25.63548], abs=0.02)


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize("rule", ["capitani", "facchin"])
def test_each_equivalent_score_holds_its_ranks(better, rule):
    ends = 300 * stats.norm.cdf(stats.norm.ppf(9 / 300) * np.arange(3, -1, -1) / 3)
    widths = np.diff(ends).round() if rule == "capitani" else [47, 47, 47]
    counts = [9, *widths, 291 - sum(widths)]
    data = pd.DataFrame({"score": np.arange(1, 301)})
    settings = study((), range=[0, np.inf], better=better, capitani={"ranks": rule})
    earned = cognorm.fit(data, settings, "capitani").score(data).score_es
    assert np.bincount(earned.astype(int)).tolist() == counts
    assert earned[0] == (0 if better == "higher" else 4)


@pytest.mark.parametrize("selection", ["capitani", "arcara"])
def test_the_true_terms_are_found_and_corrected_for(selection):
    who = people(3000).assign(education=lambda d: d.education - 8)
    effect = 20 * np.log(100 - who.age) + 8 * np.log(np.maximum(who.education, 1))
    data = who.assign(score=effect + np.random.default_rng(1).normal(0, 0.5, len(who)))
    settings = study(range=[0, 200], capitani={"selection": selection})
    assert selected(data, settings) == {"age": "ln(100 - {})", "education": "ln(max({}, 1))"}
    added = cognorm.fit(data, settings, "capitani").score(data).score_adjusted - data.score
    np.testing.assert_allclose(added, effect.mean() - effect, atol=0.1)


def test_the_sexes_are_adjusted_to_half_way_between_them():
    data = cohort(900).query("sex == 'F' or index % 4 == 0")
    norms = cognorm.fit(data.eval("score = score + 6 * (sex == 'F')"), study(("sex",)), "capitani")
    female, male = norms.score(patient(sex=["F", "M"])).score_adjusted - 55
    assert female == pytest.approx(-male) and male == pytest.approx(4, abs=1)


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize("ease", [0.5, 2.5, 7])
def test_the_ends_of_the_scale_stay_unadjusted(better, ease):
    who = people(600)
    right = np.random.default_rng(0).binomial(6, special.expit(ease - 0.08 * (who.age - 67)))
    raw, best = (right, 6) if better == "higher" else (6 - right, 0)
    norms = cognorm.fit(who.assign(score=raw), study(range=[0, 6], better=better), "capitani")
    perfect, worst = (norms.score(who.assign(score=end)) for end in (best, 6 - best))
    assert set(perfect.score_adjusted) == {best} and set(perfect.score_es) == {4}
    assert set(worst.score_adjusted) == {6 - best} and set(worst.score_es) == {0}
    assert worst.score_z.max() < -2
    grid = cognorm.score_grid({"score": best}, {"own": norms})["score: own"]
    assert grid.n_unique() == 1 and grid[0] >= 0
    assert norms.score(who.assign(score=abs(best - 1))).score_adjusted.between(0, 6).all()


def test_the_percentile_is_the_rank_of_the_adjusted_score():
    data = cohort().assign(score=lambda d: d.score.clip(50, 70))
    scored = cognorm.fit(data, study(range=[50, 70]), "capitani").score(data)
    mid_ranks = 100 * (stats.rankdata(scored.score_adjusted) - 0.5) / len(data)
    np.testing.assert_allclose(scored.score_percentile, mid_ranks, atol=0.7)


def test_under_59_controls_give_adjusted_scores_alone():
    norms = cognorm.fit(cohort(58), study(), "capitani")
    assert norms.tests["score"].gives == ["z", "percentile", "adjusted"]
    assert "needs 59 controls" in str(norms)
    assert "es" in cognorm.fit(cohort(59), study(), "capitani").tests["score"].gives


def test_ties_at_the_outer_limit_are_noted():
    data = pd.DataFrame({"score": np.repeat([3, 4, 5, 6], [2, 28, 100, 70])})
    assert "15.0% of them" in str(cognorm.fit(data, study((), range=[0, 9]), "capitani"))


def test_no_limit_is_a_controls_exact_adjusted_score():
    data = pd.DataFrame({"score": np.random.default_rng(0).normal(9000, 800, 200)})
    norms = cognorm.fit(data, study((), range=[0, np.inf]), "capitani")
    assert np.array(limits(norms)) % 10 == pytest.approx(0, abs=1e-3)
