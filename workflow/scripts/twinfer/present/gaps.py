"""Missing values in an answer, for the kinds that take their columns one at a time."""

from twinfer import formatting as fmt
from twinfer.present.view import View
from twinfer.results import Gaps


def gaps_sentence(view: View) -> str:
    gaps = {column: n for column, n in view.results.fact(Gaps).by_column.items() if n}
    if not gaps:
        return ""
    worst = max(gaps, key=lambda column: gaps[column])
    several = f"{fmt.count(len(gaps))} variables, most for " * (len(gaps) > 1)
    return (
        f"Values were missing for {several}{view.label(worst)} "
        f"({fmt.count(gaps[worst])} of {fmt.count(view.n)})."
    )
