"""`joint`: centre, spread and shape from one penalised likelihood. See docs/methods.md."""

from cognorm.methods.joint.estimate import fit, fit_without_intervals

__all__ = ["fit", "fit_without_intervals"]
