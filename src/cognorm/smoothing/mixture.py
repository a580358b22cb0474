"""Swapping the Gaussian prior of some coefficients for a mixture over likely directions."""

from dataclasses import replace

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.smoothing.newton import Posterior
from cognorm.smoothing.shrinkage import NormalPrior, scale_nodes


def with_mixture_prior(
    posterior: Posterior,
    members: Array,
    directions: Array,
    log_prior: Array,
    noise_prior: NormalPrior,
) -> Posterior:
    """The posterior if the `members` are a positive multiple of one direction, plus noise.

    Each direction is weighed by its marginal likelihood with a half-normal multiple, as in Bayesian
    model averaging. Its moments are those with a normal multiple. The members get the mixture's
    mean and covariance, and the other coefficients follow by their regression on the members.

    Parameters
    ----------
    members : (m,) indices of the coefficients whose prior is replaced
    directions : (d, m)
    log_prior : (d,) the directions' log prior weights
    noise_prior : with an SD for each member
    """
    block = np.ix_(members, members)
    marginal = np.linalg.inv(posterior.covariance[block])
    # The likelihood of the members c, with the other coefficients integrated out, is
    # exp(linear·c - c'·information·c / 2).
    information = marginal - posterior.prior_precision[block]
    linear = (
        marginal @ posterior.mean[members]
        - posterior.prior_precision[block] @ posterior.prior_mean[members]
    )
    sd = np.asarray(noise_prior.sd)
    factors, log_scale_prior = scale_nodes(noise_prior.log_scale_sd)
    noise_precision = (factors[:, None] * sd) ** -2.0
    noise = np.linalg.inv(information + noise_precision[:, None, :] * np.eye(sd.size))
    base = noise @ linear
    amount_sd = 3 * max(np.abs(posterior.mean[members]).max(), 1)  # nearly flat
    # For each factor (k) and direction (d), with the noise integrated out:
    response = directions - directions @ information @ noise
    amount_precision = (response * (directions @ information)).sum(axis=2).clip(0) + amount_sd**-2
    evidence = response @ linear
    t = evidence / np.sqrt(amount_precision)
    log_noise = (
        np.linalg.slogdet(noise)[1] + np.log(noise_precision).sum(axis=1) + base @ linear
    ) / 2
    log_weights = (t * t - np.log(amount_precision)) / 2 + special.log_ndtr(t) + log_prior
    weights = special.softmax(log_weights + (log_noise + log_scale_prior)[:, None])
    means = base[:, None] + response * (evidence / amount_precision)[..., None]
    mean = np.einsum("kd,kdp->p", weights, means)
    between = ((means - mean) * np.sqrt(weights)[..., None]).reshape(-1, sd.size)
    within = (response * np.sqrt(weights / amount_precision)[..., None]).reshape(-1, sd.size)
    covariance = (
        between.T @ between + within.T @ within + np.einsum("k,kpq->pq", weights.sum(axis=1), noise)
    )
    regression = posterior.covariance[:, members] @ marginal
    return replace(
        posterior,
        mean=posterior.mean + regression @ (mean - posterior.mean[members]),
        covariance=posterior.covariance
        + regression @ (covariance - posterior.covariance[block]) @ regression.T,
    )
