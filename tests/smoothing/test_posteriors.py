"""Likelihoods, priors and their solvers against closed forms, quadrature and SciPy's optimisers."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from cognorm import FitError
from cognorm.smoothing.inequalities import constrained_mode
from cognorm.smoothing.intervals import IntervalLikelihood
from cognorm.smoothing.mixture import with_mixture_prior
from cognorm.smoothing.newton import maximise
from cognorm.smoothing.shrinkage import NormalPrior, Prior

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))
Y = X @ [1.0, -0.5, 0.3] + RNG.normal(size=60)
WEIGHTS = RNG.uniform(0.5, 2, 60)
MEAN, SD = np.array([0.2, 0.0, -0.1]), np.array([1.0, 0.3, 2.0])
PRIOR = Prior.of([NormalPrior(MEAN, SD)])


def gaussian(x, y):
    def likelihood(coefficients):
        residuals = y - x @ coefficients
        return SimpleNamespace(
            value=-residuals @ residuals / 2, derivatives=lambda: (x.T @ residuals, x.T @ x)
        )

    return likelihood


def gaussian_posterior():
    return maximise([gaussian(X[:25], Y[:25]), gaussian(X[25:], Y[25:])], PRIOR, np.zeros(3))


class RoundedEdges:
    """Y rounded to whole numbers, around a linear predictor."""

    size = 3

    def __init__(self, coefficients):
        self.w = Y.round() + np.array([[-0.5], [0.5]]) - X @ coefficients

    def jacobian(self, lower, upper, out):
        out[:] = -X.T * (lower if upper is None else lower + upper)


def rounded_log_likelihood(coefficients, contamination=0.0):
    lower, upper = stats.norm.cdf(RoundedEdges(coefficients).w)
    return WEIGHTS @ np.log(upper - lower + contamination)


def test_a_gaussian_likelihood_gives_the_conjugate_posterior():
    posterior, covariance = gaussian_posterior(), np.linalg.inv(X.T @ X + np.diag(SD**-2))
    np.testing.assert_allclose(posterior.mean, covariance @ (X.T @ Y + MEAN / SD**2))
    np.testing.assert_allclose(posterior.covariance, covariance)
    assert posterior.edf.sum() == pytest.approx(np.trace(X @ covariance @ X.T))


def test_a_fit_that_cannot_converge_is_refused():
    with pytest.raises(FitError) as caught:
        maximise([gaussian(X, np.full(60, np.nan))], PRIOR, np.zeros(3))
    assert caught.value.kind == "fit_not_converged"


@pytest.mark.parametrize("contamination", [0.0, 0.01])
def test_the_interval_likelihood_and_its_gradient(contamination):
    likelihood = IntervalLikelihood(RoundedEdges(MEAN), WEIGHTS, contamination)
    assert likelihood.value == pytest.approx(rounded_log_likelihood(MEAN, contamination))
    numeric = optimize.approx_fprime(MEAN, rounded_log_likelihood, 1e-7, contamination)
    np.testing.assert_allclose(likelihood.derivatives()[0], numeric, atol=1e-4)


def test_with_linear_edges_the_information_is_minus_the_hessian():
    def gradient(coefficients):
        return optimize.approx_fprime(coefficients, rounded_log_likelihood, 1e-4)

    information = IntervalLikelihood(RoundedEdges(MEAN), WEIGHTS, 0.0).derivatives()[1]
    np.testing.assert_allclose(
        information, -optimize.approx_fprime(MEAN, gradient, 1e-4), atol=0.01
    )


def test_the_mode_for_rounded_scores_is_scipys():
    def loss(c):
        return -rounded_log_likelihood(c) - stats.norm.logpdf(c, MEAN, SD).sum()

    parts = [lambda c: IntervalLikelihood(RoundedEdges(c), WEIGHTS, 0.0)]
    expected = optimize.minimize(loss, MEAN, method="Nelder-Mead", tol=1e-8).x
    np.testing.assert_allclose(maximise(parts, PRIOR, np.zeros(3)).mean, expected, atol=1e-4)


def test_the_constrained_mode_is_scipys():
    posterior, rows = gaussian_posterior(), np.array([[0, 1, 0], [-1, 0, 2], [1, 1, 1.0]])
    assert (rows @ posterior.mean).min() < 0
    precision = np.linalg.inv(posterior.covariance)
    expected = optimize.minimize(
        lambda c: (c - posterior.mean) @ precision @ (c - posterior.mean),
        np.ones(3),
        constraints=optimize.LinearConstraint(rows, lb=0),
        tol=1e-10,
    ).x
    np.testing.assert_allclose(constrained_mode(posterior, rows), expected, atol=1e-4)


def test_contradictory_constraints_are_refused():
    with pytest.raises(FitError) as caught:
        constrained_mode(gaussian_posterior(), np.array([[1.0, 0, 0], [-1.0, 0, 0]]))
    assert caught.value.kind == "age_effect_infeasible"


@pytest.mark.parametrize("estimate", [0.3, 2.0, 5.0])
def test_a_learnt_prior_shrinks_as_integrating_over_the_hyperprior_does(estimate):
    """The estimate has a standard error of 1."""

    def density(log_factor):
        marginal = stats.norm.pdf(estimate, 0, np.hypot(1, 0.5 * np.exp(log_factor)))
        return marginal * stats.t.pdf(log_factor, 5, scale=0.8)

    grid = np.linspace(-15, 15, 3001)
    variance = (0.5 * np.exp(grid)) ** 2
    expected = np.average(estimate * variance / (1 + variance), weights=density(grid))
    prior = Prior.of([NormalPrior(0.0, 0.5, 0.8)])
    precision = prior.learn(prior.initial_precision(), np.eye(1), np.array([estimate]))
    # The rule has 16 nodes, and cuts off the hyperprior's far tails.
    assert estimate / (1 + precision.item()) == pytest.approx(expected, abs=0.01)


def test_a_mixture_prior_gives_the_average_of_the_conjugate_posteriors():
    directions, prior_weights = np.array([[1, -0.2], [1, -0.7], [-1, 0.5]]), [0.5, 0.3, 0.2]
    start, noise_sd = gaussian_posterior(), np.array([0.05, 0.1])
    amount_sd = 3 * max(np.abs(start.mean[:2]).max(), 1)
    prior_mean = np.array([0, 0, MEAN[2]])
    weights, means, squares = [], [], []
    for direction, weight in zip(np.pad(directions, ((0, 0), (0, 1))), prior_weights, strict=True):
        noise = np.diag([*noise_sd**2, SD[2] ** 2])
        given_amount = stats.multivariate_normal(X @ prior_mean, X @ noise @ X.T + np.eye(60))
        amounts = np.linspace(0, 4, 401)
        density = given_amount.pdf(Y - np.outer(amounts, X @ direction))
        density *= stats.halfnorm.pdf(amounts, scale=amount_sd)
        weights.append(weight * integrate.simpson(density, x=amounts))
        precision = np.linalg.inv(noise + amount_sd**2 * np.outer(direction, direction))
        covariance = np.linalg.inv(X.T @ X + precision)
        means.append(covariance @ (X.T @ Y + precision @ prior_mean))
        squares.append(covariance + np.outer(means[-1], means[-1]))
    mean, square = (np.average(each, axis=0, weights=weights) for each in (means, squares))
    result = with_mixture_prior(
        start, np.arange(2), directions, np.log(prior_weights), NormalPrior(0.0, noise_sd)
    )
    np.testing.assert_allclose(result.mean, mean, atol=1e-6)
    np.testing.assert_allclose(result.covariance, square - np.outer(mean, mean), atol=1e-6)
