"""The one figure and section of many outcomes."""

from dataclasses import replace
from functools import cache, partial

from twinfer.outcomes import figures, wording
from twinfer.outcomes.listing import Listing
from twinfer.pipeline.stages.figures import named_view, present
from twinfer.pipeline.stages.many.members import family_of, load_members
from twinfer.pipeline.task import Task
from twinfer.results import Results


def run(task: Task) -> None:
    family = cache(partial(family_of, task))
    view = replace(named_view(task), load_data=lambda: family().together())
    sampled = load_members(task, "posterior") if view.settings.sampled else {}
    members = {
        outcome: results | sampled.get(outcome, Results())
        for outcome, results in load_members(task, "classical").items()
    }
    listing = Listing(view, members, lambda outcome: family().data(outcome))
    present(task, listing.view, lambda: [figures.draw(listing)], lambda: wording.write(listing))
