"""What a study of precision says of one analyte in a panel."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer.kinds.precision.phrases import VERDICTS, Components
from twinfer.kinds.precision.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.tables import cells
from twinfer.present.view import View

_REMARKS = {
    False: "Every claim was verified for {}.",
    True: "For {}, imprecision exceeded a claim by more than sampling error.",
}


def leading(view: View[Settings]) -> Iterator[Lead]:
    c = Components(view)
    verdicts = {(row["group"], row["source"]): row["verdict"] for row in c.claims}
    exceeded = "exceeded" in verdicts.values()
    for group in c.means:
        for source in c.headline:
            found, verdict = c.cv(group, source), verdicts.get((group, source))
            name = f"{source} {'CV, %' if c.relative else 'SD'}"
            yield Lead(
                replace(found, term=c.sample(group) * bool(c.settings.by), method=name),
                f"{group}: {source}",
                n=int(view.results.row("samples", group=group)["n"]),
                remark=_REMARKS[exceeded] * bool(verdict),
                unitless=c.relative,
                note=VERDICTS * bool(verdict),
                text=f"{cells([found])[0]}; claim {verdict}" if verdict else "",
            )
