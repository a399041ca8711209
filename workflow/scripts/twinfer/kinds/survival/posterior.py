"""The posterior of the hazard ratios, from the same partial likelihood."""

from twinfer.kinds.survival.classical import family_of
from twinfer.regression.sampling import sampler

sample = sampler(family_of)
