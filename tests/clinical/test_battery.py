import json

import numpy as np
import polars as pl
import pytest

import cognorm
from cognorm.model.checksum import checksum

TEST = {"better": "higher", "range": [-1000, 1000], "domain": "all"}


def fitted(controls, **settings):
    tests = {name: TEST for name in controls.columns if name != "w"}
    return cognorm.fit(controls, {"tests": tests, **settings}, "naive")


@pytest.fixture
def controls():
    correlations = [[1, 0.6, 0.2], [0.6, 1, 0.4], [0.2, 0.4, 1]]
    scores = np.random.default_rng(0).multivariate_normal([0, 0, 0], correlations, 300)
    return pl.DataFrame((10 * scores).round(), ["a", "b", "c"])


def test_each_pair_uses_the_controls_who_have_both(controls):
    row = pl.int_range(300)
    gappy = controls.with_columns(a=pl.when(row >= 60).then("a"), b=pl.when(row < 250).then("b"))
    r, n = fitted(gappy).battery.between("a", "b")
    assert (r, n) == (
        pytest.approx(np.corrcoef(controls[60:250].to_numpy().T)[0, 1], abs=1 / 190),
        190,
    )


def test_weights_count_as_repeated_rows_at_the_effective_size(controls):
    weights = np.random.default_rng(1).integers(0, 4, 300)
    weighted = fitted(controls.with_columns(w=10 * weights), weight="w").battery
    repeated = np.repeat(controls.to_numpy(), weights, axis=0)
    np.testing.assert_allclose(weighted.correlations, np.corrcoef(repeated.T), atol=1 / 300)
    np.testing.assert_allclose(weighted.pairs, round(weights.sum() ** 2 / (weights @ weights)))


def test_tests_that_no_control_took_together_are_not_read_together(controls):
    row = pl.int_range(300)
    apart = controls.with_columns(a=pl.when(row < 150).then("a"), b=pl.when(row >= 150).then("b"))
    result = fitted(apart).profile(pl.DataFrame({"a": [-20, -20], "b": [0, None], "c": [0, 0]}))
    for column in ("multivariate_p", "low_scores_base_rate", "all_composite_z"):
        assert result[column].is_null().to_list() == [True, False]


def test_a_total_is_not_counted_beside_its_parts(controls):
    with_total = controls.with_columns(total=pl.col("a") + pl.col("b"))
    norms = fitted(with_total)
    assert norms.battery.members["total"].parts == ("a", "b")
    parts_alone = fitted(controls).profile(controls)
    for column in ("multivariate_p", "all_composite_z"):
        np.testing.assert_allclose(
            norms.profile(with_total)[column], parts_alone[column], atol=2e-3
        )
    assert norms.profile(with_total.drop("a", "b"))["multivariate_p"].null_count() == 0


def test_a_single_test_has_no_battery(controls):
    assert fitted(controls.select("a")).battery is None


def test_the_battery_survives_saving_and_damage_is_refused(controls, tmp_path):
    norms, path = fitted(controls), tmp_path / "norms.json"
    norms.save(path)
    assert cognorm.load(path).profile(controls).equals(norms.profile(controls))
    content = json.loads(path.read_text())
    content["battery"]["correlations"][0][1] = 3
    path.write_text(json.dumps(content))
    with pytest.raises(cognorm.NormFileError, match="figures changed"):
        cognorm.load(path)
    del content["checksum"]
    path.write_text(json.dumps(content | {"checksum": checksum(content)}))
    with pytest.raises(cognorm.NormFileError, match="symmetric"):
        cognorm.load(path)
