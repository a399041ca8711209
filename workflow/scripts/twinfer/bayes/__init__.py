"""Priors, the sampler, its diagnostics, and the draws that it saves."""
