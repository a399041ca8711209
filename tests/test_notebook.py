"""What `twinfer.analyse` words, draws and shows is what a study does."""

import html
import pickle

import pandas as pd
import pytest

import twinfer
from twinfer.results import Results

COMPARE = {"outcome": "y", "group": "arm"}


@pytest.fixture
def frame(small):
    return pd.read_csv(small.folder / "data/raw/d.csv")


def test_the_answer_and_figures_are_the_studys(small, frame, tmp_path):
    results = twinfer.analyse(frame, "two_groups", name="a", figure={"dpi": 50}, **COMPARE)
    frame.loc[:, "y"] = 0
    assert results.answer in html.unescape(small.report())
    assert results.answer in repr(results)
    saved = sorted((small.results / "a/figures").iterdir())
    assert {path.stem for path in saved} == set(results.figures)
    for path in saved:
        if path.suffix == ".png":
            results.figures[path.stem].save(tmp_path / path.name)
            assert (tmp_path / path.name).read_bytes() == path.read_bytes()
    with pytest.raises(twinfer.UserError, match="should end in"):
        results.figures["groups"].save(tmp_path / "groups.jpg")


def test_a_notebook_shows_the_section_and_users_text_stays_text(frame):
    dataset = {"columns": {"y": {"label": "<b>pain</b>", "unit": "mm"}}, "subjects": "patients"}
    results = twinfer.analyse(frame, "two_groups", dataset=dataset, bayes=False, **COMPARE)
    shown = results._repr_html_()
    assert "&lt;b&gt;pain" in shown and "<b>" not in shown and "patients" in shown
    assert shown.count("data:image/png") == len(results.figures)
    assert results.figures["groups"]._repr_png_()[0].startswith(b"\x89PNG")
    assert type(pickle.loads(pickle.dumps(results))) is Results


def test_many_outcomes_are_shown_too(frame):
    results = twinfer.analyse(frame, "two_groups", outcomes=["y", "z"], group="arm")
    assert results.answer in html.unescape(results._repr_html_())
