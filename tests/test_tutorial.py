"""The tutorial's commands and config do what it says."""

import re
import shlex

import pandas as pd
import pytest
import statsmodels.formula.api as smf

from studies import ROOT, TOOLS, Study


def test_the_tutorial_runs(tmp_path):
    study = Study(tmp_path)
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    blocks = re.findall(r"```(\w+)\n(.*?)```", page[page.index("## 2.") :], re.DOTALL)
    config, sheet = "", tmp_path / "data/raw/simulated_trial.csv"
    for language, text in blocks:
        if language == "yaml":
            study.config_path.write_text(config := config + text, "utf-8")
        elif language == "text":
            assert sheet.read_text().startswith(text)
        else:
            for program, verb, _ in map(shlex.split, text.splitlines()):
                study.call([TOOLS / program, verb, tmp_path])
    study.run()

    frame = pd.read_csv(sheet).rename(columns=lambda name: name.split()[0])
    truth = smf.ols("sbp_week12 ~ arm + sbp_baseline", frame).fit().params["arm"]
    found = pd.read_csv(study.results / "primary/coefficients.csv")
    assert found[found["term"].str.endswith("[active]")]["estimate"].item() == pytest.approx(truth)
    assert "placebo" in study.report()
    assert list((study.results / "further_fall/figures").glob("*.pdf"))
