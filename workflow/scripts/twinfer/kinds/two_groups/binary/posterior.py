"""The posterior of two risks. It is conjugate, so the draws are exact and independent."""

import numpy as np

from twinfer.bayes.prior_spec import JEFFREYS
from twinfer.bayes.sampler import Terms
from twinfer.bayes.summary import EXACT_SHAPE, Conjugate, Streams
from twinfer.kinds.two_groups.binary.counts import totals
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.settings import Priors
from twinfer.results import Results


def risks_model(classical: Results, paired: bool, priors: Priors) -> Conjugate:
    """Its ratios are drawn as logarithms."""
    cells, levels = np.array(classical.fact(Events).cells), classical["risks"]["group"]
    prior = priors.rate or JEFFREYS
    added = prior.concentration

    def terms(streams: Streams) -> Terms:
        weights = streams().gamma(cells[..., None, None] + added, size=(2, 2, *EXACT_SHAPE))
        # Under a prior near zero, an empty cell's weight can underflow.
        weights = weights.clip(1e-300)
        risks, logs = np.divide(*totals(weights, paired)), np.log(weights)
        odds = logs[1, 1] - logs[1, 0] - logs[0, 1] + logs[0, 0]
        return {
            **{f"risk[{level}]": risk for level, risk in zip(levels, risks, strict=True)},
            "risk_difference": risks[1] - risks[0],
            "risk_ratio": np.log(risks[1]) - np.log(risks[0]),
            "odds_ratio": logs[0, 1] - logs[1, 0] if paired else odds,
        }

    if paired:
        return Conjugate(terms, {"the chances of the four kinds of pair": prior})
    return Conjugate(terms, {"each group's risk": f"beta ({added:g}, {added:g})"})
