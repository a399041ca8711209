"""A regression model's section of the report, written once for every family."""
