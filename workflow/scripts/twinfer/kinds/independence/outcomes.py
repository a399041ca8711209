"""Each feature's association with one outcome among many."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.kinds.independence.phrases import Screen
from twinfer.kinds.independence.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View[Settings]) -> Iterator[Lead]:
    """With the p that the kind itself would adjust."""
    screen = Screen(view)
    tests = screen.tests.sort_values("feature")
    about = f"by {fmt.listing([*map(view.label, tests['feature'])], 'or', most=4)}"
    for test in tests.itertuples():
        found = replace(screen.strength(test), p_value=getattr(test, str(test.adjusted_from)))
        yield Lead(found, str(test.feature), about=about, n=test.n)
