"""Every outcome's tests or fit."""

from twinfer.pipeline.saved import save_results
from twinfer.pipeline.stages.many.members import remembering
from twinfer.pipeline.task import Task


def run(task: Task) -> None:
    with remembering(task) as family:
        save_results(task, family.classical())
