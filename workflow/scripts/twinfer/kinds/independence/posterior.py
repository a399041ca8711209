"""The posterior of the outcome's rate at each level. It is conjugate, so its summary is exact."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from twinfer.bayes.convergence import diagnose
from twinfer.bayes.estimates import summarise_draws
from twinfer.bayes.prior_spec import JEFFREYS
from twinfer.data import LoadData
from twinfer.kinds.independence.facts import Layout, RatePriors
from twinfer.kinds.independence.refusals import MAX_OUTCOMES
from twinfer.kinds.independence.settings import Settings
from twinfer.results import Results, as_facts
from twinfer.stats.seeds import named_stream

# Enough for every outcome at one level, so that there are always some draws.
MAX_DRAWN_RATES = MAX_OUTCOMES
_SHAPE = (4, 3000)
_COLUMNS = [
    *["prior", "term", "estimate", "sd", "lower", "upper", "r_hat", "ess_bulk", "ess_tail", "mcse"],
    *["feature", "level", "outcome"],
]


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    priors = settings.under_priors(lambda own: own.rate or JEFFREYS)
    event = classical.fact(Layout).event
    cells = _terms(classical["cells"], event)
    tables, draws = [], {}
    for name, prior in priors.items():
        shapes = cells.assign(
            a=cells["observed"] + prior.concentration,
            b=cells["n"] - cells["observed"] + prior.concentration * (cells["outcomes"] - 1),
        )
        rates = _rate_draws(shapes, event, named_stream(seed, name))
        differences = _difference_draws(shapes, rates, classical["effects"]["feature"])
        sampled = [
            {"term": f"difference[{feature}]", "feature": feature, "level": "", "outcome": event}
            | summarise_draws(values, settings.confidence)
            for feature, values in differences.items()
        ]
        draws[name] = rates | {f"difference[{key}]": own for key, own in differences.items()}
        exact = _exact(shapes, settings.confidence)
        table = pd.concat([exact, pd.DataFrame(sampled)], ignore_index=True)
        tables.append(_with_diagnostics(table, draws[name]).assign(prior=name))
    return Results(
        tables={"posterior": pd.concat(tables, ignore_index=True)[_COLUMNS]},
        facts=as_facts(RatePriors(priors)),
        draws=draws,
    )


def _terms(cells: pd.DataFrame, event: str | None) -> pd.DataFrame:
    """The cells whose rates are reported, leading feature first: all, or only the event's."""
    outcomes = cells.groupby("feature")["outcome"].transform("nunique")
    cells = cells.assign(term="rate[" + cells["feature"] + "=" + cells["level"] + "]")
    cells = cells.assign(outcomes=outcomes)
    if event is None:
        return cells.assign(term=cells["term"] + "[" + cells["outcome"] + "]")
    return cells[cells["outcome"] == event]


def _exact(shapes: pd.DataFrame, confidence: float) -> pd.DataFrame:
    a, b, tail = shapes["a"].to_numpy(), shapes["b"].to_numpy(), (1 - confidence) / 2
    return shapes[["term", "feature", "level", "outcome"]].assign(
        estimate=a / (a + b),
        sd=np.sqrt(a / (a + b) * b / (a + b) / (a + b + 1)),
        lower=betaincinv(a, b, tail),
        upper=betaincinv(a, b, 1 - tail),
        mcse=0.0,
    )


def _rate_draws(
    shapes: pd.DataFrame, event: str | None, seed: np.random.SeedSequence
) -> dict[str, np.ndarray]:
    """Draws for the leading levels only, so that a wide screen does not fill the disk."""
    draws: dict[str, np.ndarray] = {}
    for key, level in shapes[: 2 * MAX_DRAWN_RATES].groupby(["feature", "level"], sort=False):
        if len(draws) + len(level) > MAX_DRAWN_RATES:
            break
        shape = level["a"].tolist() if event is None else [level["a"].item(), level["b"].item()]
        rates = np.random.default_rng(named_stream(seed, *key)).dirichlet(shape, _SHAPE)
        draws |= {term: rates[..., index].copy() for index, term in enumerate(level["term"])}
    return draws


def _difference_draws(
    shapes: pd.DataFrame, rates: dict[str, np.ndarray], two_by_two: pd.Series
) -> dict[str, np.ndarray]:
    """The second level's rate minus the first's, for each 2 × 2 table that was drawn."""
    drawn = shapes[shapes["term"].isin(rates) & shapes["feature"].isin(two_by_two)]
    return {
        str(feature): rates[terms.iloc[1]] - rates[terms.iloc[0]]
        for feature, terms in drawn.groupby("feature", sort=False)["term"]
        if len(terms) == 2
    }


def _with_diagnostics(table: pd.DataFrame, draws: dict[str, np.ndarray]) -> pd.DataFrame:
    found = pd.DataFrame([asdict(diagnose(values)) for values in draws.values()], index=list(draws))
    # An extreme prior can make every draw the same, which leaves nothing to diagnose.
    found = found[np.isfinite(found["r_hat"])].reindex(table["term"]).set_axis(table.index)
    return table.assign(**found.assign(mcse=table["mcse"].fillna(found["mcse"])))
