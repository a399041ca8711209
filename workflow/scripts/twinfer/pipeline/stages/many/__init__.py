"""The stages of an analysis that has `outcomes`."""
