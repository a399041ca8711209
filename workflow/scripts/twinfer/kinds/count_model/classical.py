"""Rate ratios, likelihood-ratio tests, and how the counts compare with the model's."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special, stats

from twinfer.data import Data
from twinfer.formula.design import evaluate
from twinfer.kinds.count_model.settings import Settings
from twinfer.regression.analysis import add_ratios, add_totals, analyse_model
from twinfer.regression.families.count import Count, CountModel
from twinfer.regression.families.mixed.intercept import InterceptFit, RandomIntercept
from twinfer.regression.fitting import fit_model, model_step
from twinfer.results import Results
from twinfer.stats.student import two_sided_p

_MOST_BINS = 25
# Expected frequencies are sums over rows, for which this many stand well enough.
_MOST_ROWS = 5_000


def family_of(data: Data, settings: Settings) -> Count | RandomIntercept:
    outcome = evaluate(settings.parsed.response, data.frame)
    exposure = data.frame[settings.exposure].to_numpy() if settings.exposure else None
    family = Count(outcome, exposure, settings.family == "negative_binomial")
    return RandomIntercept(family, *settings.random) if settings.random else family


@model_step(family_of)
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    fits = fit_model(family_of, data, settings)
    fit, basis, y = fits.own, fits.own.basis, fits.family.outcome
    family = fit.family.plain if settings.random else fits.family
    assert isinstance(family, Count)
    exposure = np.ones(basis.n) if family.exposure is None else family.exposure
    results = analyse_model(fits.fit, fits.refit, settings)
    add_ratios(results, "rate_ratio")
    add_totals(results, data.frame, events=y, exposure=exposure)
    if settings.random:
        results["fit"]["variance_p"] = _dispersion_p(fit, family)
        return results | fit.facts()
    assert isinstance(fit.model, CountModel)
    # Under separation the climb stops where the expected counts are as good as 0.
    expected = (exposure * np.exp(basis.predict(fit.top.point))).clip(1e-300)
    alpha, df = fit.model.dispersion, basis.n - basis.rank
    if fit.penalised:
        # Separated rows are fitted exactly, so they say nothing of the variance.
        free = fit.finite(basis.rows)
        df = basis.counts[free].sum() - np.linalg.matrix_rank(basis.rows[free])
    pearson = np.sum((y - expected) ** 2 / (expected + alpha * expected**2))
    log_likelihood = _distribution(expected, alpha).logpmf(y).sum()
    zeros = np.exp(-np.log1p(alpha * expected) / alpha if alpha else -expected)
    zeros_z = (np.sum(y == 0) - zeros.sum()) / max(np.sqrt(zeros @ (1 - zeros)), 1e-9)
    summary = {
        "n": basis.n,
        "events": int(y.sum()),
        "exposure": exposure.sum(),
        "dispersion": alpha,
        "aic": 2 * (basis.rank + family.overdispersed - log_likelihood),
        **fit.overall(),
        "df_residual": df,
        "variance_ratio": pearson / df if df else np.nan,
        "variance_p": 2 * min(special.chdtr(df, pearson), special.chdtrc(df, pearson)),
        "zeros": int(np.sum(y == 0)),
        "zeros_expected": zeros.sum(),
        "zeros_p": two_sided_p(zeros_z),
    }
    tables = {"fit": pd.DataFrame([summary]), "frequencies": _frequencies(y, expected, alpha)}
    return results | Results(tables)


def _dispersion_p(fit: InterceptFit, poisson: Count) -> float:
    """The likelihood-ratio test against a negative binomial, which is on a boundary."""
    if poisson.overdispersed:
        return np.nan
    wider = replace(fit.family, plain=replace(poisson, overdispersed=True))
    gain = fit.top.deviance - wider.fit(fit.basis, fit.confidence, brief=True).top.deviance
    return special.chdtrc(1, max(gain, 0)) / 2


def _distribution(expected: np.ndarray, alpha: float) -> stats.rv_discrete:
    return stats.nbinom(1 / alpha, 1 / (1 + alpha * expected)) if alpha else stats.poisson(expected)


def _frequencies(y: np.ndarray, expected: np.ndarray, alpha: float) -> pd.DataFrame:
    """How many observations have each count, or lie in each range; the last range has no end."""
    width = 1 + np.quantile(y, 0.99) // _MOST_BINS
    starts = np.arange(0, np.quantile(y, 0.99) + width + 0.5, width)
    some = np.sort(expected)[:: 1 + len(y) // _MOST_ROWS]
    below = _distribution(some, alpha).cdf(starts[:, None] - 1).mean(axis=1)
    observed = np.histogram(y, [*starts, np.inf])[0]
    predicted = len(y) * np.diff(below, append=1)
    return pd.DataFrame({"count": starts.astype(int), "n": observed, "expected": predicted})
