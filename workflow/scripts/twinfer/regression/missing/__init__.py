"""Multiple imputation: filling the gaps, pooling the fits, and how much rests on them."""
