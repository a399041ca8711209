"""The `twinfer` command, and Snakemake's own views of the workflow."""

import re
import zipfile

import pytest

from studies import TOOLS, Study
from twinfer import UserError
from twinfer.pipeline.flags import parse_flags


def test_the_rule_graph_shows_the_chain_before_anything_has_run(example, tmp_path):
    graph = example.copy(tmp_path, results=False).snakemake("--rulegraph").output
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    assert edges >= {
        ("ingest", "classical_test"),
        ("ingest", "fit_model"),
        ("ingest", "resample"),
        ("fit_model", "sample_posterior"),
        ("sample_posterior", "draw_figures"),
        ("draw_figures", "report"),
    }


def test_lint_dag_and_report_work(study, small):
    assert "Congratulations" in study.snakemake("--lint").output
    assert "digraph" in study.run("--dag").output
    study.snakemake("--report", "workflow.zip")
    assert zipfile.ZipFile(study.folder / "workflow.zip").namelist()
    assert study.differences(small) == []


def test_a_run_shows_progress_and_ends_with_the_reports_path(study):
    study.set("title", "New")
    assert study.run().output.splitlines() == [
        "[1/1] the report",
        "2 analyses up to date.",
        f"Report: {study.results / 'report.html'}",
    ]


def test_a_dry_run_changes_no_result(study, small):
    study.set("seed", 2)
    study.edit_cell("y", 0, 10)
    assert "the seed changed" in study.run("-n").output
    study.snakemake("-n")
    assert study.differences(small) == []


def test_flags_that_would_pass_old_results_for_new_are_refused(study):
    assert "give a target" in study.run("--tou", status=1).output
    assert "give a target" in study.snakemake("--unt", "ingest", status=1).output
    for flags in (["-kt"], ["-e", "touch"], ["--no-hook"], ["-Oreport"], ["--allowed-rules=all"]):
        with pytest.raises(UserError, match="give a target"):
            parse_flags(flags)


def test_another_config_replaces_the_studys_own(study, tmp_path):
    other = tmp_path / "other.yaml"
    other.write_text(study.config_path.read_text().replace("outcome: z", "outcome: spare"))
    assert study.run("tables", "--configfile", other).ran == {"classical:b"}


def test_a_rule_can_be_forced_in_a_finished_study(study):
    assert study.snakemake("--forcerun", "report").ran == {"report:study"}


def test_an_unknown_target_offers_the_nearest(study):
    assert 'Did you mean "tables"' in study.run("tabels", status=1).output


def test_an_analysis_may_share_a_rules_name(study):
    study.set("analyses.report", study.config()["analyses"]["b"])
    assert study.run("report").ran == {"classical:report", "figures:report"}


def test_check_lists_every_problem_at_once_and_writes_nothing(tmp_path):
    study = Study.small(tmp_path)
    study.edit_cell("z", 4, "<5")
    study.set("analyses.a.outcome", "yy")
    study.set("analyses.a.group", "arms")
    study.set("datasets.d.columns", {"p": {"unit": "g"}, "q": {"type": "factor"}})
    study.set("analyses.c", {"kind": "two_group"})
    output = study.call([TOOLS / "twinfer", "check", tmp_path], status=1).output
    for expected in ["analyses.a.outcome", "analyses.a.group", "line 6", '"two_groups"', "6 prob"]:
        assert expected in output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config", "data"]
