"""The posterior of each test's accuracy at its cut-off. It is conjugate."""

from functools import partial

import numpy as np

from twinfer.bayes.prior_spec import JEFFREYS, Prior
from twinfer.bayes.sampler import Terms
from twinfer.bayes.summary import EXACT_SHAPE, Conjugate, Streams, as_ratios, sample_models
from twinfer.data import LoadData
from twinfer.kinds.diagnostic_accuracy.measures import measures
from twinfer.kinds.diagnostic_accuracy.settings import Priors, Settings
from twinfer.results import Results


def sample(
    load: LoadData, settings: Settings, seed: np.random.SeedSequence, classical: Results
) -> Results:
    def terms(prior: Prior, streams: Streams) -> Terms:
        draws = {}
        for test, tp, tn, fn, fp in classical["counts"].to_numpy():
            counts = np.array([[tp, fn], [tn, fp], [tp + fn, tn + fp]]) + prior.concentration
            rng = streams(test)
            shares = [rng.beta(a, b, EXACT_SHAPE).clip(1e-15, 1 - 1e-15) for a, b in counts]
            found = measures(shares[0], shares[1], settings.prevalence or shares[2])
            for measure, values in found.items():
                draws[f"{measure}[{test}]"] = np.log(values) if "lr_" in measure else values
        return draws

    def model(priors: Priors) -> Conjugate:
        prior = priors.rate or JEFFREYS
        on = "sensitivity and specificity" if settings.prevalence else "each share"
        return Conjugate(partial(terms, prior), {on: prior})

    results = sample_models(settings.under_priors(model), seed, settings.confidence)
    terms_drawn = results["posterior"]["term"].unique()
    return as_ratios(results, [term for term in terms_drawn if term.startswith("lr_")])
