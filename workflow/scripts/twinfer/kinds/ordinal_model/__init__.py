"""An outcome with ordered levels, modelled by proportional odds."""
