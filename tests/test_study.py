import pytest
from cohorts import cohort, study

import cognorm


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (study(beter="lower"), r'tests.score: unknown key "beter". Did you mean "better"\?'),
        (study(scam={"windw": 5}), 'Did you mean "window"'),
        (study(top={"kep": "x"}), 'Did you mean "keep"'),
        ({"tests": {"score": {"range": [0, 1]}}}, 'add better = "higher" or "lower"'),
        ({"tests": {"score": {"better": "lower"}}}, r"add range = \[lowest, highest\]"),
        ({"covariates": {}}, "tests: is required"),
        (study(better="up"), "'higher' or 'lower', not 'up'"),
        (study(range=[30, 0]), "lowest below highest"),
        (study(range=[0, float("nan")]), "lowest below highest"),
        (study(better="?"), r'replace the "\?" of better'),
        (study({"age": {"bands": [60, 50]}}), "rising order"),
        (study({"sex": {"levels": {"a": [1], "b": [1]}}}), "two meanings"),
        (study({"sex": {"levels": {"a": [1]}, "clamp": [0, 1]}}), "categorical"),
        (study({"score": {}}), "both a covariate and a test"),
        (study({"age": {"born": "dob"}}), 'needs "date"'),
        (study(top={"waves": [1, 2]}), "go together"),
        (study(top={"robust": {"always": "x = 1"}}), '"id"'),
    ],
)
def test_refusals_name_the_place_and_the_remedy(settings, message):
    with pytest.raises(cognorm.StudyError, match=message):
        cognorm.Study.load(settings)


def test_a_file_saved_by_notepad(tmp_path):
    text = (
        '[covariates.age]\r\n[tests.score]\r\nbetter = "higher"\r\nrange = [0, inf]\r\nmissing = 99'
    )
    (tmp_path / "study.toml").write_bytes(text.encode("utf-8-sig"))
    loaded = cognorm.Study.load(tmp_path / "study.toml")
    assert loaded.covariates["age"].range == (0, 120)
    assert (loaded.tests["score"].column, loaded.tests["score"].missing) == ("score", (99,))


@pytest.mark.parametrize(
    ("text", "message"), [("title = “x”", "straight quotes"), (None, "Check the path")]
)
def test_unreadable_files(tmp_path, text, message):
    if text:
        (tmp_path / "study.toml").write_text(text, encoding="utf-8")
    with pytest.raises(cognorm.StudyError, match=message):
        cognorm.Study.load(tmp_path / "study.toml")


def test_which_method_wins():
    settings = study(top={"method": "naive"})
    settings["tests"]["other"] = settings["tests"]["score"] | {
        "column": "score",
        "method": "linear",
    }

    def methods(**given):
        return [t.method for t in cognorm.fit(cohort(), settings, **given).tests.values()]

    assert methods() == ["naive", "linear"]
    assert methods(method="scam") == ["scam", "scam"]
    assert cognorm.fit(cohort(), study()).tests["score"].method == "joint"
    with pytest.raises(cognorm.StudyError, match='Did you mean "linear"'):
        methods(method="liner")
