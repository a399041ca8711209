"""Deming's model with normal true values, or the shares of a table of ratings."""

import math
from functools import partial

import numpy as np

from twinfer.bayes.modes import find_modes
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.priors import log_prior
from twinfer.bayes.sampler import Target, Terms
from twinfer.bayes.summary import EXACT_SHAPE, Conjugate, Model, Streams, sample_models
from twinfer.data import LoadData
from twinfer.kinds.method_comparison import lines, ratings
from twinfer.kinds.method_comparison.facts import Ratings, Scatter
from twinfer.kinds.method_comparison.settings import Priors, Settings
from twinfer.results import Results


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    if classical.has(Ratings):
        models = settings.under_priors(partial(_ratings, classical.fact(Ratings)))
        return sample_models(models, seed, settings.confidence)
    x, y = load().frame[[settings.reference, settings.candidate]].to_numpy().T
    method, n, ratio = classical.fact(Scatter).sampled, len(x), settings.error_ratio
    line = classical.rows("regression", method=method)["estimate"].to_numpy()
    weights = np.ones(n) if method == "deming" else lines.linnet_weights(x, y, ratio, line)
    mx, my, xx, yy, xy = lines.moments(x, y, weights)
    variance = (yy - 2 * line[1] * xy + line[1] ** 2 * xx) / (1 + ratio * line[1] ** 2)
    error, levels = math.sqrt(variance), classical.rows("bias", method=method)["level"]

    def unpack(points: np.ndarray) -> tuple[np.ndarray, ...]:
        """Near the mode, each coordinate has an SD of about 1 / √n."""
        height, tilt, centre, log_error, log_spread = points.T
        slope = line[1] + tilt * math.sqrt(variance * (1 + ratio * line[1] ** 2) / xx)
        intercept = my + height * error * math.sqrt(1 + ratio * line[1] ** 2) - slope * mx
        variances = variance * np.exp(2 * log_error), xx * np.exp(2 * log_spread)
        return intercept, slope, centre * math.sqrt(xx), *variances

    def terms(points: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        intercept, slope = unpack(points)[:2]
        bias = {f"bias[{level:.12g}]": intercept + (slope - 1) * level for level in levels}
        return {"intercept": intercept, "slope": slope} | bias

    def model(priors: Priors) -> Model:
        on_intercept = priors.intercept or Prior("normal", (0, 10 * abs(y).max()))
        on_slope = priors.slope or Prior("normal", (1, 10 * max(1, math.sqrt(yy / xx))))

        def log_density(points: np.ndarray) -> np.ndarray:
            """The bivariate normal, as the residual and then x given the residual."""
            intercept, slope, centre, noise, spread = unpack(points)
            gap, residual = my - intercept - slope * mx, noise * (1 + ratio * slope**2)
            squares = yy - 2 * slope * xy + slope**2 * xx
            lean = -slope * ratio * noise / residual
            rest = spread + ratio * noise - lean**2 * residual
            others = xx - 2 * lean * (xy - slope * xx) + lean**2 * squares
            deviance = np.log(residual * rest) + (squares + gap**2) / residual
            deviance += (others + (centre + lean * gap) ** 2) / rest
            priors = log_prior(on_intercept, intercept) + log_prior(on_slope, slope)
            return priors + points[:, 4] - n * deviance / 2

        flat = "the true values' mean and SD and the logarithm of the errors' SD"
        used = {"the intercept": on_intercept, "the slope": on_slope, flat: Prior("flat")}
        return Model(Target(log_density, find_modes(log_density, np.zeros(5)), terms), used)

    return sample_models(settings.under_priors(model), seed, settings.confidence)


def _ratings(found: Ratings, priors: Priors) -> Conjugate:
    counts = np.array(found.counts)
    prior = priors.rate or Prior("dirichlet", (2 / counts.size,))

    def terms(streams: Streams) -> Terms:
        cells = streams().gamma(counts + prior.concentration, size=EXACT_SHAPE + counts.shape)
        shares = {term: k / n for term, (k, n) in ratings.shares(cells, found).items()}
        weights = ratings.kappa_weights(found)
        return shares | {term: ratings.kappa(cells, own) for term, own in weights.items()}

    return Conjugate(terms, {"the shares of the pairs of ratings": prior})
