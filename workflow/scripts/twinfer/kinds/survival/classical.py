"""Each group's curve, and the Cox model with its test of proportional hazards."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from twinfer.data import Data
from twinfer.errors import UserError, quoted
from twinfer.kinds.survival.diagnostics import proportionality
from twinfer.kinds.survival.facts import Grouping
from twinfer.kinds.survival.follow_up import groups_of, status_of, times_of, up_to_first_event
from twinfer.kinds.survival.settings import Settings
from twinfer.kinds.survival.summaries import Groups, follow_up
from twinfer.regression.analysis import add_ratios, add_totals, analyse_model
from twinfer.regression.families.cox.fit import Cox
from twinfer.regression.fitted import subset
from twinfer.regression.fitting import fit_model, model_step
from twinfer.results import Results, as_facts
from twinfer.stats.codes import codes_of


def family_of(data: Data, settings: Settings) -> Cox:
    (status, meaning), (start, stop) = status_of(data, settings), times_of(data.frame, settings)
    strata = codes_of(data.frame, settings.parsed.strata)
    event, competing = (status.isin(own).to_numpy() for own in (meaning.event, meaning.competing))
    return Cox(event, stop, start, strata, competing)


@model_step(family_of)
def analyse(data: Data, settings: Settings, seed: np.random.SeedSequence) -> Results:
    if not data.whole:
        # In order of time, every sum over a risk set reads memory in sequence.
        order = np.argsort(-times_of(data.frame, settings)[1])
        data = replace(data, frame=data.frame.take(order), locate=None)
    cox = _cox(data, settings) if settings.parsed.terms else (family_of(data, settings), Results())
    family, results = cox
    meaning, (column, levels) = status_of(data, settings)[1], groups_of(data.frame, settings)
    clusters = codes_of(data.frame, [settings.cluster_column]) if settings.cluster else None
    first = up_to_first_event(data.frame, settings, meaning.event)
    given: list[Any] = [family, levels, clusters, settings]
    groups = Groups(*(given if first.all() else [subset(own, first) for own in given]))
    tables = groups.tables() | {"follow_up": follow_up(family, levels)}
    grouping = Grouping(column, groups.horizon, recurs=not first.all())
    return results | Results(tables, as_facts(meaning, grouping))


def _cox(data: Data, settings: Settings) -> tuple[Cox, Results]:
    fits = fit_model(family_of, data, settings)
    family, fit, basis = fits.family, fits.own, fits.own.basis
    if basis.rank == 1 or len(fit.model.unseen):
        hidden = np.array(basis.names)[1:][~fit.model.sees(basis.functionals[1:])].tolist()
        names = quoted(hidden or basis.design.names[1:], most=6)
        raise UserError(
            f"Those at risk at each event do not differ in {names}"
            f"{' within their stratum' * bool(family.strata.any())}, so there is no hazard ratio. "
            "Remove the term or merge its levels. For the effect within strata, use `subgroups`.",
            "formula",
        )
    results = analyse_model(fits.fit, fits.refit, settings)
    add_ratios(results, "hazard_ratio")
    add_totals(results, data.frame, events=1.0 * family.outcome)
    summary = {"n": basis.n, "events": len(family.sets.events), "log_likelihood": fit.top.value}
    summary |= {"aic": 2 * (basis.rank - 1 - fit.top.value), **fit.overall()}
    results.tables["fit"] = pd.DataFrame([summary])
    return family, results | proportionality(fit, results.arrays["effects"])
