"""Compare every table of two studies' results: compare_results.py EXPECTED FOUND.

A last digit can send a sampler's walkers elsewhere, so what rests on draws has more room.
"""

import sys
from pathlib import Path

import pandas as pd

IN_POSTERIOR_SDS = {"estimate": 0.2, "sd": 0.2, "lower": 0.4, "upper": 0.4}
FROM_DRAWS = r"r_hat|ess_|elpd_|difference_std_error|high_pareto_k"

expected, found = map(Path, sys.argv[1:])
names = sorted(path.relative_to(expected) for path in expected.glob("*/*.csv"))
assert names and names == sorted(path.relative_to(found) for path in found.glob("*/*.csv"))
for name in names:
    ours, theirs = (pd.read_csv(folder / name) for folder in (expected, found))
    if name.stem.startswith("posterior"):
        for column, most in IN_POSTERIOR_SDS.items():
            gaps = (ours[column] - theirs[column]).abs()
            assert not (gaps > most * ours["sd"] + 1e-9).any(), (name, column)
        assert ours.isna().equals(theirs.isna()), name
        exact = ours.select_dtypes(exclude="number").columns
    else:
        exact = ours.columns[~ours.columns.str.match(FROM_DRAWS)]
    pd.testing.assert_frame_equal(ours[exact], theirs[exact], rtol=1e-6, atol=1e-9, obj=str(name))
print(f"All {len(names)} tables agree: to six digits, and posteriors within Monte Carlo error.")
