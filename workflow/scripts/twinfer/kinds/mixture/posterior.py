"""Sample every candidate, choose among them by PSIS-LOO, and report the chosen one in full."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from twinfer.bayes.sampler import REPORTED, Goal, Posterior, sample_posterior
from twinfer.bayes.summary import Used, shortfall, summarise
from twinfer.data import LoadData
from twinfer.errors import UserError
from twinfer.formatting import listing
from twinfer.kinds.mixture import choice
from twinfer.kinds.mixture.choice import SKEWED, UNSAMPLED, components_of
from twinfer.kinds.mixture.curves import chosen_curves
from twinfer.kinds.mixture.empty import RarelyEmpty, with_empty_components
from twinfer.kinds.mixture.facts import Emptiness, Values
from twinfer.kinds.mixture.loo import Loo, psis_loo
from twinfer.kinds.mixture.membership import assign
from twinfer.kinds.mixture.model import MixtureModel, with_defaults
from twinfer.kinds.mixture.nodes import Nodes
from twinfer.kinds.mixture.settings import Priors, Settings
from twinfer.kinds.mixture.skewed import SkewedModel
from twinfer.results import Results, as_facts
from twinfer.stats.seeds import named_stream

# Enough for a Monte Carlo error in elpd near 0.1, where a lead must pass 4.
_COMPARED = Goal(ess=400, r_hat=1.05, chains=12)
_COMPARISON_BUDGET = 200_000
_REPORT_BUDGET = 5_000_000
_MOST_DRAWS = 2000

Candidate = MixtureModel | SkewedModel


@dataclass(frozen=True)
class _Fitter:
    settings: Settings
    classical: Results
    nodes: Nodes
    priors: dict[str, Priors]
    seed: np.random.SeedSequence

    def mixture(self, model: str, prior: str) -> MixtureModel:
        starts = self.classical.arrays[f"starts {model}"]
        return MixtureModel(self.nodes, int(model), self.priors[prior], starts)

    def model(self, model: str, prior: str) -> Candidate:
        return SkewedModel(self.nodes) if model == SKEWED else self.mixture(model, prior)

    def sample(self, prior: str, goal: Goal, budget: int, model: Candidate) -> Posterior:
        starts, chains = named_stream(self.seed, prior, model.name).spawn(2)
        return sample_posterior(model.target(budget, np.random.default_rng(starts)), chains, goal)

    def candidate(self, model: str, prior: str) -> Posterior:
        """A model that BIC gives a chance is worth more sampling than one it rules out."""
        if [model] == [*map(str, self.settings.components)]:
            return self.in_full(model, prior)
        hopeful = self.classical.row("bic", model=model)["bic_difference"] < 6
        budget = _COMPARISON_BUDGET * (5 if hopeful else 1)
        return self.sample(prior, _COMPARED, budget, self.model(model, prior))

    def loo(self, model: str, prior: str, posterior: Posterior) -> Loo:
        return psis_loo(self.model(model, prior).pointwise(_thinned(posterior)))

    def in_full(self, model: str, prior: str) -> Posterior:
        mixture = self.mixture(model, prior)
        fully = partial(self.sample, prior, REPORTED, _REPORT_BUDGET)
        # The default priors keep components from emptying.
        if self.settings.priors.get(prior, Priors()) == Priors():
            return fully(mixture)
        roughly = partial(self.sample, prior, _COMPARED, _COMPARISON_BUDGET)
        return with_empty_components(mixture, roughly, fully, prior)


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    """The first set of priors makes the choice, and the chosen model is sampled under them all."""
    values, (at, counts, widths) = classical.fact(Values), classical.arrays["nodes"]
    nodes = Nodes(at, counts, widths, values.origin, values.unit)
    sets = settings.under_priors(lambda priors: with_defaults(priors, nodes))
    fitter, lead = _Fitter(settings, classical, nodes, sets, seed), next(iter(sets))
    models = list(classical["bic"]["model"])
    tried = {model: fitter.candidate(model, lead) for model in models if model not in UNSAMPLED}
    shape = Loo(classical.arrays["shape elpd"], np.full(len(at), np.nan))
    loo = {
        model: fitter.loo(model, lead, tried[model]) if model in tried else shape
        for model in models
        if model not in tried or tried[model].converged
    }
    chosen, leading = _choose(fitter, lead, tried, loo)
    reported = str(components_of(chosen))
    posteriors = {lead: leading}
    for prior in list(sets)[1:]:
        posteriors[prior] = fitter.in_full(reported, prior)
        if not posteriors[prior].converged:
            raise _unresolved({reported: posteriors[prior]}, prior)
    if chosen != reported:
        posteriors = {name: _with_long_tails(found, nodes) for name, found in posteriors.items()}
    elif tried[chosen].goal != REPORTED:
        # Pareto k is noisy on the few draws that are enough for the choice.
        loo[chosen] = replace(loo[chosen], pareto_k=fitter.loo(chosen, lead, leading).pareto_k)
    used = {name: _described(priors, int(reported), settings) for name, priors in sets.items()}
    results = summarise(used, posteriors, settings.confidence)
    emptiness = _count_empty_components(results["posterior"], posteriors)
    fits = fitter.mixture(reported, lead).mixtures(_thinned(posteriors[lead]))
    skew = _thinned(tried[SKEWED])
    curves = chosen_curves(chosen, fits, skew, classical, nodes, settings.confidence)
    tables = choice.verdict_tables(_comparison(fitter, tried, loo, chosen), chosen)
    if reported == "1":
        tables["posterior"] = _with_whole_weight(results["posterior"])
    members = assign(fits, nodes, load(), settings, values)
    return results | Results(tables, as_facts(emptiness), curves) | members


def _choose(
    fitter: _Fitter, prior: str, tried: dict[str, Posterior], loo: dict[str, Loo]
) -> tuple[str, Posterior]:
    """A choice that then misses the full standard is marked unresolved, and another is made."""
    while any(model.isdigit() for model in loo):
        eligible = {m: loo[m].elpd for m in loo if choice.eligible(m, fitter.settings)}
        chosen = choice.choose_by_loo(eligible, fitter.nodes.counts)
        posterior = tried[reported := str(components_of(chosen))]
        if posterior.goal != REPORTED:
            posterior = fitter.in_full(reported, prior)
        if posterior.converged:
            return chosen, posterior
        tried[chosen] = posterior
        del loo[chosen]
    raise _unresolved({model: tried[model] for model in tried if model.isdigit()}, prior)


def _count_empty_components(table: pd.DataFrame, posteriors: dict[str, Posterior]) -> Emptiness:
    rare = {name: found for name, found in posteriors.items() if isinstance(found, RarelyEmpty)}
    for name, posterior in rare.items():
        table.loc[table["prior"] == name, ["estimate", "sd"]] = [*posterior.moments.values()]
    return Emptiness({name: posterior.chance for name, posterior in rare.items()})


def _thinned(posterior: Posterior) -> dict[str, np.ndarray]:
    step = math.ceil(next(iter(posterior.draws.values())).size / _MOST_DRAWS)
    return {term: draws.ravel()[::step] for term, draws in posterior.draws.items()}


def _with_long_tails(posterior: Posterior, nodes: Nodes) -> Posterior:
    """The normal model is right about any population's mean, but too sure of its SD."""
    centre = np.median(posterior.draws["sd[1]"])
    sd = centre * (posterior.draws["sd[1]"] / centre) ** nodes.tail_factor
    return Posterior.of(posterior.draws | {"sd[1]": sd})


def _unresolved(tried: dict[str, Posterior], prior: str) -> UserError:
    best = max(tried.values(), key=lambda posterior: posterior.ess)
    return UserError(
        f"With {listing(list(tried), 'or')} components the posterior is unresolved under the "
        f'priors "{prior}", so it is not reported: {shortfall(best)} This happens when the data '
        "cannot tell that many components apart. Ask for fewer, leave `components` out to have "
        "it chosen, or give more informative priors.",
        "components",
    )


def _comparison(
    fitter: _Fitter, tried: dict[str, Posterior], loo: dict[str, Loo], chosen: str
) -> pd.DataFrame:
    """Differences are from the chosen model. An unresolved one has only its diagnostics."""
    classical, nodes, rows = fitter.classical, fitter.nodes, []
    for model in classical["bic"]["model"]:
        row: dict[str, float] = {"resolved": model in loo}
        if posterior := tried.get(model):
            row |= {"r_hat": posterior.r_hat, "ess_bulk": posterior.ess}
        if found := loo.get(model):
            in_unit = found.elpd + classical.arrays["log_jacobians"]
            row["elpd_loo"], row["elpd_std_error"] = choice.total(in_unit, nodes.counts)
            lead = choice.total(found.elpd - loo[chosen].elpd, nodes.counts)
            row["elpd_difference"], row["difference_std_error"] = lead
        if found and posterior:
            row["high_pareto_k"] = nodes.counts[found.pareto_k > 0.7].sum().round()
        rows.append(row)
    return classical["bic"].join(pd.DataFrame(rows))


def _described(priors: Priors, size: int, settings: Settings) -> Used:
    of = " of the logarithms" if settings.log else ""
    means = dict(enumerate(priors.mean or [], 1))
    used = {
        f"the mean{of} of component {at}" if len(means) > 1 else f"each mean{of}": prior
        for at, prior in means.items()
    }
    spread = {f"each SD{of}": priors.sd, f"each precision{of}": priors.precision}
    others = spread | {"the shares": priors.weight if size > 1 else None}
    return used | {on: prior for on, prior in others.items() if prior}


def _with_whole_weight(table: pd.DataFrame) -> pd.DataFrame:
    """A single component's weight is 1. It is not sampled, and so has no diagnostics."""
    whole = table[["prior"]].drop_duplicates(keep="last")
    whole = whole.assign(term="weight[1]", estimate=1.0, sd=0.0, lower=1.0, upper=1.0)
    return pd.concat([table, whole]).sort_index(kind="stable").reset_index(drop=True)
