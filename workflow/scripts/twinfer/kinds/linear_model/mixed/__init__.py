"""What a linear model adds when it has random terms or repeated visits."""
