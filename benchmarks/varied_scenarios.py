"""More simulated tests, drawn at random from families that `scenarios.py` does not use as such.

The joint model's prior beliefs were chosen on seeds 0 to 3. Later seeds are untouched by that.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks.scenarios import Scenario, column, items_correct

TUNING_SEEDS = range(4)
FRESH_SEEDS = range(4, 6)


@dataclass(frozen=True)
class Population:
    """Mean and SD of ability, in SDs of a typical person, and how far ageing has gone (0 to 1)."""

    ability: Callable[[pd.DataFrame], tuple[np.ndarray, np.ndarray, np.ndarray]]
    settings: dict


def adults(rng: np.random.Generator) -> Population:
    young, old = [(40, 90), (50, 90), (20, 90), (60, 95)][rng.integers(4)]
    power, rate, knee = rng.uniform(1, 3), rng.uniform(0.5, 3.5), rng.uniform(0.25, 0.55)
    curve = [
        lambda a: a,
        lambda a: a**power,
        lambda a: a**power,
        lambda a: np.expm1(rate * a) / np.expm1(rate),
        lambda a: np.logaddexp(0, 12 * (a - knee)) / (12 * (1 - knee)),
        lambda a: special.expit(6 * (a - knee - 0.25)) * 1.2,
    ][rng.integers(6)]
    decline, schooling = rng.uniform(0.4, 2.4), rng.uniform(0.03, 0.17)
    levelling = rng.choice([0, rng.uniform(0.03, 0.18)])
    reserve = rng.choice([0, 0, 0, rng.uniform(-0.3, 1.0)])
    sex, widening = rng.normal(0, 0.22), rng.choice([0, rng.uniform(0, 0.25), rng.uniform(0, 0.5)])
    narrowing, sex_spread = rng.choice([0, 0, rng.uniform(0, 0.03)]), rng.choice([0, 0, 0.08])

    def ability(people):
        aged = curve((column(people, "age") - young) / (old - young))
        years, female = column(people, "education") - 15, column(people, "sex") == "F"
        benefit = schooling * (-np.expm1(-levelling * years) / levelling if levelling else years)
        mean = -decline * (aged - 0.35) + benefit * (1 + reserve * (aged - 0.4)) + sex * female
        sd = np.exp(widening * (aged - 0.35) - narrowing * years - sex_spread * female)
        return mean, sd, aged

    return Population(ability, {"ages": (young, old)})


def unusual(rng: np.random.Generator) -> Population:
    """Adults with one strong feature that a model should not assume away."""
    usual, feature, size = adults(rng), rng.integers(7), rng.uniform(0.7, 1.3)
    young, old = usual.settings["ages"]

    def ability(people):
        mean, sd, aged = usual.ability(people)
        age, years = (
            (column(people, "age") - young) / (old - young),
            column(people, "education") - 15,
        )
        female = (column(people, "sex") == "F") - 0.6
        shift, widen = [
            (0, -0.3 * female),
            (0, -0.06 * years),
            (0, 0.5 * (2 * age - 1) ** 2),
            (0.9 * female * (age - 0.5), 0),
            (0.2 * years * (age - 0.5), 0),
            (-0.5 * special.expit(30 * (age - 0.45)), 0),
            (0.5 * (years > 0.5) - 0.03 * years, 0),
        ][feature]
        return mean + size * shift, sd * np.exp(size * widen), aged

    return Population(ability, usual.settings)


def whole_life(rng: np.random.Generator) -> Population:
    """Speed that grows fast in childhood, peaks in the twenties, and declines."""
    pace, decline = rng.uniform(4, 7), rng.uniform(1.5, 3)

    def ability(people):
        age = column(people, "age")
        mean = 1 - 4 * np.exp(-(age - 6) / pace) - decline * (np.maximum(age - 20, 0) / 65) ** 1.6
        return mean, np.ones_like(mean), age / 85

    return Population(ability, {"ages": (6, 85), "age_effect": "free", "covariates": ("age",)})


def lifespan(rng: np.random.Generator) -> Population:
    """Knowledge that grows into middle age, and then fades."""
    peak, fall = rng.uniform(45, 62), rng.uniform(0.6, 1.4)

    def ability(people):
        age = column(people, "age")
        mean = 0.3 - fall * ((age - peak) / 35) ** 2 + 0.14 * (column(people, "education") - 15)
        return mean, np.ones_like(mean), (age - 18) / 72

    return Population(ability, {"ages": (18, 90)})


def children(rng: np.random.Generator) -> Population:
    young, old = [(4, 12), (6, 16), (3, 18)][rng.integers(3)]
    growth, rate, widening = rng.uniform(2.5, 6), rng.uniform(0.4, 2.8), rng.uniform(-0.3, 0.3)

    def ability(people):
        grown = np.expm1(-rate * (column(people, "age") - young) / (old - young)) / np.expm1(-rate)
        return growth * (grown - 0.62), np.exp(widening * (grown - 0.5)), 1 - grown

    settings = {"ages": (young, old), "age_effect": "improves", "covariates": ("age",)}
    return Population(ability, settings)


def _family(name: str, rng: np.random.Generator) -> tuple[Callable, int, int, str]:
    """cdf(k, mean, sd, aged), the lowest and highest score, and which way is better."""
    a, b = rng.random(2)
    items = int(rng.choice([12, 20, 30, 45, 60]))
    slopes = rng.uniform(0.7, 1.8, items)

    def test_of(easiest, hardest, scale):
        difficulty = np.linspace(easiest, hardest, items)
        return lambda k, m, s, _: items_correct(scale * m, scale * s, difficulty, slopes)

    def count(k, mean, size):
        return stats.nbinom.cdf(k, size, size / (size + mean))

    def recalled(k, m, s, aged, lapse):
        rate, tightness = special.expit(a - 0.2 + 0.75 * m), (6 + 12 * b) / s**2
        blank = lapse * special.expit(-4 - 1.5 * m + aged)
        top = 10 + 2 * int(5 * b)
        known = stats.betabinom.cdf(k, top, tightness * rate, tightness * (1 - rate))
        return blank + (1 - blank) * known

    def impaired(k, m, s, aged):
        share = 0.01 + 0.12 * a * aged
        well, ill = (
            stats.norm.cdf(k + 0.5, 60 + 8 * (m - d), 8 * s * w) for d, w in ((0, 1), (2, 1.4))
        )
        return (1 - share) * well + share * ill

    top = 10 + 2 * int(5 * b)
    return {
        "easy_items": (test_of(-4.5, -1.5 + 1.5 * a, 0.9), 0, items, "higher"),
        "graded_items": (test_of(-3 + a, 2 + b, 0.8), 0, items, "higher"),
        "words": (
            lambda k, m, s, _: count(k, (13 + 20 * a) * np.exp(0.24 * m), (25 + 80 * b) / s**3),
            0,
            90,
            "higher",
        ),
        "errors": (
            lambda k, m, s, _: count(k, (1 + 7 * a) * np.exp(-0.6 * m), (1.5 + 3 * b) / s),
            0,
            60,
            "lower",
        ),
        "lognormal_time": (
            lambda k, m, s, _: stats.lognorm.cdf(
                k + 0.5 - 15 * b, (0.3 + 0.2 * a) * s, scale=40 * np.exp(-0.35 * m)
            ),
            0,
            180,
            "lower",
        ),
        "diffusion_time": (
            lambda k, m, s, _: stats.invgauss.cdf(
                k + 0.5 - 20,
                (0.15 + 0.3 * a) * np.exp(-0.45 * m) * s**2,
                scale=55 / (0.15 + 0.3 * a) / s**2,
            ),
            0,
            300,
            "lower",
        ),
        "gumbel_time": (
            lambda k, m, s, _: stats.gumbel_r.cdf(
                k + 0.5, 50 * np.exp(-0.2 * m), (8 + 4 * a) * s * np.exp(-0.3 * m)
            ),
            0,
            240,
            "lower",
        ),
        "list": (lambda *x: recalled(*x, 0), 0, top, "higher"),
        "list_with_blanks": (lambda *x: recalled(*x, 1), 0, top, "higher"),
        "normal": (
            lambda k, m, s, _: stats.norm.cdf(k + 0.5, 55 + (8 + 4 * a) * m, (8 + 4 * a) * s),
            0,
            130,
            "higher",
        ),
        "heavy_tails": (
            lambda k, m, s, _: stats.t.cdf(k + 0.5, 5 + 10 * a, 100 + 12 * m, 11 * s),
            0,
            200,
            "higher",
        ),
        "skewed": (
            lambda k, m, s, _: stats.pearson3.cdf(k + 0.5, 1.1 * a - 0.7, 50 + 9 * m, 9 * s),
            0,
            110,
            "higher",
        ),
        "some_impaired": (impaired, 0, 110, "higher"),
        "ordinal": (
            lambda k, m, s, _: stats.norm.cdf(
                np.sqrt(k + 0.5 + 8 * a), np.sqrt(5 + 8 * a) + 0.2 * m, 0.2 * s
            ),
            2,
            8,
            "higher",
        ),
    }[name]


_KINDS = [
    *((name, adults) for name in ("easy_items", "graded_items", "words", "errors", "normal")),
    *((name, adults) for name in ("lognormal_time", "diffusion_time", "gumbel_time", "ordinal")),
    *((name, adults) for name in ("list", "list_with_blanks", "heavy_tails", "skewed")),
    ("some_impaired", adults),
    ("graded_items", lifespan),
    ("graded_items", children),
    ("lognormal_time", children),
    ("words", whole_life),
    *((name, unusual) for name in ("normal", "graded_items", "lognormal_time", "words")),
]


def varied_scenarios(seeds: range) -> list[Scenario]:
    return [_scenario(index, seed) for seed in seeds for index in range(len(_KINDS))]


def _scenario(index: int, seed: int) -> Scenario:
    rng, (family, people) = np.random.default_rng([seed, index]), _KINDS[index]
    return drawn_scenario(f"{people.__name__}_{family}_{seed}", people(rng), _family(family, rng))


def drawn_scenario(
    name: str, population: Population, family: tuple[Callable, int, int, str]
) -> Scenario:
    cdf, lowest, highest, better = family
    return Scenario(
        name,
        lambda k, who: cdf(k, *population.ability(who)),
        lowest,
        highest,
        better,
        **population.settings,
    )
