"""Missing values in an answer, for the kinds that take their columns one at a time."""

from twinfer import formatting as fmt
from twinfer.present.view import View
from twinfer.results import Gaps


def gaps_sentence(view: View) -> str:
    gaps = {column: n for column, n in view.results.fact(Gaps).by_column.items() if n}
    if not gaps:
        return ""
    most = max(gaps.values())
    tied = [view.label(column) for column, n in gaps.items() if n == most]
    several = f"{fmt.count(len(gaps))} variables, most for " * (len(gaps) > len(tied))
    return (
        f"Values were missing for {several}{fmt.listing(tied, most=4)} "
        f"({fmt.count(most)} of {fmt.count(view.n)}{' each' * (len(tied) > 1)})."
    )
