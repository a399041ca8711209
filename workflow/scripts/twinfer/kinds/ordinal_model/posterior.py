"""The posterior of the same model."""

from twinfer.kinds.ordinal_model.classical import family_of
from twinfer.regression.sampling import sampler

sample = sampler(family_of)
