"""Odds ratios, likelihood-ratio tests and the fit's performance."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from twinfer.data import Data
from twinfer.formula.aliasing import column_span
from twinfer.formula.steps import round_steps
from twinfer.formula.terms import Term
from twinfer.kinds.logistic_model import performance
from twinfer.kinds.logistic_model.fit import Fit, fit_model
from twinfer.kinds.logistic_model.model import Model, build_model
from twinfer.kinds.logistic_model.predictions import predict
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.results import Results
from twinfer.stats.logistic import maximise
from twinfer.stats.submodels import submodel_maxima
from twinfer.stats.tails import chi_square_log10_p


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    model = build_model(data, settings)
    fit, counts = fit_model(model, settings.confidence), model.likelihood.counts
    predictions = performance.Predictions.of(fit.log_odds, model.signs, counts)
    groups = performance.calibration(predictions, settings.confidence)
    tables = {
        "coefficients": _coefficients(model, fit),
        "anova": _anova(model, fit),
        "fit": _summary(model, fit, predictions, settings.confidence),
        "calibration": groups,
        "roc": performance.roc_curve(predictions),
    }
    facts: dict[str, Any] = {
        **model.design.facts,
        "event": model.event,
        "aliased": [n for at, n in enumerate(model.design.names) if at not in model.kept],
        "separated": int(counts[fit.separated].sum()),
        "infinite": [n for n, b in zip(model.names, fit.estimate, strict=True) if np.isnan(b)],
        "steps": round_steps(model.design, data.frame),
        "calibration": None,
    }
    if not fit.separated.any():
        facts["calibration"] = performance.hosmer_lemeshow(predictions, groups, len(model.kept))
        if len(model.kept) == model.design.width and model.design.formula.terms:
            tables["predictions"], facts["predictions"] = predict(model, fit, data, settings)
    return Results(tables, facts)


def _chi_square(statistic: np.ndarray, df: np.ndarray) -> dict[str, np.ndarray]:
    log10 = [
        chi_square_log10_p(*pair) if np.isfinite(pair).all() else np.nan
        for pair in zip(statistic, df, strict=True)
    ]
    return {"p_value": chdtrc(df, statistic), "log10_p_value": np.array(log10, dtype=float)}


def _odds(log_odds: np.ndarray) -> np.ndarray:
    """NaN where the odds are beyond a float, as for the intercept at year 0."""
    return np.exp(np.where(np.abs(log_odds) < 700, log_odds, np.nan))


def _coefficients(model: Model, fit: Fit) -> pd.DataFrame:
    found = np.full((4, model.design.width), np.nan)
    found[:, model.kept] = fit.estimate, fit.std_error, fit.lower, fit.upper
    estimate, std_error, lower, upper = found
    z = estimate / std_error
    return pd.DataFrame(
        {
            "term": model.design.names,
            "estimate": estimate,
            "std_error": std_error,
            "lower": lower,
            "upper": upper,
            "statistic": z,
            **_chi_square(z * z, np.ones(len(z))),
            "odds_ratio": _odds(estimate),
            "odds_ratio_lower": _odds(lower),
            "odds_ratio_upper": _odds(upper),
        }
    )


def _span_without(model: Model, terms: frozenset[Term]) -> np.ndarray:
    """An orthonormal basis of the model that lacks these terms' columns."""
    columns = [c.term not in terms for c in model.design.coefficients]
    if len(model.kept) == model.design.width:  # none is aliased
        return np.linalg.qr(model.coordinates[:, columns])[0]
    return column_span(model.coordinates[:, columns], model.sizes[columns]).basis


def _without(
    model: Model, fit: Fit, omissions: list[frozenset[Term]]
) -> dict[frozenset[Term], np.ndarray]:
    """The least deviance and the rank of the whole model, and of it without each set of terms."""
    spans = [_span_without(model, terms) for terms in omissions]
    if fit.separated.any():
        maxima = [maximise(model.likelihood, np.zeros(len(span)), span).value for span in spans]
    else:
        maxima = submodel_maxima(model.likelihood, fit.top, spans)
    return {frozenset(): np.array([-2 * fit.top.value, len(model.kept)])} | {
        terms: np.array([-2 * value, span.shape[1]])
        for terms, value, span in zip(omissions, maxima, spans, strict=True)
    }


def _anova(model: Model, fit: Fit) -> pd.DataFrame:
    """Each term against the model that has neither it nor its interactions, as `car::Anova`."""
    formula = model.design.formula
    above = {term: frozenset(formula.containing(term)) for term in formula.terms}
    needed = dict.fromkeys(s for term, higher in above.items() for s in (higher, higher | {term}))
    fits = _without(model, fit, [terms for terms in needed if terms])
    changes = [fits[higher | {term}] - fits[higher] for term, higher in above.items()]
    rise, rank_change = np.reshape(changes, (-1, 2)).T
    df = (-rank_change).astype(int)
    statistic = np.where(df > 0, np.maximum(rise, 0), np.nan)
    names = [term.name for term in formula.terms]
    columns = {"type": 2, "term": names, "statistic": statistic, "df": df}
    return pd.DataFrame(columns | _chi_square(statistic, df))


def _summary(
    model: Model, fit: Fit, predictions: performance.Predictions, confidence: float
) -> pd.DataFrame:
    events, others = predictions.events.sum(), predictions.others.sum()
    n, deviance = events + others, 0.0 if fit.separated.all() else -2 * fit.top.value
    intercept = model.design.formula.intercept
    share = events / n if intercept else 0.5
    null = -2 * (events * math.log(share) + others * math.log1p(-share))
    df = np.array([len(model.kept) - intercept])
    gain = max(null - deviance, 0)
    statistic = np.where(df > 0, gain, np.nan)
    area, lower, upper = performance.area_under_curve(predictions, confidence)
    return pd.DataFrame(
        {
            "n": int(n),
            "events": int(events),
            "deviance": deviance,
            "null_deviance": null,
            "aic": deviance + 2 * len(model.kept),
            "statistic": statistic,
            "df": df,
            **_chi_square(statistic, df),
            "nagelkerke_r_squared": math.expm1(-gain / n) / math.expm1(-null / n),
            "brier": predictions.brier,
            "auc": area,
            "auc_lower": lower,
            "auc_upper": upper,
        }
    )
