"""The posterior of the same model."""

from functools import partial

from twinfer.kinds.ordinal_model.classical import family_of
from twinfer.regression.likelihood.sampling import sample_family

sample = partial(sample_family, family_of)
