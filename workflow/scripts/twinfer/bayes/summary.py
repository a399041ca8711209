"""Drawing from a model under each named set of priors, and building `posterior.csv`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from twinfer.bayes.estimates import summarise_draws
from twinfer.bayes.facts import Exact, Ratios, Sampling, Unresolved
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.sampler import REPORTED, Posterior, Target, Terms, sample_posterior
from twinfer.errors import UserError
from twinfer.results import Results, as_facts
from twinfer.stats.seeds import named_stream

EXACT_SHAPE = (4, 5000)

Used = Mapping[str, Prior | str]
"""The priors used, defaults included, by what they are on: `{"each mean": prior}`."""
Streams = Callable[..., np.random.Generator]
"""Gives the random stream with these labels, if any."""


@dataclass(frozen=True)
class Model:
    """A posterior under one set of priors, which is refused unless the sampler converges."""

    target: Target
    priors: Used

    def draw(self, name: str, seed: np.random.SeedSequence) -> Posterior:
        posterior = sample_posterior(self.target, named_stream(seed, name))
        require_convergence(name, posterior)
        return posterior


@dataclass(frozen=True)
class Conjugate:
    """A posterior that needs no sampler. Its terms' draws have the shape `EXACT_SHAPE`."""

    terms: Callable[[Streams], Terms]
    priors: Used

    def draw(self, name: str, seed: np.random.SeedSequence) -> Posterior:
        def streams(*labels: str) -> np.random.Generator:
            return np.random.default_rng(named_stream(seed, name, *labels))

        return Posterior.of(self.terms(streams))


@dataclass(frozen=True)
class Parts:
    """Independent posteriors, as of each group. One that does not converge is left out."""

    targets: Mapping[str, Target]
    priors: Used
    across: Callable[[Terms], Terms] = lambda _: {}
    """Further terms, from those of several parts."""

    def draw(self, name: str, seed: np.random.SeedSequence) -> Posterior:
        """Thinning them to one length leaves at least half, so each has twice the usual goal."""
        goal, stream = replace(REPORTED, ess=2 * REPORTED.ess), named_stream(seed, name)
        found: Terms = {}
        lost = []
        for part, target in self.targets.items():
            if (posterior := sample_posterior(target, named_stream(stream, part), goal)).converged:
                found |= posterior.draws
            else:
                lost.append(part)
        length = min((draws.shape[1] for draws in found.values()), default=0)
        for term, draws in found.items():
            found[term] = draws[:, np.linspace(0, draws.shape[1] - 1, length).astype(int)]
        return replace(Posterior.of(found | self.across(found)), left_out=lost)


def sample_models(
    models: Mapping[str, Model | Conjugate | Parts], seed: np.random.SeedSequence, confidence: float
) -> Results:
    """Each model, by set of priors, is drawn on a stream named after that set."""
    posteriors = {name: model.draw(name, seed) for name, model in models.items()}
    lost = list(dict.fromkeys(part for own in posteriors.values() for part in own.left_out))
    results = Results(facts=as_facts(Unresolved(lost) if lost else None))
    if not all(own.draws for own in posteriors.values()):
        return results
    if all(isinstance(model, Conjugate) for model in models.values()):
        results.facts.update(as_facts(Exact()))
    priors = {name: model.priors for name, model in models.items()}
    return results | summarise(priors, posteriors, confidence)


def summarise(
    priors: Mapping[str, Used], posteriors: Mapping[str, Posterior], confidence: float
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


@np.errstate(over="ignore")
def as_ratios(results: Results, terms: Sequence[str]) -> Results:
    """These terms were drawn as logarithms, and a ratio's own mean is infinite.

    So the summary is exponentiated, as the classical estimate is. The SD and the Monte Carlo
    error follow by the delta method.
    """
    if not results.draws:
        return results
    table, limits = results["posterior"].copy(), ["estimate", "lower", "upper"]
    rows = table["term"].isin(terms)
    table.loc[rows, limits] = np.exp(table.loc[rows, limits])
    for column in ("sd", "mcse"):
        table.loc[rows, column] *= table.loc[rows, "estimate"]
    draws = {
        name: own | {term: np.exp(own[term]) for term in terms if term in own}
        for name, own in results.draws.items()
    }
    return results | Results({"posterior": table}, as_facts(Ratios(list(terms))), draws=draws)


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
