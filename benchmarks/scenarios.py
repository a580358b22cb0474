"""Simulated norming studies whose true z-scores are known.

A scenario is the exact distribution of a test's whole-number score given a person's
age, education and sex. The true z of a score is the normal quantile of its mid-rank,
P(worse) + P(equal) / 2: the population form of (m + 0.5 k) / N.
"""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import special, stats

SIZES = (300, 3000)
REPLICATES = 4
PROBES = 4000


@dataclass(frozen=True)
class Scenario:
    """`cdf(scores, people)` gives P(score <= k), a row per person and a column per k."""

    name: str
    cdf: Callable[[np.ndarray, pd.DataFrame], np.ndarray]
    lowest: int
    highest: int
    better: str = "higher"
    ages: tuple[float, float] = (40, 90)
    age_effect: str = "worsens"
    covariates: tuple[str, ...] = ("age", "education", "sex")

    def controls(self, n: int, replicate: int) -> pd.DataFrame:
        """A normative sample; adult cohorts are thin at young ages, as clinic cohorts are."""
        rng = self._rng(n, replicate)
        share = rng.beta(2.6, 1.9, n) if self.age_effect == "worsens" else rng.random(n)
        return self._draw(self._people(share, rng), rng.random(n)).drop(columns="true_z")

    def probes(self) -> pd.DataFrame:
        """Covariates to score: spread evenly over age, and over z from -2.5 to 2.5."""
        rng = self._rng(0, 0)
        people = self._people(rng.uniform(0.04, 0.96, PROBES), rng)
        return self._draw(people, special.ndtr(rng.uniform(-2.5, 2.5, PROBES)))

    def _rng(self, n: int, replicate: int) -> np.random.Generator:
        return np.random.default_rng([crc32(self.name.encode()), n, replicate])

    def _people(self, share: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
        young, old = self.ages
        people = pd.DataFrame(
            {
                "age": np.round(young + (old - young) * share, 0 if old > 30 else 1),
                "education": np.clip(np.round(rng.normal(15, 2.8, share.size)), 8, 21),
                "sex": np.where(rng.random(share.size) < 0.6, "F", "M"),
            }
        )
        return people[list(self.covariates)]

    def _draw(self, people: pd.DataFrame, quantile: np.ndarray) -> pd.DataFrame:
        below_top = self.cdf(np.arange(self.lowest, self.highest), people)
        cdf = np.pad(below_top, ((0, 0), (1, 1)), constant_values=(0, 1))
        index = (below_top < quantile[:, None]).sum(axis=1)
        rows = np.arange(len(people))
        z = special.ndtri((cdf[rows, index] + cdf[rows, index + 1]) / 2)
        return people.assign(score=self.lowest + index, true_z=z if self.better == "higher" else -z)


def column(people: pd.DataFrame, name: str) -> np.ndarray:
    return people[name].to_numpy()[:, None]


def ageing(people: pd.DataFrame, power: float = 2.4) -> np.ndarray:
    """0 at age 40 and 1 at 90, accelerating."""
    return ((column(people, "age") - 40) / 50) ** power


def schooling(people: pd.DataFrame) -> np.ndarray:
    return column(people, "education") - 15


def female(people: pd.DataFrame) -> np.ndarray:
    return (column(people, "sex") == "F").astype(float)


def items_correct(mean, sd, difficulty: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """CDF of the number of items passed under a two-parameter logistic item model."""
    ability = np.linspace(-9, 9, 361)
    counts = np.ones((ability.size, 1))
    for passed in special.expit(slope * (ability[:, None] - difficulty)).T:
        p = passed[:, None]
        counts = np.pad(counts * (1 - p), ((0, 0), (0, 1))) + np.pad(counts * p, ((0, 0), (1, 0)))
    weight = stats.norm.pdf(ability, mean, sd)
    return np.cumsum(weight / weight.sum(axis=1, keepdims=True) @ counts, axis=1)[:, :-1]


def timed(k, p):
    """Seconds to finish, long right tail, stopped at 300; the spread triples with age."""
    pace = np.exp(-0.04 * schooling(p))
    sd, tail = (9 + 11 * ageing(p)) * pace, (17 + 45 * ageing(p)) * pace
    return stats.exponnorm.cdf(k + 0.5, tail / sd, (41 + 27 * ageing(p)) * pace, sd)


def fluency(k, p):
    """Words in a minute: a mildly skewed count."""
    mean = 24 - 7 * ageing(p, 2) + 0.55 * schooling(p) + 0.6 * female(p)
    return stats.nbinom.cdf(k, 70, 70 / (70 + mean))


def screening(k, p):
    """A 30-point screen that many people top."""
    mean = 0.5 - 1.3 * ageing(p) + 0.13 * schooling(p) + 0.15 * female(p)
    slope = np.tile([0.8, 1.1, 1.5], 10)
    return items_correct(mean, 0.75 + 0.25 * ageing(p), np.linspace(-4.2, -0.6, 30), slope)


def span(k, p):
    """Longest sequence repeated, 3 to 9."""
    mean = 7.1 - 0.8 * ageing(p, 1.5) + 0.07 * schooling(p) - 0.1 * female(p)
    return stats.logistic.cdf(k + 0.5, mean, 0.72)


def recall(k, p):
    """Words recalled of 15, with a floor that grows with age."""
    rate = special.expit(0.9 - 1.5 * ageing(p, 2) + 0.07 * schooling(p) + 0.4 * female(p))
    blank = 0.005 + 0.09 * ageing(p, 3)
    return blank + (1 - blank) * stats.betabinom.cdf(k, 15, 8 * rate, 8 * (1 - rate))


def textbook(k, p):
    """Linear, normal, constant spread: what flexibility costs when none is needed."""
    mean = 110 - 25 * ageing(p, 1) + 1.2 * schooling(p) + 2 * female(p)
    return stats.norm.cdf(k + 0.5, mean, 13)


def reserve(k, p):
    """Education's benefit levels off, and matters more with age."""
    benefit = 9 * np.tanh((schooling(p) + 2) / 4)
    mean = 58 - 22 * ageing(p, 1.6) + benefit * (0.5 + ageing(p, 1)) + 3 * female(p)
    return stats.skewnorm.cdf(k + 0.5, -1.5, mean + 8, 13)


def vocabulary(k, p):
    """A child's 120-item test: floor in the youngest, ceiling in the oldest."""
    growth = 1 - np.exp(-(column(p, "age") - 3) / 5.5)
    slope = np.tile([1.0, 1.4, 1.9], 40)
    return items_correct(-2.6 + 5.6 * growth, 0.8 + 0.2 * growth, np.linspace(-3, 3.4, 120), slope)


def lapses(k, p):
    """Reaction times in hundredths of a second; one in fifty is a lapse."""
    start = 36 + 9 * ageing(p, 1.2)
    usual, lapse = (stats.exponnorm.cdf(k + 0.5, tail / 4, start, 4) for tail in (8, 55))
    return 0.98 * usual + 0.02 * lapse


def difference(k, p):
    """One time less another: a long right tail, and a short left one that crosses zero."""
    scale = np.exp(0.6 * ageing(p, 1.5) - 0.04 * schooling(p))
    return stats.johnsonsu.cdf(k + 0.5, -1.2, 1.5, 15 * scale, 24 * scale)


def lifespan(k, p):
    """Steep growth to about 20, then a slow decline."""
    age = column(p, "age")
    mean = 62 * special.expit((age - 9) / 3.2) - 0.0045 * np.maximum(age - 25, 0) ** 2
    return stats.norm.cdf(k + 0.5, mean, 3.5 + 0.09 * mean)


HARD_SCENARIOS = (
    Scenario("lapses", lapses, 0, 500, better="lower"),
    Scenario("difference", difference, -150, 400, better="lower"),
    Scenario("lifespan", lifespan, 0, 110, ages=(6, 90), age_effect="free", covariates=("age",)),
)
SCENARIOS = (
    Scenario("timed", timed, 0, 300, better="lower"),
    Scenario("fluency", fluency, 0, 77),
    Scenario("screening", screening, 0, 30),
    Scenario("span", span, 3, 9),
    Scenario("recall", recall, 0, 15),
    Scenario("textbook", textbook, 0, 200),
    Scenario("reserve", reserve, 0, 133),
    Scenario(
        "vocabulary", vocabulary, 0, 120, ages=(3, 17), age_effect="improves", covariates=("age",)
    ),
)
