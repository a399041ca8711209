"""Compare every table of two studies' results: compare_results.py EXPECTED FOUND."""

import sys
from pathlib import Path

import pandas as pd

expected, found = map(Path, sys.argv[1:])
names = sorted(path.relative_to(expected) for path in expected.glob("*/*.csv"))
assert names and names == sorted(path.relative_to(found) for path in found.glob("*/*.csv"))
differing = []
for name in names:
    try:
        tables = (pd.read_csv(folder / name) for folder in (expected, found))
        pd.testing.assert_frame_equal(*tables, rtol=1e-6, atol=1e-9)
    except AssertionError as error:
        differing.append(name)
        print(name, str(error).strip().splitlines()[-1])
print(f"{len(names) - len(differing)} of {len(names)} tables agree to six digits.")
sys.exit(bool(differing))
