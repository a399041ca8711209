"""Model formulas: their syntax, their terms, and the design matrix that they give."""
