"""The posterior of the same model, and of its standardised risks."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from twinfer.data import LoadData
from twinfer.kinds.logistic_model.classical import family_of
from twinfer.kinds.logistic_model.risks import as_reported, latent
from twinfer.kinds.logistic_model.settings import Settings
from twinfer.regression.margins import claim_probabilities
from twinfer.regression.posterior import Draws, summarised
from twinfer.regression.sampling import sampler
from twinfer.results import Results

_MOST_DRAWS = 12_000


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    sampled = sampler(family_of)(load, settings, seed, classical)
    if "effects" not in classical.tables:
        return sampled
    effects, parts, chances = classical["effects"].dropna(subset="estimate"), [], []
    for prior, chains in sampled.draws.items():
        risks = dict(zip(classical["risks"]["group"], _risks(chains, classical), strict=True))
        draws = {
            (row.contrast, row.measure): scale(risks[row.level]) - scale(risks[row.reference])
            for row in effects.itertuples()
            for scale in [np.log if row.measure == "risk_ratio" else np.asarray]
        }
        keys = effects[["contrast", "measure"]]
        parts.append(summarised(prior, keys, draws.values(), settings.confidence))
        leading = {name: own for (name, of), own in draws.items() if of == settings.measure}
        chances.append(claim_probabilities(prior, leading, settings.claims))
    tables = {"posterior_risk_effects": as_reported(pd.concat(parts, ignore_index=True))}
    if settings.claims and settings.measure != "odds_ratio":
        tables["posterior_margins"] = pd.concat(chances, ignore_index=True)
    return sampled | Results(tables)


def _risks(chains: Draws, classical: Results) -> np.ndarray:
    """A row for each level of the focus, and a column for each draw."""
    rows, weights, gaps = (classical.arrays[f"risk_{name}"] for name in ("rows", "weights", "gaps"))
    draws = {term: np.ravel(own)[:: -(-own.size // _MOST_DRAWS)] for term, own in chains.items()}
    absent = np.zeros_like(next(iter(draws.values())))
    coefficients = np.array([draws.get(name, absent) for name in classical["coefficients"]["term"]])
    sd = next((own for term, own in draws.items() if term.startswith("sd[")), absent)
    # One exponential of each row serves every value of a random intercept.
    nodes = latent(sd, min(25, 4 + int(4 * np.quantile(sd, 0.99))))
    shifts = [(np.exp(-np.clip(shift, -300, 300)), share) for shift, share in nodes]
    near = [
        sum(share * (weights @ (1 / (1 + against * times))) for times, share in shifts)
        for against in (np.exp(-np.clip(own @ coefficients, -300, 300)) for own in rows)
    ]
    return expit(logit(near) + gaps[:, :1] + gaps[:, 1:] @ coefficients).clip(1e-300)
