"""Norms of every kind, and patients to type, with edge cases among them."""

from itertools import cycle

import numpy as np
import polars as pl
import pytest

import cognorm
from cognorm.example import cohort
from cognorm.publish.wording import status_meaning

PAPER = """
title = "<b>=1+1</b> & 'co' </script>"
citation.reference = "Invented figures"
covariates.age = { covers = [20, 90], label = "=2+2" }
covariates.site.levels = { "a*" = ["x"], "a?" = ["y"], "7" = ["z"] }

[tests.time]
label = "<img src=x>"
better = "lower"
range = [1, inf]
caution = "=SUM(1) <i>careful</i>"
regression.transform = "ln"
regression.intercept = 4
regression.coefficients = { "(age - 50)^2" = 0.0004, "ln(age) * site = a?" = 0.05 }
regression.sd = 0.4
retest = { first_mean = 70, first_sd = 20, second_mean = 66, second_sd = 19, r = 0.7 }

[tests.words]
better = "higher"
range = [0, 40]
missing = [99, "refused"]
table.columns = ["age", "n", "mean", "sd"]
table.rows = [["<50", 12, 25, 5], ["50-69", 8, 22, 5], ["80+", 40, 18, 6]]
"""


DERIVED = """
title = "Invented figures"
citation.reference = "None"
covariates.age = { covers = [6, 12] }
parts.a = { range = [0, 10], missing = [88], unable = [96, "DNF"] }
parts.b = { range = [0, 10] }

[tests.total]
items = ["a", "b"]
better = "higher"
range = [0, 20]
regression = { intercept = 4, coefficients = { age = 1 }, sd = 2 }

[tests.points]
formula = "a / b"
conversion = [[0, 0], [0.5, 2], [2, 4]]
better = "higher"
range = [0, 4]
regression = { intercept = 3, sd = 1 }
"""


@pytest.fixture(scope="session")
def derived_cases():
    """What is typed, and the z of the total and of the points, or words of the reason for none."""
    dates = {"age": "", "born": "2015-08-20", "tested": "2023-02-20"}
    cases = [
        ({}, "-1.25", "-1.00"),
        (dates, "-1.25", "-1.00"),
        (dates | {"age": "9"}, "not a possible value", "not a possible value"),
        ({"b": "0"}, "-4.25", "not a possible one"),
        ({"b": "99"}, "not a possible one", "not a possible one"),
        ({"a": "dnf", "total": "6"}, "too impaired", "too impaired"),
        ({"total": "12"}, "does not agree", "-1.00"),
        ({"a": "88", "total": "12"}, "0.25", "missing-value code"),
    ]
    return [({"age": "7;6", "a": "3", "b": "6"} | typed, *shown) for typed, *shown in cases]


@pytest.fixture(scope="session")
def norms_of(example_study, tmp_path_factory):
    """Norms by a method's name, "mixed", "adapted", "tails", "paper" or a built-in name."""
    controls, made = cohort.synthetic_controls(700), {}
    settings = example_study.model_dump(exclude_none=True)
    tests = settings["tests"]
    few = {name: tests[name] for name in ("trails_b", "animals", "naming", "moca")}

    def make(kind):
        if kind in cognorm.METHODS:
            return cognorm.fit(controls, settings | {"tests": few}, kind)
        if kind == "mixed":
            methods = zip(tests.items(), cycle(reversed(cognorm.METHODS)))
            mixed = {name: test | {"method": method} for (name, test), method in methods}
            return cognorm.fit(controls, settings | {"tests": mixed})
        if kind == "adapted twice":  # ranks beyond their controls, and a change of shape
            local = cohort.synthetic_patients(600).filter(pl.col("EDUC") < 99)
            twice = get("stratified-rank").adapt(local).adapt(local[:80])
            assert any(t.distribution.adaptation.earlier.shape for t in twice.tests.values())
            return twice
        if kind == "adapted":
            return get("joint").adapt(cohort.synthetic_patients(80).filter(pl.col("EDUC") < 99))
        if kind == "tails":
            place = pl.int_range(pl.len())
            lapsed = pl.when(place % 20 == 0).then(pl.col("MINTTOTS") % 9).otherwise("MINTTOTS")
            hard = controls.filter(pl.col("MOCATOTS") >= 26).with_columns(MINTTOTS=lapsed)
            norms = cognorm.fit(hard, settings | {"tests": few, "keep": None})
            assert norms.tests["naming"].distribution.shape.lapses
            assert norms.tests["moca"].distribution.if_screened
            return norms
        if kind in ("paper", "derived"):
            text = PAPER if kind == "paper" else DERIVED
            kind = tmp_path_factory.mktemp("paper") / "paper.toml"
            kind.write_text(text)
        return cognorm.load(kind)

    def get(kind):
        if kind not in made:
            made[kind] = make(kind)
        return made[kind]

    return get


@pytest.fixture(scope="session")
def typed_patients():
    """A frame of text, as it would be typed, with a column for each covariate and test."""

    def make(norms, count):
        rng, columns = np.random.default_rng(count), {}
        support = next(iter(norms.tests.values())).support

        def mixed(usual, odd, share):
            return [str(rng.choice(odd)) if rng.random() < share else f"{v}" for v in usual]

        for name, covariate in norms.study.covariates.items():
            if covariate.levels:
                columns[name] = mixed(rng.choice(list(covariate.levels), count), [""], 0.04)
                continue
            low, high = support.ranges[name]
            odd = [low, high, low - 0.5, high + 1, high + 25, low + 9.5, 999, "", "old", 99]
            odd += covariate.bands or ()
            columns[name] = mixed(rng.integers(low, high + 1, count), odd, 0.2)
        for name, test in norms.study.tests.items():
            low, high = test.range[0], min(test.range[1], 400)
            odd = [low, high, low, high, low - 1, high + 1, 2.5, 996, "", "", "n7"]
            odd += [code for code in (*test.missing, *test.unable) if not isinstance(code, str)]
            columns[name] = mixed(rng.integers(low, high + 1, count), odd, 0.3)
        return pl.DataFrame(columns)

    return make


@pytest.fixture(scope="session")
def check_rows():
    """Compares the text that a calculator shows with Python's row of results."""

    def figure(text):
        return float(text.replace("−", "-").lstrip("<>"))

    def printed(value, low, high):
        whole = int(np.floor(value + 0.5))
        return f"<{low}" if whole < low else f">{high}" if whole > high else str(whole)

    def check(norms, shown, findings, row):
        for name in norms.tests:
            cells, z, status = shown[name], row[f"{name}_z"], row[f"{name}_status"]
            where = (name, cells, {key: row[key] for key in (*norms.study.covariates, name)})
            assert (cells["z"] == "") == (z is None), where
            if z is None:
                for word in status.split(";") if row[name] else ():
                    assert status_meaning(word) in cells["label"], where
                continue
            assert figure(cells["z"]) == pytest.approx(z, abs=0.00501), where
            assert cells["percentile"] == printed(row[f"{name}_percentile"], 1, 99), where
            assert cells["t"] == printed(row[f"{name}_t"], 1, 99), where
            assert cells["scaled"] == printed(row[f"{name}_scaled"], 1, 19), where
            limits = [row[f"{name}_percentile_{end}"] for end in ("low", "high")]
            ends = [printed(limit, 1, 99) for limit in limits if limit is not None]
            assert cells["interval"].strip("()") == " to ".join(dict.fromkeys(ends)), where
            assert cells["flag"] == "Low" * (z <= -1.5) + "High" * (z >= 1.5), where
            remarks = [word.replace("_", " ") for word in status.split(";") if word != "ok"]
            assert cells["label"].lower().split("; ") == [row[f"{name}_label"], *remarks], where
        assert (f"Unable to do: {row['tests_unable']} " in findings) == (row["tests_unable"] > 0)
        if row["tests_taken"] > 1:
            assert f": {row['low_scores']:.0f} of {row['tests_taken']}." in findings
            if row["low_scores"] and (rate := row["low_scores_base_rate"]) is not None:
                stated = figure(findings.split("% of healthy")[0].split()[-1])
                assert stated == pytest.approx(max(rate, 0.1), abs=0.0501)
        for domain, z in shown.get("@composites", {}).items():
            if z:
                assert figure(z) == pytest.approx(row[f"{domain}_composite_z"], abs=0.00501)

    return check
