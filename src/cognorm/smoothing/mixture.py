"""Swapping the Gaussian prior of some coefficients for a mixture over likely directions."""

from dataclasses import replace

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.smoothing.newton import Posterior
from cognorm.smoothing.shrinkage import Belief, scale_nodes


def mixed(
    posterior: Posterior, members: Array, directions: Array, log_prior: Array, noise_belief: Belief
) -> Posterior:
    """The posterior if the `members` are a positive amount of one of the `directions`, plus
    noise.

    The members get the exact mean and covariance under that prior, and the rest follow linearly.
    """
    block = np.ix_(members, members)
    marginal = np.linalg.inv(posterior.covariance[block])
    # What the data and all other priors say about the members: exp(pull·c - c'·strength·c / 2).
    strength = marginal - posterior.prior_precision[block]
    pull = (
        marginal @ posterior.mean[members]
        - posterior.prior_precision[block] @ posterior.prior_mean[members]
    )
    sd, (factors, log_scale_prior) = np.asarray(noise_belief.sd), scale_nodes(noise_belief.doubt)
    noise_precision = (factors[:, None] * sd) ** -2.0
    noise = np.linalg.inv(strength + noise_precision[:, None, :] * np.eye(sd.size))
    base = noise @ pull
    largest = 3 * max(np.abs(posterior.mean[members]).max(), 1)  # all but a flat prior
    # For each factor (k) and direction (d), with the noise integrated out:
    carried = directions - directions @ strength @ noise
    amount_precision = (carried * (directions @ strength)).sum(axis=2).clip(0) + largest**-2
    evidence = carried @ pull
    t = evidence / np.sqrt(amount_precision)
    log_noise = (
        np.linalg.slogdet(noise)[1] + np.log(noise_precision).sum(axis=1) + base @ pull
    ) / 2
    log_weights = (t * t - np.log(amount_precision)) / 2 + special.log_ndtr(t) + log_prior
    weights = special.softmax(log_weights + (log_noise + log_scale_prior)[:, None])
    means = base[:, None] + carried * (evidence / amount_precision)[..., None]
    mean = np.einsum("kd,kdp->p", weights, means)
    apart = ((means - mean) * np.sqrt(weights)[..., None]).reshape(-1, sd.size)
    along = (carried * np.sqrt(weights / amount_precision)[..., None]).reshape(-1, sd.size)
    covariance = (
        apart.T @ apart + along.T @ along + np.einsum("k,kpq->pq", weights.sum(axis=1), noise)
    )
    follow = posterior.covariance[:, members] @ marginal
    return replace(
        posterior,
        mean=posterior.mean + follow @ (mean - posterior.mean[members]),
        covariance=posterior.covariance
        + follow @ (covariance - posterior.covariance[block]) @ follow.T,
    )
