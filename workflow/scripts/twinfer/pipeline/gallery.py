"""An analysis's figures, with their captions, for `snakemake --report`."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from snakemake.io import report
from snakemake.sourcecache import infer_source_file

from twinfer.pipeline.folders import write_whole
from twinfer.pipeline.step import SCRATCH, Step
from twinfer.pipeline.store import Store


def captioned_figures(store: Store, step: Step) -> Iterator[str]:
    """Copies, because which figures there are is known only once they have been drawn."""
    section = store.private(step.slot, "section.json")
    if not (store.is_done(step) and section.exists()):
        return
    for picture in json.loads(section.read_bytes())["pictures"]:
        if (source := store.file(picture["png"])) and source.suffix == ".png":
            copy = Path(SCRATCH, "gallery", step.slot.name, source.name)
            caption = store.root / copy.with_suffix(".rst")
            # Snakemake reads a caption as a template and as markup. Escaped, it is neither.
            plain = re.sub(r"[^\w ]|_", r"\\\g<0>", " ".join(picture["caption"].split()))
            write_whole(caption, plain)
            copy.unlink(missing_ok=True)
            shutil.copy2(source, copy)
            yield report(
                copy.as_posix(),
                caption=infer_source_file(caption),
                category=step.slot.name,
                labels={"figure": source.stem, "role": picture["role"]},
            )
