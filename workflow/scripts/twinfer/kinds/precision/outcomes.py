"""What a study of precision says of one analyte in a panel."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.kinds.precision.phrases import Components
from twinfer.kinds.precision.settings import Settings
from twinfer.present.lead import Lead
from twinfer.present.tables import cells
from twinfer.present.view import View


def leading(view: View[Settings]) -> Iterator[Lead]:
    c = Components(view)
    claims = view.results["claims"].to_dict("records") if "claims" in view.results.tables else []
    verdicts = {(row["group"], row["source"]): row["verdict"] for row in claims}
    for group in c.means:
        for source in c.headline:
            found = replace(c.cv(group, source), term=group if c.settings.by else "", method=source)
            verdict = verdicts.get((group, source))
            yield Lead(
                found,
                f"{group}, {source}",
                groups={"mean": fmt.with_unit(c.mean(group), c.unit)},
                n=int(view.results.row("samples", group=group)["n"]),
                text=f"{cells([found])[0]}; claim {verdict}" if verdict else "",
            )
