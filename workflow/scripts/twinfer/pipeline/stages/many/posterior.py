"""Every outcome's posterior."""

from twinfer.bayes.draws import save_draws
from twinfer.pipeline.saved import save_results
from twinfer.pipeline.stages.many.members import load_members, remembering
from twinfer.pipeline.task import Task


def run(task: Task) -> None:
    with remembering(task) as family:
        results = family.posterior(load_members(task, "classical"))
    save_results(task, results)
    if results.draws:
        save_draws(results.draws, task.public("draws.nc"))
