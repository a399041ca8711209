"""An event that occurs or does not, with the logit link."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from twinfer.regression.basis import Basis
from twinfer.regression.fitted import Fitted, Scores
from twinfer.regression.likelihood.fit import LikelihoodFamily
from twinfer.regression.likelihood.function import Likelihood, Part
from twinfer.regression.likelihood.losses import Logit
from twinfer.regression.likelihood.model import Model, glm


@dataclass(frozen=True)
class Binomial(LikelihoodFamily):
    outcome: np.ndarray
    """1 where the event occurred, and 0 elsewhere."""
    bounded = True

    def model(self, basis: Basis) -> Model:
        """Rows with the event come first. The others are negated, to give the odds of none."""
        events = basis.totals(self.outcome)
        counts = np.append(events, basis.counts - events)
        seen = np.flatnonzero(counts > 0)
        rows = basis.rows.T.take(seen, axis=1, mode="wrap").T
        rows[np.count_nonzero(events > 0) :] *= -1
        return Model(
            basis,
            Likelihood((Part(rows, counts[seen], Logit()),)),
            basis.constant(logit(self.outcome.mean())),
            glm(events / basis.counts, basis.rows, "Binomial", var_weights=basis.counts),
        )

    def scores(self, fit: Fitted) -> Scores:
        risks = expit(fit.basis.predict(fit.point))
        return Scores(fit.basis.expanded(), self.outcome - risks, risks * (1 - risks))
