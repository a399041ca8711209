"""The imprecision of a measurement, from replicates nested in runs and days."""
