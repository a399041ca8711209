"""The posterior of two risks. It is conjugate, so the draws are exact and independent."""

from functools import partial

import numpy as np

from twinfer.bayes.prior_spec import JEFFREYS
from twinfer.bayes.sampler import Terms
from twinfer.bayes.summary import EXACT_SHAPE, Conjugate, Streams, as_ratios, sample_models
from twinfer.kinds.two_groups.binary.counts import totals
from twinfer.kinds.two_groups.claims import probabilities
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.settings import Priors, Settings
from twinfer.results import Results

_RATIOS = ["risk_ratio", "odds_ratio"]


def sample(settings: Settings, seed: np.random.SeedSequence, classical: Results) -> Results:
    cells, levels = np.array(classical.fact(Events).cells), classical["risks"]["group"]

    def terms(added: float, streams: Streams) -> Terms:
        weights = streams().gamma(cells[..., None, None] + added, size=(2, 2, *EXACT_SHAPE))
        # Under a prior near zero, an empty cell's weight can underflow.
        weights = weights.clip(1e-300)
        risks, logs = np.divide(*totals(weights, bool(settings.pair_by))), np.log(weights)
        odds = logs[1, 1] - logs[1, 0] - logs[0, 1] + logs[0, 0]
        return {
            **{f"risk[{level}]": risk for level, risk in zip(levels, risks, strict=True)},
            "risk_difference": risks[1] - risks[0],
            "risk_ratio": np.log(risks[1]) - np.log(risks[0]),
            "odds_ratio": logs[0, 1] - logs[1, 0] if settings.pair_by else odds,
        }

    def model(priors: Priors) -> Conjugate:
        prior = priors.rate or JEFFREYS
        draw, added = partial(terms, prior.concentration), prior.concentration
        if settings.pair_by:
            return Conjugate(draw, {"the chances of the four kinds of pair": prior})
        return Conjugate(draw, {"each group's risk": f"beta ({added:g}, {added:g})"})

    results = sample_models(settings.under_priors(model), seed, settings.confidence)
    chances = probabilities(results.draws, settings.measure or "risk_difference", settings)
    return as_ratios(results, _RATIOS) | Results({"probabilities": chances})
