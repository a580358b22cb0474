"""Which method predicts held-out scores best, and which cannot be told from it."""

from typing import NamedTuple

import numpy as np

from cognorm.base.arrays import Array

NEARLY_ALL = 0.97
_CLEARLY = 2.5
"""Standard errors: more than the usual two, as the best is set against up to seven others."""
_NEGLIGIBLE = 0.005


class Rank(NamedTuple):
    crps: float
    excess: float
    """How much larger the CRPS is than the best method's, as a share, on people both score."""
    error: float
    """The standard error of `excess`."""
    complete: bool
    """Whether it scores nearly everyone that any method scores."""

    @property
    def clearly_worse(self) -> bool:
        return self.excess > max(_CLEARLY * self.error, _NEGLIGIBLE)


def rank(losses: dict[str, Array], weights: Array) -> dict[str, Rank]:
    """From each method's CRPS for each person. A method cannot win by leaving hard people out."""
    scored = {method: np.isfinite(loss) for method, loss in losses.items()}
    most = max(has_loss.sum() for has_loss in scored.values())
    complete = [
        method for method, has_loss in scored.items() if has_loss.sum() >= NEARLY_ALL * most
    ]
    common = np.all([scored[method] for method in complete], axis=0)
    best = min(complete, key=lambda method: weights[common] @ losses[method][common])
    ranks = {}
    for method, loss in losses.items():
        has_loss, both = scored[method], scored[method] & scored[best]
        share = weights[both] / weights[both].sum()
        scale = share @ losses[best][both] or share @ loss[both] or 1.0  # the best may be perfect
        gaps = (loss - losses[best])[both] / scale
        excess = float(share @ gaps)
        error = float(np.linalg.norm(share * (gaps - excess)))
        crps = float(np.average(loss[has_loss], weights=weights[has_loss]))
        ranks[method] = Rank(crps, excess, error, method in complete)
    return ranks
