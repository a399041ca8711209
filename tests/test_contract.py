"""What every kind promises, checked on the example studies, which between them hold them all."""

import json
import re
import zipfile

import arviz
import pandas as pd
import pytest

import twinfer
from studies import ROOT, Study, built_once
from twinfer import kinds
from twinfer.config.study import load_study

FOLDERS = {"root": ROOT} | {path.name: path for path in sorted(ROOT.glob("examples/*/"))}
STUDIES = {name: load_study(folder / "config/config.yaml") for name, folder in FOLDERS.items()}
EXAMPLE = STUDIES["root"]
each_analysis = pytest.mark.parametrize(
    ("built", "name"),
    [(study, name) for study, found in STUDIES.items() for name in found.analyses],
    indirect=["built"],
)
# What other libraries call the columns that are `estimate`, `lower`, `upper` and so on here.
FOREIGN = re.compile(
    r"(?i)coef|beta|se|std_?err|ci_.*|conf_.*|l(ow|o|cl)|high|ucl|p|p_?val|pvalue|dof|t|z"
)
NOT_PROSE = re.compile(r"[`~]|\b[a-z]+_[a-z]+\(|and \d+ (more|others)")


@pytest.fixture(scope="session")
def built(request, tmp_path_factory, example):
    def create(folder):
        study = Study(FOLDERS[request.param]).copy(folder, results=False)
        study.set("figures.dpi", 50)
        return study

    found = (
        example if request.param == "root" else built_once(tmp_path_factory, request.param, create)
    )
    found.settings = STUDIES[request.param].analyses
    return found


def test_every_kind_has_an_example_and_a_page():
    used = {analysis.kind for study in STUDIES.values() for analysis in study.analyses.values()}
    assert used == set(kinds.names())
    assert all((ROOT / f"docs/{kind}.md").exists() for kind in kinds.names())


@each_analysis
def test_tables_share_one_vocabulary(built, name):
    tables = {path.stem: pd.read_csv(path) for path in (built.results / name).glob("*.csv")}
    rows = tables["rows"]
    assert (rows[rows["step"] == "analysed"]["rows"] > 0).all()
    rows = rows.groupby("step")["rows"].sum()
    assert rows["read"] - rows["filtered"] - rows["missing"] == rows["analysed"]
    for table in tables.values():
        assert [column for column in table if FOREIGN.fullmatch(column)] == []
        assert ("lower" in table) == ("upper" in table)
        if "lower" in table:
            assert not (table["lower"] > table["upper"]).any()
        if "p_value" in table:
            assert table["p_value"].dropna().between(0, 1).all()


@each_analysis
def test_facts_are_typed(built, name):
    archives = list(built.cache.glob(f"*/{name}/results.zip"))
    assert archives
    for path in archives:
        with zipfile.ZipFile(path) as archive:
            facts = json.loads(archive.read("contents.json"))["facts"]
        assert all(key[0].isupper() and isinstance(fact, dict) for key, fact in facts.items())


@each_analysis
def test_a_posterior_has_converged_and_arviz_opens_its_draws(built, name):
    path = built.results / name / "posterior.csv"
    assert path.exists() == built.settings[name].sampled
    if path.exists():
        posterior = pd.read_csv(path)
        assert posterior["r_hat"].max() <= 1.01
        assert posterior["ess_bulk"].min() >= 10_000
        draws = arviz.from_netcdf(path.with_name("draws.nc")).posterior
        assert draws.sizes["chain"] * draws.sizes["draw"] >= 10_000


@each_analysis
def test_wording_and_figures_are_whole(built, name):
    written = json.loads((built.cache / f"figures/{name}/section.json").read_bytes())
    assert [picture["role"] for picture in written["pictures"]].count("main") == 1
    files = sum(1 if picture["role"] == "diagnostic" else 2 for picture in written["pictures"])
    assert len(list((built.results / name / "figures").iterdir())) == files
    section = written["section"]
    assert section["question"].endswith("?")
    assert re.match(r"(Among|Of) \D*\d.*\.$", section["answer"])
    assert not NOT_PROSE.findall(" ".join([section["methods"], *section["conventions"]]))
    assert all(table["name"] for table in section["tables"])
    assert all(len(row) == len(t["header"]) for t in section["tables"] for row in t["rows"])
    text = json.dumps(written, ensure_ascii=False)
    assert not re.findall(r"\b(nan|None|inf|no difference)\b|p = 0\.0*\b(?!\d)|np\.float", text)


@pytest.mark.parametrize("built", FOLDERS, indirect=True)
def test_steps_print_no_warning(built):
    logs = (built.folder / ".snakemake/twinfer/logs").rglob("*.log")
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
    dataset = {"columns": {"Medicine": {"levels": {"s": "standard drug", "T": "test drug"}}}}
    results = twinfer.analyse(frame, name="pr_change", dataset=dataset, **settings)
    for table in ("tests", "posterior"):
        saved = pd.read_csv(example.results / f"pr_change/{table}.csv")
        pd.testing.assert_frame_equal(results[table], saved, check_dtype=False, rtol=1e-9)
