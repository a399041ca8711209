"""Counts of events, modelled on the log of their rate."""
