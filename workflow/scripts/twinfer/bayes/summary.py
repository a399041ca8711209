"""Sampling under each named set of priors, and building `posterior.csv`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from twinfer.bayes.estimates import summarise_draws
from twinfer.bayes.facts import Sampling
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.sampler import Posterior, Target, sample_posterior
from twinfer.errors import UserError
from twinfer.results import Results, as_facts
from twinfer.stats.seeds import named_stream


@dataclass(frozen=True)
class Model:
    """A posterior under one set of priors."""

    target: Target
    priors: Mapping[str, Prior | str]
    """The priors used, defaults included, by what they are on: `{"each mean": prior}`."""


def sample_models(
    models: Mapping[str, Model], seed: np.random.SeedSequence, confidence: float
) -> Results:
    """Sample each model on a stream named after it, and refuse any that does not converge."""
    posteriors = {
        name: sample_posterior(model.target, named_stream(seed, name))
        for name, model in models.items()
    }
    for name, posterior in posteriors.items():
        require_convergence(name, posterior)
    return summarise({name: model.priors for name, model in models.items()}, posteriors, confidence)


def summarise(
    priors: Mapping[str, Mapping[str, Prior | str]],
    posteriors: Mapping[str, Posterior],
    confidence: float,
) -> Results:
    """The table `posterior`, the draws and the facts for the methods, of converged posteriors."""
    rows = [
        {"prior": name, "term": term}
        | summarise_draws(draws, confidence)
        | vars(posterior.diagnostics[term])
        for name, posterior in posteriors.items()
        for term, draws in posterior.draws.items()
    ]
    return Results(
        tables={"posterior": pd.DataFrame(rows)},
        facts=as_facts(Sampling({name: dict(own) for name, own in priors.items()})),
        draws={name: posterior.draws for name, posterior in posteriors.items()},
    )


def shortfall(posterior: Posterior) -> str:
    return (
        f"sampling reached R-hat {posterior.r_hat:.3f} and {posterior.ess:,.0f} effective draws, "
        f"where {posterior.goal.r_hat} and {posterior.goal.ess:,} are needed."
    )


def require_convergence(name: str, posterior: Posterior) -> None:
    if not posterior.converged:
        term = min(posterior.diagnostics, key=lambda term: posterior.diagnostics[term].ess_bulk)
        raise UserError(
            f'The posterior under the priors "{name}" is unresolved, so it is not reported: '
            f'{shortfall(posterior)} The data say too little about terms such as "{term}". '
            "Simplify the model, give more informative priors, or set `bayes: false`.",
            "priors" if name == "default" else f"priors.{name}",
        )
