"""Which way age acts, and holding the centre to that direction for everyone."""

import numpy as np

from cognorm.arrays import Array
from cognorm.errors import FitError
from cognorm.methods.joint.effects import Effects
from cognorm.smoothing.basis import Basis
from cognorm.smoothing.inequalities import enforced, standard_scores
from cognorm.smoothing.newton import Posterior
from cognorm.study import AgeEffect

_CLEARLY = 2.0
"""Standard errors."""
_STRETCHES = 12


def with_direction(
    posterior: Posterior, effects: Effects, declared: AgeEffect | None
) -> tuple[Posterior, str]:
    """A declared direction is enforced. Otherwise the fit is only described: it goes one way if
    it has a clear trend, and nowhere clearly goes against it."""
    age = effects.curve("age")
    if age is None or declared == "free":
        return posterior, "free"
    if declared:
        return _for_everyone(posterior, effects, age, 1 if declared == "improves" else -1), declared
    rises = _rises(posterior, effects, age, (len(age.table) - 1) // _STRETCHES)
    (trend,) = standard_scores(posterior, rises.sum(axis=0, keepdims=True))
    stretches = standard_scores(posterior, rises)
    if stretches.min() < -_CLEARLY and stretches.max() > _CLEARLY:
        return posterior, "both"
    return posterior, "none" if abs(trend) < _CLEARLY else "improves" if trend > 0 else "worsens"


def _rises(posterior: Posterior, effects: Effects, age: Basis, stride: int) -> Array:
    """Rows that give the average person's change in centre over each stretch of ages."""
    rises = np.diff(age.table[::stride], axis=0)
    rows = np.zeros((len(rises), posterior.mean.size))
    rows[:, effects.columns(age)] = rises
    return rows


def _for_everyone(posterior: Posterior, effects: Effects, age: Basis, sign: int) -> Posterior:
    """Interactions give each person their own slope: constrain the worst, until none is wrong."""
    average, shape = _rises(posterior, effects, age, 1), np.diff(age.table[:, 0])
    products = [b for b in effects.products if b.partner and b.partner.of == "age"]
    held, result = np.empty((0, posterior.mean.size)), posterior
    for _ in range(20):
        rows = average.copy()
        for basis in products:
            columns = effects.columns(basis)
            worst = np.argmin(sign * basis.table @ result.mean[columns])
            rows[:, columns] = np.outer(shape, basis.table[worst])
        if (sign * rows @ result.mean).min() >= 0:
            return result
        held = np.concatenate([held, sign * rows])
        result = enforced(posterior, held)
    raise FitError('the age effect cannot be held to one direction. Set age_effect = "free".')
