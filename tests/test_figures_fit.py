"""Every kind's figures fit a journal's column and page, whatever the length of the names."""

import re

import pandas as pd
import pytest

from extents import faults
from studies import ROOT, Study, built_once
from twinfer import kinds
from twinfer.config.study import load_study
from twinfer.pipeline.session import Session
from twinfer.pipeline.stages.figures import load_view
from twinfer.pipeline.task import Task
from twinfer.plotting.layout import lay_out
from twinfer.plotting.style import house_style

EXAMPLE = load_study(ROOT / "config/config.yaml")
LEVEL = "Empagliflozin plus standard care, {}"
LABEL = "estimated glomerular filtration rate at randomisation, {}"
WORDS = ("Empagliflozin", "standard", "glomerular", "filtration", "randomisation")
NAMING_LEVELS = ("levels", "event", "censored", "where")


def lengthen(setting, levels, naming=False):
    """Settings with the long name wherever they name a level."""
    if isinstance(setting, dict):
        return {
            lengthen(key, levels, naming): lengthen(value, levels, naming or key in NAMING_LEVELS)
            for key, value in setting.items()
        }
    if isinstance(setting, list):
        return [lengthen(value, levels, naming) for value in setting]
    if naming and setting in levels:
        return LEVEL.format(setting)
    quoted = r"""(?<=["'])[^"']+(?=["'])"""
    return re.sub(
        quoted,
        lambda found: lengthen(found[0], levels, True) if found[0] in levels else found[0],
        setting,
    )


def long_named_example(folder):
    study = Study(ROOT).copy(folder, results=False)
    config, levels = study.config(), set()
    for dataset in (one for one in config["datasets"].values() if "path" in one):
        table = pd.read_csv(path := study.folder / dataset["path"])
        for name in table:
            declared = dataset.setdefault("columns", {}).setdefault(name, {})
            declared["label"] = LABEL.format(name)
            if isinstance(declared.get("levels"), dict):
                levels |= set(declared["levels"].values())
            if table[name].dtype == "str" and table[name].nunique() < 10:
                levels |= set(table[name].dropna())
        # These say by themselves which is the event.
        levels -= {"no", "yes"}
        text = pd.read_csv(path, dtype=str, keep_default_na=False)
        text.replace({level: LEVEL.format(level) for level in levels}).to_csv(path, index=False)
    for analysis in config["analyses"].values():
        analysis.pop("figure", None)
    study.write_config(lengthen(config, levels) | {"figures": {"formats": "png", "dpi": 50}})
    return study


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    study = built_once(tmp_path_factory, "long names", long_named_example)
    return Session(study.folder, study.config_path, leading=False).plan


@pytest.mark.parametrize("width", [85, 170])
@pytest.mark.parametrize("kind", sorted({one.kind for one in EXAMPLE.analyses.values()}))
def test_nothing_overlaps_or_is_cut_or_hidden(plan, tmp_path, kind, width):
    found = {}
    for name in (name for name, one in plan.study.analyses.items() if one.kind == kind):
        step = plan.chain(name)[-1]
        view = load_view(Task(plan.store, step.slot, tmp_path, step.arguments))
        with house_style(width, brackets=True):
            for chart in kinds.load(kind, "figures").draw(view):
                lay_out(chart.figure)
                found[f"{name}/{chart.name}"] = faults(chart.figure, WORDS)
    assert found
    assert {chart: wrong for chart, wrong in found.items() if wrong} == {}
