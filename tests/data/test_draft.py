import re
import tomllib

import numpy as np
import pyreadstat
import pytest
from cohorts import cohort

import cognorm
from cognorm.data.draft import draft_study
from cognorm.data.read import read_table


@pytest.fixture
def spss_file(tmp_path):
    data = cohort(200).set_axis(["v1", "Years_of_education", "Gender", "TMT_B"], axis="columns")
    data = data.assign(
        subject_id=range(200), Gender=np.where(data.Gender == "F", 2, 1), MoCA=data.TMT_B // 4
    )
    data.loc[0, "TMT_B"], data.loc[1, "MoCA"], data.loc[2, "Years_of_education"] = 996, 88, 99
    pyreadstat.write_sav(
        data,
        tmp_path / "clinic.sav",
        column_labels={"v1": "Age in years", "MoCA": 'The "MoCA"\ttotal'},
        variable_value_labels={"Gender": {1: "Man", 2: "Woman"}, "MoCA": {88: "Not done"}},
    )
    return tmp_path / "clinic.sav"


def test_what_is_known_is_filled_in_and_the_rest_is_left_open(spss_file):
    text = draft_study(read_table(spss_file))
    draft = tomllib.loads(text)
    assert draft["id"] == "subject_id"
    assert draft["covariates"] == {
        "age": {"column": "v1"},
        "education": {"column": "Years_of_education", "missing": [99]},
        "sex": {"column": "Gender", "levels": {"female": [2], "male": [1]}},
    }
    assert (draft["tests"]["moca"]["missing"], draft["tests"]["moca"]["range"]) == ([88], [0, 30])
    assert draft["tests"]["trails_b"]["better"] == "?" and "996 may be" in text
    with pytest.raises(cognorm.StudyError, match=r'replace the "\?" of better'):
        cognorm.fit(spss_file, draft)


def test_from_an_spss_file_to_norms(spss_file, cli, tmp_path):
    cli("init", spss_file, "-o", "study.toml")
    text = (tmp_path / "study.toml").read_text(encoding="utf-8")
    text = re.sub(r'"\?" +# TO DO: .*usually ("\w+").*', r"\1", text).replace(
        'missing = "?"', "missing = [996]"
    )
    (tmp_path / "study.toml").write_text(text, encoding="utf-8")
    assert (
        "199 controls" in cli("fit", spss_file, "--study", "study.toml", "-o", "norms.json").stdout
    )
    assert "may hold your edits" in cli("init", spss_file, "-o", "study.toml", refuses=True).stderr


def test_a_group_column_must_be_settled():
    data = cohort(50).assign(group=["control", "patient"] * 25)
    draft = tomllib.loads(draft_study(read_table(data)))
    draft["tests"]["score"] |= {"better": "higher", "range": [0, 100]}
    with pytest.raises(cognorm.StudyError, match=r"Replace the \? in keep"):
        cognorm.fit(data, draft)
