"""The posterior of each test's accuracy at its cut-off. It is conjugate."""

import numpy as np

from twinfer.bayes.drawn import EXACT_SHAPE, summarise_drawn
from twinfer.bayes.prior_spec import JEFFREYS
from twinfer.data import LoadData
from twinfer.kinds.diagnostic_accuracy.measures import measures
from twinfer.kinds.diagnostic_accuracy.settings import Priors, Settings
from twinfer.results import Results
from twinfer.stats.seeds import named_stream


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    priors = {name: own.rate or JEFFREYS for name, own in settings.prior_sets(Priors()).items()}
    draws: dict[str, dict[str, np.ndarray]] = {name: {} for name in priors}
    for name, prior in priors.items():
        (added,) = prior.parameters or (1.0,)
        for test, tp, tn, fn, fp in classical["counts"].to_numpy():
            rng = np.random.default_rng(named_stream(seed, name, test))
            counts = np.array([[tp, fn], [tn, fp], [tp + fn, tn + fp]]) + added
            shares = [rng.beta(a, b, EXACT_SHAPE).clip(1e-15, 1 - 1e-15) for a, b in counts]
            found = measures(shares[0], shares[1], settings.prevalence or shares[2])
            for measure, values in found.items():
                draws[name][f"{measure}[{test}]"] = np.log(values) if "lr_" in measure else values
    ratios = [term for term in draws[name] if term.startswith("lr_")]
    on = "sensitivity and specificity" if settings.prevalence else "each share"
    used = {name: {on: prior} for name, prior in priors.items()}
    return summarise_drawn(used, draws, settings.confidence, logs=ratios, exact=True)
