"""The penalised smoothers against direct least squares and SciPy's optimisers."""

import numpy as np
import pytest
from scipy import optimize

from cognorm.smoothing.monotone import fit_monotone, rising_basis
from cognorm.smoothing.thin_plate import fit_ridge, thin_plate_basis

N = 300
X = np.linspace(0, 1, N)
NOISE = np.random.default_rng(0).normal(0, 0.2, N)


def monotone_curve(y, **settings):
    matrix = np.column_stack([np.ones(N), rising_basis(X)])
    smooth = fit_monotone(matrix.T @ matrix, matrix.T @ y, y @ y, N, 1, **settings)
    return matrix @ smooth.coefficients


def test_the_ridge_fit_is_the_one_that_minimises_gcv():
    y, matrix = np.sin(6 * X) + NOISE, np.column_stack([np.ones(N), thin_plate_basis(X, X)])
    gram, ridge = matrix.T @ matrix, np.arange(matrix.shape[1]) > 1

    def direct(log_lambda):
        solver = np.linalg.solve(gram + np.exp(log_lambda) * np.diag(ridge), matrix.T)
        return matrix @ (solver @ y), np.trace(solver @ matrix)

    def gcv(log_lambda):
        fitted, edf = direct(log_lambda)
        return ((y - fitted) ** 2).sum() / (N - edf) ** 2

    fitted, edf = direct(optimize.brute(lambda at: gcv(at[0]), [(-15, 5)], Ns=40)[0])
    smooth = fit_ridge(gram, matrix.T @ y, y @ y, N, ridge)
    np.testing.assert_allclose(matrix @ smooth.coefficients, fitted, atol=2e-3)
    assert smooth.edf == pytest.approx(edf, abs=0.05)


def test_heavy_smoothing_leaves_the_least_squares_line():
    y = 2 * X**2 + NOISE
    line = np.polyval(np.polyfit(X, y, 1), X)
    np.testing.assert_allclose(monotone_curve(y, min_log_lambda=12), line, atol=1e-3)


def test_a_monotone_fit_recovers_a_curve_that_a_line_cannot():
    truth = 2 * X**3
    assert np.sqrt(np.mean((monotone_curve(truth + NOISE) - truth) ** 2)) < 0.04


def test_a_monotone_fit_of_data_that_fall_is_near_their_isotonic_regression():
    y = np.sin(2.5 * X) + NOISE / 4
    curve = monotone_curve(y)
    assert np.diff(curve).min() >= 0
    assert np.sqrt(np.mean((curve - optimize.isotonic_regression(y).x) ** 2)) < 0.03
