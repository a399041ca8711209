"""A comparison of two groups in an outcome of two levels."""
