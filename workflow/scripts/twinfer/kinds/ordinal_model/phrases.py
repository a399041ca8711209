"""How an ordinal model's outcome and effects are named."""

from itertools import pairwise

from twinfer.estimates import ODDS_RATIO
from twinfer.kinds.ordinal_model.settings import Settings
from twinfer.present.model.view import ModelView
from twinfer.present.view import View


class Ordered(ModelView):
    regression, measure = "proportional odds regression", ODDS_RATIO

    def __init__(self, view: View[Settings]) -> None:
        super().__init__(view)
        self.outcome = view.label(self.formula.response.columns[0])
        higher = f"a higher level of {self.outcome}"
        self.quantity, self.predictor = f"the odds of {higher} were", f"log odds of {higher}"
        self.effect_of = f"odds ratio of {higher}"
        self.counts = view.results["counts"].pivot_table("n", "group", "level", "sum", sort=False)
        """A row for each group of the first predictor, and a column for each level."""
        self.levels = list(self.counts)
        self.coefficients |= {
            f"threshold[{low}|{high}]": f"threshold from {low} to {high}"
            for low, high in pairwise(self.levels)
        }


Model = Ordered
