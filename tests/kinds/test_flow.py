"""`flow`, against counts made by hand."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import Rectangle

import twinfer
from extents import faults
from twinfer import UserError
from twinfer.kinds.flow import figures, wording
from twinfer.plotting.layout import lay_out
from twinfer.plotting.style import house_style
from views import view_of

TRIAL = pd.DataFrame(
    {
        "arm": [None] * 3 + ["drug"] * 4 + ["placebo"] * 5,
        "why": ["too young", "declined", None, *[None] * 3, "died", *[None] * 3, "moved", "died"],
        "dose": [np.nan] * 3 + [1, 1, 0, 1, 1, 1, 1, 0, np.nan],
        "score": [np.nan] * 3 + [4.5, 5, 6, np.nan, 7, 8, 9, np.nan, np.nan],
    }
)
STEPS = [
    {"label": "screened"},
    {"label": "randomised", "where": "!is.na(arm)", "reasons": "why"},
    {"label": "received a dose", "where": "dose > 0", "aside": True},
    {"label": "analysed", "where": "!is.na(score)", "excluded": "lost", "reasons": "why"},
]


def counts(results, column="n"):
    return results["flow"].pivot(index="step", columns="group", values=column).T.to_dict("list")


def test_each_step_counts_those_left_by_the_last():
    results = twinfer.analyse(TRIAL, "flow", group="arm", steps=STEPS)
    assert counts(results) == {
        "screened": [12, 4, 5],
        "randomised": [9, 4, 5],
        "received a dose": [6, 3, 3],
        "analysed": [6, 3, 3],
    }
    assert results.rows("exclusions", step="analysed").iloc[:, 1:].to_numpy().tolist() == [
        ["all", "died", 2],
        ["all", "moved", 1],
        ["drug", "died", 1],
        ["placebo", "died", 1],
        ["placebo", "moved", 1],
    ]
    assert results.row("exclusions", step="randomised", reason="reason not recorded").n == 1


def test_the_answer_names_the_arms_where_they_divide():
    assert wording.write(view_of(TRIAL, "flow", group="arm", steps=STEPS)).answer == (
        "Of 12 observations that were screened, 9 were randomised (4 for drug and 5 for "
        "placebo) and 6 were analysed (3 and 3)."
    )


def test_reasons_name_their_step_where_several_steps_exclude():
    steps = [*STEPS[:2], STEPS[3] | {"excluded": "excluded"}]
    [said] = wording.write(view_of(TRIAL, "flow", steps=steps)).paragraphs
    assert "For the 3 who were excluded before the step “analysed”" in said


def test_a_missing_value_does_not_meet_a_condition_and_is_counted():
    steps = [{"label": "all rows"}, {"label": "dosed", "where": {"dose": {"min": 1}}}]
    row = twinfer.analyse(TRIAL, "flow", steps=steps).row("flow", step="dosed")
    assert (row.n, row.excluded, row.undecided) == (6, 6, 4)


def test_people_are_counted_once_however_many_rows_they_have():
    visits = pd.DataFrame(
        {"who": list("aabbccdd"), "arm": list("xxxxyyyx"), "y": [1, 2, 3, None, None, None, 5, 6]}
    )
    steps = [{"label": "enrolled"}, {"label": "seen", "where": "!is.na(y)"}]
    results = twinfer.analyse(visits, "flow", dataset={"id": "who"}, group="arm", steps=steps)
    assert counts(results) == {"enrolled": [4, 3, 2], "seen": [3, 3, 1]}
    assert results.facts["Layout"]["in_several"] == 1


def test_a_table_of_counts_is_counted_in_full():
    table = pd.DataFrame({"seen": ["yes", "no"], "k": [70, 5]})
    steps = [{"label": "invited"}, {"label": "seen", "where": 'seen == "yes"'}]
    results = twinfer.analyse(table, "flow", dataset={"count": "k"}, steps=steps)
    assert results["flow"]["n"].tolist() == [75, 70]


def test_those_with_no_group_after_the_division_get_a_column():
    results = twinfer.analyse(TRIAL, "flow", group="arm", steps=STEPS, divide_after="screened")
    assert results.row("flow", step="screened", group="not recorded").n == 3


@pytest.mark.parametrize("width", [85, 170])
@pytest.mark.parametrize(
    "group", [{}, {"group": "arm"}, {"group": "arm", "divide_after": "screened"}]
)
def test_every_text_lies_within_a_box_and_no_boxes_overlap(width, group):
    steps = [*STEPS[:-1], STEPS[-1] | {"label": "analysed for the $primary$ outcome at 12 months"}]
    with house_style(width):
        [chart] = figures.draw(view_of(TRIAL, "flow", steps=steps, **group))
        lay_out(chart.figure)
        [axes] = chart.figure.axes
        boxes = [box.get_window_extent() for box in axes.patches if isinstance(box, Rectangle)]
        for text in axes.texts:
            corners = text.get_window_extent().corners()
            assert any(box.count_contains(corners) == 4 for box in boxes), text
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(box.x0 >= 0 and box.x1 <= chart.figure.bbox.x1 for box in boxes)


@pytest.mark.parametrize("width", [85, 170])
@pytest.mark.parametrize("arms", [2, 3, 8])
@pytest.mark.parametrize("name", ["dose {}", "Empagliflozin plus standard care, {}"])
def test_every_arm_is_named_in_the_diagram_and_nothing_overlaps(width, arms, name):
    names = [name.format(at) for at in range(arms)]
    table = pd.concat([TRIAL.assign(arm=TRIAL["arm"].where(TRIAL["arm"].isna(), n)) for n in names])
    with house_style(width):
        [chart] = figures.draw(view_of(table, "flow", steps=STEPS, group="arm"))
        lay_out(chart.figure)
        assert faults(chart.figure, ["Empagliflozin", "standard"]) == []
    said = " ".join(" ".join(text.get_text().split()) for text in chart.figure.axes[0].texts)
    assert all(f"{name.capitalize()} (n = 9)" in said for name in names)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"steps": [STEPS[0], STEPS[0]]}, "same label"),
        ({"steps": STEPS[1:]}, "first step"),
        ({"steps": STEPS, "group": "arm", "divide_after": "randomized"}, '"randomised"'),
        ({"steps": [STEPS[0], {"label": "b", "where": "scor > 1"}]}, '"score"'),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(UserError, match=message):
        twinfer.analyse(TRIAL, "flow", **settings)


def test_steps_for_successive_visits_do_not_lose_everyone():
    visits = pd.DataFrame({"id": list("aabbc"), "week": [4, 12, 4, 12, 4]})
    steps = [{"label": f"seen at {week}", "where": f"week == {week}"} for week in (4, 12)]
    with pytest.raises(UserError, match='Nobody would reach "seen at 12"'):
        twinfer.analyse(visits, "flow", steps=[{"label": "enrolled"}, *steps])
    steps = [{"label": "enrolled"}, steps[0] | {"aside": True}, steps[1]]
    assert twinfer.analyse(visits, "flow", steps=steps)["flow"]["n"].tolist() == [3, 3, 2]
