"""Families with random terms, or with visits repeated."""
