"""`joint`: centre, spread and shape from one penalised likelihood. See docs/methods.md.

| Module | Job |
|---|---|
| `curves`, `effects` | The basis functions of the covariates, and a pilot fit on them |
| `axis` | The warp of the score axis |
| `parts`, `model` | The coefficients, with their priors from `methods.priors` |
| `likelihood` | Each score's interval as normal deviates, with derivatives |
| `candidates`, `ageing` | The fits with and without lapses, under any declared age effect |
| `estimate` | Their average, as norms |
| `uncertainty` | The standard error of z |
"""

from cognorm.methods.joint.estimate import fit

__all__ = ["fit"]
