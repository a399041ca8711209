import pytest

from twinfer import kinds
from twinfer.config.guesses import kind_advice
from twinfer.config.study import validate_analysis


@pytest.mark.parametrize(
    ("guess", "kind"),
    [
        ("ANOVA", "linear_model"),
        ("two-way anova", "linear_model"),
        ("t_test", "two_groups"),
        ("paired t-test", "two_groups"),
        ("Mann–Whitney U", "two_groups"),
        ("chi_square", "independence"),
        ("Fisher's exact test", "independence"),
        ("poisson", "count_model"),
        ("roc", "diagnostic_accuracy"),
        ("mixtrue", "mixture"),
    ],
)
def test_a_guessed_kind_is_named(guess, kind):
    assert kind in kind_advice(guess, {*kinds.names(), kind})


@pytest.mark.parametrize("guess", ["friedman", "spearman"])
def test_what_does_not_exist_is_not_promised(guess):
    assert kind_advice(guess, ["two_groups", "linear_model"]).startswith("twinfer has none for")


@pytest.mark.parametrize(
    ("kind", "guess", "advice"),
    [
        ("two_groups", "paired", "`pair_by: patient`"),
        ("two_groups", "covariates", "takes no covariates"),
        ("linear_model", "covariates", "go in `formula`"),
        ("independence", "covariates", '"adjust_for"'),
        ("reference_interval", "by", '"partition_by"'),
        ("linear_model", "reference", "first of a column's `levels`"),
        ("describe", "filter", '"where"'),
        ("describe", "colums", '"columns"'),
    ],
)
def test_a_guessed_setting_is_named(kind, guess, advice):
    validate_analysis({"kind": kind, "data": "t", guess: "x"}, "", 0.95, problems := [])
    assert advice in next(problem.message for problem in problems if problem.key == guess)
