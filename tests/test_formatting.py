"""Numbers as readers see them."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinfer import formatting as fmt


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (fmt.estimate(1.8696, -3.652, 7.391, unit="ms", level=0.95), "1.9 ms (95% CI −3.7 to 7.4)"),
        (fmt.estimate(4201.7, 4100.2, 4303.2), "4,202 (4,100 to 4,303)"),
        (fmt.interval(-0.004, 5.2), "−0.004 to 5.200"),
        (fmt.estimate(9.02, 0.00123, 42.13, ratio=True), "9.02 (0.0012 to 42.1)"),
        (fmt.interval(1.0004, 1.09, ratio=True), "1.0004 to 1.0900"),
        (fmt.estimates([(55.4, 47.8, 62.7), (39, 28.8, 50.1)])[1], "39.0 (28.8 to 50.1)"),
        (fmt.number(1.194e-7), "1.19 × 10⁻⁷"),
        (fmt.number(-0.001, 1), "0.0"),
        (fmt.number(math.nan), "–"),
        (fmt.p_equals(0.0499), "p = 0.0499"),
        (fmt.p_equals(0.9999), "p > 0.99"),
        (fmt.p_equals(0.0, log10=-748.44), "p < 0.001"),
        (fmt.p_equals(0.00468), "p = 0.005"),
        (fmt.p_equals(0.0098), "p = 0.0098"),
        (fmt.number(2.675, 0.1), "2.68"),
        (fmt.number(-12.5, digits=2), "−13"),
        (fmt.percent(0.125), "13%"),
        (fmt.percent(-0.001), "0%"),
        (fmt.percent(0.995), ">99%"),
        (fmt.percent(0.9999), ">99%"),
        (fmt.probability(0.0), "<0.1%"),
        (fmt.listing(["a", "b", "c"]), "a, b and c"),
    ],
)
def test_examples(found, expected):
    assert found == expected


def test_a_p_can_be_given_in_full():
    with fmt.smallest_p(0):
        assert fmt.p_equals(0.0, log10=-748.44) == "p = 3.6 × 10⁻⁷⁴⁹"
        assert fmt.p_equals(0.00468) == "p = 0.0047"
    assert fmt.p_equals(1e-5) == "p < 0.001"


def read_back(text):
    table = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ",")
    return float(text.replace(" × 10", "e").translate(table))


@settings(derandomize=True, database=None)
@given(st.floats(1e-200, 1e200), st.sampled_from([-1, 1]))
def test_a_number_keeps_three_digits_at_any_size(size, sign):
    assert read_back(fmt.number(sign * size)) == pytest.approx(sign * size, rel=0.0051, abs=0)


@settings(derandomize=True, database=None)
@given(st.floats(0, 1))
def test_a_p_never_reads_as_zero(p):
    assert read_back(fmt.p_value(p).lstrip("<>")) > 0


def test_estimates_of_like_precision_get_the_same_decimals():
    assert fmt.alike([(63.41, 48.1, 76.4), (80.56, 70.0, 88.0), (1, math.nan, math.nan)]) == [
        ["63.4", "48.1", "76.4"],
        ["80.6", "70.0", "88.0"],
        ["1.0", "–", "–"],
    ]
