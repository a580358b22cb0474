"""Bases and transformations against SciPy and their defining formulas."""

import numpy as np
import pytest
from scipy import interpolate

from cognorm.smoothing.basis import Basis, combine, cubic_b_splines, design, spline_basis
from cognorm.smoothing.monotone import SPLINES, rising_basis
from cognorm.smoothing.sinh_arcsinh import sinh_arcsinh
from cognorm.smoothing.thin_plate import thin_plate_basis

X = np.linspace(0, 1, 41)


def scipy_b_splines(count):
    knots = np.arange(-3, count + 1) / (count - 3)
    return interpolate.BSpline.design_matrix(X, knots, 3).toarray()


@pytest.mark.parametrize("count", [4, 7, 10])
def test_b_splines_are_scipys(count):
    np.testing.assert_allclose(cubic_b_splines(X, count), scipy_b_splines(count), atol=1e-12)


def test_the_rising_basis_sums_the_later_b_splines():
    splines = scipy_b_splines(SPLINES)
    sums = np.column_stack([splines[:, k:].sum(axis=1) for k in range(1, SPLINES)])
    np.testing.assert_allclose(rising_basis(X), sums, atol=1e-12)


def test_the_spline_basis_holds_the_smoothest_eigenvectors_of_the_penalty():
    basis, differences = spline_basis(30, 5, 2), np.diff(np.eye(30), 2, axis=0)
    penalty = differences.T @ differences
    np.testing.assert_allclose(penalty @ basis, basis * np.linalg.eigvalsh(penalty)[2:7], atol=1e-9)
    np.testing.assert_allclose(basis.T @ basis / 30, np.eye(5), atol=1e-9)


def test_thin_plate_curves_are_natural_splines_whose_roughness_is_a_ridge():
    knots = np.linspace(0, 1, 25)
    curves = interpolate.CubicSpline(
        knots, thin_plate_basis(knots, knots)[:, 1:], bc_type="natural"
    )
    np.testing.assert_allclose(curves(X), thin_plate_basis(knots, X)[:, 1:], atol=1e-8)
    second = curves((np.arange(4800) + 0.5) / 4800, 2)
    # The fourth derivative of |x|³ is 12 times a point mass.
    np.testing.assert_allclose(second.T @ second / 4800, 12 * np.eye(second.shape[1]), atol=1e-3)


def test_the_fitted_and_the_saved_curve_both_interpolate_the_table():
    rng = np.random.default_rng(0)
    basis, coefficients = Basis("age", rng.normal(size=(6, 3)), (20, 70)), rng.normal(size=4)
    ages = {"age": rng.uniform(10, 80, 50)}
    values = coefficients[0] + basis.table @ coefficients[1:]
    expected = np.interp(ages["age"], np.linspace(20, 70, 6), values)
    np.testing.assert_allclose(coefficients @ design([basis], ages, 50), expected)
    np.testing.assert_allclose(combine([basis], coefficients)(ages), expected)


@pytest.mark.parametrize(("skew", "weight"), [(0.0, 0.0), (0.6, -0.4), (-0.8, 0.5)])
def test_sinh_arcsinh_and_its_derivatives(skew, weight):
    def g(u, skew, weight):
        power = np.exp(np.tanh(weight))
        return (np.sinh(power * np.arcsinh(u) - skew) + np.sinh(skew)) / (power * np.cosh(skew))

    u, h = np.linspace(-5, 5, 21), 1e-6
    numeric = [
        (g(u + a, skew + b, weight + c) - g(u - a, skew - b, weight - c)) / (2 * h)
        for a, b, c in h * np.eye(3)
    ]
    expected = [g(u, skew, weight), *numeric]
    np.testing.assert_allclose(sinh_arcsinh(u, skew, weight), expected, atol=1e-6)
