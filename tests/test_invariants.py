"""Seeded property tests: what must hold for any sample, under every method."""

import numpy as np
import pytest
from cohorts import assert_same_results, patient, people, study
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import cognorm

pytestmark = pytest.mark.parametrize("method", cognorm.METHODS)


@st.composite
def samples(draw):
    """Controls on a 0 to `top` scale, from easy to hard, with any effect of age."""
    seed, top = draw(st.integers(0, 999)), draw(st.sampled_from([6, 15, 30, 100]))
    ease, slope = draw(st.floats(-1.2, 1.8)), draw(st.floats(-0.04, 0.04))
    who, rng = people(draw(st.integers(250, 500)), seed), np.random.default_rng(seed)
    chance = special.expit(ease + slope * (who.age - 67) + rng.normal(0, 0.6, len(who)))
    return who.assign(score=rng.binomial(top, chance)), top


def results(controls, method, **test):
    return cognorm.fit(controls, study(**test), method).score(controls.sort_index()[:50])


@given(samples())
def test_order_of_controls(method, sample):
    controls, top = sample
    shuffled = controls.sample(frac=1, random_state=0)
    assert_same_results(
        results(controls, method, range=[0, top]), results(shuffled, method, range=[0, top]), 1e-6
    )


@given(samples())
def test_mirroring(method, sample):
    controls, top = sample
    mirrored = results(
        controls.assign(score=top - controls.score), method, range=[0, top], better="lower"
    )
    assert_same_results(results(controls, method, range=[0, top]), mirrored, 1e-6)


@given(samples(), st.sampled_from([0.01, 0.5, 60, 1000]), st.sampled_from([0, -7, 100]))
def test_units(method, sample, factor, origin):
    controls, top = sample
    rescaled = controls.assign(score=origin + controls.score * factor)
    other = results(rescaled, method, range=[origin, origin + top * factor])
    assert_same_results(results(controls, method, range=[0, top]), other, 1e-5)


@given(samples(), st.integers(51, 84), st.integers(9, 19))
def test_a_better_score_never_gets_a_lower_z(method, sample, age, education):
    controls, top = sample
    scores = patient(age=age, education=education, score=np.arange(0, top + 0.1, 0.25))
    z = cognorm.fit(controls, study(range=[0, top]), method).score(scores).score_z
    assert z.is_monotonic_increasing and np.isfinite(z).all()


@given(sample=samples())
def test_saving_and_loading(method, tmp_path_factory, sample):
    controls, top = sample
    norms, file = (
        cognorm.fit(controls, study(range=[0, top]), method),
        tmp_path_factory.mktemp("norms") / "norms.json",
    )
    norms.save(file)
    assert_same_results(cognorm.load(file).score(controls), norms.score(controls), 0)
    assert (
        cognorm.load(file).to_bytes()
        == cognorm.fit(controls, study(range=[0, top]), method).to_bytes()
    )
