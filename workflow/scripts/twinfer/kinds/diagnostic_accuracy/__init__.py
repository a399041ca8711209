"""How well tests tell those with a condition from those without."""
