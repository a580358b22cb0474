"""Simulated tests with a difficult lower tail, drawn at random from families that are not joint's.

`choose_priors.py` sees only the tuning seeds. Reported figures come from the fresh ones.
"""

from collections.abc import Callable

import numpy as np
from scipy import stats

from benchmarks.scenarios import Scenario, column, items_correct
from benchmarks.varied_scenarios import Population, adults, drawn_scenario

TUNING_SEEDS = range(3)
FRESH_SEEDS = range(3, 5)


def growing_and_ageing(rng: np.random.Generator) -> Population:
    """Gompertz growth of 3 to 9 SDs, and then a decline."""
    young, old = [(5, 85), (4, 70), (8, 90), (6, 80)][rng.integers(4)]
    growth, fastest, pace = rng.uniform(3, 9), rng.uniform(5, 9), rng.uniform(2.5, 5)
    decline, power, widening = rng.uniform(0.5, 3), rng.uniform(1, 2.5), rng.uniform(0, 0.6)

    def ability(people):
        age = column(people, "age")
        grown = np.exp(-np.exp(-(age - fastest) / pace))
        aged = (np.maximum(age - 22, 0) / 65) ** power
        return 1 + growth * (grown - 1) - decline * aged, np.exp(widening * (grown - 1)), aged

    return Population(ability, {"ages": (young, old), "age_effect": "free", "covariates": ("age",)})


def _family(name: str, rng: np.random.Generator) -> tuple[Callable, int, int, str]:
    """cdf(k, mean, sd, aged), the lowest and highest score, and which way is better."""
    a, b = rng.random(2)
    items, share = int(rng.choice([20, 30, 50])), 0.02 * 5 ** rng.random()
    by_age = rng.choice([0, 1.5])

    def lapsing(usual, lapse):
        def cdf(k, m, s, aged):
            lapsed = share * np.exp(by_age * (aged - 0.5))
            return (1 - lapsed) * usual(k, m, s) + lapsed * lapse(k, m, s)

        return cdf

    def correct(k, m, s):
        return items_correct(0.7 * m, 0.7 * s, np.linspace(-3.5, 1.5 * a, items), np.ones(items))

    def errors(k, m, s):
        return stats.nbinom.cdf(k, 8 / s, 8 / s / (8 / s + (2 + 4 * a) * np.exp(-0.35 * m)))

    def time(k, m, s):
        return stats.gamma.cdf(k + 0.5, (15 + 25 * a) / s**2, 0, np.exp(-0.15 * m) * 2 * s**2)

    def points(k, m, s):
        return stats.norm.cdf(k + 0.5, 80 + 8 * m, 8 * s)

    def guessing(k, *_):
        return stats.betabinom.cdf(k, items, 2 + 4 * b, 7)

    def anywhere(k, *_):
        return (k + 1) / (items + 1)

    def distracted(k, m, s):
        return stats.lognorm.cdf(k + 0.5, 0.5, scale=(50 + 80 * a) * (1 + b) * np.exp(-0.15 * m))

    def stalled(k, *_):
        return stats.weibull_min.cdf(k + 0.5, 1.2 + b, 30 + 50 * a, 150)

    def unwell(k, m, s):
        return stats.logistic.cdf(k + 0.5, 80 + 8 * (m - 2.5 - 2 * b), 6)

    def skewed_difference(k, m, s, _):
        return stats.nct.cdf(k + 0.5, 4 + 6 * a, 1 + b, -5 * m, 18 * s * np.exp(-0.2 * m))

    def counted(k, m, s, _):
        return stats.poisson.cdf(k, (25 + 30 * a) * np.exp(0.17 * m))

    return {
        "guessing": (lapsing(correct, guessing), 0, items, "higher"),
        "anywhere": (lapsing(correct, anywhere), 0, items, "higher"),
        "slips": (lapsing(errors, anywhere), 0, items, "lower"),
        "distracted": (lapsing(time, distracted), 0, 900, "lower"),
        "stalled": (lapsing(time, stalled), 0, 400, "lower"),
        "unwell": (lapsing(points, unwell), 0, 160, "higher"),
        "difference": (skewed_difference, -150, 500, "lower"),
        "points": (lambda k, m, s, _: points(k, m, s), 0, 160, "higher"),
        "items": (lambda k, m, s, _: correct(k, m, s), 0, items, "higher"),
        "count": (counted, 0, 130, "higher"),
        "time": (lambda k, m, s, _: time(k, m, s), 0, 500, "lower"),
    }[name]


_KINDS = [
    *((name, adults) for name in ("guessing", "anywhere", "slips", "distracted", "stalled")),
    *((name, adults) for name in ("unwell", "difference")),
    *((name, growing_and_ageing) for name in ("points", "items", "count", "time")),
]


def tail_scenarios(seeds: range) -> list[Scenario]:
    return [_scenario(index, seed) for seed in seeds for index in range(len(_KINDS))]


def _scenario(index: int, seed: int) -> Scenario:
    rng, (family, people) = np.random.default_rng([seed, index, 1]), _KINDS[index]
    return drawn_scenario(f"{people.__name__}_{family}_{seed}", people(rng), _family(family, rng))
