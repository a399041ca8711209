"""Log likelihoods and log priors of one linear predictor, from which every family is built."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from twinfer.stats.logistic import log_sigmoid

Derivatives = tuple[np.ndarray, np.ndarray, np.ndarray]


class Loss:
    """This one is linear."""

    reach = math.inf
    """How far from a predictor `cubic` holds."""

    def value(self, t: np.ndarray) -> np.ndarray:
        return t

    def derivatives(self, t: np.ndarray) -> Derivatives:
        """The value, its slope, and minus its second derivative."""
        return t, np.ones_like(t), np.zeros_like(t)

    def bend(self, t: np.ndarray) -> np.ndarray:
        """The slope of the log of that curvature, for Firth's penalty."""
        raise NotImplementedError

    def cubic(self, t: np.ndarray) -> np.ndarray:
        """A bound on the third derivative over 3!, for a loss that many rows have."""
        raise NotImplementedError


class Logit(Loss):
    """The log of the probability whose log odds are t."""

    def value(self, t: np.ndarray) -> np.ndarray:
        return log_sigmoid(t)

    def derivatives(self, t: np.ndarray) -> Derivatives:
        value = log_sigmoid(t)
        slope = np.exp(value - t)
        return value, slope, slope * np.exp(value)

    def bend(self, t: np.ndarray) -> np.ndarray:
        return 1 - 2 * expit(t)

    def cubic(self, t: np.ndarray) -> np.ndarray:
        return np.full_like(t, 1 / (36 * math.sqrt(3)))


class Exponential(Loss):
    """The log of the probability of no event, where the log of the expected count is −t."""

    reach = 1.0

    def value(self, t: np.ndarray) -> np.ndarray:
        return -np.exp(-t)

    def derivatives(self, t: np.ndarray) -> Derivatives:
        expected = np.exp(-t)
        return -expected, expected, expected

    def bend(self, t: np.ndarray) -> np.ndarray:
        return -np.ones_like(t)

    def cubic(self, t: np.ndarray) -> np.ndarray:
        return np.exp(self.reach - t) / 6


class Gap(Loss):
    """log(1 − exp(−t)), for the gap between two thresholds. It is NaN if they cross."""

    def value(self, t: np.ndarray) -> np.ndarray:
        return np.log(-np.expm1(-t))

    def derivatives(self, t: np.ndarray) -> Derivatives:
        slope = 1 / np.expm1(t)
        return self.value(t), slope, slope * (1 + slope)


@dataclass(frozen=True)
class Bell(Loss):
    """A standard normal or Student t prior. A t is a normal whose weight falls with distance."""

    df: float = math.inf

    def value(self, t: np.ndarray) -> np.ndarray:
        if math.isinf(self.df):
            return -t * t / 2
        return -(self.df + 1) / 2 * np.log1p(t * t / self.df)

    def derivatives(self, t: np.ndarray) -> Derivatives:
        weights = (1 + 1 / self.df) / (1 + t * t / self.df)
        return self.value(t), -weights * t, weights
