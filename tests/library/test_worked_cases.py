"""Built-in norms that carry no cases of their own, checked with the files in `worked/`."""

import hashlib
import json
import tomllib
from pathlib import Path

import polars as pl
import pytest

import cognorm

WORKED = Path(__file__).with_name("worked")
NORMS = Path(cognorm.__file__).parent / "library/norms"
BUILT_IN = [NORMS / file.name for file in sorted(WORKED.glob("*.toml"))]

pytestmark = pytest.mark.parametrize("file", BUILT_IN, ids=lambda file: file.stem)


def read(file):
    return tomllib.loads(file.read_text(encoding="utf-8"))


def test_every_test_gives_its_worked_cases(file):
    norms = cognorm.load(file.stem)
    columns = ["test", "age", "education", "sex", "score", "z"]
    cases = pl.DataFrame(read(WORKED / file.name)["cases"], columns, orient="row")
    assert set(cases["test"]) == set(norms.tests)
    for (test,), people in cases.group_by("test"):
        scored = norms.score(people.rename({"score": test}))
        assert scored[f"{test}_z"].to_list() == pytest.approx(people["z"].to_list(), abs=1e-4), test


def test_no_figure_has_changed_since_it_was_checked(file):
    tests = read(file)["tests"]
    figures = {name: test.get("regression") or test["table"] for name, test in tests.items()}
    digest = hashlib.sha256(json.dumps(figures, sort_keys=True).encode()).hexdigest()
    assert digest == read(WORKED / file.name)["sha256"], (
        "Compare the changed figures with their source before you record a new digest."
    )
