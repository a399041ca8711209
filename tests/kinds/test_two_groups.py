"""The classical side of two_groups, against R, enumeration and simulation."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from twinfer import UserError, analyse
from twinfer.kinds.two_groups import ranks
from twinfer.kinds.two_groups.effect_size import standardised_differences
from twinfer.kinds.two_groups.facts import Shape
from twinfer.kinds.two_groups.samples import Samples
from twinfer.kinds.two_groups.wording import write
from views import view_of

OLD = [10.2, 9.4, 11.7, 8.9, 10.8, 12.6, 9.9, 10.45]
NEW = [12.1, 15.3, 9.1, 13.85, 11.05, 16.9, 14.4, 12.9]


def compare(old, new, **settings):
    frame = pd.DataFrame(
        {
            "y": [*old, *new],
            "arm": ["old"] * len(old) + ["new"] * len(new),
            "pair": [*range(len(old)), *range(len(new))],
        }
    )
    settings = {"levels": ["old", "new"], "bayes": False} | settings
    return analyse(frame, "two_groups", outcome="y", group="arm", **settings)


def values(results, test, columns="estimate lower upper statistic p_value"):
    return list(results.row("tests", test=test)[columns.split()])


@pytest.mark.parametrize(
    ("test", "settings", "expected"),
    [
        # t.test and wilcox.test(conf.int = TRUE) of new against old, in R 4.5.3.
        ("welch", {}, [2.70625, 0.545967783, 4.86653222, 2.78554322, 0.0190072697]),
        ("student", {}, [2.70625, 0.622516771, 4.78998323, 2.78554322, 0.0145894666]),
        ("mann_whitney", {}, [2.7, 0.4, 4.95, 54, 0.0206682207]),
        (
            "paired",
            {"pair_by": "pair"},
            [2.70625, 0.343797397, 5.0687026, 2.70873768, 0.0302541912],
        ),
        ("wilcoxon", {"pair_by": "pair"}, [3.0875, -0.075, 5.1, 32, 0.0546875]),
    ],
)
def test_each_test_matches_r(test, settings, expected):
    assert values(compare(OLD, NEW, **settings), test) == pytest.approx(expected, rel=1e-7)


def test_tied_ranks_match_r():
    # wilcox.test(new, old, conf.int = TRUE), whose limits are roots to within 1e-4.
    old, new = np.arange(60) * 7 % 11, np.arange(45) * 5 % 13
    expected = [1, -3.01645487e-05, 2.00003422, 1551, 0.192654344]
    assert values(compare(old, new), "mann_whitney") == pytest.approx(expected, abs=1e-4)


def test_claims_match_r():
    # t.test(new, old, mu = , alternative = )
    results = compare(OLD, NEW, margin=5, better="lower", equivalence=[-1, 4])
    assert values(results, "non_inferiority", "p_value") == pytest.approx([0.0197652687])
    assert values(results, "equivalence", "p_value") == pytest.approx([0.106047038])


@pytest.mark.parametrize("seed", range(12))
def test_rank_tests_match_scipy_and_their_estimates_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    decimals = rng.choice([0, 1, 8])
    x, y = (rng.normal(shift, 2, rng.integers(5, 70)).round(decimals) for shift in (1, 0))
    test, exact = ranks.mann_whitney(x, y, 0.95)
    expected = stats.mannwhitneyu(x, y, method="exact" if exact else "asymptotic")
    assert [test.statistic, test.p_value] == pytest.approx(list(expected))
    assert test.estimate == pytest.approx(np.median(np.subtract.outer(x, y)))

    test, exact = ranks.signed_rank(x, 0.95)
    expected = stats.wilcoxon(x, method="exact" if exact else "approx", correction=True)
    assert test.p_value == pytest.approx(expected.pvalue)
    walsh = [(a + b) / 2 for a, b in itertools.combinations_with_replacement(x, 2)]
    assert test.estimate == pytest.approx(np.median(walsh))


def test_rank_intervals_are_absent_where_the_level_is_out_of_reach():
    assert np.isnan(values(compare([1, 2, 3], [4, 5, 7]), "mann_whitney", "lower upper")).all()


def enumerated_p(x, y):
    pooled = np.r_[x, y]
    chosen = np.array(
        [np.isin(range(len(pooled)), c) for c in itertools.combinations(range(len(pooled)), len(x))]
    )
    groups = [np.array([pooled[row] for row in mask]) for mask in (chosen, ~chosen)]
    t = np.abs(stats.ttest_ind(*groups, axis=1, equal_var=False).statistic)
    return np.mean(t >= t[0] * (1 - 1e-12))


@pytest.mark.parametrize(("x", "y"), [(NEW[:4], OLD), (NEW, OLD[:5])])
def test_the_permutation_interval_holds_the_shifts_that_the_test_keeps(x, y):
    x, y = np.array(x), np.array(y)
    test = compare(y, x).row("tests", test="permutation")
    assert test.p_value == pytest.approx(enumerated_p(x, y))
    for limit, outward in ((test.lower, -1e-4), (test.upper, 1e-4)):
        assert enumerated_p(x - limit - outward, y) <= 0.05 < enumerated_p(x - limit + outward, y)


@pytest.mark.parametrize("n", [100, 600])
def test_random_permutations_approach_welch_in_normal_samples(n):
    rng = np.random.default_rng(n)
    results = compare(rng.normal(0, 1, n), rng.normal(0.1, 3, n // 2))
    welch, permuted = (values(results, t, "lower upper p_value") for t in ("welch", "permutation"))
    assert permuted == pytest.approx(welch, abs=0.03)


@pytest.mark.parametrize("paired", [False, True])
def test_the_effect_size_interval_covers_at_unequal_variances(paired):
    rng = np.random.default_rng(2)
    truth, covered = 2 / np.sqrt((1 + 9) / 2), []
    for _ in range(800):
        old = rng.normal(0, 1, 15 if paired else 40)
        new = 2 + (1.8 * old + rng.normal(0, 2.4, 15) if paired else rng.normal(0, 3, 15))
        samples = Samples(["old", "new"], [old, new], [old, new], paired)
        row = standardised_differences(samples, new.mean() - old.mean(), 0.95).iloc[0]
        covered.append(row["lower"] < truth < row["upper"])
    assert 0.93 < np.mean(covered) < 0.97


@pytest.mark.parametrize(("factor", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e6), (0.1, 0)])
@pytest.mark.parametrize("pairing", [{}, {"pair_by": "pair"}])
def test_a_change_of_unit_changes_no_p(factor, offset, pairing):
    old, new = np.array([11, 22, 33, 41, 17, 29]), np.array([13, 24, 31, 48, 22, 36])
    rescaled = compare(old * factor + offset, new * factor + offset, **pairing)
    expected = compare(old, new, **pairing)["tests"]["p_value"]
    assert list(rescaled["tests"]["p_value"]) == pytest.approx(list(expected), rel=1e-6)


def test_a_ratio_margin_is_the_same_test_on_the_logarithms():
    ratio = compare(OLD, NEW, scale="log", margin=1.25, better="lower", equivalence=[0.8, 1.6])
    bounds = {"margin": np.log(1.25), "equivalence": np.log([0.8, 1.6]).tolist()}
    logs = compare(np.log(OLD), np.log(NEW), better="lower", **bounds)
    assert list(ratio["tests"]["p_value"]) == pytest.approx(list(logs["tests"]["p_value"]))
    assert list(ratio["tests"]["upper"]) == pytest.approx(list(np.exp(logs["tests"]["upper"])))


def test_rows_without_a_partner_are_counted():
    rows = compare([*OLD, 3.0], [np.nan, *NEW[1:]], pair_by="pair")["rows"]
    assert dict(rows.to_numpy()) == {"read": 17, "filtered": 0, "missing": 3, "analysed": 14}


@pytest.mark.parametrize(
    ("old", "new", "settings", "words"),
    [
        (OLD, NEW, {"margin": 2}, "needs a direction"),
        (OLD, NEW, {"margin": -2, "better": "higher"}, "above 0"),
        (OLD, NEW, {"equivalence": [1, 2]}, "either side of 0"),
        (OLD, NEW, {"equivalence": [-1, 2], "levels": None}, "which group is the reference"),
        (OLD, NEW, {"scale": "log", "margin": 0.1, "better": "higher"}, "not a share"),
        (OLD, NEW, {"pair_by": "arm"}, "already in `group`"),
        (OLD, [5.0], {}, "one value"),
        ([1, 1], [2, 2], {}, "constant in both"),
        ([0.1, 0.2, 0.7], [0.4, 0.5, 1.0], {"pair_by": "pair"}, "differs equally"),
        ([0, 1, 2], NEW, {"scale": "log"}, "above 0 have a logarithm"),
    ],
)
def test_refusals_name_their_cause(old, new, settings, words):
    with pytest.raises(UserError, match=words):
        compare(old, new, **settings)


def test_a_repeated_pair_and_a_third_group_are_named():
    frame = pd.DataFrame({"y": OLD, "arm": list("aaaabbbb"), "pair": [1, 2, 2, 3, 1, 2, 3, 4]})
    with pytest.raises(UserError, match="row 2; the table, row 3"):
        analyse(frame, "two_groups", outcome="y", group="arm", pair_by="pair")
    with pytest.raises(UserError, match='"z" is a typo'):
        analyse(frame.assign(arm=list("aaaabbbz")), "two_groups", outcome="y", group="arm")


def test_extreme_values_are_found_among_ties_and_by_both_lines_of_a_pair():
    assert compare([0] * 17 + [1, 2, 800], NEW).fact(Shape).far_out_lines == [20]
    assert compare([102, *OLD[1:]], NEW, pair_by="pair").fact(Shape).far_out_lines == [1, 9]


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ({"margin": 1, "better": "higher"}, "Non-inferiority of new at a margin of −1 was shown"),
        ({"margin": 2, "better": "lower"}, "the data allow both"),
        ({"margin": 0.2, "better": "lower"}, "so new is inferior"),
        ({"equivalence": 5}, "Equivalence of new and old within −5 to 5 was shown"),
        ({"equivalence": 4}, "Equivalence of new and old within −4 to 4 was not shown"),
    ],
)
def test_verdicts_follow_the_interval(claim, words):
    section = section_of(OLD, NEW, **claim)
    assert words in " ".join([section.answer, *section.paragraphs])


def section_of(old, new, **settings):
    frame = pd.DataFrame({"y": [*old, *new], "arm": ["old"] * len(old) + ["new"] * len(new)})
    settings = {"outcome": "y", "group": "arm", "levels": ["old", "new"], "bayes": False} | settings
    return write(view_of(frame, "two_groups", **settings))


def outcomes(old, new):
    return {check.name: check.passed for check in section_of(old, new).checks}


def test_two_against_two_passes_no_check_and_says_so():
    assert outcomes([4.1, 5.0], [7.9, 8.6]) == {
        "Sample size": False,
        "Skewness": None,
        "Extreme values": None,
        "Agreement of methods": None,
    }
    assert "too few to check" in section_of([4.1, 5.0, 4.4], [7.9, 8.6, 8.8]).answer


def test_extreme_values_pass_only_where_sought_and_not_found():
    assert outcomes(OLD, NEW)["Extreme values"] is True
    assert outcomes([0] * 40 + [1, 2, 3], [0] * 40 + [1, 1])["Extreme values"] is None
    # These two cancel, and move no estimate.
    assert outcomes([*OLD, -40, 61], NEW)["Extreme values"] is False


def test_clean_small_groups_seldom_raise_the_alarm_for_extreme_values():
    groups = np.random.default_rng(3).normal(size=(100, 2, 6))
    assert [outcomes(*pair)["Extreme values"] for pair in groups].count(False) <= 6


def test_means_and_ranks_that_point_opposite_ways_do_not_agree():
    rng = np.random.default_rng(4)
    old, new = rng.normal(1, 0.1, 300), np.r_[rng.normal(0, 0.1, 240), rng.normal(12, 1, 60)]
    [check] = [c for c in section_of(old, new).checks if c.name == "Agreement of methods"]
    assert (check.passed, "opposite directions" in check.text) == (False, True)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_values_whose_squares_overflow_are_refused_except_as_logarithms(unit):
    old, new = np.multiply(OLD, unit), np.multiply(NEW, unit)
    with pytest.raises(UserError, match="Change its unit"):
        compare(old, new)
    found, expected = (compare(*pair, scale="log") for pair in [(old, new), (OLD, NEW)])
    assert values(found, "welch") == pytest.approx(values(expected, "welch"))
    assert found["groups"]["sd"].to_numpy() / unit == pytest.approx(expected["groups"]["sd"])
