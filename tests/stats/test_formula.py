import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinfer.config.formula import formula_uses
from twinfer.errors import UserError
from twinfer.formula.aliasing import independent_columns
from twinfer.formula.design import build_design, evaluate
from twinfer.formula.terms import parse_formula

FRAME = pd.DataFrame(
    {
        "y": np.arange(1.0, 7),
        "x": [2.0, 3, 5, 7, 11, 13],
        "a": pd.Categorical([*"pqrpqr"]),
        "b": pd.Categorical([*"uuuvvv"]),
    },
    index=range(2, 8),
)


def design(text, frame=FRAME):
    return build_design(text, frame, lambda at: f"d.csv, line {frame.index[at]}")


# labels(terms(y ~ ...))
@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a*b*c", "a b c a:b a:c b:c a:b:c"),
        ("(a + b + c)^2", "a b c a:b a:c b:c"),
        ("b:a + c + a", "c a b:a"),
        ("a/b/c", "a a:b a:b:c"),
        ("(a + b)/c", "a b a:b:c"),
        ("a/(b + c)", "a a:b a:c"),
        ("a*b - a", "b a:b"),
        ("(a + b):(c + d)", "a:c a:d b:c b:d"),
        ("a + a:a + a", "a"),
    ],
)
def test_terms_come_in_the_order_of_r(right, terms):
    assert [term.name for term in parse_formula(f"y ~ {right}").terms] == terms.split()


@pytest.mark.parametrize(
    ("right", "intercept"),
    [("x", True), ("0 + x", False), ("x - 1", False), ("-1 + x", False), ("0 + x + 1", True)],
)
def test_intercept(right, intercept):
    assert parse_formula(f"y ~ {right}").intercept is intercept


def test_awkward_names_are_columns():
    formula = parse_formula("log(µg) ~ class + 体重 + `x-z` + sqrt(`body mass`) + C + sigma")
    names = ["class", "体重", "x-z", "sqrt(body mass)", "C", "`sigma`"]
    assert [term.name for term in formula.terms] == names
    assert formula.response.columns == ("µg",)


@pytest.mark.parametrize(
    ("typed", "name", "value"),
    [
        ("I(x ** 2)", "I(x^2)", 4),
        ("I(-x^2)", "I(-x^2)", -4),
        ("I(x^3^2)", "I(x^3^2)", 512),
        ("I(x^-1)", "I(x^-1)", 0.5),
        ("I((x-5) / 3*2)", "I((x - 5)/3 * 2)", -2),
        ("I(10-x-1)", "I(10 - x - 1)", 7),
        ("log2(sqrt(x*8))", "log2(sqrt(x * 8))", 2),
        ("I(x^70)", "I(x^70)", 2.0**70),
    ],
)
def test_arithmetic(typed, name, value):
    (variable,) = parse_formula(f"y ~ {typed}").variables
    assert (variable.name, evaluate(variable, FRAME)[0]) == (name, value)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("y ~ I(x * len(dir()))", "never run code"),
        ("y ~ factor(x)", "type: factor"),
        ("y ~ poly(x, 2)", r"I\(x\^2\)"),
        ("y ~ x^2", r"I\(x\^2\)"),
        ("y ~ x/10", "inside I"),
        ("y ~ x + 1 | site", "parentheses of its own"),
        ("y ~ x + (1 | log(site))", "bare columns"),
        ("y ~ x + (0 | site)", "effects that vary"),
        ("y ~ x + I((1 | site))", "out of place"),
        ("y ~ x + (1 | y)", "both sides"),
        ("y ~ body mass", "backticks"),
        ("y ~ `x", "not closed"),
        ("y ~ (x", "parentheses"),
        ("y ~ x + y", "both sides"),
        ("y ~ .", "Name each column"),
        ("~ x", "no outcome"),
        ("y ~ 0", "nothing to estimate"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, "nested"),
        ("y ~ " + "*".join(f"x{i}" for i in range(40)), "over 500 terms"),
    ],
    ids=lambda value: value[:25],
)
def test_mistakes_get_advice(text, advice):
    with pytest.raises(UserError, match=advice):
        parse_formula(text)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*"abx01+-*/:^()` ", "I(", "log(", "2", "~"]), max_size=10))
def test_any_text_gives_a_matrix_or_a_message(parts):
    try:
        text = "y ~ " + "".join(parts)
        numbers = {use.column for use in formula_uses(text) if use.role == "number"}
        if numbers & {"a", "b"} or not set(parse_formula(text).predictors) <= set(FRAME):
            return
        found = design(text)
    except UserError:
        return
    assert found.matrix(FRAME).shape == (6, len(found.names))


def test_parsing_imports_no_numerical_library():
    code = "import sys, twinfer.kinds.linear_model.settings; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


# colnames(model.matrix(y ~ ...))
@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("a*b", "Intercept a[q] a[r] b[v] a[q]:b[v] a[r]:b[v]"),
        ("0 + x + b + a", "x b[u] b[v] a[q] a[r]"),
        ("b/x", "Intercept b[v] b[u]:x b[v]:x"),
        ("b/a", "Intercept b[v] b[u]:a[q] b[v]:a[q] b[u]:a[r] b[v]:a[r]"),
    ],
)
def test_coding_is_that_of_r(right, names):
    assert design(f"y ~ {right}").names == names.split()


def test_sum_coding():
    assert design("y ~ a").matrix(FRAME[:3], "sum").tolist() == [[1, 1, 0], [1, 0, 1], [1, -1, -1]]


def test_a_transform_with_no_value_names_the_line():
    with pytest.raises(UserError, match=r'd.csv, line 2 \(the first of 2 .*"x" is 2.*above 0'):
        design("y ~ log(x - 3)")


def test_a_factor_needs_two_levels_and_not_too_many():
    with pytest.raises(UserError, match="only the level"):
        design("y ~ a", FRAME.assign(a=pd.Categorical(["p"] * 6)))
    many = pd.DataFrame({"y": np.arange(2000.0), "a": pd.Categorical(map(str, range(2000)))})
    with pytest.raises(UserError, match="2,000 levels"):
        design("y ~ a", many)


def test_aliasing_allows_for_the_rounding_of_large_columns():
    rng = np.random.default_rng(1)
    start, duration, other = 1.7e9 + 1e4 * rng.random(50), rng.random(50), rng.random(50)
    matrix = np.c_[np.ones(50), start, start + duration, duration, np.full(50, 0.1), 1e-20 * other]
    kept = independent_columns(matrix, intercept=True)
    assert kept.tolist() == [True, True, True, False, False, True]
