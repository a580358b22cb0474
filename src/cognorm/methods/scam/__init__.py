"""`scam`: the two stages of Kornak et al. (2019)."""

from cognorm.methods.scam.stages import fit

__all__ = ["fit"]
