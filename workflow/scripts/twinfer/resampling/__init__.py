"""Resamples as count weights, and the intervals that they give."""
