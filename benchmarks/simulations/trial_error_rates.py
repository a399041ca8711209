"""How often Holm's method and the margins of two groups make a false claim."""

import numpy as np
import pandas as pd
from scipy import stats

from twinfer.config.margins import Claim
from twinfer.data import Data
from twinfer.estimates import Estimate
from twinfer.kinds.two_groups.outcomes import screen
from twinfer.kinds.two_groups.settings import Settings
from twinfer.stats import paired_proportions, proportions
from twinfer.stats.margins import margin_tests
from twinfer.stats.multiplicity import adjusted
from twinfer.stats.odds_ratio import conditional_odds_ratio

TRIALS = 20_000
OUTCOMES = 8
SETTINGS = Settings(kind="two_groups", data="table", outcome="y", group="arm")
# Each arm's size, and the reference's risk.
DESIGNS = [(n, risk) for n in (50, 200) for risk in (0.05, 0.2, 0.5)]

rng = np.random.default_rng(1)


def welch(reference: np.ndarray, other: np.ndarray) -> pd.DataFrame:
    """One test for each column."""
    frame = pd.DataFrame(np.vstack([reference, other]))
    arm = pd.Categorical(np.repeat(["a", "b"], [len(reference), len(other)]))
    return screen(Data(frame.assign(arm=arm), "table", len(frame)), SETTINGS, list(frame))


def holm(correlation: float, effects: int) -> float:
    own, shared = (rng.normal(size=(2, 30, TRIALS, width)) for width in (OUTCOMES, 1))
    values = np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared
    values[1, ..., :effects] += 1.5
    p = welch(*values.reshape(2, 30, -1))["p_value"].to_numpy().reshape(TRIALS, OUTCOMES)
    return np.mean([adjusted(each, "holm")[effects:].min() < 0.05 for each in p])


def means(claim: Claim, alpha: float) -> float:
    """With groups of 40 and 20, SDs of 1 and 2, and a true difference at the upper bound."""
    reference, other = rng.normal(0, 1, (40, TRIALS)), rng.normal(claim.high, 2, (20, TRIALS))
    df = stats.ttest_ind(other, reference, equal_var=False).df
    found = welch(reference, other).assign(df=df).to_dict("records")
    return np.mean([margin_tests(Estimate.of(row), [claim])[0].p_value < alpha for row in found])


def risks(measure: str, margin: float, n: int, risk: float) -> float:
    """Summed over all but the most unlikely results, with the true effect at the margin."""
    odds = margin * risk / (1 - risk)
    other = {"risk_difference": risk + margin, "risk_ratio": risk * margin}
    events = np.indices((n + 1, n + 1)).reshape(2, -1)
    chances = stats.binom.pmf(events, n, [[risk], [other.get(measure, odds / (1 + odds))]]).prod(0)
    likely = (chances > 1e-8) & events.any(axis=0)
    events, chances = events[:, likely], chances[likely]
    if measure == "odds_ratio":
        upper = [conditional_odds_ratio(np.c_[n - own, own], 0.95)[2] for own in events.T]
    else:
        upper = getattr(proportions, measure)(events, np.full_like(events, n), 0.95)[2]
    return chances[np.array(upper) < margin].sum()


def pairs(n: int) -> float:
    """With 20% of pairs favouring the reference and 10% the other, so at a margin of 0.1."""
    drawn = rng.multinomial(n, [0.5, 0.2, 0.1, 0.2], TRIALS)
    tables, times = np.unique(drawn, axis=0, return_counts=True)
    upper = [paired_proportions.risk_difference(own.reshape(2, 2), 0.95)[2] for own in tables]
    return np.average(np.array(upper) < 0.1, weights=times)


def show(name: str, rates: list[float]) -> None:
    print(name, *(f"{rate:.2%}" for rate in rates), flush=True)


if __name__ == "__main__":
    for correlation in (0, 0.6):
        show(f"Holm, correlation {correlation}", [holm(correlation, real) for real in (0, 4)])
    show("Means, non-inferiority", [means(Claim("non_inferiority", -np.inf, 1.5), 0.025)])
    show("Means, equivalence", [means(Claim("equivalence", -1.5, 1.5), 0.05)])
    for measure, margin in (("risk_difference", 0.1), ("risk_ratio", 1.5), ("odds_ratio", 2)):
        show(measure, [risks(measure, margin, *design) for design in DESIGNS])
    show("Pairs", [pairs(n) for n in (50, 200)])
