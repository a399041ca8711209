"""Posteriors that are not one run of the sampler: exact draws, or independent parts joined."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from twinfer.bayes.convergence import diagnose
from twinfer.bayes.facts import Exact, Ratios
from twinfer.bayes.prior_spec import Prior
from twinfer.bayes.sampler import REPORTED, Posterior, Target, sample_posterior
from twinfer.bayes.summary import summarise
from twinfer.results import Results, as_facts
from twinfer.stats.seeds import named_stream

Terms = dict[str, np.ndarray]

EXACT_SHAPE = (4, 5000)


def sample_parts(targets: Mapping[str, Target], seed: np.random.SeedSequence) -> Terms:
    """The terms of those parts that converge, thinned to one length so that they can be combined.

    Each is run to twice the usual effective size, of which thinning leaves at least half.
    """
    goal = replace(REPORTED, ess=2 * REPORTED.ess)
    parts = [sample_posterior(own, named_stream(seed, part), goal) for part, own in targets.items()]
    terms = {term: draws for part in parts if part.converged for term, draws in part.draws.items()}
    length = min((draws.shape[1] for draws in terms.values()), default=0)
    return {
        term: draws[:, np.linspace(0, draws.shape[1] - 1, length).astype(int)]
        for term, draws in terms.items()
    }


def summarise_drawn(
    priors: Mapping[str, Mapping[str, Prior | str]],
    draws: Mapping[str, Terms],
    confidence: float,
    *,
    logs: Sequence[str] = (),
    exact: bool = False,
) -> Results:
    """As `summarise`, from draws by set of priors. The terms in `logs` are logarithms of ratios."""
    if not all(draws.values()):
        return Results()
    posteriors = {
        name: Posterior(own, {term: diagnose(own[term]) for term in own}, REPORTED, np.nan)
        for name, own in draws.items()
    }
    results = summarise(priors, posteriors, confidence)
    report_ratios(results, logs)
    return results | Results(facts=as_facts(Ratios(list(logs)), Exact() if exact else None))


def report_ratios(results: Results, terms: Sequence[str]) -> None:
    """Exponentiate the summary, as the classical estimate is: the ratio's own mean is infinite.

    The SD and the Monte Carlo error follow by the delta method.
    """
    table = results["posterior"]
    rows = table["term"].isin(terms)
    with np.errstate(over="ignore"):
        for column in ("estimate", "lower", "upper"):
            table.loc[rows, column] = np.exp(table.loc[rows, column])
        for draws in results.draws.values():
            draws |= {term: np.exp(draws[term]) for term in terms if term in draws}
    for column in ("sd", "mcse"):
        table.loc[rows, column] *= table.loc[rows, "estimate"]
