"""Each feature's tests and effect sizes, and their ranking."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError
from twinfer.formatting import listing
from twinfer.formula.binary_outcome import evident_event
from twinfer.kinds.independence.contingency import cramers_v
from twinfer.kinds.independence.facts import Layout
from twinfer.kinds.independence.fisher import fisher
from twinfer.kinds.independence.refusals import event_of
from twinfer.kinds.independence.settings import SPARSE_BELOW, Settings
from twinfer.kinds.independence.stratified import common_odds_ratio
from twinfer.kinds.independence.tabulate import Feature, Rows, tabulate
from twinfer.results import Gaps, Results, as_facts
from twinfer.stats.multiplicity import benjamini_hochberg
from twinfer.stats.proportions import odds_ratio, risk_difference, risk_ratio, wilson
from twinfer.stats.seeds import named_stream
from twinfer.stats.tails import chi_square_log10_p

# A 2 × 2 table gets Fisher's test up to this size even if it is not sparse.
_EXACT_UP_TO = 10_000
_P_VALUES = ["p_value", "p_yates", "p_g", "p_exact", "p_conditional", "p_adjusted"]
_TESTS = [
    *["feature", "n", "missing", "levels", "statistic", "df", "p_value", "p_exact", "p_adjusted"],
    *["cramers_v", "lower", "upper", "correlation"],
    *["statistic_conditional", "df_conditional", "p_conditional", "n_conditional"],
    *["statistic_yates", "p_yates", "statistic_g", "p_g"],
    *["min_expected", "exact_method", "adjusted_from"],
    *(f"log10_{name}" for name in _P_VALUES),
]


def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    rows = Rows.of(data.frame, settings)
    event = event_of(data.frame[settings.outcome], settings)
    given = {settings.outcome, *(settings.adjust_for or [])}
    features: dict[str, Feature] = {}
    set_aside = {}
    for name in (name for name in data.frame.columns if name not in given):
        wanted = bool(settings.features) or name in data.declared
        if isinstance(found := tabulate(data.frame[name], rows, settings.bins, wanted), str):
            set_aside[name] = found
        else:
            features[name] = found
    set_aside |= data.set_aside
    if not features:
        raise UserError(_why_no_features(set_aside, data.source), "features")
    level, analysed = settings.confidence, len(data.frame)
    tests = _ranked([_test(own, analysed, event, level, seed) for own in features.values()])
    ranked = [features[name] for name in tests["feature"]]
    tables = {
        "tests": tests,
        "cells": _cells(ranked, level),
        "effects": _effects(ranked, event, level),
        "set_aside": pd.DataFrame(set_aside.items(), columns=["feature", "reason"]),
    }
    layout = Layout(
        outcomes=rows.outcomes,
        event=None if event is None else rows.outcomes[event],
        evident_event=None if event is None else evident_event(data.frame[settings.outcome]),
        strata=rows.strata,
        cuts={feature.name: feature.cuts for feature in ranked if feature.cuts},
        unreadable=[name for name in data.set_aside if name not in data.identifiers],
    )
    unused = 0
    if tests["missing"].all():
        unused = int(data.frame[list(features)].isna().all(axis=1).sum())
    gaps = Gaps(dict(zip(tests["feature"], tests["missing"] - unused, strict=True)))
    excluded = {"with no value to test against the outcome": unused} if unused else {}
    return Results(tables, as_facts(layout, gaps), excluded=excluded)


def _why_no_features(reasons: dict[str, str], source: str) -> str:
    if not reasons:
        return f"{source} has no other column to test against the outcome."
    found = listing([f'"{name}" ({reason})' for name, reason in reasons.items()], most=5)
    return f"No feature can be tested: {found}. Choose other columns, or keep more rows."


def _test(
    feature: Feature, analysed: int, event: int | None, level: float, seed: np.random.SeedSequence
) -> dict[str, Any]:
    association, own_seed = feature.association, named_stream(seed, feature.name)
    n, df, least = int(feature.counts.sum()), association.df, float(association.expected.min())
    v, lower, upper = cramers_v(feature.counts, association, level, own_seed)
    row = {
        "feature": feature.name,
        "n": n,
        "missing": analysed - n,
        "levels": len(feature.levels),
        "statistic": association.pearson,
        "df": df,
        "log10_p_value": chi_square_log10_p(association.pearson, df),
        "cramers_v": v,
        "lower": lower,
        "upper": upper,
        "correlation": -feature.correlation if event == 0 else feature.correlation,
        "statistic_yates": association.yates,
        "log10_p_yates": chi_square_log10_p(association.yates, df),
        "statistic_g": association.g,
        "log10_p_g": chi_square_log10_p(association.g, df),
        "min_expected": least,
        "exact_method": "",
        "adjusted_from": "p_exact" if least < SPARSE_BELOW else "p_value",
    }
    if least < SPARSE_BELOW or (df == 1 and n <= _EXACT_UP_TO):
        row["log10_p_exact"], row["exact_method"] = fisher(feature.counts, own_seed)
    if within := feature.conditional:
        row["n_conditional"] = within.informative
        if within.df:
            row["statistic_conditional"], row["df_conditional"] = within.statistic, within.df
            row["log10_p_conditional"] = chi_square_log10_p(within.statistic, within.df)
            row["adjusted_from"] = "p_conditional"
    return row


def _ranked(rows: list[dict[str, Any]]) -> pd.DataFrame:
    tests = {name: np.array([row.get(name, math.nan) for row in rows]) for name in _TESTS}
    chosen = np.array([row[f"log10_{row['adjusted_from']}"] for row in rows])
    tests["log10_p_adjusted"] = benjamini_hochberg(chosen)
    tests |= {name: 10.0 ** tests[f"log10_{name}"] for name in _P_VALUES}
    order = np.lexsort((tests["log10_p_value"], -tests["cramers_v"]))
    return pd.DataFrame({name: values[order] for name, values in tests.items()})


def _cells(features: list[Feature], confidence: float) -> pd.DataFrame:
    def joined(part: Callable[[Feature], np.ndarray]) -> np.ndarray:
        return np.concatenate([part(feature) for feature in features], axis=None)

    keys = [key for own in features for key in product([own.name], own.levels, own.outcomes)]
    observed = joined(lambda own: own.counts)
    n = joined(lambda own: own.counts.sum(axis=1).repeat(len(own.outcomes)))
    lower, upper = wilson(observed, n, confidence)
    return pd.DataFrame(keys, columns=["feature", "level", "outcome"]).assign(
        observed=observed,
        expected=joined(lambda own: own.association.expected),
        residual=joined(lambda own: own.association.residuals),
        n=n,
        rate=observed / n,
        lower=lower,
        upper=upper,
        expected_conditional=joined(
            lambda own: own.conditional.expected if own.conditional else own.counts * math.nan
        ),
    )


def _effects(features: list[Feature], event: int | None, confidence: float) -> pd.DataFrame:
    """For 2 × 2 tables: the second level against the first, in the event's odds and risk."""
    columns = ["feature", "measure", "reference", "other", "estimate", "lower", "upper"]
    pairs = [feature for feature in features if len(feature.levels) == 2]
    if event is None or not pairs:
        return pd.DataFrame(columns=columns)
    events = np.transpose([feature.counts[:, event] for feature in pairs])
    n = np.transpose([feature.counts.sum(axis=1) for feature in pairs])
    found = {
        measure.__name__: np.transpose(measure(events, n, confidence))
        for measure in (odds_ratio, risk_ratio, risk_difference)
    }
    rows = []
    for at, feature in enumerate(pairs):
        spans = {name: own[at] for name, own in found.items()}
        if feature.by_stratum is not None:
            within = feature.by_stratum[:, :, [1 - event, event]]
            spans["common_odds_ratio"] = common_odds_ratio(within, confidence)
        rows += [(feature.name, name, *feature.levels, *span) for name, span in spans.items()]
    return pd.DataFrame(rows, columns=columns)
