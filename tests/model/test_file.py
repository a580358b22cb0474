import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, study
from pydantic import BaseModel

import cognorm

RELEASED = sorted(Path(__file__).with_name("released").glob("format*/*.json"))
JOINT = RELEASED[0].with_name("joint.json")


def results(file, folder):
    norms, patients = cognorm.load(file), pd.read_csv(folder / "patients.csv")
    return norms.change(norms.profile(patients))


def without_later_cautions(now, then):
    """From 0.3.0, a test that says nothing has a remark, and withholds the summaries."""
    in_doubt = now[["unscored_tests", "inconclusive_tests"]].notna().any(axis=1)
    for column in then.filter(regex="composite|base_rate|multivariate|overall"):
        now[column] = now[column].mask(in_doubt & now[column].isna(), then[column])
    return now.replace(";insensitive", "", regex=True)


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_released_files_score_as_they_did_even_with_their_keys_sorted(file, tmp_path):
    resaved = tmp_path / "resaved.json"
    resaved.write_text(json.dumps(json.loads(file.read_bytes()), sort_keys=True, indent=2))
    then = pd.read_csv(file.with_suffix(".csv"))
    for source in (file, resaved):
        now = results(source, file.parent).replace({None: np.nan})
        now = now.astype(dict.fromkeys(now.select_dtypes("Int64"), float))  # as a CSV is read
        if file.parent.name in ("format1", "format2"):
            now = without_later_cautions(now, then)
        for frame in (now, then):  # tests are listed in the order of the file's keys
            for column in frame.filter(regex="unscored_tests|inconclusive_tests"):
                frame[column] = [";".join(sorted(str(names).split(";"))) for names in frame[column]]
        pd.testing.assert_frame_equal(
            now[list(then)], then, check_dtype=False, atol=1e-7, rtol=1e-7
        )


def test_every_method_has_a_released_file_and_released_studies_open():
    assert set(cognorm.METHODS) <= {file.stem for file in RELEASED}
    for folder in {file.parent for file in RELEASED}:
        assert (
            cognorm.Study.load(folder / "study.toml").tests
            == cognorm.load(folder / "joint.json").study.tests
        )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "[1, 2]", "not a norm file"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"constant":', f'"x":{"9" * 400},"constant":', 1), "damaged"),
        (
            lambda text: text.replace('"constant":', f'"x":{"[" * 700}{"]" * 700},"constant":', 1),
            "damaged",
        ),
        (lambda text: text.replace('"format_version":1', '"format_version":99'), "newer cognorm"),
        (lambda text: re.sub(r'"constant":-?\d', '"constant":7', text, count=1), "figures changed"),
        (lambda text: text.replace('"better":"lower"', '"better":"less"'), "damaged"),
        (lambda text: text.replace('"better":"higher"', '"better":"lower"'), "was changed"),
        (
            lambda text: text.replace('"covariates":{"age"', '"covariates":{"years"', 1),
            "do not fit",
        ),
    ],
)
def test_damaged_and_newer_files_are_refused(damage, message, tmp_path):
    (tmp_path / "norms.json").write_text(damage(JOINT.read_text()))
    with pytest.raises(cognorm.NormFileError, match=message):
        cognorm.load(tmp_path / "norms.json")


def edited(norms, path, value, folder):
    content = place = json.loads(norms.to_bytes())
    *parents, key = path.split(".")
    for parent in parents:
        place = place[parent]
    place[key] = value
    (folder / "edited.json").write_text(json.dumps(content))
    return cognorm.load(folder / "edited.json")


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("study.tests.score.better", "lower"),
        ("study.tests.score.range", [0, 90]),
        ("study.tests.score.missing", [55]),
        ("study.tests.score.whole", True),
        ("study.tests.score.unit", "seconds"),
        ("study.tests.score.domain", "speed"),
        ("study.covariates.age.clamp", [60, 70]),
        ("study.covariates.sex.levels", [["male", ["F"]], ["female", ["M"]]]),
        ("study.date_format", "%m/%d/%Y"),
        ("format_version", 1),
    ],
)
def test_a_setting_that_decides_a_score_cannot_be_edited(path, value, tmp_path):
    with pytest.raises(cognorm.NormFileError, match="changed after it was saved"):
        edited(cognorm.load(JOINT), path, value, tmp_path)


@pytest.mark.parametrize(
    "path", ["title", "id", "tests.score.label", "tests.score.column", "covariates.age.column"]
)
def test_titles_labels_and_column_names_can(path, tmp_path):
    norms = cognorm.load(JOINT)
    assert edited(norms, f"study.{path}", "Other", tmp_path).tests == norms.tests


@pytest.mark.parametrize("method", cognorm.METHODS)
def test_no_control_is_in_the_file(method):
    controls = cohort(20_000).assign(id=lambda d: "person" + d.index.astype(str))
    content = cognorm.fit(controls, study(top={"id": "id"}), method).to_bytes()
    assert b"person" not in content and len(content) < 2 * len(controls)


def test_linear_rank_keeps_no_exact_residual():
    shape = cognorm.fit(cohort(40), study(), "linear-rank").tests["score"].distribution.shape
    assert shape.grid == 0.01 and sum(shape.tallies[0].counts) == 40


def test_a_notebook_shows_users_text_as_text():
    html = cognorm.fit(cohort(), study(top={"title": "<b>x</b>"}), "naive")._repr_html_()
    assert "&lt;b&gt;x" in html and "<table>" in html


def test_a_format_1_file_opens_whole_and_saves_as_it_opened(tmp_path):
    file = JOINT.with_name("adapted.json")
    saved, norms = json.loads(file.read_bytes()), cognorm.load(file)
    assert [[str(why), why.facts["count"]] for why in norms.sample.excluded] == saved["sample"][
        "excluded"
    ]
    assert [*map(str, norms.tests["score"].notes)] == saved["tests"]["score"]["notes"]
    assert norms.parents[0].sha256 == saved["parents"][0]["sha256"]
    norms.save(tmp_path / "again.json")
    assert cognorm.load(tmp_path / "again.json") == norms


def test_nothing_in_norms_can_be_changed(example_norms):
    def parts(value):
        yield value
        inner = dict(value).values() if isinstance(value, BaseModel | dict) else value
        for part in inner if isinstance(value, BaseModel | dict | tuple | list) else ():
            yield from parts(part)

    for norms in (
        example_norms,
        cognorm.load(JOINT.with_name("adapted.json")),
        cognorm.load("uds3"),
    ):
        for copy in (norms, pickle.loads(pickle.dumps(norms))):
            assert not {dict, list, np.ndarray} & set(map(type, parts(copy)))
        with pytest.raises(TypeError):
            norms.tests.pop(next(iter(norms.tests)))
