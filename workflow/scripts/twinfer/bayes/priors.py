"""Log densities of priors, and the default prior of a standard deviation."""

import math

import numpy as np
from scipy.special import betaln, log_ndtr, stdtr

from twinfer.bayes.prior_spec import Prior


def log_prior(prior: Prior, x: np.ndarray) -> np.ndarray:
    """The log density at each value, up to a constant."""
    match prior.family, prior.parameters:
        case "normal", [mean, sd]:
            return -0.5 * np.square((x - mean) / sd)
        case "student_t", [df, mean, scale]:
            z = (x - mean) / scale
            return -0.5 * (df + 1) * np.log1p(z * z / df)
        case "half_normal", [scale]:
            return -0.5 * np.square(x / scale)
        case "half_cauchy", [scale]:
            return -np.log1p(np.square(x / scale))
        case "gamma", [shape, rate]:
            return (shape - 1) * np.log(x) - rate * x
        case "dirichlet", [concentration]:
            return (concentration - 1) * np.log(x)
    return np.zeros_like(x)


def log_scale_prior(prior: Prior, log_x: np.ndarray) -> np.ndarray:
    """The log density of log x, where the prior is on x: the Jacobian is included."""
    return log_prior(prior, np.exp(log_x)) + log_x


def log_area(prior: Prior, *, positive: bool) -> float:
    """The constant that `log_prior` leaves out: the log of its area, above zero if `positive`."""
    match prior.family, prior.parameters:
        case "normal", [mean, sd]:
            return math.log(sd * math.sqrt(math.tau)) + positive * log_ndtr(mean / sd)
        case "student_t", [df, mean, scale]:
            share = stdtr(df, mean / scale) if positive else 1
            return math.log(share * scale * math.sqrt(df)) + betaln(0.5, df / 2)
        case "half_normal", [scale]:
            return math.log(scale * math.sqrt(math.pi / 2))
        case "half_cauchy", [scale]:
            return math.log(scale * math.pi / 2)
        case "gamma", [shape, rate]:
            return math.lgamma(shape) - shape * math.log(rate)
    return math.inf


def default_sd_prior(typical_sd: float) -> Prior:
    """Nearly uniform on log σ up to 100 times the typical SD, then falling exponentially.

    Uniform on log σ gives the classical t intervals at any n, where a half-normal or half-Cauchy
    widens them in small samples. The exponential tail keeps every posterior moment finite.
    """
    return Prior("gamma", (0.01, 0.01 / typical_sd))
