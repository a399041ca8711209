"""What every kind promises, checked on the example study, which holds them all."""

import json
import re

import arviz
import pandas as pd
import pytest

import twinfer
from studies import ROOT, Study
from twinfer import kinds
from twinfer.config.study import load_study

EXAMPLE = load_study(ROOT / "config/config.yaml")
each_analysis = pytest.mark.parametrize("name", EXAMPLE.analyses)


def test_every_kind_has_an_example_and_a_page():
    assert {analysis.kind for analysis in EXAMPLE.analyses.values()} == set(kinds.names())
    assert all((ROOT / f"docs/{kind}.md").exists() for kind in kinds.names())


@each_analysis
def test_tables_share_one_vocabulary(example, name):
    tables = {path.stem: pd.read_csv(path) for path in (example.results / name).glob("*.csv")}
    rows = tables["rows"].set_index("step")["rows"]
    assert rows["read"] - rows["filtered"] - rows["missing"] == rows["analysed"] > 0
    for table in tables.values():
        if {"lower", "upper"} <= set(table):
            assert not (table["lower"] > table["upper"]).any()
        if "p_value" in table:
            assert table["p_value"].dropna().between(0, 1).all()


@each_analysis
def test_a_posterior_has_converged_and_arviz_opens_its_draws(example, name):
    path = example.results / name / "posterior.csv"
    assert path.exists() == EXAMPLE.analyses[name].sampled
    if path.exists():
        posterior = pd.read_csv(path)
        assert posterior["r_hat"].max() <= 1.01
        assert posterior["ess_bulk"].min() >= 10_000
        draws = arviz.from_netcdf(path.with_name("draws.nc")).posterior
        assert draws.sizes["chain"] * draws.sizes["draw"] >= 10_000


@each_analysis
def test_wording_and_figures_are_whole(example, name):
    written = json.loads((example.cache / f"figures/{name}/section.json").read_bytes())
    assert [picture["role"] for picture in written["pictures"]].count("main") == 1
    files = sum(1 if picture["role"] == "diagnostic" else 2 for picture in written["pictures"])
    assert len(list((example.results / name / "figures").iterdir())) == files
    section = written["section"]
    assert section["question"].endswith("?")
    assert section["answer"].endswith(".")
    assert all(len(row) == len(t["header"]) for t in section["tables"] for row in t["rows"])
    text = json.dumps(written, ensure_ascii=False)
    assert not re.findall(r"\b(nan|None|inf|no difference)\b|p = 0\.0*\b(?!\d)|np\.float", text)


def test_steps_print_no_warning(example):
    logs = (example.folder / ".snakemake/twinfer/logs").rglob("*.log")
    assert {log.read_text() for log in logs} == {""}


def test_another_folder_on_one_core_gives_the_same_bytes(example, tmp_path):
    elsewhere = example.copy(tmp_path / "別の 場所", results=False)
    elsewhere.snakemake("--cores", "1")
    assert elsewhere.differences(example) == []


def planned(study: Study):
    """What a run would do, as {subject: work}."""
    return set(re.findall(r"^  (.+?): (\w+)", study.run("-n").output, re.MULTILINE))


def test_no_kind_recomputes_for_a_title_or_refits_for_a_prior(example, tmp_path):
    study = example.copy(tmp_path)
    for name in EXAMPLE.analyses:
        study.set(f"analyses.{name}.title", "Another title")
    redrawn = {(name, "figures") for name in EXAMPLE.analyses}
    assert planned(study) == redrawn
    sampled = [name for name, analysis in EXAMPLE.analyses.items() if analysis.sampled]
    for name in sampled:
        study.set(f"analyses.{name}.priors.another", {})
    assert planned(study) == redrawn | {(name, "posterior") for name in sampled}


def test_every_kind_follows_its_data_and_settings_without_going_stale(example, tmp_path):
    study = example.copy(tmp_path / "edited")
    for dataset in EXAMPLE.datasets.values():
        path = study.folder / dataset.path
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    study.set("figures.formats", ["pdf"])
    study.set("figures.dpi", 50)
    study.set("analyses.mass_variability.confidence", 0.9)
    assert {f"classical:{name}" for name in EXAMPLE.analyses} <= study.run().ran
    assert study.differences_from_scratch(tmp_path / "fresh") == []


def test_python_gives_the_pipelines_numbers(example):
    settings = EXAMPLE.analyses["pr_change"].model_dump(mode="json", exclude_none=True)
    frame = pd.read_csv(ROOT / "data/raw/trial.csv")
    results = twinfer.analyse(frame, name="pr_change", **settings | {"levels": ["s", "T"]})
    for table in ("tests", "posterior"):
        saved = pd.read_csv(example.results / f"pr_change/{table}.csv")
        pd.testing.assert_frame_equal(results[table], saved, check_dtype=False, rtol=1e-9)
