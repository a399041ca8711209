"""twinfer inside a user's own Snakefile, with a rule of theirs on each side."""

import io
import zipfile

import docx
import pandas as pd
import pytest

from studies import TOOLS, Study

SNAKEFILE = """
import twinfer

onsuccess:
    print("my own handler")

rule all:
    input: "results/own/estimate.csv", "results/report.html"

rule report:
    input: "data/raw/d.csv"
    output: "results/own/clean.csv"
    shell: "head -n 21 {input} > {output}"

include: twinfer.SNAKEFILE

rule estimate:
    input: "results/a/tests.csv"
    output: "results/own/estimate.csv"
    shell: "sed -n '1p;/welch/p' {input} > {output}"

rule plot:
    input: "results/a/figures/groups.png"
    output: "results/own/plot.png"
    shell: "cp {input} {output}"
"""
EXTRA = {
    "title": "My own <section>",
    "figures": {"results/own/plot.png": "A figure of mine"},
    "tables": {"results/own/estimate.csv": "A table of mine"},
}


def make(study, *words, status=0):
    return study.call([TOOLS / "snakemake", "--cores", "2", *words], status, cwd=study.folder)


@pytest.fixture
def own(tmp_path):
    study = Study.small(tmp_path / "my study")
    study.set("analyses.a.bayes", "no")
    study.set("datasets.d.path", "results/own/clean.csv")
    (study.folder / "Snakefile").write_text(SNAKEFILE)
    return study


def assert_current(study, outcome):
    """The last rule's file, and the report, follow from the first rule's input."""
    means = pd.read_csv(study.folder / "data/raw/d.csv")[:20].groupby("arm")[outcome].mean()
    estimate = pd.read_csv(study.results / "own/estimate.csv", dtype=str)["estimate"][0]
    assert abs(float(estimate)) == pytest.approx(abs(means["new"] - means["old"]))
    assert f">{estimate}<" in study.report()


def test_nothing_is_stale_after_an_edit_at_either_end(own):
    own.set("extras.mine", EXTRA)
    assert "my own handler" in make(own).output
    assert_current(own, "y")
    assert "My own &lt;section&gt;" in own.report()
    manuscript = docx.Document(own.results / "report.docx")
    assert "Figure 3. A figure of mine." in [each.text for each in manuscript.paragraphs][-20:]
    assert "Nothing to be done" in make(own).output

    own.edit_cell("y", 0, 500)
    (own.folder / "data/raw/d.csv").touch()
    before = (own.results / "b/tests.csv").stat().st_mtime_ns
    make(own)
    assert_current(own, "y")
    assert (own.results / "b/tests.csv").stat().st_mtime_ns == before

    own.set("analyses.a.outcome", "spare")
    assert not {"ingest:d", "classical:b"} & make(own).ran
    assert_current(own, "spare")
    assert "Nothing to be done" in make(own).output

    own.set("analyses.a.outcome", "yy")
    assert 'no column "yy"' in make(own, "results/own/estimate.csv", status=1).output
    assert not (own.results / "a/tests.csv").exists()


def test_a_rule_with_a_run_of_its_own_and_a_config_elsewhere(own):
    own.config_path.rename(own.folder / "study.yaml")
    own.config_path.write_text("twinfer: study.yaml\nsamples: [1, 2]\n")
    mine = 'rule mine:\n    output: "results/a/{n}_mine.csv"\n    run: open(output[0], "w").close()'
    (own.folder / "Snakefile").write_text(f'configfile: "config/config.yaml"\n{SNAKEFILE}{mine}\n')
    done = make(own, "results/own/estimate.csv", "results/a/1_mine.csv")
    assert done.ran == {"ingest:d", "classical:a"}


def test_twinfer_run_runs_no_rule_and_says_that_an_extra_is_missing(study):
    (study.folder / "Snakefile").write_text(SNAKEFILE)
    study.set("extras.mine", EXTRA)
    assert "run `snakemake`" in study.run(status=1).output
    assert not (study.results / "own").exists()


def test_snakemakes_report_has_the_figures_with_their_captions(study):
    study.set("datasets.d.columns.y.label", "{{ 6 * 7 }} *größe*_ <i>")
    study.run()
    study.snakemake("--report", "workflow.zip")
    with zipfile.ZipFile(study.folder / "workflow.zip") as archive:
        assert any(name.endswith("groups.png") for name in archive.namelist())
        page = io.TextIOWrapper(archive.open("workflow/report.html"), "utf-8").read()
    assert r"{{ 6 * 7 }} *gr\u00f6\u00dfe*_ &lt;i&gt;" in page
