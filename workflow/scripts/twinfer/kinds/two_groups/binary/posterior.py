"""The posterior of two risks. It is conjugate, so the draws are exact and independent."""

import numpy as np

from twinfer.bayes.drawn import EXACT_SHAPE, summarise_drawn
from twinfer.bayes.prior_spec import JEFFREYS, Prior
from twinfer.kinds.two_groups.binary.counts import totals
from twinfer.kinds.two_groups.claims import probabilities
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.settings import Priors, Settings
from twinfer.results import Results
from twinfer.stats.seeds import named_stream

_RATIOS = ["risk_ratio", "odds_ratio"]


def sample(settings: Settings, seed: np.random.SeedSequence, classical: Results) -> Results:
    cells, levels = np.array(classical.fact(Events).cells), classical["risks"]["group"]
    priors = {name: own.rate or JEFFREYS for name, own in settings.prior_sets(Priors()).items()}
    draws, used = {}, dict[str, dict[str, Prior | str]]()
    for name, prior in priors.items():
        (concentration,) = prior.parameters or (1.0,)
        used[name] = (
            {"the chances of the four kinds of pair": prior}
            if settings.pair_by
            else {"each group's risk": f"beta ({concentration:g}, {concentration:g})"}
        )
        rng = np.random.default_rng(named_stream(seed, name))
        weights = rng.gamma(cells[..., None, None] + concentration, size=(2, 2, *EXACT_SHAPE))
        # Under a prior near zero, an empty cell's weight can underflow.
        weights = weights.clip(1e-300)
        risks, logs = np.divide(*totals(weights, bool(settings.pair_by))), np.log(weights)
        odds = logs[1, 1] - logs[1, 0] - logs[0, 1] + logs[0, 0]
        draws[name] = {
            **{f"risk[{level}]": risk for level, risk in zip(levels, risks, strict=True)},
            "risk_difference": risks[1] - risks[0],
            "risk_ratio": np.log(risks[1]) - np.log(risks[0]),
            "odds_ratio": logs[0, 1] - logs[1, 0] if settings.pair_by else odds,
        }
    chances = probabilities(draws, settings.measure or "risk_difference", settings)
    results = summarise_drawn(used, draws, settings.confidence, logs=_RATIOS, exact=True)
    return results | Results({"probabilities": chances})
