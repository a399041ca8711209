"""What `bootstrap` and `reference_interval` say and draw."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

from twinfer import kinds
from twinfer.plotting.style import house_style
from views import view_of

FERRITIN = pd.read_csv(Path(__file__).parents[2] / "data/raw/ferritin.csv")
SCORES = special.ndtri((np.arange(30) + 0.5) / 30)
UNDETECTED = ["<20" if value < 20 else str(value) for value in FERRITIN["ferritin"]]
LIMITS = "reference_interval"


def section_of(kind, y, g=None, **settings):
    view = view_of(pd.DataFrame({"y": y, "g": g}), kind, outcome="y", resamples=1000, **settings)
    return kinds.load(kind, "wording").write(view), view


def failed(section):
    return {check.name: check.text for check in section.checks if check.passed is False}


def test_groups_that_differ_are_answered_separately():
    section, _ = section_of(LIMITS, FERRITIN["ferritin"], FERRITIN["sex"], partition_by="g")
    assert section.answer.endswith(
        "for males (n = 150; 90% CIs of the limits 22 to 58 and 340 to 481). "
        "This assumes that all were healthy."
    )
    assert "Separate intervals by g are advised" in " ".join(section.paragraphs)
    assert not failed(section)


def test_groups_that_agree_share_one_answer():
    y = np.tile(FERRITIN["ferritin"], 2)
    section, _ = section_of(LIMITS, y, np.repeat(["a", "b"], 310), partition_by="g")
    assert " for a" not in section.answer
    assert "One interval can serve" in " ".join(section.paragraphs)


def test_a_small_sample_is_told_how_many_values_it_needs():
    section, _ = section_of(LIMITS, np.exp(SCORES))
    assert "−" not in section.answer
    assert "Box–Cox method is reported, because" in section.paragraphs[0]
    assert "need 39, and their rank intervals 119" in failed(section)["Sample size"]


def test_an_undetermined_limit_is_shown_as_below_detection():
    section, _ = section_of(LIMITS, UNDETECTED)
    assert " was <20 to 344 " in section.answer


def test_a_gross_error_fails_a_check_that_names_its_line():
    section, _ = section_of(LIMITS, np.r_[9.6 + 0.3 * SCORES, 96])
    assert "(line 31)" in failed(section)["Outliers"]


def test_verification_leads_where_it_is_asked_for():
    section, _ = section_of(LIMITS, 10 + SCORES, verify={"lower": 8, "upper": 12})
    assert "8 to 12, was verified (2 of 30 values outside). This assumes" in section.answer
    assert not failed(section)


def test_a_difference_gives_its_direction():
    options = {"group": "g", "levels": ["male", "female"]}
    section, _ = section_of("bootstrap", FERRITIN["ferritin"], FERRITIN["sex"], **options)
    assert "the mean y was lower for females than for males" in section.answer
    assert "−93" in section.answer


def test_a_studentized_interval_that_an_outlier_stretches_does_not_lead():
    section, view = section_of("bootstrap", np.r_[50 + SCORES, 9876], statistic="sd")
    assert view.results.row("intervals", interval="studentized").upper > 1e10
    assert view.results.row("intervals", leads=True).upper < 1e5
    assert "line 31" in failed(section)["Outliers"]


def test_a_difference_that_may_be_zero_claims_no_direction():
    options = {"group": "g", "statistic": "quantile", "p": 0.72}
    section, _ = section_of("bootstrap", SCORES, [1, 2] * 15, **options)
    assert "the 72nd percentile of y was not clearly higher or lower for g 2" in section.answer


def test_a_cv_is_a_percentage_and_a_long_tail_is_no_alarm():
    section, _ = section_of("bootstrap", np.exp(SCORES), statistic="cv")
    assert re.search(r"was 1\d\d% \(95% CI \d+% to \d+%\)", section.answer)
    assert not failed(section)


def test_an_answer_without_an_interval_says_why():
    section, _ = section_of("bootstrap", SCORES[::4])
    assert section.answer.endswith("because a reliable one needs at least 10 values.")


def test_the_parametric_scheme_gives_skewed_values_no_interval():
    section, _ = section_of("bootstrap", np.exp(SCORES), scheme="parametric")
    assert "No confidence interval is given" in section.answer


def test_levels_too_small_for_limits_leave_the_overall_interval():
    age = np.repeat(np.arange(15), 10)
    section, _ = section_of(LIMITS, 40 - 2 * age + np.tile(SCORES[::3], 15), age, partition_by="g")
    assert "the 95% reference interval of y was 1" in section.answer
    assert "`cut`" in failed(section)["Size of the groups"]


def test_a_verified_interval_that_is_far_too_wide_says_so():
    section, _ = section_of(LIMITS, 9.6 + 0.3 * SCORES, verify={"lower": 9, "upper": 26})
    assert "may be too wide: its upper limit" in section.answer
    assert "Width of the existing interval" in failed(section)


def test_no_flagged_value_is_quoted():
    section, _ = section_of(LIMITS, np.r_[9.6 + 0.3 * np.tile(SCORES, 9), 96.25])
    assert "96.25" not in repr(section)


def test_fences_that_cannot_be_drawn_have_not_passed():
    section, _ = section_of(LIMITS, [5] * 150 + [4, 6, 7])
    assert [check.passed for check in section.checks if check.name == "Outliers"] == [None]


@pytest.mark.parametrize(
    ("y", "settings", "check"),
    [
        (SCORES[:6], {}, "Reliable interval"),
        (SCORES, {"statistic": "quantile", "p": 0.95}, "Reliable interval"),
        (np.r_[SCORES, 30], {}, "Outliers"),
        (np.exp(SCORES), {"scheme": "parametric"}, "Normal distribution"),
        ([0] * 28 + [1, 1], {"statistic": "cv"}, "Resamples"),
        (SCORES, {"confidence": 0.999}, "Number of resamples"),
    ],
)
def test_a_doubtful_bootstrap_fails_a_check(y, settings, check):
    assert check in failed(section_of("bootstrap", y, **settings)[0])


@pytest.mark.parametrize(
    ("kind", "y", "settings"),
    [
        (LIMITS, [1, 2, 4], {}),
        (LIMITS, [5] * 150 + [4, 6, 7], {"outliers": "remove"}),
        (LIMITS, ["<5"] * 130 + ["7", "9"], {"verify": {"lower": 2}}),
        (LIMITS, np.r_[SCORES, 1e9] * 1e-18, {"limits": "lower"}),
        (LIMITS, np.exp(SCORES), {"g": ["$x_$"] * 27 + ["a", "b", "b"], "partition_by": "g"}),
        (LIMITS, np.exp(SCORES) * 1e-200, {"g": [1, 2] * 15, "partition_by": "g"}),
        (LIMITS, np.exp(SCORES) * 1e200, {}),
        (LIMITS, np.r_[np.exp(SCORES), 1e-200], {}),
        (LIMITS, np.r_[np.exp(SCORES), 1e200], {}),
        ("bootstrap", np.exp(SCORES) * 1e-200, {"statistic": "sd"}),
        ("bootstrap", np.r_[SCORES, 1e200], {}),
        ("bootstrap", [1, 2, 5], {"statistic": "sd"}),
        ("bootstrap", [5] * 150 + [4, 6], {"statistic": "median"}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_awkward_samples_are_worded_and_drawn(kind, y, settings):
    section, view = section_of(kind, y, **settings)
    assert not re.search(r"\b(nan|inf|(?<!passed=)None(?! suits))\b|∞", repr(section))
    with house_style():
        roles = [chart.role for chart in kinds.load(kind, "figures").draw(view)]
    assert roles.count("main") == 1
