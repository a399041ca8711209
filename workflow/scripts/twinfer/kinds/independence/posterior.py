"""The posterior of the outcome's rate at each level. It is conjugate, so its summary is exact."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from twinfer.bayes.convergence import diagnose
from twinfer.bayes.estimates import summarise_draws
from twinfer.bayes.prior_spec import JEFFREYS
from twinfer.data import LoadData
from twinfer.kinds.independence.facts import Layout
from twinfer.kinds.independence.refusals import MAX_OUTCOMES
from twinfer.kinds.independence.settings import Settings
from twinfer.results import Results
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
    event, level = classical.fact(Layout).event, settings.confidence
    cells, tables, draws = _terms(classical["cells"], event), [], {}
    two_by_two = cells[cells["feature"].isin(classical["effects"]["feature"])]
    for name, prior in settings.under_priors(lambda own: own.rate or JEFFREYS).items():
        shapes = cells.assign(
            a=cells["observed"] + prior.concentration,
            b=cells["n"] - cells["observed"] + prior.concentration * (cells["outcomes"] - 1),
        )
        draws[name] = drawn = _rate_draws(shapes, event, named_stream(seed, name))
        differences, known = [], two_by_two[two_by_two["term"].isin(drawn)]
        for feature, terms in known.groupby("feature", sort=False)["term"]:
            if len(terms) == 2:
                term = f"difference[{feature}]"
                drawn[term] = drawn[terms.iloc[1]] - drawn[terms.iloc[0]]
                keys = {"term": term, "feature": feature, "level": "", "outcome": event}
                differences.append(keys | summarise_draws(drawn[term], level))
        table = pd.concat([_exact(shapes, level), pd.DataFrame(differences)], ignore_index=True)
        tables.append(_with_diagnostics(table, drawn).assign(prior=name))
    return Results({"posterior": pd.concat(tables, ignore_index=True)[_COLUMNS]}, draws=draws)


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


def _with_diagnostics(table: pd.DataFrame, draws: dict[str, np.ndarray]) -> pd.DataFrame:
    found = pd.DataFrame([vars(diagnose(values)) for values in draws.values()], index=list(draws))
    # An extreme prior can make every draw the same, which leaves nothing to diagnose.
    found = found[np.isfinite(found["r_hat"])].reindex(table["term"]).set_axis(table.index)
    return table.assign(**found.assign(mcse=table["mcse"].fillna(found["mcse"])))
