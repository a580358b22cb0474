"""Which way age acts, and holding the centre to a declared direction for everyone."""

import numpy as np

from cognorm.base.arrays import Array
from cognorm.base.errors import FitError
from cognorm.methods.joint.effects import Effects
from cognorm.smoothing.basis import Basis
from cognorm.smoothing.inequalities import constrained_mode, standard_scores
from cognorm.smoothing.newton import Posterior
from cognorm.study.roles import AGE

_MIN_T = 2.0
"""The standard errors by which a rise or a fall counts as clear."""
_STRETCHES = 12
"""The age range is cut into this many, to look for both a rise and a fall."""
_MAX_ROUNDS = 100


def age_effect(posterior: Posterior, effects: Effects, age: Basis) -> str:
    """What the fit found: "worsens", "improves", "both" or, with no clear trend, "none"."""
    rises = _rises(posterior, effects, age, (len(age.table) - 1) // _STRETCHES)
    (trend,) = standard_scores(posterior, rises.sum(axis=0, keepdims=True))
    stretches = standard_scores(posterior, rises)
    if stretches.min() < -_MIN_T and stretches.max() > _MIN_T:
        return "both"
    if abs(trend) < _MIN_T:
        return "none"
    return "improves" if trend > 0 else "worsens"


def mode_with_age_sign(sign: int, effects: Effects, posterior: Posterior) -> Array:
    """The best coefficients with which nobody's centre moves against `sign` as age rises.

    Interactions give each person their own age slope. Each round adds constraints for the
    covariates whose slope is most wrong, until no slope is wrong (a cutting-plane method).
    """
    age = effects.curve(AGE)
    if not (sign and age):
        return posterior.mean
    average, shape = _rises(posterior, effects, age, 1), np.diff(age.table[:, 0])
    products = [b for b in effects.products if b.partner and b.partner.of == AGE]
    constraints, best = np.empty((0, posterior.mean.size)), posterior.mean
    for _ in range(_MAX_ROUNDS):
        rows = average.copy()
        for basis in products:
            columns = effects.columns(basis)
            worst = np.argmin(sign * basis.table @ best[columns])
            rows[:, columns] = np.outer(shape, basis.table[worst])
        if (sign * rows @ best).min() >= 0:
            return best
        constraints = np.concatenate([constraints, sign * rows])
        best = constrained_mode(posterior, constraints)
    raise FitError("age_effect_not_held")


def _rises(posterior: Posterior, effects: Effects, age: Basis, stride: int) -> Array:
    """Rows that give the average person's change in centre over each stretch of ages."""
    rises = np.diff(age.table[::stride], axis=0)
    rows = np.zeros((len(rises), posterior.mean.size))
    rows[:, effects.columns(age)] = rises
    return rows
