"""Fitting and sampling any family whose log likelihood is a sum of losses over rows."""
