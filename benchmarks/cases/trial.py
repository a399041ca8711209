"""`examples/trial` from nothing, classical only, with figures and the Word file, in wall time.

R makes the same analyses and plainer figures, on all cores, with no tipping points and no prose.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from harness import (
    CORES,
    ROOT,
    Comparison,
    edited_config,
    example_study,
    from_nothing,
    median_run,
    run_r,
)

AGREED = {
    "flow/flow": ("group == 'all'", "n", 0),
    "primary/effects": ("measure == 'risk_difference'", "estimate", 1e-6),
    "adjusted/effects": ("measure == 'risk_ratio'", "estimate", 1e-6),
    "adjusted/subgroups": ("estimate.notna()", "estimate", 1e-5),
    "imputed/effects": ("measure == 'risk_ratio'", "estimate", 0.05),
    "symptoms/contrasts_within": ("factor == 'arm'", "estimate", 1e-3),
    "exacerbation/coefficients": ("estimate.notna()", "estimate", 1e-5),
    "lung_function/contrasts": ("estimate.notna()", "estimate", 1e-6),
    "secondary/outcomes": ("estimate.notna()", "estimate", 1e-6),
}


def compare() -> Iterator[Comparison]:
    with example_study(ROOT / "examples/trial") as folder:
        with edited_config(folder) as config:
            for analysis in config["analyses"].values():
                analysis["bayes"] = False
        ours = median_run(partial(from_nothing, ["twinfer", "run"], folder), 3)
        theirs = run_r("trial.R", folder, CORES)
        for table, (rows, column, tolerance) in AGREED.items():
            found = pd.read_csv(folder / f"results/{table}.csv").query(rows)[column]
            np.testing.assert_allclose(found, theirs[table], tolerance, err_msg=table)
        figures = len(list(folder.glob("results/*/figures/*.png")))
        plots = len(list(folder.glob("peer/*.png")))
    work = f"The trial from nothing: classical, {figures} figures and the Word file"
    peer = f"R, with {plots} ggplot2 figures and officer"
    yield Comparison(work, peer, ours.seconds, theirs["process_seconds"], 2, 5, ours.peak_mb)
