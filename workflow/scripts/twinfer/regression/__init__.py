"""One engine for every model: a family gives a likelihood, and all else is written once."""
