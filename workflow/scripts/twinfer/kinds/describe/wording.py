"""A description of the sample in words."""

from collections.abc import Iterator

import numpy as np

from twinfer import formatting as fmt
from twinfer.kinds.describe import tables
from twinfer.kinds.describe.phrases import SKEWED_BEYOND, Described, Sample, smd_text
from twinfer.kinds.describe.settings import Settings
from twinfer.present.compose import compose
from twinfer.present.gaps import gaps_sentence
from twinfer.present.section import Check, Section
from twinfer.present.view import View

_MOST_NAMED = 5
_SMD_REFERENCES = [
    "Austin PC (2009). Balance diagnostics for comparing the distribution of baseline covariates "
    "between treatment groups in propensity-score matched samples. Statistics in Medicine 28, "
    "3083–3107.",
    "Yang D, Dalton JE (2012). A unified approach to measuring the effect size between two groups "
    "using SAS. SAS Global Forum, paper 335-2012.",
]


def write(view: View[Settings]) -> Section:
    sample = Sample(view)
    return compose(
        view,
        question=f"What are the characteristics of the {view.subjects}{sample.by}?",
        finding=_groups(sample) if sample.groups else _overall(sample),
        further=[*_differences(sample), *_left_out(sample)],
        tables=[tables.characteristics(sample), tables.left_out(sample)],
        checks=[
            Check(f"{fmt.capital(view.label(row.column))} could not be read", False, row.note)
            for row in view.results.rows("columns", type="unreadable").itertuples()
        ],
        methods=_methods(sample),
        conventions=_conventions(sample),
        references=_SMD_REFERENCES * (len(sample.groups) > 1),
    )


def _groups(sample: Sample) -> str:
    everyone, *sizes = sample.sizes
    each = [f"{name} (n = {n:,})" for name, n in zip(sample.groups, sizes, strict=True)]
    text = "the groups were" if len(each) > 1 else "the only group was"
    text += f" {fmt.listing(each)}"
    if len(each) > _MOST_NAMED:
        text = f"the {len(each)} groups{sample.by} held from {min(sizes):,} to {max(sizes):,}"
    without = everyone - sum(sizes)
    return f"{text}, and {without:,} had no group" if without else text


def _overall(sample: Sample) -> str:
    """The first few columns, as the user ordered them."""
    headlines = [_headline(sample, column) for column in sample.columns[:_MOST_NAMED]]
    parts = [f"the {what} was {texts[0]}" for what, _, texts in headlines]
    return fmt.listing(parts) or "no column had few enough different values to summarise"


def _headline(sample: Sample, column: Described) -> tuple[str, np.ndarray, list[str]]:
    """One figure of the table for a column: what it is, and its value and text in each group."""
    label = sample.view.label(column.name)
    if column.type == "number":
        # Equal medians would not show the difference, which is one of means.
        tied = len(set(column["median"][1:])) == 1 < len(sample.groups)
        centre = "median" if column.style == "median" and not tied else "mean"
        texts = [
            fmt.with_unit(text, sample.view.unit(column.name)) for text in column.texts(centre)
        ]
        return f"{centre} {label}", column[centre], texts
    names, counts = column.levels(most=len(column.level_names))
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals, totals, np.nan)
    if event := sample.events.get(column.name):
        at = names.index(event)
    elif sample.groups and len(names) == 2:
        at = 1
    elif sample.groups:
        at = int(np.ptp(shares[1:][totals[1:, 0] > 0], axis=0).argmax())
    else:
        at = int(counts[0].argmax())
    level = f" {names[at]}" if names[at][0].isdigit() else f" “{names[at]}”"
    level *= not (event and label != column.name)
    texts = [fmt.percent(share, 1) for share in shares[:, at]]
    return f"share with {label}{level}", shares[:, at], texts


def _differences(sample: Sample) -> Iterator[str]:
    apart = [sample.view.label(column.name) for column in sample.columns if column.divides_groups]
    if apart:
        yield f"Two groups had no value in common for {fmt.listing(apart, most=_MOST_NAMED)}."
    compared = [column for column in sample.columns if column.comparable]
    if not compared:
        return
    widest, lead = max(compared, key=lambda column: abs(column.smd)), "The groups"
    if len(compared) < len(sample.columns):
        lead = f"Of the {len(compared):,} characteristics that could be compared, the groups"
    size = f"{'mean ' * (len(sample.groups) > 2)}standardised difference {smd_text(widest.smd)}"
    label = sample.view.label(widest.name)
    if len(compared) == 1:
        yield f"{fmt.capital(_contrast(sample, widest))} ({size})."
    elif widest.smd:
        yield f"{lead} differed most in {label} ({size}): {_contrast(sample, widest)}."
    else:
        yield f"{lead} had a standardised difference of 0 in each."


def _contrast(sample: Sample, column: Described) -> str:
    """The two groups that lie furthest apart, the later first as in their difference."""
    what, values, texts = _headline(sample, column)
    order = [at for at in np.argsort(values[1:], kind="stable") if not np.isnan(values[at + 1])]
    apart = sorted([order[0], order[-1]], reverse=True)
    ends = [f"{texts[at + 1]} for {sample.groups[at]}" for at in apart]
    return f"the {what} was {fmt.listing(ends)}"


def _left_out(sample: Sample) -> Iterator[str]:
    yield gaps_sentence(sample.view)
    types = sample.view.results["columns"]["type"]
    # Nobody expects a summary of the subjects' numbers, unless they asked for it.
    wanted = types if sample.view.settings.columns else types[types != "identifier"]
    if others := len(wanted) - len(sample.columns):
        yield f"{fmt.count(others, 'column')} could not be summarised."


def _methods(sample: Sample) -> Iterator[str]:
    numbers = [column for column in sample.columns if column.type == "number"]
    mean, median = "mean and standard deviation", "median and quartiles"
    if sample.groups:
        yield f"Characteristics were summarised overall and{sample.by}."
    if numbers and all(column.chosen == "auto" for column in numbers):
        skewed = f"if their skewness exceeded {SKEWED_BEYOND} in size"
        yield f"Quantities are given as {mean} or, {skewed}, as {median}."
    elif numbers:
        styles = {column.style for column in numbers}
        ways = [mean] * (styles != {"median"}) + [median] * (styles != {"mean"})
        joint = "and as" if styles == {"full"} else "or as"
        yield f"Quantities are given as {fmt.listing(ways, joint)}."
    if len(numbers) < len(sample.columns):
        yield "Categories are given as counts and percentages."


def _conventions(sample: Sample) -> Iterator[str]:
    if len(sample.groups) > 1:
        yield (
            "Characteristics were compared between groups by standardised differences (Austin "
            "2009), without hypothesis tests: the difference in means or proportions over the root "
            "of the two groups' mean variance, or for more than two categories its multivariate "
            "form (Yang and Dalton 2012)."
        )
    if len(sample.groups) > 2:
        yield "Absolute standardised differences were averaged over the pairs of groups."
