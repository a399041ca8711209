"""Each feature's association with one outcome among many."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer.kinds.independence.phrases import Screen
from twinfer.kinds.independence.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View[Settings]) -> Iterator[Lead]:
    """With the p that the kind itself would adjust."""
    screen = Screen(view)
    about = f"by {screen.names(screen.tests.sort_values('feature'), most=4)}"
    for test in screen.tests.sort_values("feature").itertuples():
        found = replace(screen.strength(test), p_value=getattr(test, str(test.adjusted_from)))
        yield Lead(found, str(test.feature), about=about, n=test.n)
