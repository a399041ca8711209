# Classical and Bayesian statistics, from the tables in data/raw/ to results/report.html.

import gc
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
# Snakemake's own objects live for good, and collecting them takes a tenth of an idle run.
gc.freeze()
sys.path.insert(0, str(Path(workflow.basedir, "workflow", "scripts")))

from twinfer.pipeline.rules import TIDIED, StudyRules, stamp
from twinfer.pipeline.step import log_file

study = StudyRules(workflow)


rule all:
    """Every table and figure, and the report."""
    input:
        study.target("all"),


rule tables:
    """Every result table, with no figures."""
    input:
        study.target("tables"),


rule figures:
    """Every figure, from saved results where those are current."""
    input:
        study.target("figures"),


include: "workflow/rules/ingest.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/run.smk"
