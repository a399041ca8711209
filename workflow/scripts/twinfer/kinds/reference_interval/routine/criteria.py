"""The thresholds that the report quotes, and why a group may get no limits."""

FEWEST_RESULTS = 200
FEWEST_TO_SEE_MIXING = 100
MOST_BINS = 60
MOST_WEIGHT = 30_000
SMALLEST_SHARE = 1 / 3
# Either is warned of, and both together leave no limits.
LOW_SHARE, POOR_FIT = 0.6, 2
# Limits differ if they are further apart than this many SDs (Ozarda and others 2021).
TOLERANCE = 0.375
REASONS = {
    "too_few": f"under {FEWEST_RESULTS} results cannot show a healthy part",
    "undetected": "too many results are below the detection limit to show a healthy part",
    "coarse": "coarse rounding, or many equal results, hide the shape of the healthy part",
    "misfit": "no mixture of healthy and ill people fits the results",
    "ambiguous": "the healthy part cannot be told from the rest",
    "few_healthy": "the healthy part cannot be told from the rest, as no part holds a third of "
    "the results",
}
