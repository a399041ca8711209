from twinfer.pipeline.guest import AWAITED, GuestRules
from twinfer.pipeline.rules import stamp
from twinfer.pipeline.step import log_file

study = GuestRules(
    workflow, config.get("twinfer"), lambda scope: checkpoints.inputs.get(scope=scope)
)


checkpoint inputs:
    """Wait for the files that the user's rules make. Their content decides what reruns."""
    input:
        study.made_files,
    output:
        touch(AWAITED),
    localrule: True


include: "ingest.smk"
include: "analyse.smk"
include: "report.smk"


rule result:
    """Hand a file that the steps have written to the rules that ask for it."""
    input:
        study.behind_result,
    output:
        update("results/{file}"),
    wildcard_constraints:
        file=study.result_pattern,
    localrule: True
    run:
        study.vouch_for(wildcards.file)
