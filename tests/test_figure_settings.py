"""The `figure` block, through the real command."""

import numpy as np
import pandas as pd
import pytest

from studies import Study, built_once
from twinfer import kinds
from twinfer.errors import UserError
from twinfer.pipeline.session import Session
from twinfer.pipeline.stages.figures import load_view
from twinfer.pipeline.task import Task
from twinfer.plotting.points import POINTS
from twinfer.plotting.style import colour, house_style


def create(folder):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.uniform(10, 99, (24, 2)).round(1), columns=["y", "z"])
    table["arm"] = ["old", "new"] * 12
    table["site"] = [None, *rng.choice(["Leeds", "York"], 23)]
    table["dose"] = np.repeat([0.5, 2, 10], 8)
    table["surgeon_name"] = np.repeat(["Mary Smith", "John Brown", "Anna Jones"], 8)
    table.loc[5, "y"] = np.nan
    compare = {"kind": "two_groups", "data": "d", "group": "arm", "bayes": False}
    config = {
        "figures": {"dpi": 50},
        "datasets": {"d": {"path": "data/raw/d.csv"}},
        "analyses": {"a": compare | {"outcome": "y"}, "b": compare | {"outcome": "z"}},
    }
    return Study.create(folder, config, {"d.csv": table})


@pytest.fixture
def study(tmp_path_factory, tmp_path):
    return built_once(tmp_path_factory, "figure settings", create).copy(tmp_path)


def main_chart(study, **figure):
    study.set("analyses.a.figure", figure)
    plan = Session(study.folder, study.config_path, leading=False).plan
    step = plan.chain("a")[-1]
    view = load_view(Task(plan.store, step.slot, study.folder, step.arguments))
    with house_style(**step.arguments["style"]):
        return next(kinds.load("two_groups", "figures").draw(view))


def key(chart):
    return [label for entries in chart.figure.keys.values() for label in entries]


def test_a_change_redraws_that_analysis_alone_and_refits_nothing(study):
    settings = {"colour": "site", "error_bars": "sem", "brackets": True, "y": {"scale": "log"}}
    study.set("analyses.a.figure", settings | {"formats": "tiff"})
    assert {step for step in study.run().ran if "report" not in step} == {"figures:a"}
    assert {path.suffix for path in (study.results / "a/figures").iterdir()} == {".tiff"}
    assert "one standard error" in study.report()
    study.edit_cell("site", 0, "York")
    assert {step for step in study.run().ran if step[-2:] in (":a", ":b")} == {"figures:a"}


def test_each_point_has_its_own_rows_colour_and_a_gap_drops_no_row(study):
    chart = main_chart(study, colour="SITE")
    assert key(chart) == ["Leeds", "York", "Not recorded"]
    lines = [line for line in chart.figure.axes[0].lines if line.get_label() == POINTS]
    drawn = {line.get_color(): sorted(line.get_ydata()) for line in lines}
    table = pd.read_csv(study.folder / "data/raw/d.csv").dropna(subset="y")
    assert sum(map(len, drawn.values())) == len(table)
    assert drawn[colour(1)] == sorted(table.loc[table["site"] == "York", "y"])


def test_a_few_numbers_are_levels_in_order(study):
    assert key(main_chart(study, colour="dose")) == ["0.5", "2", "10"]


def test_an_identifier_colours_points_but_is_never_shown(study):
    chart = main_chart(study, colour="surgeon_name")
    assert key(chart) == []
    assert "has its own colour" in chart.whole_caption
    assert "Smith" not in chart.whole_caption


@pytest.mark.parametrize(("column", "words"), [("z", "23 different values"), ("sight", '"site"')])
def test_a_column_that_cannot_colour_is_refused(study, column, words):
    with pytest.raises(UserError, match=words):
        main_chart(study, colour=column)


def test_a_refusal_names_the_setting(study):
    study.set("analyses.a.figure.x.min", 0)
    assert "analyses.a.figure.x" in study.run(status=1).output
