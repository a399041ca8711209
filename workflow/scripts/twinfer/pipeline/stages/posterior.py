"""Draws from the posterior."""

from twinfer import compute
from twinfer.bayes.draws import save_draws
from twinfer.pipeline.saved import load_data, load_results, save_results
from twinfer.pipeline.step import Slot
from twinfer.pipeline.task import Task


def run(task: Task) -> None:
    settings, seed, name = task.arguments["settings"], task.arguments["seed"], task.slot.name
    fitted = load_results(task.store, Slot("classical", name))
    results = compute.posterior(lambda: load_data(task), settings, seed, name, fitted)
    save_results(task, results)
    if results.draws:
        save_draws(results.draws, task.public("draws.nc"))
