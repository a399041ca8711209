"""Two methods of measurement, or two ratings, of the same samples."""
