"""What a dose–response analysis says of one readout among several."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer.kinds.dose_response.phrases import Curves
from twinfer.kinds.dose_response.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.view import View


def leading(view: View[Settings]) -> Iterator[Lead]:
    c = Curves(view)
    for group, fit in c.fits.items():
        yield Lead(
            replace(c.estimate(group, "ec50"), term=c.name(group) * bool(c.settings.group)),
            group,
            n=fit["n"],
            text=c.instead(group),
            remark="The data left an EC50 undetermined for {}." * (group not in c.determined),
        )
