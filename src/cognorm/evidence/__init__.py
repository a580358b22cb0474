"""How good norms are: cross-validation, calibration, patients beside controls, sample size."""
