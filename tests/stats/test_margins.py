"""Claims about any estimate, whatever its scale."""

import math
from dataclasses import replace

import numpy as np
import pytest

from twinfer.config.margins import Claim
from twinfer.estimates import ODDS_RATIO, RISK_DIFFERENCE, Estimate
from twinfer.present.margins import Verdict
from twinfer.stats.margins import margin_tests, t_tested


def test_an_estimate_without_df_is_tested_as_normal():
    found = t_tested(Estimate("", 1.959963985, std_error=1))
    assert [found.lower, found.p_value] == pytest.approx([0, 0.05], abs=1e-8)


@pytest.mark.parametrize("seed", range(20))
def test_a_claim_is_shown_exactly_when_its_interval_clears_its_bounds(seed):
    rng = np.random.default_rng(seed)
    found = Estimate("", rng.normal(0, 0.5), std_error=0.3, df=7, level=rng.choice([0.9, 0.95]))
    claims = [
        Claim("non_inferiority", -0.6, math.inf),
        Claim("non_inferiority", -math.inf, 0.6),
        Claim("equivalence", -0.8, 1.1),
    ]
    for claim, test in zip(claims, margin_tests(found, claims), strict=True):
        verdict = Verdict(claim, replace(test.unlogged(ODDS_RATIO), level=found.level), "a", "b")
        assert verdict.shown == (claim.low < test.lower and test.upper < claim.high)
        assert verdict.shown == verdict.cleared_by(verdict.test)


def test_a_margin_on_risks_reads_in_percentage_points():
    claim = Claim("non_inferiority", -math.inf, 0.1)
    [test] = margin_tests(Estimate("", 0.2, std_error=0.02, measure=RISK_DIFFERENCE), [claim])
    verdict = Verdict(claim, test, "new", "old")
    assert "margin of 10 percentage points was not shown" in verdict.answer()
    assert "new is inferior" in verdict.explanation()
