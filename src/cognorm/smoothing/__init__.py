"""Spline bases and penalised solvers. Nothing here knows about tests, files or terminals."""
