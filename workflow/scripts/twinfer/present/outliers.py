"""Outliers, by their lines in the file, so that the reader can look for the cause."""

from collections.abc import Iterable

from twinfer import formatting as fmt
from twinfer.present.section import Check
from twinfer.results import Results


def at_lines(lines: Iterable[int]) -> str:
    """`lines 7 and 31`."""
    shown = [str(line) for line in sorted(set(lines))]
    return f"line{'s' * (len(shown) > 1)} {fmt.listing(shown, most=8)}"


def outlier_check(results: Results, noun: str, far_from: str) -> Check:
    """From the table `outliers`."""
    lines = results["outliers"]["line"].tolist()
    found = f"{fmt.count(len(lines), f'{noun} lies', f'{noun}s lie')} far from {far_from}"
    advice = "Nothing was removed: look for a clerical error or an interference."
    text = f"{found} ({at_lines(lines)}). {advice}" if lines else "No outlier was found."
    return Check("Outliers", not lines, text)
