"""`scam`: the two stages of Kornak et al. (2019).

References
----------
Kornak J, Fields J, Kremers W, et al. (2019). Nonlinear Z-score modeling for improved detection of
cognitive abnormality. doi:10.1016/j.dadm.2019.08.003.
"""

from cognorm.methods.scam.stages import fit

__all__ = ["fit"]
